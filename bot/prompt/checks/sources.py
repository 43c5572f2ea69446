"""A link vouches for its sentence. A sentence that its messages do not bear out gives way to their own words."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Literal

from pydantic import BaseModel

from bot.model.client import BilledTo, ModelClient
from bot.model.side_calls import example_turn
from bot.prompt.checks.claims import Claim, ClaimComparison, claims_in, compare, names_from_nowhere
from bot.prompt.checks.deadline import ask_briefly
from bot.prompt.citations import QUOTED_FROM, SourcedMessage, author_of, cited_in, moment, with_links, with_references
from bot.text.excerpts import excerpt
from bot.text.prompts import marked, prompt
from bot.text.strings import shorten
from storage.conversation.steps import Step
from storage.store import Store

MOST_JUDGED = 30  # sentences of one text. The others have code's check alone
MOST_JUDGED_BY_SMALL = 3
MOST_CITED = 4  # messages that are quoted in a sentence's place. For the helper, more share the room of so many
JUDGED_LENGTH = 1_200  # characters of a message, a sentence or the question
FILE_LENGTH = 200_000  # characters of a file that are looked through
PASSAGE_LENGTH = 3_000
# Made up: a message, a sentence, and its verdict. Without these, a small helper doubts every other rewording.
_EXAMPLES = (
    ("The fence will be green after all, red is sold out.", "The fence is now going to be painted green.", "supported"),
    ("Shall we buy a new kiln?", "The team has bought a new kiln.", "unsupported"),
    ("Ana took the ladder home on Monday.", "Die Leiter ist bei Ana.", "supported"),
    ("The shed door is blue.", "The shed door is red.", "unsupported"),
)


class SentenceVerdict(BaseModel):
    """The helper's judgement of one sentence."""

    sentence: int
    verdict: Literal["unsure", "supported", "unsupported"]


class Verdicts(BaseModel):
    """The helper's judgement of each sentence."""

    verdicts: list[SentenceVerdict]


@dataclass(frozen=True, slots=True)
class Failure:
    """A sentence that its messages do not bear out."""

    claim: Claim
    missing: list[str]  # the values that they lack. With none, they say something else


@dataclass(frozen=True, kw_only=True)
class CheckedText:
    """A text after its check."""

    text: str  # as people may read it, with links
    with_references: str  # the same with `[m12]`, for storing
    failures: list[Failure]  # the sentences that gave way to quotations
    has_source: bool  # at least one cited sentence passed
    cited: list[int]  # the messages that it links to


async def check_sources(
    text: str,
    sources: Mapping[int, SourcedMessage],
    *,
    model: ModelClient,
    billed_to: BilledTo,
    zone: tzinfo,
    question: str = "",
) -> CheckedText:
    """Check each sentence that cites one of `sources`, as in `[m12]`. Sentences that cite nothing stay as they are.

    It makes at most one call to the helper, and none for a text without references. Never call it inside a commit.
    """
    compared: dict[Claim, ClaimComparison] = {}
    evidence: dict[Claim, list[SourcedMessage]] = {}
    is_judged_well = not model.helper(billed_to.place.channel).is_small
    for claim in claims_in(text) if sources else ():
        written = with_references(claim.written, sources)
        claim = replace(
            claim, written=written, cited=tuple(number for number in cited_in(written) if number in sources)
        )
        if claim.cited:
            evidence[claim] = [await _with_files(model.db.read, sources[number], claim) for number in claim.cited]
            compared[claim] = compare(claim.sentence, evidence[claim], zone, question)
            if not is_judged_well:
                # A reply seldom names its subject, so the other messages from its channel count too.
                channels = {source.message.channel for source in evidence[claim]}
                around = [source for source in sources.values() if source.message.channel in channels]
                compared[claim].missing.extend(
                    names_from_nowhere(claim.sentence, question, [*evidence[claim], *around], zone)
                )
    judge = _Judge(model=model, billed_to=replace(billed_to, purpose="check"), evidence=evidence, zone=zone)
    failures = await judge.failures(compared, question)
    checked = _with_quotations(text, failures, sources)
    return CheckedText(
        text=with_links(checked, sources, zone),
        with_references=checked,
        failures=failures,
        has_source=len(failures) < len(compared),
        cited=[number for number in cited_in(with_references(checked, sources)) if number in sources],
    )


