"""The stored vectors of messages, files, entries and results."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from storage.conversation.messages import Messages
from storage.conversation.threads import Threads
from storage.index import fulltext, labels
from storage.index.scope import ALWAYS, SearchScope
from storage.index.vectors import TextKind, enqueue, forget, vectors
from storage.memory.entries import Entries, MemoryScope
from storage.prepared import Prepared, Row
from storage.search import pgvector
from storage.search.candidates import in_scope
from storage.sql import NumberedRepository, batches, given, lock

COMPARED = 4_000  # the latest pieces of a thread, of entries or of results. They are few, so they need no index
_messages = Messages.table
_of_message = (vectors.c.kind == TextKind.MESSAGE.value) & (vectors.c.number == _messages.c.id)
# With "+ 0" the planner does not start from the index of models, in which nearly all rows are the same.
_USABLE = vectors.c.model + 0 == sa.bindparam("model"), sa.func.length(vectors.c.vector) > 0


@dataclass(slots=True, kw_only=True)
class PieceVector:
    """The meaning of one piece of a text."""

    kind: str
    number: int  # the id of the message, the entry or the thread
    file: int = 0  # for a piece of a file that the message shares
    start: int = 0  # where in the text or the file it begins
    shape: int = 0  # of a message; see `terms.shape`
    model: int  # a digest of its name
    vector: bytes = b""  # signed bytes
    id: int = 0


class Vectors(NumberedRepository[PieceVector]):
    """Stores vectors, and reads those that a search compares."""

    record = PieceVector
    table = vectors
    _OF = Prepared(
        sa.select(vectors)
        .where(*given(vectors, "kind"), vectors.c.number.in_(sa.bindparam("numbers", expanding=True)))
        .where(*_USABLE)
    )
    _AFTER = Prepared(
        sa.select(
            *vectors.c["id", "shape", "vector"],
            *_messages.c["workspace", "channel", "author", "author_name", "time"],
        )
        # With "|| ''" the planner reads by id, and neither sorts nor starts from another index.
        .where(vectors.c.kind.concat("") == TextKind.MESSAGE.value, *_USABLE)
        .where(vectors.c.number == _messages.c.id, vectors.c.id > sa.bindparam("after"))
        .order_by(vectors.c.id)
        .limit(sa.bindparam("limit")),
        is_search=True,
    )

    async def keep(self, pieces: Sequence[PieceVector]) -> None:
        await lock(self._sql, "vectors")  # so that ids commit in order, which `after` relies on
        await self.add_all(pieces)

    async def retire_others(self, model: int, limit: int) -> int:
        """Queue again some of the texts whose vectors another model made. Returns how many."""
        c = self.table.c
        stale = sa.select(c.kind, c.number, _messages.c.time).outerjoin(_messages, _of_message)
        rows = (await self._sql.run(stale.where((c.model < model) | (c.model > model)).limit(limit))).all()
        for kind in {TextKind(row.kind) for row in rows}:
            times = {row.number: row.time or 0 for row in rows if row.kind == kind}
            await forget(self._sql, kind, list(times))
            await enqueue(self._sql, kind, times.items())
        return len(rows)

    async def of(self, kind: TextKind, numbers: Collection[int], model: int) -> list[PieceVector]:
        pieces = []
        for batch in batches(list(numbers)):
            pieces += await self._prepared(self._OF, kind=kind.value, model=model, numbers=batch)
        return pieces

    async def after(self, last: int, model: int, limit: int) -> list[Row]:
        """Messages' vectors in the order of storing, each with where, when and by whom it was said."""
        return await self._sql.rows(self._AFTER, {"after": last, "model": model, "limit": limit})

    async def of_thread(self, scope: SearchScope, model: int) -> list[PieceVector]:
        here = sa.select(_messages.c.id).where(*in_scope(scope), _messages.c.thread == scope.thread)
        return await self._latest_of(TextKind.MESSAGE, here, model)

    async def of_entries(self, scopes: Sequence[MemoryScope], model: int) -> list[PieceVector]:
        c = Entries.table.c
        files = ((c.workspace == scope.workspace) & (c.owner == scope.owner) for scope in scopes)
        return await self._latest_of(TextKind.ENTRY, sa.select(c.id).where(sa.or_(sa.false(), *files)), model)

    async def of_results(self, scope: SearchScope, model: int) -> list[PieceVector]:
        c = Threads.table.c
        readable = sa.select(c.id).where(c.workspace == scope.workspace, c.channel.in_(scope.channels))
        return await self._latest_of(TextKind.RESULT, readable, model)

    async def set_up_pgvector(self, size: int) -> bool:
        """Prepare `nearest` for vectors of this many bytes. False if the database has no pgvector."""
        return self._sql.is_postgres and await pgvector.set_up(self._sql, size)

    async def nearest(self, scope: SearchScope, vector: bytes, model: int, limit: int) -> list[PieceVector]:
        """With pgvector: the pieces of messages in a scope that are most like this one, however old."""
        c = self.table.c
        among = sa.select(vectors).where(_of_message, c.model == model, *in_scope(scope))
        among = among.where(_messages.c.author.not_in(scope.not_by), c.shape.not_in(scope.not_shaped))
        if scope.author:
            by_author = labels.of_scope(SearchScope(scope.workspace, scope.channels, scope.author), ALWAYS)
            among = fulltext.matching(self._sql, among, _messages.c.id, by_author, scope.last).order_by(None)
        return [PieceVector(**row._asdict()) for row in await pgvector.nearest_rows(self._sql, among, vector, limit)]

    async def _latest_of(self, kind: TextKind, numbers: sa.Select[Any], model: int) -> list[PieceVector]:
        c = self.table.c
        usable = c.kind == kind.value, c.model + 0 == model, sa.func.length(c.vector) > 0
        return await self._where(*usable, c.number.in_(numbers), order=[c.number.desc()], limit=COMPARED)
