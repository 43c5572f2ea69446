"""How people objected to an answer without words."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

import sqlalchemy as sa

from storage.prepared import Prepared
from storage.sql import NumberedRepository, columns, given, numbered
from storage.upkeep import OF_TURN, Upkeep, owned_by


class SignalKind(StrEnum):
    """The ways to object to an answer without words."""

    THUMBS_DOWN = "thumbs down"
    STOP = "stop"
    ROLLBACK = "rollback"


@dataclass(slots=True)
class Signal:
    """One 👎, stop or rollback."""

    thread_id: int
    turn_id: int
    kind: str
    person: str
    time: float
    id: int = 0


class Signals(NumberedRepository[Signal]):
    """The stored signals."""

    record = Signal
    table = numbered(
        "signals",
        Upkeep(erase=(owned_by("person"),), move=(), belongs_to=OF_TURN),
        *columns(sa.BigInteger, "thread_id turn_id"),
        *columns(sa.Text, "kind person"),
        *columns(sa.Double, "time"),
        sa.Index("signals_key", "thread_id", "turn_id", "kind", "person", unique=True),
    )

    _SINCE = Prepared(table.select().where(*given(table, "thread_id"), table.c.turn_id >= sa.bindparam("first")))

    async def since(self, thread_id: int, turn_id: int) -> list[Signal]:
        """The signals on this turn and on later ones, rolled back or not."""
        return await self._prepared(self._SINCE, thread_id=thread_id, first=turn_id)

    async def of(self, thread_ids: Collection[int]) -> list[Signal]:
        return await self._where(self.table.c.thread_id.in_(thread_ids))

    async def withdraw_rollbacks(self, thread_id: int, turn_ids: Collection[int]) -> None:
        c = self.table.c
        undone = c.thread_id == thread_id, c.turn_id.in_(turn_ids), c.kind == SignalKind.ROLLBACK
        await self._sql.run(self.table.delete().where(*undone))

    async def withdraw(self, signal: Signal) -> None:
        same = (self.table.c[name] == getattr(signal, name) for name in ("thread_id", "turn_id", "kind", "person"))
        await self._sql.run(self.table.delete().where(*same))
