"""Threads that Baton has joined, their turns, and the summaries over those turns."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from storage.errors import Superseded
from storage.index import Index, Note
from storage.places import Place, Placed
from storage.prepared import Prepared
from storage.sql import Json, Numbered, by_id, columns, given, numbered, only_where, where_is

Step = dict[str, Any]  # one message in the form of the Messages API
INTERRUPTED = "Error: interrupted."  # the result of a call whose turn broke off: no fault of the tool


@dataclass(slots=True)
class Bearings:
    """What a context refresh would restate, and how long ago the goal was last stated."""

    goal: int = 0  # a message, as are the rules and corrections
    rules: list[int] = field(default_factory=list)
    corrections: list[int] = field(default_factory=list)
    summary: int = 0  # the last one seen
    turns: int = 0  # since the goal was stated
    tokens: int = 0  # in the context then
    refreshed: int = 0  # the last turn with a refresh
    counted_from: int = 0  # trouble before this turn is dealt with
    troubled_in: int = 0  # the session, if trouble caused that refresh
    offered_in: int = 0  # the last session in which a handoff was offered

    def carried_over(self) -> "Bearings":
        """For a new thread that continues this one."""
        return Bearings(self.goal, self.rules, self.corrections)


@dataclass(frozen=True, slots=True)
class Enrolment:
    experiment: int
    arm: str
    until: float


@dataclass(slots=True)
class Context:
    """What the model sees of a thread. It holds ids and no text, so what is deleted elsewhere is gone from here."""

    turns: list[int] = field(default_factory=list)
    summary: int = 0
    memory: list[int] = field(default_factory=list)  # the MEMORY.md snapshot
    ledger: list[int] = field(default_factory=list)  # other threads whose results it shows
    partial: bool = False  # memory is over its share, so entries that bear on a turn ride along with it
    memory_time: float = 0.0  # entries that changed after this ride along with the next turn
    reset_at: tuple[int, int] = (0, 0)  # turn and step; notes and thinking from before then are left out
    digest: str = ""  # of the last request. Empty means that the next one starts with a reset
    length: int = 0  # messages in the last request
    cleared: tuple[int, int] = (0, 0)  # turn and step; tool output from before then is only a reference
    squeeze: int = 1  # every share of the budget is divided by this, while one turn alone is too large
    tokens: int = 0  # of the last request and its answer, as the API counted them
    estimate: int = 0  # our estimate of the last request
    scale: float = 1.0  # the API's count over that estimate
    messages: int = 0  # people's and Baton's, since the last handoff
    compressions: int = 0  # since the last handoff
    preparing: bool = False  # a summary is being written in another lane
    bearings: Bearings = field(default_factory=Bearings)
    enrolment: Enrolment | None = None


class State(StrEnum):
    OPEN = "open"
    IDLE = "idle"
    DONE = "done"


@dataclass(slots=True)
class Thread(Placed):
    title: str
    goal: str
    opener: int  # the message that states the goal
    active: float  # when it last had a turn
    state: str = State.OPEN
    result: str = ""
    session: int = 1
    heard: int = 0  # the last message that a turn has taken in
    writers: list[str] = field(default_factory=list)  # the first two people who wrote
    floor: str = ""  # the last asker, until someone else writes
    context: Context = field(default_factory=Context)
    continues: int = 0  # the first thread of the handoffs that led here
    continued: int = 0  # the handoff that it began from
    muted: bool = False
    revisions: int = 0  # edits and deletions of its messages
    claim: int = 0
    id: int = 0

    @property
    def chain(self) -> int:
        return self.continues or self.id


class Threads(Numbered[Thread]):
    record = Thread
    table = numbered(
        "threads",
        *columns(sa.Text, "workspace channel thread title goal state result floor"),
        *columns(sa.BigInteger, "opener heard session continues continued revisions claim"),
        *columns(sa.Double, "active"),
        *columns(sa.Boolean, "muted"),
        *columns(Json(list[str]), "writers"),
        *columns(Json(Context), "context"),
        sa.Index("threads_place", "workspace", "channel", "thread", unique=True),
        sa.Index("threads_recent", "workspace", "channel", "active"),
        sa.Index("threads_quiet", "state", "active"),
        sa.Index("threads_ledger", "workspace", "channel", "active", **only_where("result != ''")),
    )

    _AT = Prepared(table.select().where(*given(table, "workspace channel thread")))
    _SAVE = Prepared(by_id(table).update.where(table.c.claim == sa.bindparam("held")).returning(table.c.id))
    _latest = table.select().where(*given(table, "workspace channel")).order_by(table.c.active.desc())
    _RECENT = Prepared(_latest.limit(sa.bindparam("limit")))
    # With a parameter in place of the literal, SQLite would pass over the partial index.
    _LEDGER = Prepared(_latest.where(table.c.result != sa.literal_column("''")).limit(sa.bindparam("limit")))

    async def at(self, place: Place) -> Thread | None:
        return next(iter(await self._prepared(self._AT, **where_is(place))), None)

    async def save(self, record: Thread) -> None:
        """Save it, unless someone else has since it was read."""
        claims = {"number": record.id, "held": record.claim, "claim": record.claim + 1}
        if not await self._sql.rows(self._SAVE, self._values(record, but="id") | claims):
            raise Superseded
        record.claim += 1

    async def save_result(self, thread: Thread) -> None:
        """Like `save`, when the title or the result has changed."""
        await self.save(thread)
        text = f"{thread.title}\n{thread.result}" if thread.result else ""
        await Index(self._sql).put("result", [Note(thread.id, thread.workspace, thread.channel, text)])

    async def of_chain(self, thread: Thread) -> list[Thread]:
        c = self.table.c
        here = c.workspace == thread.workspace, c.channel == thread.channel
        return await self._where(*here, (c.id == thread.chain) | (c.continues == thread.chain))

    async def quiet_since(self, time: float, workspaces: list[str], limit: int) -> list[Thread]:
        c = self.table.c
        # With a bare column, SQLite would walk a workspace's threads and pass over the index of quiet ones.
        served = c.workspace.concat("").in_(workspaces)
        return await self._where(c.state == State.OPEN, c.active < time, served, limit=limit)

    async def recent(self, place: Place, limit: int, with_result: bool = False) -> list[Thread]:
        query = self._LEDGER if with_result else self._RECENT
        return await self._prepared(query, workspace=place.workspace, channel=place.channel, limit=limit)


@dataclass(frozen=True, slots=True)
class Restated:
    """The messages that a context refresh quotes."""

    goal: int
    rules: list[int]
    corrections: list[int]

    @property
    def messages(self) -> list[int]:
        return [self.goal, *self.rules, *self.corrections]


@dataclass(slots=True)
class Notes:
    """What rides along with a turn, so that the prompt before it need not change."""

    time: str = ""
    memory: list[int] = field(default_factory=list)
    profiles: dict[str, list[int]] = field(default_factory=dict)  # by user id
    references: list[str] = field(default_factory=list)  # such as "handoff:12"; these outlast a reset
    unshown: int = 0  # earlier messages that did not fit
    recalled: list[int] = field(default_factory=list)  # messages of this thread that have left the context
    corrects: bool = False  # someone corrects the answer before
    restated: Restated | None = None
    offers_handoff: bool = False
    guided: list[str] = field(default_factory=list)  # on a guided thread's first turn: a template's fields


@dataclass(slots=True)
class Drawn:
    """What a turn's tool calls and their output may hold from elsewhere. They are shown only while all of it may be."""

    channels: set[str] = field(default_factory=set)  # an empty id stands for the whole workspace
    messages: set[int] = field(default_factory=set)
    entries: set[int] = field(default_factory=set)
    results: set[int] = field(default_factory=set)  # of these threads


