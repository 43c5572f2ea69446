"""Points in a thread that it can be rolled back to."""

from dataclasses import dataclass

import sqlalchemy as sa

from storage.conversation.threads import ThreadContext
from storage.sql import Json, NumberedRepository, columns, numbered
from storage.upkeep import OF_THREAD, Upkeep, owned_by


@dataclass(slots=True)
class ContextSnapshot:
    """A thread's context as it stood at a checkpoint."""

    context: ThreadContext
    last_seen_id: int
    last: int  # the latest message that had been stored
    hidden: list[int]  # messages that were rolled back already
    entries: list[int]  # what the model had written to memory from this thread


@dataclass(slots=True)
class Checkpoint:
    """A named point that a thread can be rolled back to."""

    thread_id: int
    name: str
    person: str  # empty if it is automatic
    effect: str  # what happened right after it that no rollback can undo
    time: float
    snapshot: ContextSnapshot
    id: int = 0


class Checkpoints(NumberedRepository[Checkpoint]):
    """The stored checkpoints."""

    record = Checkpoint
    table = numbered(
        "checkpoints",
        Upkeep(erase=(owned_by("person"),), move=(), belongs_to=OF_THREAD, expires=True),
        *columns(sa.BigInteger, "thread_id"),
        *columns(sa.Text, "name person effect"),
        *columns(sa.Double, "time"),
        *columns(Json(ContextSnapshot), "snapshot"),
        sa.Index("checkpoints_thread", "thread_id"),
    )

    async def of(self, thread_id: int) -> list[Checkpoint]:
        """The latest first."""
        return await self._where(self.table.c.thread_id == thread_id, order=[self.table.c.id.desc()])
