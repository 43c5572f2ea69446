"""Running totals of what calls have cost, so that a budget check is one short read."""

from datetime import UTC, datetime
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from storage.places import Place
from storage.prepared import Prepared
from storage.sql import Sql, columns, metadata

spending = sa.Table(
    "spending", metadata, *columns(sa.Text, "key"), *columns(sa.Double, "dollars"), sa.PrimaryKeyConstraint("key")
)
_insert = sqlite.insert(spending)
_sum = {"dollars": spending.c.dollars + _insert.excluded.dollars}
_ADD = Prepared(_insert.on_conflict_do_update(index_elements=["key"], set_=_sum))
_READ = Prepared(spending.select().where(spending.c.key.in_(sa.bindparam("keys", expanding=True))))


class Purse(NamedTuple):
    owner: str  # workspace, channel or person
    period: str  # daily or monthly, in UTC
    key: str


def purses(place: Place, person: str, time: float) -> list[Purse]:
    day = datetime.fromtimestamp(time, UTC).date().isoformat()
    owners = {"person": person, "channel": place.channel, "workspace": place.workspace}
    return [
        Purse(owner, period, f"{when}/{place.workspace}/{owner}/{name}")
        for owner, name in owners.items()
        for period, when in (("monthly", day[:7]), ("daily", day))
        if name
    ]


class Spending:
    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    async def add(self, paying: list[Purse], dollars: float) -> None:
        await self._sql.repeat(_ADD, [{"key": purse.key, "dollars": dollars} for purse in paying])

    async def of(self, wanted: list[Purse]) -> dict[Purse, float]:
        rows = await self._sql.rows(_READ, {"keys": [purse.key for purse in wanted]})
        spent = {row["key"]: row["dollars"] for row in rows}
        return {purse: spent.get(purse.key, 0.0) for purse in wanted}
