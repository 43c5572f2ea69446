"""Points in a thread that it can be rolled back to."""

from dataclasses import dataclass

import sqlalchemy as sa

from storage.sql import Json, Numbered, columns, numbered
from storage.threads import Context


@dataclass(slots=True)
class Snapshot:
    context: Context
    heard: int
    last: int  # the latest message that had been stored
    hidden: list[int]  # messages that were rolled back already
    entries: list[int]  # what the model had written to memory from this thread


@dataclass(slots=True)
class Checkpoint:
    thread_id: int
    name: str
    person: str  # empty if it is automatic
    effect: str  # what happened right after it that no rollback can undo
    time: float
    snapshot: Snapshot
    id: int = 0


class Checkpoints(Numbered[Checkpoint]):
    record = Checkpoint
    table = numbered(
        "checkpoints",
        *columns(sa.BigInteger, "thread_id"),
        *columns(sa.Text, "name person effect"),
        *columns(sa.Double, "time"),
        *columns(Json(Snapshot), "snapshot"),
        sa.Index("checkpoints_thread", "thread_id"),
    )

    async def of(self, thread_id: int) -> list[Checkpoint]:
        """The latest first."""
        return await self._where(self.table.c.thread_id == thread_id, order=[self.table.c.id.desc()])
