"""Every call to the model, with what it used."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from storage.places import Place, Placed
from storage.spending import Spending, purses
from storage.sql import Numbered, at, columns, numbered


@dataclass(slots=True)
class Call(Placed):
    person: str  # on whose behalf
    purpose: str
    model: str
    time: float
    fresh_tokens: int
    cache_writes: int
    cache_reads: int
    output_tokens: int
    dollars: float = 0.0
    id: int = 0

    @property
    def input_tokens(self) -> int:
        return self.fresh_tokens + self.cache_writes + self.cache_reads


@dataclass(frozen=True, slots=True)
class Totals:
    input_tokens: int
    cache_reads: int
    dollars: float


class Calls(Numbered[Call]):
    record = Call
    table = numbered(
        "calls",
        *columns(sa.Text, "workspace channel thread person purpose model"),
        *columns(sa.Double, "time dollars"),
        *columns(sa.Integer, "fresh_tokens cache_writes cache_reads output_tokens"),
        sa.Index("calls_thread", "workspace", "channel", "thread"),
    )

    async def add(self, record: Call) -> Call:
        if record.dollars:
            await Spending(self._sql).add(purses(record.place, record.person, record.time), record.dollars)
        return await super().add(record)

    async def totals(self, place: Place) -> Totals:
        c, total = self.table.c, sa.func.sum
        sums = sa.select(total(c.fresh_tokens + c.cache_writes + c.cache_reads), total(c.cache_reads), total(c.dollars))
        row: Sequence[Any] = (await self._sql.run(sums.where(at(self.table, place)))).one()
        return Totals(int(row[0] or 0), int(row[1] or 0), row[2] or 0.0)
