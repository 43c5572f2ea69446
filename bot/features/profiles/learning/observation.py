"""One thing that a message shows about its author, and the stated preferences that count with no helper model."""

import re
from dataclasses import dataclass
from enum import StrEnum

from bot.text.strings import sentences
from bot.text.words import keywords

MAX_LENGTH = 240
_CUES = [
    re.compile(rf"(?:(?:please|btw|fyi),? )?{cue}[.!]*", re.IGNORECASE)
    for cue in (
        r"i (?:now )?prefer (?P<value>.+?)(?: (?:over|to|rather than) .+?)? (?:for|in|when) (?P<topic>.+?)",
        r"i (?:now )?prefer (?P<value>.+?)(?: (?:over|to|rather than) (?P<other>.+?))?",
        r"(?:from now on,? )?(?:please )?(?P<topic>call) me (?P<value>\S+)",
        r"i(?: now| am|['’]m)? (?P<topic>live|based) in (?P<value>.+?)(?: now)?",
        r"(?:from now on,?|(?=always |never ))(?P<value>.+?)",
    )
]
_TOPICS = {"call": "name", "live": "location", "based": "location"}


class EvidenceKind(StrEnum):
    """How directly a message shows something about its author."""

    STATED = "stated"  # a clear, lasting statement or standing instruction
    REQUEST = "request"  # asked for this once, such as "as a diff, please"
    HABIT = "habit"  # done or worked on, and never stated


@dataclass(frozen=True, slots=True)
class Observation:
    """Something that may become an entry of a profile."""

    text: str  # worded as an entry
    topic: str  # observations with one topic cannot both hold unless their values are the same, as with "location"
    value: str
    sign: EvidenceKind

    quote: str  # the words that show it
    # The fingerprints of the entries that it says again, and that it makes false.
    agrees: str = ""
    contradicts: str = ""


def plain_statements(text: str) -> list[Observation]:
    """The preferences that are stated in whole sentences that begin with a cue.

    Two are about one topic only if they name it alike.
    """
    observations = []
    for sentence in sentences(text):
        if len(sentence) > MAX_LENGTH or sentence.endswith("?"):
            continue
        cue = next(filter(None, (pattern.fullmatch(sentence) for pattern in _CUES)), None)
        if cue:
            parts = cue.groupdict(default="")
            named = parts.get("topic", "").lower()
            topic = _TOPICS.get(named) or _key(named or f"{parts['value']} {parts.get('other', '')}")
            said = sentence.rstrip(".!")
            observations.append(Observation(said, topic, _key(parts["value"]), EvidenceKind.STATED, quote=said))
    return observations


def _key(words: str) -> str:
    return " ".join(sorted(keywords(words)))
