"""The context windows that Baton has learnt from servers' refusals."""

from dataclasses import dataclass

import sqlalchemy as sa

from storage.sql import Repository, columns, new_table
from storage.upkeep import Upkeep


@dataclass(frozen=True, kw_only=True)
class LearntWindow:
    """A window that turned out smaller than Baton had assumed."""

    model: str  # its full name
    tokens: int
    assumed: int  # once the settings or the server give another figure, this row says nothing
    until: float


class LearntWindows(Repository[LearntWindow]):
    """A row for each model that has refused a prompt as too long."""

    record = LearntWindow
    table = new_table(
        "model_windows",
        Upkeep(erase=(), move=(), lapses=True),
        sa.Column("model", sa.Text, primary_key=True),
        *columns(sa.BigInteger, "tokens assumed"),
        *columns(sa.Double, "until"),
    )

    async def of(self, model: str) -> LearntWindow | None:
        return await self._find(model=model)
