"""Turns: one answer each, with what it was given and the steps that led to it."""

from dataclasses import dataclass, field
from enum import StrEnum

import sqlalchemy as sa

from storage.conversation.steps import Step
from storage.sources import Source
from storage.sql import Json, NumberedRepository, columns, numbered
from storage.upkeep import OF_THREAD, Upkeep


@dataclass(frozen=True, slots=True)
class Restated:
    """The messages that a context refresh quotes."""

    goal: int
    rules: list[int]
    corrections: list[int]

    @property
    def messages(self) -> list[int]:
        return [self.goal, *self.rules, *self.corrections]


class CallOutcome(StrEnum):
    """What came of a tool call that may change something."""

    RUNNING = "running"
    DONE = "done"
    WAITING = "waiting"  # for the asker's button
    SHOWN = "shown"  # it changed nothing, and the asker was shown its reply
    READ = "read"  # it was never meant to change anything
    UNCHANGED = "unchanged"  # all was as asked already, or the call did not say which one it means
    MISTAKEN = "mistaken"  # the model got the call wrong, so any change that it makes afterwards is its second try
    FAILED = "failed"


class CheckKind(StrEnum):
    """The ways in which the checks change an answer."""

    ASKED_TO_ACT = "asked to act"
    SENT_BACK = "sent back"
    QUOTED = "quoted"
    ATTACHED = "attached"
    NO_SOURCE = "no source"
    PROMISE_REMOVED = "promise removed"
    CLAIM_WITHHELD = "claim withheld"
    REPEAT_LEFT_OUT = "repeat left out"


@dataclass(frozen=True, slots=True)
class CheckNote:
    """One thing that the checks did to an answer. It holds no words, so a deletion need not look here."""

    kind: str
    messages: tuple[int, ...] = ()


@dataclass(slots=True)
class TurnNotes:
    """What rides along with a turn, so that the prompt before it need not change."""

    time: str = ""
    memory: list[int] = field(default_factory=list)
    profiles: dict[str, list[int]] = field(default_factory=dict)  # by user id
    references: list[str] = field(default_factory=list)  # such as "handoff:12"; these outlast a reset
    unshown: int = 0  # earlier messages that did not fit
    recalled: list[int] = field(default_factory=list)  # stored messages from outside the context that bear on it
    restated: Restated | None = None
    offers_handoff: bool = False
    without_media: bool = False  # the provider refused this turn's request, so it is tried without images and PDFs
    guided: list[str] = field(default_factory=list)  # on a guided thread's first turn: a template's fields
    remarks: list[str] = field(default_factory=list)  # what features tell the model; never the text of a message
    replies_to: list[int] = field(default_factory=list)  # the stored messages that its askers used Reply on
    has_read_outside: bool = False  # the web, a file or an MCP result, which must not act in the asker's name
    schedule: int = 0  # the scheduled task that it is a run of
    zone: str = ""  # the asker's time zone, in which the turn's messages are dated
    above: list[int] = field(default_factory=list)  # the channel's messages before a mention that points at them
    intent: str = ""  # what the helper took the message to ask for, as in `bot.prompt.intents`
    outcomes: dict[str, str] = field(default_factory=dict)  # each a `CallOutcome`, by the call's id
    receipts: list[str] = field(default_factory=list)  # posts as JSON, held here until the turn ends
    checks: list[CheckNote] = field(default_factory=list)


@dataclass(slots=True)
class TurnSources:
    """What a turn's tool calls and their output may hold from elsewhere. They are shown only while all of it may be."""

    channels: set[str] = field(default_factory=set)  # an empty id stands for the whole workspace
    messages: set[int] = field(default_factory=set)
    entries: set[int] = field(default_factory=set)
    results: set[int] = field(default_factory=set)  # of these threads
    files: set[int] = field(default_factory=set)

    @property
    def all(self) -> set[Source]:
        by_kind = {"message": self.messages, "entry": self.entries, "result": self.results, "file": self.files}
        return {Source(kind, number) for kind, numbers in by_kind.items() for number in numbers}


class Retracted(StrEnum):
    """What became of something that a turn's answer repeats."""

    FORGOTTEN = "forgotten"  # the answer stays in the context, and is never summed up or recalled
    DELETED = "deleted"  # the answer leaves the context too


class TurnOutcome(StrEnum):
    """How a turn ended, if it has."""

    OPEN = "open"
    ANSWERED = "answered"
    STOPPED = "stopped"
    FAILED = "failed"


@dataclass(slots=True)
class Turn:
    """One answer of Baton's, with the steps that led to it."""

    thread_id: int
    session: int
    key: str  # of the answer's post
    askers: list[str]
    asked: list[int]  # the messages that spoke to Baton
    messages: list[int]  # all that it takes in
    time: float
    notes: TurnNotes = field(default_factory=TurnNotes)
    steps: list[Step] = field(default_factory=list)
    outcome: str = TurnOutcome.OPEN
    sources: TurnSources = field(default_factory=TurnSources)
    retracted: str = ""
    id: int = 0


class Turns(NumberedRepository[Turn]):
    """The stored turns."""

    record = Turn
    table = numbered(
        "turns",
        Upkeep(erase=(), move=(), belongs_to=OF_THREAD),
        *columns(sa.BigInteger, "thread_id session"),
        *columns(sa.Text, "key outcome retracted"),
        *columns(sa.Double, "time"),
        *columns(Json(list[str]), "askers"),
        *columns(Json(list[int]), "asked messages"),
        *columns(Json(TurnNotes), "notes"),
        *columns(Json(TurnSources), "sources"),
        *columns(Json(list[Step]), "steps"),
        sa.Index("turns_thread", "thread_id"),
    )

    async def since(self, thread_id: int, time: float) -> list[Turn]:
        c = self.table.c
        return await self._where(c.thread_id == thread_id, c.time >= time, order=[c.id])

    async def of_session(self, thread_id: int, session: int) -> list[Turn]:
        c = self.table.c
        return await self._where(c.thread_id == thread_id, c.session == session, order=[c.id])
