"""Messages' embeddings. They are made in the order of storing, and again when a text changes."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from storage import fulltext, labels
from storage.criteria import ALWAYS, Scope
from storage.messages import Messages, Said, vectors
from storage.search import within
from storage.sql import Repository

_reached = sa.select(sa.func.coalesce(sa.func.max(vectors.c.number), 0)).scalar_subquery()
_stale = sa.select(vectors.c.number).where(vectors.c.vector.is_(None))


class Vectors(Repository[Said]):
    record = Said
    table = Messages.table

    async def waiting(self, limit: int) -> list[Said]:
        """Messages that need an embedding."""
        c = self.table.c
        changed = await self._where(c.id.in_(_stale.limit(limit)))
        return changed or await self._where(c.id > _reached, order=[c.id], limit=limit)

    async def backlog(self) -> int:
        new = sa.select(sa.func.count()).where(self.table.c.id > _reached).scalar_subquery()
        changed = sa.select(sa.func.count()).select_from(_stale.subquery()).scalar_subquery()
        return int((await self._sql.run(sa.select(new + changed))).scalar_one())

    async def keep(self, embedded: Sequence[tuple[Said, bytes]]) -> None:
        """Store embeddings, but not of a text that has changed since it was read."""
        now = await Messages(self._sql).many([said.id for said, _ in embedded])
        rows = [
            {"number": said.id, "vector": vector if now[said.id].text == said.text else None}
            for said, vector in embedded
            if said.id in now
        ]
        if rows:
            insert = sqlite.insert(vectors)
            upsert = insert.on_conflict_do_update(index_elements=["number"], set_={"vector": insert.excluded.vector})
            await self._sql.run(upsert, rows)

    async def latest(self, scope: Scope, limit: int) -> list[tuple[int, bytes]]:
        """The embeddings of the last stored messages in a scope."""
        c = self.table.c
        vector = sa.select(vectors.c.vector).where(vectors.c.number == c.id).scalar_subquery().label("vector")
        found = sa.select(c.id, vector).where(*within(scope)).limit(limit)
        timeless = Scope(scope.workspace, scope.channels, scope.author)
        rows = await self._sql.run(
            fulltext.matching(self._sql, found, c.id, labels.of_scope(timeless, ALWAYS), scope.last)
        )
        return [(row.id, row.vector) for row in rows.all() if row.vector]