class Echo(StrEnum):
    """What became of something that a turn's answer repeats."""

    FORGOTTEN = "forgotten"  # the answer stays in the context, and is never summed up or recalled
    DELETED = "deleted"  # the answer leaves the context too


class Outcome(StrEnum):
    OPEN = "open"
    ANSWERED = "answered"
    STOPPED = "stopped"
    FAILED = "failed"


@dataclass(slots=True)
class Turn:
    thread_id: int
    session: int
    key: str  # of the answer's post
    askers: list[str]
    asked: list[int]  # the messages that spoke to Baton
    messages: list[int]  # all that it takes in
    time: float
    notes: Notes = field(default_factory=Notes)
    steps: list[Step] = field(default_factory=list)
    outcome: str = Outcome.OPEN
    drawn: Drawn = field(default_factory=Drawn)
    echo: str = ""
    id: int = 0


class Turns(Numbered[Turn]):
    record = Turn
    table = numbered(
        "turns",
        *columns(sa.BigInteger, "thread_id session"),
        *columns(sa.Text, "key outcome echo"),
        *columns(sa.Double, "time"),
        *columns(Json(list[str]), "askers"),
        *columns(Json(list[int]), "asked messages"),
        *columns(Json(Notes), "notes"),
        *columns(Json(Drawn), "drawn"),
        *columns(Json(list[Step]), "steps"),
        sa.Index("turns_thread", "thread_id"),
    )

    async def since(self, thread_id: int, time: float) -> list[Turn]:
        c = self.table.c
        return await self._where(c.thread_id == thread_id, c.time >= time, order=[c.id])

    async def of_session(self, thread_id: int, session: int) -> list[Turn]:
        c = self.table.c
        return await self._where(c.thread_id == thread_id, c.session == session, order=[c.id])
