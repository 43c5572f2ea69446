"""The one record of what derived text drew on. Taking a text back follows this table."""

from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import NamedTuple, Protocol

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from storage.places import Place
from storage.prepared import Prepared
from storage.sql import Sql, batches, columns, given, new_table
from storage.upkeep import Move, Parent, Upkeep, in_their_dm


class Source(NamedTuple):
    """Something that a text can draw on."""

    kind: str  # message, file, entry, result or address
    number: int  # its id; a result has its thread's
    # An address names a message as the platform does, since a command or an old message may not be stored.
    workspace: str = ""
    channel: str = ""
    platform_id: str = ""


class StoredAt(Protocol):
    """A message, as far as finding it goes."""

    id: int
    platform_id: str

    @property
    def place(self) -> Place: ...


def address(place: Place, platform_id: str) -> Source:
    return Source("address", 0, place.workspace, place.channel, platform_id)


class TraceKind(StrEnum):
    """The things that Baton stores which can hold somebody's words."""

    THREAD = "thread"  # any of the next six, which are found by their words when the source goes
    ANSWER = "answer"  # a turn's
    TOOLS = "tools"  # a turn's thinking, tool calls, their output and its subtasks
    POST = "post"
    RESULT = "result"  # a thread's, with its title
    SUMMARIES = "summaries"  # a chain's
    PROMPT = "prompt"  # a thread's, while an answer is being written
    ENTRY = "entry"
    EXTRA_SOURCE = "extra source"  # of an entry
    EVIDENCE = "evidence"  # for a profile's entry
    SKILL = "skill"  # one version
    TASK = "task"  # a scheduled one that the model worded
    WATCH = "watch"
    ITEM = "item"  # a decision, a promise or a question


# These are recorded one by one only when a message is edited, since its old wording could not be looked for later.
PARTS_OF_THREADS = (TraceKind.ANSWER, TraceKind.TOOLS, TraceKind.POST, TraceKind.RESULT, TraceKind.SUMMARIES)


class Trace(NamedTuple):
    """One stored thing that holds words from a source."""

    kind: str
    number: int


sources = new_table(
    "sources",
    Upkeep(
        erase=(in_their_dm(),),
        move=(Move(unique=("platform_id", "trace_kind", "trace_number")),),
        belongs_to=(
            Parent("thread", "trace_number", {"trace_kind": TraceKind.THREAD.value}),
            Parent("entry", "trace_number", {"trace_kind": TraceKind.ENTRY.value}),
            Parent("message", "number", {"kind": "message"}),
        ),
    ),
    # In the key's order, or SQLite 3.40's integrity check takes the table for damaged.
    *columns(sa.Text, "kind"),
    *columns(sa.BigInteger, "number"),
    *columns(sa.Text, "workspace channel platform_id trace_kind"),
    *columns(sa.BigInteger, "trace_number"),
    sa.PrimaryKeyConstraint("kind", "number", "workspace", "channel", "platform_id", "trace_kind", "trace_number"),
    sa.Index("sources_trace", "trace_kind", "trace_number"),
    sqlite_with_rowid=False,
)
_ADD = Prepared(sqlite.insert(sources).on_conflict_do_nothing())
_among_numbers = sources.select().where(sources.c.number.in_(sa.bindparam("numbers", expanding=True)))
_OF_KIND = Prepared(_among_numbers.where(*given(sources, "kind")))
_OF_TRACE = Prepared(_among_numbers.where(*given(sources, "trace_kind trace_number")))
_AT_ADDRESS = Prepared(sources.select().where(*given(sources, "kind number workspace channel platform_id")))


class Sources:
    """Leads from a source to all that may hold its words."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    async def record(self, pairs: Iterable[tuple[Source, Trace]]) -> None:
        """Note that each trace drew on its source."""
        rows = [
            {**source._asdict(), "trace_kind": str(trace.kind), "trace_number": trace.number}
            for source, trace in sorted(pairs)  # in one order, so that two writers cannot wait for each other
        ]
        if rows:
            await self._sql.repeat(_ADD, rows)

    async def record_for_thread(self, thread_id: int, drawn_on: Collection[Source]) -> set[Source]:
        """Note what a thread drew on, and return the sources that are new to it."""
        new = set(drawn_on)
        for batch in batches([source.number for source in new]):
            values = {"trace_kind": str(TraceKind.THREAD), "trace_number": thread_id, "numbers": batch}
            new -= {Source(row["kind"], row["number"]) for row in await self._sql.rows(_OF_TRACE, values)}
        await self.record((source, Trace(TraceKind.THREAD, thread_id)) for source in new)
        return new

    async def traces(self, wanted: Collection[Source], *kinds: TraceKind) -> list[Trace]:
        """All of these kinds that drew on any of the sources."""
        rows = []
        for kind in {source.kind for source in wanted} - {"address"}:
            for batch in batches([source.number for source in wanted if source.kind == kind]):
                rows += await self._sql.rows(_OF_KIND, {"kind": kind, "numbers": batch})
        for source in wanted:
            if source.kind == "address":
                rows += await self._sql.rows(_AT_ADDRESS, source._asdict())
        return sorted({Trace(row["trace_kind"], row["trace_number"]) for row in rows if row["trace_kind"] in kinds})

    async def threads(self, wanted: Collection[Source]) -> set[int]:
        return {trace.number for trace in await self.traces(wanted, TraceKind.THREAD)}

    async def made_from(self, message: StoredAt, kind: TraceKind) -> list[int]:
        """The ids of all of one kind that drew on a message, stored or not. Some may be gone by now."""
        traces = await self.traces([Source("message", message.id), address(message.place, message.platform_id)], kind)
        return [trace.number for trace in traces]

    async def forget(self, trace: Trace) -> None:
        c = sources.c
        await self._sql.run(sources.delete().where(c.trace_kind == str(trace.kind), c.trace_number == trace.number))

    async def forget_old_wordings(self, message: int) -> None:
        c = sources.c
        of_old_wordings = c.trace_kind.in_([str(kind) for kind in PARTS_OF_THREADS])
        await self._sql.run(sources.delete().where(c.kind == "message", c.number == message, of_old_wordings))
