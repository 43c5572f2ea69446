"""Cuts a text into its sentences, and settles by rule what the messages that each one cites bear out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from bot.prompt.citations import SourcedMessage, cited_in, without_references
from bot.retrieval.asking import RecallQuery
from bot.text.strings import SENTENCE_END
from bot.text.values import Reading, Value, readings_given_by, readings_of_day, values_in
from storage.conversation.messages import CITATION
from storage.index.terms import terms, words

READ_LENGTH = 20_000  # characters of one message

_FENCE_OR_LINE = re.compile(r"(?P<fence>^[ \t]*```[\s\S]*?(?:```|\Z))|[^\n]+", re.MULTILINE)
# A list's bullet or number, and a label such as "**Decided:**".
_LINE_START = re.compile(r"[ \t>]*(?:(?:[-*+•]|#{1,6}|\d{1,3}[.)])[ \t]+)?(?:\*\*[^*\d\[]{1,30}(?::\*\*|\*\*:)[ \t]*)?")
_REFERENCES = re.compile(rf"(?:{CITATION.pattern})*[.]?[ \t]*")
_ORDINAL = re.compile(r"(?<![\w,.])\d\d?\Z")  # as in "am 15. Februar"


@dataclass(frozen=True, slots=True)
class Claim:
    """One sentence of a text, with the messages that it cites."""

    start: int
    end: int
    written: str  # with its references
    cited: tuple[int, ...]

    @property
    def sentence(self) -> str:
        return without_references(self.written).strip()


@dataclass(frozen=True, slots=True)
class ClaimComparison:
    """What code can tell about a sentence from its messages."""

    missing: list[str]  # its numbers, dates and ids that they lack
    new_words: set[str]  # search terms that neither they nor the question have
    is_word_for_word: bool


def claims_in(text: str) -> list[Claim]:
    """Every sentence outside blocks of code. A reference after the full stop belongs to the sentence before it."""
    spans: list[tuple[int, int]] = []
    for line in _FENCE_OR_LINE.finditer(text):
        if line["fence"]:
            continue
        for start, end in _sentence_spans(line[0]):
            start += line.start()
            end += line.start()
            is_only_references = cited_in(text[start:end]) and not words(without_references(text[start:end]))
            if is_only_references and spans and not text[spans[-1][1] : start].strip():
                start = spans.pop()[0]
            spans.append((start, end))
    return [Claim(start, end, text[start:end], tuple(cited_in(text[start:end]))) for start, end in spans]


def without(text: str, left_out: Sequence[Claim]) -> str:
    """The text without some of its sentences, and without the bullets that this leaves empty."""
    for claim in sorted(left_out, key=lambda claim: -claim.start):
        line_start = text.rfind("\n", 0, claim.start) + 1
        after = text[claim.end :].lstrip(" \t")
        if _LINE_START.fullmatch(text, line_start, claim.start) and after[:1] in ("", "\n"):
            text = text[:line_start] + after[1:]
        else:
            text = text[: claim.start] + after
    return text.strip()


def compare(sentence: str, sources: Sequence[SourcedMessage], zone: tzinfo, question: str = "") -> ClaimComparison:
    """Hold a sentence against the messages that it cites."""
    given: set[Reading] = set()  # by their words
    dated: set[Reading] = set()  # by who wrote them, where and when
    known = set(terms(question))
    for source in sources:
        message = source.message
        written = datetime.fromtimestamp(message.time, zone)
        address = f"{message.author_name} {source.channel} {source.link}"
        given |= readings_given_by(message.text[:READ_LENGTH], written.date())
        dated |= readings_of_day(written.date()) | {("time", written.hour, written.minute)}
        dated |= {reading for value in values_in(address) for reading in value.readings}
        known |= set(terms(f"{message.text[:READ_LENGTH]} {address}"))
    values = values_in(sentence)
    matched = [value for value in values if value.readings & (given | dated)]
    known |= set(terms(" ".join(value.written for value in matched)))
    return ClaimComparison(
        missing=list(dict.fromkeys(value.written for value in values if _is_missing(value, given, dated))),
        new_words=set(terms(sentence)) - known,
        is_word_for_word=any(words(sentence) == words(source.message.text) for source in sources),
    )


def names_from_nowhere(sentence: str, question: str, sources: Sequence[SourcedMessage], zone: tzinfo) -> list[str]:
    """The question's names that a sentence repeats, if the messages have none of them.

    Asked about one customer, a small model gives another's figure.
    """
    names = {name for name in RecallQuery(question).names if name.isalpha()}.intersection(terms(sentence))
    if not names or not names <= compare(sentence, sources, zone).new_words:
        return []
    return [word for word in re.findall(r"\w+", sentence) if not names.isdisjoint(terms(word))]


def _is_missing(value: Value, given: set[Reading], dated: set[Reading]) -> bool:
    if value.readings & given:
        return False
    if value.is_a_word:  # where the messages have no value of its kind, they may have it in another language
        return any(reading[0] in value.kinds for reading in given)
    if value.readings & dated:
        return False
    # "The 15th" and "15 février" give a day, and leave its month to the helper.
    days = {("number", reading[-1]) for reading in value.readings if reading[0] in ("day", "date")}
    days_of_dates = {("number", reading[-1]) for reading in given if reading[0] == "day"}
    return not days & (given - days_of_dates)


def _sentence_spans(line: str) -> Iterator[tuple[int, int]]:
    opening = _LINE_START.match(line)
    start = opening.end() if opening else 0
    for stop in SENTENCE_END.finditer(line, start):
        references = _REFERENCES.match(line, stop.end())
        end = references.end() if references else stop.end()
        following = line[end : end + 1]
        is_ordinal = _ORDINAL.search(line, max(0, stop.start() - 2), stop.start())
        goes_on = following.islower() or following.isdigit() or is_ordinal
        is_in_quotation = line.count("“", start, end) > line.count("”", start, end) and "”" in line[end:]
        if stop.start() >= start and not is_in_quotation and (not goes_on or cited_in(line[start:end])):
            yield start, len(line[:end].rstrip())
            start = end
    if line[start:].strip():
        yield start, len(line.rstrip())
