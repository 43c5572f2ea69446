"""Telling when a person corrects an answer, and whether that helped. No model is asked."""

import string
from dataclasses import dataclass

from bot.insights.corrections import cues
from bot.insights.corrections.cues import BARE_NO, GIVES_VALUE, NAMES_MISTAKE, REPEATS
from bot.insights.session import Role, Session

READ = 400  # characters: people object first and explain afterwards
SOON = 2  # a person's messages after a correction, within which another one means that it failed
_SPACED = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_CUE_WORDS = {word.encode(): found for word, found in cues.CUES.items()}
_ANY_CUE = frozenset(_CUE_WORDS)


@dataclass(frozen=True, slots=True)
class Correction:
    kinds: tuple[str, ...]  # of wording, or the signals on an answer


def correction_in(text: str, after_question: bool = False) -> Correction | None:
    """`after_question` says that the answer before it asked something, so that a "no" only replies."""
    text = text[:READ].lower().replace("’", "").replace("'", "")
    if "```" in text or ">" in text:
        text = cues.NOT_OWN_WORDS.sub("", text)
    text = text.strip()
    kinds = set()
    if not after_question and text.startswith(("n", "👎")):
        if cues.LONE_NO.fullmatch(text):
            return Correction((BARE_NO,))
        if cues.NO_AND_VALUE.match(text):
            kinds.add(GIVES_VALUE)
    words = text.encode("ascii", "replace").translate(_SPACED).split()
    for word in _ANY_CUE.intersection(words):
        for kind, pattern, also in _CUE_WORDS[word]:
            if kind not in kinds and not (also and also.isdisjoint(words)) and pattern.search(text):
                kinds.add(kind)
    if not kinds or cues.OWN_FAULT.search(text):
        return None
    if cues.HAS_VALUE.search(text):
        kinds.add(GIVES_VALUE)
    return Correction(tuple(kind for kind in (NAMES_MISTAKE, GIVES_VALUE, REPEATS) if kind in kinds) or (BARE_NO,))


def corrections(session: Session) -> list[Correction | None]:
    """One for each moment. Words count only once there is an answer to correct."""
    found: list[Correction | None] = []
    answer = None
    for moment in session.moments:
        if moment.role is Role.PERSON:
            found.append(correction_in(moment.text, answer.text.endswith("?")) if answer else None)
        else:
            answer = moment if moment.role is Role.ASSISTANT else answer
            found.append(Correction(moment.signals) if moment.signals else None)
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
