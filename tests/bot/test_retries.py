import pytest

from bot.platform import Refused, Unavailable
from bot.retries import Backoff


async def run(backoff, *outcomes):
    """The result or error, the number of calls, and the pauses."""
    left, pauses = list(outcomes), []

    async def call():
        if isinstance(outcome := left.pop(0), Exception):
            raise outcome
        return outcome

    async def sleep(seconds):
        pauses.append(seconds)

    try:
        result = await backoff.run(call, Unavailable, sleep)
    except (Refused, Unavailable) as error:
        result = str(error)
    return result, len(outcomes) - len(left), pauses


@pytest.mark.parametrize(
    ("backoff", "outcomes", "expected"),
    [
        (Backoff(), ["done"], ("done", 1, [])),
        (Backoff(first=1, longest=3), [*[Unavailable("down")] * 3, "done"], ("done", 4, [1, 2, 3])),
        (Backoff(), [Unavailable("limited", retry_after=7), "done"], ("done", 2, [7])),
        (Backoff(), [Refused("no"), "done"], ("no", 1, [])),
        (Backoff(attempts=1), [Unavailable("first"), "done"], ("first", 1, [])),
        (Backoff(attempts=2), [Unavailable("first"), Unavailable("last"), "done"], ("last", 2, [0.5])),
    ],
)
async def test_pauses_double_and_the_last_error_is_raised(backoff, outcomes, expected):
    assert await run(backoff, *outcomes) == expected
