"""Tool calls that wait for a person's decision."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from storage.sql import Json, NumberedRepository, columns, numbered
from storage.upkeep import OF_TURN, Upkeep, owned_by


class ApprovalState(StrEnum):
    """Where a tool call that needs approval stands."""

    WAITING = "waiting"
    STARTED = "started"
    DONE = "done"
    DENIED = "denied"
    VOID = "void"
    UNKNOWN = "unknown"  # a person stopped the tool, or Baton stopped while it ran


@dataclass(slots=True)
class Approval:
    """A tool call that a person must approve."""

    thread_id: int
    turn_id: int
    call_id: str
    person: str  # who alone may decide
    tool: str
    arguments: dict[str, Any]
    budget: int  # of the turn that asked, which bounds the result
    time: float
    stage: str = ApprovalState.WAITING
    id: int = 0


class Approvals(NumberedRepository[Approval]):
    """The stored approvals."""

    record = Approval
    table = numbered(
        "approvals",
        Upkeep(erase=(owned_by("person"),), move=(), belongs_to=OF_TURN),
        *columns(sa.BigInteger, "thread_id turn_id budget"),
        *columns(sa.Text, "call_id person tool stage"),
        *columns(Json(dict[str, Any]), "arguments"),
        *columns(sa.Double, "time"),
        sa.Index("approvals_call", "turn_id", "call_id", unique=True),
    )

    async def started(self, thread_id: int) -> Approval | None:
        return await self._first(self.table.c.thread_id == thread_id, self.table.c.stage == ApprovalState.STARTED)

    async def void(self, turn_id: int) -> None:
        """Empty the arguments of a turn's requests. One that still waits can then no longer be approved."""
        of_turn = self.table.update().where(self.table.c.turn_id == turn_id)
        await self._sql.run(of_turn.values(arguments={}))
        await self._sql.run(of_turn.where(self.table.c.stage == ApprovalState.WAITING).values(stage=ApprovalState.VOID))
