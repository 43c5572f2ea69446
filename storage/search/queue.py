"""The work of indexing that is done in the background."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from storage.conversation.messages import StoredMessage
from storage.index import fulltext
from storage.index.messages import indexed_terms
from storage.index.vectors import TextKind, index_queue
from storage.sql import Repository

EMBEDDED_KINDS = (TextKind.ENTRY, TextKind.RESULT, TextKind.MESSAGE)  # the few come before the many


@dataclass(frozen=True, slots=True)
class QueuedText:
    """A message, an entry or a result that waits to be indexed."""

    id: int
    kind: str
    number: int
    time: float


class IndexQueue(Repository[QueuedText]):
    """Hands out waiting texts, the latest first."""

    record = QueuedText
    table = index_queue

    async def latest(self, kind: TextKind, limit: int) -> list[QueuedText]:
        c = self.table.c
        return await self._where(c.kind == kind.value, order=[c.time.desc(), c.id.desc()], limit=limit)

    async def without_vectors(self) -> int:
        """How many texts wait to be embedded."""
        waiting = self.table.c.kind.in_([kind.value for kind in EMBEDDED_KINDS])
        return int((await self._sql.run(sa.select(sa.func.count()).where(waiting))).scalar_one())

    async def finish(self, texts: Sequence[QueuedText]) -> Collection[int]:
        """Take texts out of the queue, and return the ids of those that have not changed since they were handed out."""
        c = self.table.c
        unchanged = sa.select(c.id).where(c.id.in_([text.id for text in texts])).with_for_update(skip_locked=True)
        gone = self.table.delete().where(c.id.in_(unchanged.correlate(None))).returning(c.number)
        return set((await self._sql.run(gone)).scalars())

    async def finish_files(self, text: QueuedText, message: StoredMessage | None, file_terms: Iterable[str]) -> None:
        """Index a message under its files' terms too. They go when the message is next saved or deleted."""
        if await self.finish([text]) and message:
            await fulltext.put(self._sql, message.id, dict.fromkeys([*indexed_terms(message), *file_terms]))
