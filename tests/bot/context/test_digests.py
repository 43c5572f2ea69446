import random

from bot.context.digests import Digester
from bot.model.provider import Request, SystemText, ToolSpec
from storage.conversation.steps import Step, Text

WORDS = ["a", "b", "a,b", '"}]},', ""]


def any_step(rng):
    return Step(rng.choice(["user", "assistant"]), [Text(word) for word in rng.sample(WORDS, rng.randrange(3))])


def test_a_digest_depends_on_the_start_of_a_request_and_on_nothing_that_was_digested_before():
    rng, digester, starts, steps = random.Random(1), Digester(), {}, []
    for _ in range(1_000):
        kept = steps if rng.random() < 0.8 else steps[: rng.randrange(3)]
        steps = [*kept, *(any_step(rng) for _ in range(rng.randrange(3)))]
        system = [SystemText("other" if rng.random() < 0.1 else "usual")]
        request = Request(system, steps, [ToolSpec("read", "", {})] * (rng.random() < 0.1))
        length = max(0, len(steps) - rng.randrange(2))
        digest, start = digester.digest(request, length), repr([request.tools, system, steps[:length]])
        assert digest == Digester().digest(request, length)
        assert starts.setdefault(digest, start) == start
    assert len(starts) > 500
