"""Telling when a person corrects an answer, and whether that helped. No model is asked."""

import re
import string
from dataclasses import dataclass

from bot.insights.corrections import cues
from bot.insights.corrections.cues import BARE_NO, GIVES_VALUE, NAMES_MISTAKE, REPEATS
from bot.insights.session import Role, Session

READ = 400  # characters: people object first and explain afterwards
SOON = 2  # a person's messages after a correction, within which another one means that it failed
_NOT_OWN_WORDS = re.compile(r"```.*?(?:```|\Z)|^>[^\n]*", re.DOTALL | re.MULTILINE)
_FOREIGN, _DASHES = re.compile(r"[^\W\x00-\x7f]"), re.compile("[—–…]")
_PAUSES = b",;:!?\n"
_MARKS = string.punctuation.encode().translate(None, _PAUSES + b".")
_LEVELLED = bytes.maketrans(
    _PAUSES + _MARKS + string.ascii_uppercase.encode(),
    b"." * len(_PAUSES) + b" " * len(_MARKS) + string.ascii_lowercase.encode(),
)
_NEGATED = "do", "does", "did", "is", "are", "was", "were", "has", "have", "would", "should"
_SPELT_OUT = {f"{verb}nt": f"{verb} not" for verb in _NEGATED}
_SPELT_OUT |= {f"{word}s": f"{word} is" for word in ("it", "that", "there", "he", "she")}
_SPELT_OUT |= {"cant": "can not", "cannot": "can not", "wont": "will not", "im": "i am", "ive": "i have"}
_SPELT_OUT |= {"youre": "you are", "youve": "you have", "theyre": "they are", "u": "you", "ur": "your"}
_SPELT_OUT["but"] = ". yet"  # it begins a clause
_SHORTENED = frozenset(_SPELT_OUT)


@dataclass(frozen=True, slots=True)
class Correction:
    kinds: tuple[str, ...]  # of wording, or the signals on an answer


def spelt_out(text: str) -> list[str]:
    """Its author's own words in lower case, without contractions, and with a full stop around each clause."""
    text = text[:READ]
    if "```" in text or ">" in text:
        text = _NOT_OWN_WORDS.sub("", text)
    if not text.isascii():
        text = _FOREIGN.sub("x", _DASHES.sub(".", text)).replace("👎", " no ")
    levelled = f".{text}.".replace(" - ", ".").encode("ascii", "ignore").translate(_LEVELLED, b"'")
    words = levelled.decode().replace(".", " . ").split()
    for short in _SHORTENED.intersection(words):
        while short in words:
            at = words.index(short)
            words[at : at + 1] = _SPELT_OUT[short].split()
    return words


def correction_in(text: str, after_question: bool = False) -> Correction | None:
    """`after_question` says that the answer before it asked something, so that a "no" only replies."""
    words, kinds = spelt_out(text), set()
    text = " ".join(words) + " "
    if not after_question and (no := cues.NO.match(text)):
        if no.end() == len(text):
            return Correction((BARE_NO,))
        if cues.AFTER_NO.match(text, no.end()):
            kinds.add(GIVES_VALUE)
    for word in cues.TRIGGERS.intersection(words):
        for kind, pattern, also in cues.triggered_by(word):
            if kind not in kinds and not (also and also.isdisjoint(words)) and pattern.search(text):
                kinds.add(kind)
    if not kinds or cues.OWN_FAULT.search(text):
        return None
    if cues.HAS_VALUE.search(text):
        kinds.add(GIVES_VALUE)
    return Correction(tuple(kind for kind in (NAMES_MISTAKE, GIVES_VALUE, REPEATS) if kind in kinds) or (BARE_NO,))


def corrections(session: Session) -> list[Correction | None]:
    """One for each moment. Words count only once there is an answer to correct."""
    found: list[Correction | None] = [None] * len(session.moments)
    asks, person, assistant = None, Role.PERSON, Role.ASSISTANT
    for index, (role, text, _, signals) in enumerate(session.moments):
        if role is assistant:
            asks = text.endswith("?")
        elif role is person and asks is not None:
            found[index] = correction_in(text, asks)
        if signals:
            found[index] = Correction(signals)
    return found


def worked(session: Session, corrections: list[Correction | None], index: int) -> bool | None:
    """Whether no further correction came soon after the next answer. None if the session ends before one can tell."""
    asked, answered, replies = session.moments[index].role is Role.PERSON, False, 0
    for later in range(index + 1, len(session.moments)):
        role = session.moments[later].role
        if not answered:  # a 👎 and the words that explain it are one objection
            asked = asked or role is Role.PERSON
            answered = role is Role.ASSISTANT and (asked or corrections[later] is not None)
        if answered:
            if corrections[later]:
                return False
            replies += role is Role.PERSON
            if replies == SOON:
                return True
    return True if replies or (answered and session.closed) else None


def ended_well(session: Session, corrections: list[Correction | None]) -> bool:
    """It was answered, and its last exchange holds no correction left standing and no tool error left unmended.

    A session that someone closed needs only that no objection came after its last answer.
    """
    answered, tools_seen = False, False
    for index in reversed(range(len(session.moments))):
        moment = session.moments[index]
        if corrections[index] and not (answered and (session.closed or _accepted(session, index))):
            return False
        if moment.results and not tools_seen:
            tools_seen = True
            if moment.results[-1][1] and not session.closed:
                return False
        if answered and moment.role is Role.PERSON:
            break
        answered = answered or moment.role is Role.ASSISTANT
    return answered


def _accepted(session: Session, index: int) -> bool:
    """Whether the person had the last word, after the answer to a correction."""
    return session.moments[index].role is Role.PERSON and session.moments[-1].role is Role.PERSON
