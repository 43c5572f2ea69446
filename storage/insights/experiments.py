"""Experiments, and the threads assigned to their arms."""

from dataclasses import dataclass, field

import sqlalchemy as sa

from storage.conversation.threads import Threads
from storage.prepared import Prepared
from storage.sql import Json, NumberedRepository, batches, columns, new_table, numbered
from storage.upkeep import Upkeep

Tally = tuple[str, int, int]  # of one thread: its arm, its turns that went wrong, and all its turns that count


@dataclass(frozen=True, slots=True)
class ExperimentPlan:
    """All that is fixed at the start."""

    outcome: str
    baseline: float
    target: float
    power: float
    design_effect: float
    independent_turns: int  # an arm
    turns: int  # an arm, allowing for clustering
    threads: int  # in both arms
    first_turns: int  # of each thread, that count
    days: float  # for which each thread is followed


@dataclass(slots=True)
class Experiment:
    """A randomised trial, with its plan and its progress."""

    kind: str
    plan: ExperimentPlan
    salt: str
    started: float
    assigned: int = 0
    filled: float = 0.0  # when its last thread was assigned
    stopped: float = 0.0
    final: list[Tally] = field(default_factory=list)  # kept once it is over, so that no later change moves the result
    id: int = 0


@dataclass(frozen=True, slots=True)
class Assignment:
    """The arm that one thread was put in."""

    thread_id: int
    experiment_id: int
    arm: str
    time: float


assignments = new_table(
    "assignments",
    Upkeep(erase=(), move=()),
    sa.Column("thread_id", sa.BigInteger, primary_key=True, autoincrement=False),
    *columns(sa.BigInteger, "experiment_id"),
    *columns(sa.Text, "arm"),
    *columns(sa.Double, "time"),
)


class Experiments(NumberedRepository[Experiment]):
    """The stored experiments and their assignments."""

    record = Experiment
    table = numbered(
        "experiments",
        Upkeep(erase=(), move=()),
        *columns(sa.Text, "kind salt"),
        *columns(Json(ExperimentPlan), "plan"),
        *columns(Json(list[Tally]), "final"),
        *columns(sa.BigInteger, "assigned"),
        *columns(sa.Double, "started filled stopped"),
    )

    _ENROLLING = Prepared(table.select().where(table.c.filled == 0, table.c.stopped == 0))

    async def enrolling(self) -> Experiment | None:
        return next(iter(await self._prepared(self._ENROLLING)), None)

    async def all(self) -> list[Experiment]:
        return await self._where(order=[self.table.c.id])

    async def assign(self, assignment: Assignment) -> None:
        await self._sql.run(assignments.insert().values({c.name: getattr(assignment, c.name) for c in assignments.c}))

    async def assignments(self, experiment_id: int) -> list[Assignment]:
        query = assignments.select().where(assignments.c.experiment_id == experiment_id)
        rows = await self._sql.run(query.order_by(assignments.c.thread_id))
        return [Assignment(**row) for row in rows.mappings()]

    async def continuations(self, thread_ids: list[int]) -> dict[int, list[int]]:
        """For each of these threads, those that continue it after a handoff."""
        c = Threads.table.c
        following: dict[int, list[int]] = {number: [] for number in thread_ids}
        for batch in batches(thread_ids):
            for row in await self._sql.run(sa.select(c.id, c.continues).where(c.continues.in_(batch))):
                following[row.continues].append(row.id)
        return following
