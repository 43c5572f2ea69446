"""A live thread or an imported transcript, in the one form that every analysis reads."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from storage.insights.transcripts import ToolOutcome


class Role(StrEnum):
    """Who wrote a message of a session."""

    PERSON = "person"
    ASSISTANT = "assistant"
    TOOL = "tool"


class SessionMessage(NamedTuple):
    """One message. Its position is its index plus one."""

    role: Role
    text: str = ""  # only a person's words are kept
    results: tuple[ToolOutcome, ...] = ()
    signals: tuple[str, ...] = ()  # on an answer: how people objected to it without words, each a `SignalKind`
    label: str | None = None  # the helper model's `CorrectionKind`, or empty; None if it has not read it


@dataclass(slots=True)
class Session:
    """One stretch of conversation, as the measures read it."""

    workspace: str
    channel: str
    time: float
    moments: list[SessionMessage]
    thread_id: int = 0  # 0 if it was imported
    closed: bool = False  # by `done` or ✅
