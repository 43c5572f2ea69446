"""Delegated work, with the trail that its parent never sees."""

from dataclasses import dataclass, field

import sqlalchemy as sa

from storage.conversation.steps import Step
from storage.conversation.turns import TurnOutcome, Turns
from storage.sql import Json, NumberedRepository, columns, numbered
from storage.upkeep import OF_TURN, Upkeep


@dataclass(slots=True)
class Subtask:
    """A task that a subagent works on, with its steps."""

    thread_id: int
    turn_id: int
    call_id: str  # of the tool call that it answers
    root: str  # the call at the top of its tree, which shares one allowance
    kind: str
    task: str
    time: float
    steps: list[Step] = field(default_factory=list)  # everything after its task
    binding: str = ""  # a digest of what comes before the steps, to which their thinking blocks are tied
    container: str = ""  # the provider's sandbox
    dollars: float = 0.0
    ending: str = ""  # empty until it has a result
    result: str = ""  # until then, notes on the files that it has made
    id: int = 0


class Subtasks(NumberedRepository[Subtask]):
    """The stored subtasks."""

    record = Subtask
    table = numbered(
        "subtasks",
        Upkeep(erase=(), move=(), belongs_to=OF_TURN),
        *columns(sa.BigInteger, "thread_id turn_id"),
        *columns(sa.Text, "call_id root kind task binding container ending result"),
        *columns(sa.Double, "time dollars"),
        *columns(Json(list[Step]), "steps"),
        sa.Index("subtasks_thread", "thread_id"),
        sa.Index("subtasks_call", "turn_id", "call_id", unique=True),
    )

    async def of_call(self, turn_id: int, call_id: str) -> Subtask | None:
        return await self._first(self.table.c.turn_id == turn_id, self.table.c.call_id == call_id)

    async def remove_of_turn(self, turn_id: int) -> None:
        await self._delete(self.table.c.turn_id == turn_id)

    async def latest(self, thread_id: int, limit: int) -> list[Subtask]:
        return await self._where(self.table.c.thread_id == thread_id, order=[self.table.c.id.desc()], limit=limit)

    async def unfinished(self, thread_id: int) -> list[Subtask]:
        """The subtasks at work. One with no result whose turn has ended was stopped, and is not among them."""
        c = self.table.c
        turns = Turns.table
        is_open = sa.exists().where(turns.c.id == c.turn_id, turns.c.outcome == TurnOutcome.OPEN)
        return await self._where(c.thread_id == thread_id, c.ending == "", is_open, order=[c.id])

    async def running(self, thread_id: int) -> list[str]:
        return [subtask.task for subtask in await self.unfinished(thread_id)]

    async def count(self, turn_id: int) -> int:
        return int(
            (await self._sql.run(sa.select(sa.func.count()).where(self.table.c.turn_id == turn_id))).scalar_one()
        )

    async def spent(self, turn_id: int, root: str) -> float:
        c = self.table.c
        total = sa.select(sa.func.sum(c.dollars)).where(c.turn_id == turn_id, c.root == root)
        return float((await self._sql.run(total)).scalar() or 0)
