"""The channels whose questions Baton answers unasked, and what it has lately tried there."""

from dataclasses import dataclass

import sqlalchemy as sa

from storage.places import Place
from storage.prepared import Prepared
from storage.sql import NumberedRepository, Repository, columns, given, new_table, numbered
from storage.upkeep import Move, Upkeep


@dataclass(frozen=True, kw_only=True)
class HelpChannel:
    """A channel in which an admin has given `answer on`."""

    workspace: str
    channel: str
    since: float  # nothing from before it is answered


class HelpChannels(Repository[HelpChannel]):
    """A row for each help channel."""

    record = HelpChannel
    table = new_table(
        "help_channels",
        Upkeep(erase=(), move=(Move(unique=()),)),
        *columns(sa.Text, "workspace channel"),
        *columns(sa.Double, "since"),
        sa.PrimaryKeyConstraint("workspace", "channel"),
    )
    _ONE = Prepared(table.select().where(*given(table, "workspace channel")))

    async def at(self, place: Place) -> HelpChannel | None:
        rows = await self._prepared(self._ONE, workspace=place.workspace, channel=place.channel)
        return rows[0] if rows else None

    async def remove(self, place: Place) -> None:
        await self._delete(self.table.c.workspace == place.workspace, self.table.c.channel == place.channel)


@dataclass(slots=True, kw_only=True)
class HelpAttempt:
    """One message in a help channel that a model was asked about. It counts against the channel's hourly limits."""

    workspace: str
    channel: str
    until: float
    was_answered: bool = False
    id: int = 0


class HelpAttempts(NumberedRepository[HelpAttempt]):
    """The attempts of the last hour."""

    record = HelpAttempt
    table = numbered(
        "help_attempts",
        Upkeep(erase=(), move=(Move(),), lapses=True),
        *columns(sa.Text, "workspace channel"),
        *columns(sa.Double, "until"),
        *columns(sa.Boolean, "was_answered"),
    )

    async def recent(self, place: Place, now: float) -> list[HelpAttempt]:
        c = self.table.c
        return await self._where(c.workspace == place.workspace, c.channel == place.channel, c.until > now)
