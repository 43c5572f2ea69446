"""Bulk reads for insights. They leave out the columns that no analysis needs, and who did what."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from storage.conversation.messages import AuthorKind, Messages
from storage.conversation.steps import Step
from storage.conversation.summaries import ContextReductions
from storage.conversation.threads import Threads
from storage.conversation.turns import Turns
from storage.directory import Channels
from storage.insights.transcripts import Transcripts, TranscriptStep
from storage.sql import Json, Sql, batches
from storage.upkeep import Condition
from storage.usage import ModelCalls

ChannelFilter = Collection[tuple[str, str]] | None  # (workspace, channel id) pairs, or everything
_INPUT = ModelCalls.input_tokens
_WORDS = Json(dict[int, str])


class TranscriptOutline(NamedTuple):
    """The columns of an imported session that insights read."""

    id: int
    workspace: str
    channel: str
    time: float
    steps: list[TranscriptStep]


class ThreadOutline(NamedTuple):
    """The columns of a thread that insights read."""

    id: int
    workspace: str
    channel: str
    state: str


class TurnOutline(NamedTuple):
    """The columns of a turn that insights read."""

    id: int
    thread_id: int
    time: float
    asked: list[int]
    steps: list[Step]
    outcome: str


class ReductionOutline(NamedTuple):
    """The columns of a context reduction that insights read."""

    thread_id: int
    kind: str
    tokens_before: int
    tokens_after: int
    retained: float


class ThreadSpending(NamedTuple):
    """All calls to the model for one thread."""

    workspace: str
    channel: str
    name: str | None
    partner: str | None
    calls: int
    input_tokens: int
    cache_reads: int
    dollars: float


def _within(table: sa.Table, channels: ChannelFilter) -> Condition:
    if channels is None:
        return sa.true()
    return sa.tuple_(table.c.workspace, table.c.channel).in_(list(channels))


class Analysis:
    """Reads sessions in bulk for insights."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    async def transcript_ids(self, channels: ChannelFilter) -> tuple[range, int]:
        """The span of their ids, and how many there are."""
        table = Transcripts.table
        query = sa.select(sa.func.min(table.c.id), sa.func.max(table.c.id), sa.func.count())
        [(first, last, count)] = await self._all(query.where(_within(table, channels)))
        return range(first, last + 1) if count else range(0), count

    async def transcripts(self, channels: ChannelFilter, ids: range, limit: int) -> list[TranscriptOutline]:
        table = Transcripts.table
        wanted = table.c.id >= ids.start, table.c.id < ids.stop, _within(table, channels)
        query = sa.select(*table.c[TranscriptOutline._fields]).where(*wanted)
        return [TranscriptOutline(*row) for row in await self._all(query.order_by(table.c.id).limit(limit))]

    async def threads(self, channels: ChannelFilter, after: int, limit: int) -> list[ThreadOutline]:
        query = self._threads(channels).where(Threads.table.c.id > after).limit(limit)
        return [ThreadOutline(*row) for row in await self._all(query)]

    async def threads_among(self, channels: ChannelFilter, numbers: Collection[int]) -> list[ThreadOutline]:
        query = self._threads(channels).where(Threads.table.c.id.in_(numbers))
        return [ThreadOutline(*row) for row in await self._all(query)]

    async def turns(self, thread_ids: Collection[int]) -> list[TurnOutline]:
        c = Turns.table.c
        query = sa.select(*c[TurnOutline._fields]).where(c.thread_id.in_(thread_ids)).order_by(c.id)
        return [TurnOutline(*row) for row in await self._all(query)]

    async def words(self, message_ids: list[int], length: int) -> dict[int, str]:
        """By id, the start of each of these messages that a person wrote. Their neighbours may come along."""
        c = Messages.table.c
        by_id: dict[int, str] = {}
        # As one JSON object, which costs a fraction of a row for each message.
        gather = sa.func.json_object_agg if self._sql.is_postgres else sa.func.json_group_object
        words = gather(sa.cast(c.id, sa.Text), sa.func.substr(c.text, 1, length))
        query = sa.select(sa.type_coerce(sa.cast(words, sa.Text), _WORDS)).where(c.author_kind == AuthorKind.PERSON)
        # An import stores its messages side by side, and a range is much quicker to ask for than a list.
        first = min(message_ids, default=0)
        last = max(message_ids, default=0)
        if last - first < 2 * len(message_ids):
            parts = [c.id.between(first, last)]
        else:
            parts = [c.id.in_(batch) for batch in batches(message_ids)]
        for part in parts:
            by_id |= (await self._sql.run(query.where(part))).scalar() or {}
        return by_id

    async def turn_times(self, thread_ids: Collection[int]) -> dict[int, list[float]]:
        c = Turns.table.c
        times = defaultdict(list)
        query = sa.select(c.thread_id, c.time).where(c.thread_id.in_(thread_ids)).order_by(c.time)
        for thread_id, time in await self._all(query):
            times[thread_id].append(time)
        return times

    async def requests(self, thread_ids: Collection[int]) -> Sequence[tuple[int, float, int]]:
        """The thread, time and input tokens of each request for an answer."""
        thread = Threads.table.c
        call = ModelCalls.table.c
        same = (call[name] == thread[name] for name in ("workspace", "channel", "thread"))
        query = sa.select(thread.id, call.time, _INPUT).where(*same, thread.id.in_(thread_ids), call.purpose == "turn")
        return await self._all(query)

    async def reductions(self, thread_ids: Collection[int]) -> list[ReductionOutline]:
        c = ContextReductions.table.c
        query = sa.select(*c[ReductionOutline._fields]).where(c.thread_id.in_(thread_ids))
        return [ReductionOutline(*row) for row in await self._all(query)]

    async def spending(self, channels: ChannelFilter) -> list[ThreadSpending]:
        call = ModelCalls.table.c
        channel = Channels.table.c
        total = sa.func.sum
        known = (channel.workspace == call.workspace) & (channel.id == call.channel)
        where = call.workspace, call.channel, channel.name, channel.partner
        query = sa.select(*where, sa.func.count(), total(_INPUT), total(call.cache_reads), total(call.dollars))
        query = query.select_from(ModelCalls.table.outerjoin(Channels.table, known)).where(
            _within(ModelCalls.table, channels)
        )
        return [ThreadSpending(*row) for row in await self._all(query.group_by(*where, call.thread))]

    def _threads(self, channels: ChannelFilter) -> sa.Select[Any]:
        table = Threads.table
        return sa.select(*table.c[ThreadOutline._fields]).where(_within(table, channels)).order_by(table.c.id)

    async def _all(self, query: sa.Executable) -> Sequence[Any]:
        return (await self._sql.run(query)).all()