@dataclass(frozen=True, kw_only=True)
class _Judge:
    """Decides which sentences fail, with the helper for what code cannot settle."""

    model: ModelClient
    billed_to: BilledTo
    evidence: Mapping[Claim, list[SourcedMessage]]
    zone: tzinfo

    async def failures(self, compared: dict[Claim, ClaimComparison], question: str) -> list[Failure]:
        channel = self.billed_to.place.channel
        if not self.model.has_helper(channel):
            return [
                Failure(claim, found.missing) for claim, found in compared.items() if found.missing or found.new_words
            ]
        if self.model.helper(channel).is_small:
            # It errs both ways. So it may not clear a value that code misses, nor doubt what code finds word by word.
            unsettled = [claim for claim, found in compared.items() if found.new_words and not found.missing]
            unsettled = unsettled[:MOST_JUDGED_BY_SMALL]
        else:
            unsettled = [claim for claim, found in compared.items() if not found.is_word_for_word][:MOST_JUDGED]
        verdicts = await self._verdicts(unsettled, question)
        failures = []
        for claim, found in compared.items():
            verdict = verdicts.get(claim, "unsure")
            if verdict == "unsupported" or (found.missing and verdict != "supported"):
                failures.append(Failure(claim, found.missing))
        return failures

    async def _verdicts(self, claims: list[Claim], question: str) -> dict[Claim, str]:
        if not claims:
            return {}
        lines = [marked("notes", f"The question: {shorten(question, JUDGED_LENGTH)}")] if question else []
        for number, claim in enumerate(claims, 1):
            lines.append("")
            lines += [self._shown(source, claim) for source in self.evidence[claim]]
            lines.append(f"Sentence {number}: {shorten(claim.sentence, JUDGED_LENGTH)}")
        instructions = prompt("bot.prompt", "support")
        examples = _worked_examples() if self.model.helper(self.billed_to.place.channel).is_small else []
        reply = await ask_briefly(
            self.model, instructions, "\n".join(lines).strip(), Verdicts, self.billed_to, examples
        )
        by_number = {verdict.sentence: verdict.verdict for verdict in reply.verdicts} if reply else {}
        return {claim: by_number[number] for number, claim in enumerate(claims, 1) if number in by_number}

    def _shown(self, source: SourcedMessage, claim: Claim) -> str:
        message = source.message
        length = JUDGED_LENGTH * MOST_CITED // max(MOST_CITED, len(claim.cited))
        words = excerpt(message.text[:QUOTED_FROM], claim.sentence, length)
        return marked("message", words, author=author_of(message), at=moment(message.time, self.zone))


def _worked_examples() -> list[Step]:
    steps = []
    for message, sentence, verdict in _EXAMPLES:
        shown = marked("message", message, author="Raj", at="Mon 2025-05-05 10:00")
        reply = Verdicts.model_validate({"verdicts": [{"sentence": 1, "verdict": verdict}]})
        steps += example_turn(f"{shown}\nSentence 1: {sentence}", reply)
    return steps


async def _with_files(store: Store, source: SourcedMessage, claim: Claim) -> SourcedMessage:
    """A message with the passage of each of its files that bears on a sentence, since its link stands for them too."""
    files = await store.blobs.to_show(source.message.files)
    passages = [excerpt(file.text[:FILE_LENGTH], claim.sentence, PASSAGE_LENGTH) for file in files.values()]
    return replace(source, message=replace(source.message, text="\n".join([source.message.text, *passages]).strip()))


def _with_quotations(text: str, failures: list[Failure], sources: Mapping[int, SourcedMessage]) -> str:
    """The text with the cited messages' own words in place of each failed sentence."""
    parts: list[str] = []
    end = 0
    for failure in failures:
        claim = failure.claim
        quotations = [sources[number].in_own_words(claim.sentence) for number in claim.cited[:MOST_CITED]]
        between = text[end : claim.start]
        is_said = parts[-1:] == [" ".join(quotations)] and not between.strip()
        if not is_said:
            parts += [between, " ".join(quotations)]
        end = claim.end
    return "".join([*parts, text[end:]])
