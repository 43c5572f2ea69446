"""Where a session was corrected, and whether that helped."""

from dataclasses import dataclass

from bot.features.insights.session import Role, Session

SOON = 2  # a person's messages after a correction, within which another one means that it failed


@dataclass(frozen=True, slots=True)
class Correction:
    """A person's objection to an answer."""

    kinds: tuple[str, ...]  # of wording, or the signals on an answer


def corrections(session: Session) -> list[Correction | None]:
    """The correction that each message is, if any.

    Words count once they are labelled, and there is an answer to correct.
    """
    found: list[Correction | None] = []
    has_answer = False
    for moment in session.moments:
        has_answer = has_answer or moment.role is Role.ASSISTANT
        if moment.signals:
            found.append(Correction(moment.signals))
        elif moment.role is Role.PERSON and moment.label and has_answer:
            found.append(Correction((moment.label,)))
        else:
            found.append(None)
    return found


def worked(session: Session, corrections: list[Correction | None], index: int) -> bool | None:
    """Whether no further correction came soon after the next answer. None if the session ends before one can tell."""
    asked = session.moments[index].role is Role.PERSON
    answered = False
    replies = 0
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
    """Whether a session ended well.

    It was answered, and its last exchange holds no correction left standing and no tool error left unmended.

    A session that someone closed needs only that no objection came after its last answer.
    """
    answered = False
    tools_seen = False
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
