"""Candidates for a search. Every query here reads a bounded number of rows; the caller ranks them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress
from typing import NamedTuple

import sqlalchemy as sa

from storage.conversation.messages import AuthorKind, Messages, StoredMessage
from storage.conversation.threads import Thread, Threads
from storage.directory import Channels
from storage.index import fulltext, labels
from storage.index.fulltext import Clauses
from storage.index.notes import ANYWHERE, NoteIndex, best_held, key, note_terms
from storage.index.scope import ALWAYS, Period, SearchScope
from storage.memory.entries import MemoryScope
from storage.prepared import Prepared
from storage.sql import Repository
from storage.upkeep import Condition

NOTE_POSTINGS = 4_000
LITERAL_SCAN = 10_000  # the latest messages that are read for text that the index leaves out
_messages = Messages.table


class IndexHit(NamedTuple):
    """A message that the index matched."""

    number: int
    author_name: str
    time: float


def in_scope(scope: SearchScope) -> list[Condition]:
    """Messages that may be hits in a scope, whoever wrote them."""
    c = _messages.c
    conditions = [c.workspace == scope.workspace, c.channel.in_(scope.channels), c.withheld == "", c.text != ""]
    if scope.period.start != ALWAYS.start:
        conditions.append(c.time >= scope.period.start)
    if scope.period.end != ALWAYS.end:
        conditions.append(c.time < scope.period.end)
    return conditions


@cache
def _around(reach: int) -> Prepared:
    """A reply sits among its thread's messages. Any other message sits among the channel's, until it gets replies."""
    this = _messages.alias()
    other = _messages.alias()
    a = this.c
    b = other.c
    beside = sa.select(b.id).where(b.workspace == a.workspace, b.channel == a.channel).limit(1).correlate(this)
    threaded = beside.where(b.thread == a.thread, a.thread != "")
    flowing = beside.where(
        (a.thread == "") | (a.thread == a.platform_id), (b.thread == "") | (b.thread == b.platform_id)
    )
    ways = (
        (
            threaded.where(b.id < a.id).order_by(b.id.desc()),
            flowing.where(b.time < a.time, b.time > a.time - labels.DAY).order_by(b.time.desc()),
        ),
        (
            threaded.where(b.id > a.id).order_by(b.id),
            flowing.where(b.time > a.time, b.time < a.time + labels.DAY).order_by(b.time),
        ),
    )
    before, after = (
        [sa.func.coalesce(*(way.offset(step).scalar_subquery() for way in side), 0) for step in range(reach)]
        for side in ways
    )
    window = (number.label(f"place{place}") for place, number in enumerate([*reversed(before), a.id, *after]))
    return Prepared(sa.select(*window).where(a.id.in_(sa.bindparam("numbers", expanding=True))), is_search=True)


def _thread_ends() -> Prepared:
    this = _messages.c
    other = _messages.alias().c
    standing = sa.select(other.id).where(
        other.workspace == this.workspace, other.channel == this.channel, other.text != "", other.withheld == ""
    )
    opener = standing.where(other.platform_id == this.thread)
    replies = standing.where(other.thread == this.thread, other.platform_id != this.thread)
    # Replies may be stored out of order, as when older ones are fetched. With "+ 0" the planner keeps to the thread.
    latest = replies.where(other.author_kind != AuthorKind.BATON.value).order_by((other.time + 0).desc()).limit(1)
    ends = sa.select(this.id, opener.scalar_subquery().label("opener"), latest.scalar_subquery().label("latest"))
    return Prepared(ends.where(this.id.in_(sa.bindparam("numbers", expanding=True)), this.thread != ""))


_THREAD_ENDS = _thread_ends()
_WHEREABOUTS = Prepared(
    sa.select(*_messages.c["id", "author_name", "time", "workspace", "channel"]).where(
        _messages.c.id.in_(sa.bindparam("numbers", expanding=True)), _messages.c.withheld == ""
    ),
    is_search=True,
)


class SearchIndex(Repository[StoredMessage]):
    """Reads candidate messages from the full-text index."""

    record = StoredMessage
    table = _messages

    async def bounded(self, scope: SearchScope) -> SearchScope:
        """The scope with its last message, so that a search skips an import of other channels that came later."""
        c = self.table.c
        known = Channels.table.c
        last = sa.select(sa.func.max(c.id)).where(c.workspace == known.workspace, c.channel == known.id)
        lasts = sa.select(sa.func.max(last.scalar_subquery()), sa.func.count()).select_from(Channels.table)
        row = (await self._sql.run(lasts.where(known.workspace == scope.workspace, known.id.in_(scope.channels)))).one()
        if row[-1] == len(scope.channels):
            return replace(scope, last=row[0] or 0)
        return scope

    async def postings(self, scope: SearchScope, wanted: Sequence[Clauses], limit: int, exact: bool) -> list[list[int]]:
        """For each set of clauses, the last stored messages that match it.

        Unless `exact`, the index alone answers. That is many times quicker, but takes in some from outside the scope.
        """
        if exact:
            return [[hit.number for hit in hits] for hits in await self.hits(scope, wanted, limit)]
        narrowing = await self._labels(scope)
        # The workspace's list is the longest of all, and seldom narrows anything.
        useful = [clause for clause in narrowing if clause != [labels.of_workspace(scope.workspace)]]
        narrowed = [[*clauses, *useful] if clauses else narrowing for clauses in wanted]
        return await fulltext.postings(self._sql, narrowed, scope.last, limit)

    async def hits(self, scope: SearchScope, wanted: Sequence[Clauses], limit: int) -> list[list[IndexHit]]:
        """For each set of clauses, the last stored messages in the scope that match it."""
        c = self.table.c
        narrowing = await self._labels(scope)
        base = sa.select(c.id, c.author_name, c.time).where(*in_scope(scope)).limit(limit)
        queries = (fulltext.matching(self._sql, base, c.id, [*clauses, *narrowing], scope.last) for clauses in wanted)
        return [list(map(IndexHit._make, (await self._sql.run(query)).all())) for query in queries]

    async def admitted(self, scope: SearchScope, numbers: Collection[int]) -> list[IndexHit]:
        """Those of these messages that may be hits in the scope."""
        return [
            IndexHit(row["id"], row["author_name"], row["time"])
            for row in await self._sql.rows(_WHEREABOUTS, {"numbers": list(numbers)})
            if row["workspace"] == scope.workspace and row["channel"] in scope.channels and row["time"] in scope.period
        ]

    async def literal(self, scope: SearchScope, text: str, limit: int) -> list[StoredMessage]:
        """Recent messages that hold this very text, newest first."""
        c = self.table.c
        recent = fulltext.matching(
            self._sql, self.table.select().where(*in_scope(scope)), c.id, await self._labels(scope), scope.last
        )
        rows = recent.limit(LITERAL_SCAN).subquery()
        holding = sa.select(rows).where(rows.c.text.icontains(text, autoescape=True))
        return await self._select(holding.order_by(rows.c.time.desc()).limit(limit))

    async def around(self, numbers: Collection[int], reach: int) -> list[tuple[int, ...]]:
        """For each message, the ids of the `reach` before it, its own, and those after it; 0 where there is none."""
        rows = await self._sql.rows(_around(reach), {"numbers": list(numbers)}) if numbers else []
        return [tuple(row.values()) for row in rows]

    async def thread_ends(self, numbers: Collection[int]) -> dict[int, tuple[int, int]]:
        """For each message in a thread, the ids of its thread's first message and last reply; 0 where there is none."""
        rows = await self._sql.rows(_THREAD_ENDS, {"numbers": list(numbers)}) if numbers else []
        return {row["id"]: (row["opener"] or 0, row["latest"] or 0) for row in rows}

    async def entry_holders(self, wanted: list[str], scopes: Sequence[MemoryScope]) -> dict[str, list[int]]:
        """For each term, the newest entries of these MEMORY.md files that hold it."""
        holders: dict[str, list[int]] = {term: [] for term in wanted}
        keys = [key("entry", scope.workspace, scope.owner, term) for scope in scopes for term in wanted]
        if keys:
            for term, numbers in zip(wanted * len(scopes), await NoteIndex(self._sql).postings(keys), strict=True):
                holders[term] += numbers
        return holders

    async def results(self, scope: SearchScope, wanted: Sequence[str], limit: int) -> list[Thread]:
        only = next(iter(scope.channels)) if len(scope.channels) == 1 else ANYWHERE
        keys = await self._known("result", scope.workspace, only, wanted)
        if not keys:
            return []
        c = Threads.table.c
        conditions = c.workspace == scope.workspace, c.channel.in_(scope.channels), c.result != ""
        numbers = await self._notes(keys, c.id, conditions, limit)
        return list((await Threads(self._sql).many(numbers)).values())

    async def _known(self, kind: str, workspace: str, owner: str, wanted: Sequence[str]) -> list[int]:
        """The keys of those terms that any note holds."""
        keys = [key(kind, workspace, owner, term) for term in wanted]
        return list(compress(keys, await NoteIndex(self._sql).postings(keys)))

    async def _notes(
        self, keys: list[int], number: sa.ColumnElement[int], conditions: Sequence[Condition], limit: int
    ) -> list[int]:
        c = note_terms.c
        admitted = sa.exists().where(number == c.number, *conditions)
        query = sa.select(c.key, c.number).where(c.key.in_(keys), admitted).order_by(c.number.desc())
        holders = defaultdict(list)
        for row in (await self._sql.run(query.limit(NOTE_POSTINGS))).all():
            holders[row.key].append(row.number)
        return best_held(holders.values(), limit)

    async def _labels(self, scope: SearchScope) -> Clauses:
        stored = ALWAYS
        if scope.period != ALWAYS:
            ends = (sa.select(end(self.table.c.time)).scalar_subquery() for end in (sa.func.min, sa.func.max))
            stored = Period(*(time or 0 for time in (await self._sql.run(sa.select(*ends))).one()))
        return labels.of_scope(scope, stored)
