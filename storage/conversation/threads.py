"""Threads that Baton has joined, and what the model sees of each."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

import sqlalchemy as sa

from storage.credentials import masked
from storage.errors import Superseded
from storage.index.notes import IndexedNote, NoteIndex
from storage.places import Place, Placed
from storage.prepared import Prepared
from storage.sql import Json, NumberedRepository, by_id, columns, given, numbered, only_where, where_is
from storage.upkeep import Move, Upkeep


@dataclass(slots=True)
class RefreshState:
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

    def carried_over(self) -> "RefreshState":
        """The state for a new thread that continues this one."""
        return RefreshState(self.goal, self.rules, self.corrections)


@dataclass(frozen=True, slots=True)
class Enrolment:
    """A thread's part in an experiment."""

    experiment: int
    arm: str
    until: float


@dataclass(slots=True)
class ThreadContext:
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
    media_from: int = 0  # a turn; the provider could not read an image or a PDF from before it
    budget_divisor: int = 1  # every share of the budget is divided by this, while one turn alone is too large
    tokens: int = 0  # of the last request and its answer, as the API counted them
    estimate: int = 0  # our estimate of the last request
    scale: float = 1.0  # the API's count over that estimate
    messages: int = 0  # people's and Baton's, since the last handoff
    compressions: int = 0  # since the last handoff
    preparing: bool = False  # a summary is being written in another lane
    refresh: RefreshState = field(default_factory=RefreshState)
    enrolment: Enrolment | None = None

    def handed_off(self, kept: list[int]) -> "ThreadContext":
        """The context that follows a handoff, with only these turns."""
        return replace(self, turns=kept, digest="", messages=0, compressions=0, preparing=False)

    def compressed(self, dropped: int, cleared: tuple[int, int]) -> "ThreadContext":
        """The context without its oldest turns, and with tool output cleared up to a turn and a step."""
        return replace(
            self,
            turns=self.turns[dropped:],
            cleared=cleared,
            digest="",
            compressions=self.compressions + 1,
            preparing=False,
        )


class ThreadState(StrEnum):
    """Whether a thread is open, has gone quiet or was closed."""

    OPEN = "open"
    IDLE = "idle"
    DONE = "done"


@dataclass(slots=True)
class Thread(Placed):
    """A conversation that Baton has joined."""

    title: str
    goal: str
    opener: int  # the message that states the goal
    active: float  # when it last had a turn
    state: str = ThreadState.OPEN
    result: str = ""
    session: int = 1
    last_seen_id: int = 0  # the last message that a turn has taken in
    writers: list[str] = field(default_factory=list)  # the first two people who wrote
    last_asker: str = ""  # the last asker, until someone else writes
    context: ThreadContext = field(default_factory=ThreadContext)
    continues: int = 0  # the first thread of the handoffs that led here
    continued: int = 0  # the handoff that it began from
    muted: bool = False
    version: int = 0
    id: int = 0
    result_by: str = ""  # the person who last wrote a result themselves
    result_from: str = ""  # and the platform's id of the message in which they did
    is_hidden: bool = False  # on no platform: a scheduled run works here until it has something to say

    def __post_init__(self) -> None:
        self.title = masked(self.title)
        self.goal = masked(self.goal)
        self.result = masked(self.result)

    @property
    def chain(self) -> int:
        return self.continues or self.id


class Threads(NumberedRepository[Thread]):
    """The stored threads."""

    record = Thread
    table = numbered(
        "threads",
        Upkeep(erase=(), move=(Move(unique=("thread",)),)),
        *columns(sa.Text, "workspace channel thread title goal state result last_asker"),
        *columns(sa.BigInteger, "opener last_seen_id session continues continued version"),
        *columns(sa.Double, "active"),
        *columns(sa.Boolean, "muted"),
        *columns(Json(list[str]), "writers"),
        *columns(Json(ThreadContext), "context"),
        *(sa.Column(name, sa.Text, nullable=False, server_default="") for name in ("result_by", "result_from")),
        sa.Column("is_hidden", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Index("threads_place", "workspace", "channel", "thread", unique=True),
        sa.Index("threads_recent", "workspace", "channel", "active"),
        sa.Index("threads_quiet", "state", "active"),
        sa.Index("threads_ledger", "workspace", "channel", "active", **only_where("result != ''")),
    )

    _AT = Prepared(table.select().where(*given(table, "workspace channel thread")))
    _SAVE = Prepared(by_id(table).update.where(table.c.version == sa.bindparam("held")).returning(table.c.id))
    _latest = table.select().where(*given(table, "workspace channel")).order_by(table.c.active.desc())
    _RECENT = Prepared(_latest.limit(sa.bindparam("limit")))
    # With a parameter in place of the literal, SQLite would pass over the partial index.
    _LEDGER = Prepared(_latest.where(table.c.result != sa.literal_column("''")).limit(sa.bindparam("limit")))

    async def at(self, place: Place) -> Thread | None:
        return next(iter(await self._prepared(self._AT, **where_is(place))), None)

    async def save(self, record: Thread) -> None:
        """Save it, unless someone else has since it was read."""
        versions = {"number": record.id, "held": record.version, "version": record.version + 1}
        if not await self._sql.rows(self._SAVE, self._values(record, but="id") | versions):
            raise Superseded
        record.version += 1

    async def save_result(self, thread: Thread) -> None:
        """Save a thread whose title or result has changed, and index them."""
        await self.save(thread)
        text = f"{thread.title}\n{thread.result}" if thread.result else ""
        await NoteIndex(self._sql).put("result", [IndexedNote(thread.id, thread.workspace, thread.channel, text)])

    async def of_chain(self, thread: Thread) -> list[Thread]:
        c = self.table.c
        here = c.workspace == thread.workspace, c.channel == thread.channel
        return await self._where(*here, (c.id == thread.chain) | (c.continues == thread.chain))

    async def quiet_since(self, time: float, workspaces: list[str], limit: int) -> list[Thread]:
        c = self.table.c
        # With a bare column, SQLite would walk a workspace's threads and pass over the index of quiet ones.
        served = c.workspace.concat("").in_(workspaces)
        return await self._where(c.state == ThreadState.OPEN, c.active < time, served, limit=limit)

    async def recent(self, place: Place, limit: int, with_result: bool = False) -> list[Thread]:
        query = self._LEDGER if with_result else self._RECENT
        return await self._prepared(query, workspace=place.workspace, channel=place.channel, limit=limit)
