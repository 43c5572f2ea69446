"""Every call to a model, and running totals of the cost, so that a budget check is one short read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from storage.directory import People
from storage.erased_people import ErasedPeople, digest_of_id
from storage.places import Place, Placed
from storage.prepared import Prepared
from storage.sql import NumberedRepository, Sql, at, columns, new_table, numbered
from storage.upkeep import Move, Upkeep, holding_their_id, named_in

spending = new_table(
    "spending",
    Upkeep(erase=(holding_their_id("key"),), move=()),
    *columns(sa.Text, "key"),
    *columns(sa.Double, "dollars"),
    sa.PrimaryKeyConstraint("key"),
)
_insert = sqlite.insert(spending)
_sum = {"dollars": spending.c.dollars + _insert.excluded.dollars}
_ADD = Prepared(_insert.on_conflict_do_update(index_elements=["key"], set_=_sum))
_READ = Prepared(spending.select().where(spending.c.key.in_(sa.bindparam("keys", expanding=True))))

DAY_SECONDS = 86_400


class BudgetKey(NamedTuple):
    """Whose spending a total counts, and over which day or month."""

    owner: str  # installation, workspace, channel or person
    period: str  # daily or monthly, in UTC
    key: str


def budget_keys(place: Place, person: str, time: float) -> list[BudgetKey]:
    owners = {"person": person, "channel": place.channel, "workspace": place.workspace}
    own = [
        BudgetKey(owner, period, f"{when}/{place.workspace}/{owner}/{name}")
        for owner, name in owners.items()
        for period, when in _periods(time)
        if name
    ]
    return own + installation_keys(time)


def installation_keys(time: float) -> list[BudgetKey]:
    """The totals over all workspaces."""
    return [BudgetKey("installation", period, f"{when}/installation") for period, when in _periods(time)]


def _periods(time: float) -> list[tuple[str, str]]:
    day = datetime.fromtimestamp(time, UTC).date().isoformat()
    return [("monthly", day[:7]), ("daily", day)]


class Spending:
    """The running totals of spending."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    async def add(self, paying: list[BudgetKey], dollars: float) -> None:
        await self._sql.repeat(_ADD, [{"key": budget.key, "dollars": dollars} for budget in paying])

    async def of(self, wanted: list[BudgetKey]) -> dict[BudgetKey, float]:
        rows = await self._sql.rows(_READ, {"keys": [budget.key for budget in wanted]})
        spent = {row["key"]: row["dollars"] for row in rows}
        return {budget: spent.get(budget.key, 0.0) for budget in wanted}


@dataclass(slots=True)
class ModelCall(Placed):
    """One call to a model, with its tokens and its cost."""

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
class UsageTotals:
    """The tokens and dollars of several calls together."""

    input_tokens: int
    cache_reads: int
    dollars: float


class ModelCalls(NumberedRepository[ModelCall]):
    """The stored calls."""

    record = ModelCall
    table = numbered(
        "calls",
        Upkeep(erase=(named_in("person"),), move=(Move(),)),
        *columns(sa.Text, "workspace channel thread person purpose model"),
        *columns(sa.Double, "time dollars"),
        *columns(sa.Integer, "fresh_tokens cache_writes cache_reads output_tokens"),
        sa.Index("calls_thread", "workspace", "channel", "thread"),
    )
    input_tokens = table.c.fresh_tokens + table.c.cache_writes + table.c.cache_reads

    async def add(self, record: ModelCall) -> ModelCall:
        if await self._is_for_someone_erased(record):
            record.person = ""
        if record.dollars:
            await Spending(self._sql).add(budget_keys(record.place, record.person, record.time), record.dollars)
        return await super().add(record)

    async def _is_for_someone_erased(self, call: ModelCall) -> bool:
        """Whether its person was erased while it ran. Someone who has written since is known again."""
        if digest_of_id(call.person) not in await ErasedPeople(self._sql).times(call.workspace):
            return False
        return not await People(self._sql).get(call.workspace, call.person)

    async def totals(self, place: Place) -> UsageTotals:
        c = self.table.c
        total = sa.func.sum
        sums = sa.select(total(self.input_tokens), total(c.cache_reads), total(c.dollars))
        row: Sequence[Any] = (await self._sql.run(sums.where(at(self.table, place)))).one()
        return UsageTotals(int(row[0] or 0), int(row[1] or 0), row[2] or 0.0)


@dataclass(frozen=True, slots=True)
class SpendingRow:
    """The calls that have one day, person, channel, model or purpose in common."""

    key: str  # for a day, its number since 1970
    calls: int
    input_tokens: int
    cache_reads: int
    output_tokens: int
    dollars: float


class SpendingReports:
    """Reads spending in groups."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    async def by(self, column: str, workspace: str, since: float) -> list[SpendingRow]:
        """Sum the calls by one column. `column` is one of the calls' own, or "day"."""
        c = ModelCalls.table.c
        total = sa.func.sum
        # A cast rounds on PostgreSQL and truncates on SQLite, which may have no floor().
        days = sa.func.floor(c.time / DAY_SECONDS) if self._sql.is_postgres else c.time / DAY_SECONDS
        key = sa.cast(days, sa.BigInteger) if column == "day" else c[column]
        inputs = ModelCalls.input_tokens
        sums = sa.func.count(), total(inputs), total(c.cache_reads), total(c.output_tokens), total(c.dollars)
        query = sa.select(key.label("k"), *sums).where(c.workspace == workspace, c.time >= since).group_by(sa.text("1"))
        rows: Iterable[Any] = await self._sql.run(query)
        return [
            SpendingRow(
                key=str(k), calls=n, input_tokens=int(read), cache_reads=int(hit), output_tokens=int(out), dollars=cost
            )
            for k, n, read, hit, out, cost in rows
        ]

    async def totals_under(self, prefix: str) -> dict[str, float]:
        """The running totals whose keys start with this, by the rest of the key. It must end in a slash."""
        query = spending.select().where(spending.c.key.startswith(prefix, autoescape=True))
        return {row.key.removeprefix(prefix): row.dollars for row in await self._sql.run(query)}
