"""Channels and people as they were last seen, and the values that platform adapters keep."""

from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from storage.places import Channel, Hosting, Person, Visibility
from storage.prepared import Prepared
from storage.sql import Json, Repository, columns, given, new_table
from storage.upkeep import Stage, Upkeep, holding_their_id, owned_by

_VISIBILITY = sa.Enum(Visibility, native_enum=False, length=16, values_callable=lambda kind: list(map(str, kind)))
_HOSTING = sa.Enum(Hosting, native_enum=False, length=16)


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())


class Channels(Repository[Channel]):
    """The stored channels."""

    record = Channel
    table = new_table(
        "channels",
        Upkeep(erase=(owned_by("partner", Stage.DIRECTORY),), move=()),
        *columns(sa.Text, "workspace id name partner"),
        *columns(_VISIBILITY, "visibility"),
        *(sa.Column(name, sa.Text, nullable=False, server_default="") for name in ("topic", "parent")),
        *(_flag(name) for name in ("is_public", "hides_history", "is_group_dm", "was_heard")),
        sa.Column("is_heard", sa.Boolean, nullable=False, server_default=sa.true()),
        sa.Column("hosting", _HOSTING, nullable=False, server_default=Hosting.USUAL.name),
        sa.PrimaryKeyConstraint("workspace", "id"),
    )

    _ONE = Prepared(table.select().where(*given(table, "workspace id")))
    _ALL = Prepared(table.select().where(*given(table, "workspace")))
    _IS_ASKED_FOR = table.c.id.in_(sa.bindparam("closed", expanding=True))
    _NAMED = Prepared(
        table.select()
        .where(*given(table, "workspace"), table.c.name != "")
        .where(_IS_ASKED_FOR | table.c.is_public | (table.c.visibility == Visibility.OPEN))
        .order_by(sa.case((_IS_ASKED_FOR, 0), else_=1), table.c.name)
        .limit(sa.bindparam("most"))
    )

    async def get(self, workspace: str, channel_id: str) -> Channel | None:
        return next(iter(await self._prepared(self._ONE, workspace=workspace, id=channel_id)), None)

    async def of(self, workspace: str) -> list[Channel]:
        return await self._prepared(self._ALL, workspace=workspace)

    async def closed(self, workspace: str) -> list[Channel]:
        """The channels that Baton hears and that only some members can read, without one-to-one DMs."""
        channels = self.table.c
        is_closed = ~channels.is_public & (channels.visibility != Visibility.OPEN) & (channels.partner == "")
        return await self._where(channels.workspace == workspace, is_closed, channels.was_heard, channels.is_heard)

    async def named(self, workspace: str, closed: Collection[str], limit: int) -> list[Channel]:
        """These closed channels and then those that all members can read, each in the order of their names."""
        return await self._prepared(self._NAMED, workspace=workspace, closed=[*closed, ""], most=limit)

    async def workspaces(self) -> list[str]:
        return sorted((await self._sql.run(sa.select(self.table.c.workspace).distinct())).scalars())


class People(Repository[Person]):
    """The stored people."""

    record = Person
    table = new_table(
        "people",
        Upkeep(erase=(owned_by("id", Stage.DIRECTORY),), move=()),
        *columns(sa.Text, "workspace id name timezone"),
        *columns(sa.Boolean, "is_admin is_outsider"),
        *columns(Json(tuple[str, ...]), "roles"),
        *(_flag(name) for name in ("is_visitor", "has_left")),
        sa.PrimaryKeyConstraint("workspace", "id"),
    )

    async def get(self, workspace: str, user_id: str) -> Person | None:
        return await self._first(self.table.c.workspace == workspace, self.table.c.id == user_id)

    async def of(self, workspace: str) -> list[Person]:
        return await self._where(self.table.c.workspace == workspace)


@dataclass(frozen=True, slots=True)
class Mark:
    """A value that a platform adapter keeps under a name, by `Intake.set_mark`. The core keeps none."""

    name: str
    value: str


class Marks(Repository[Mark]):
    """The stored marks."""

    record = Mark
    table = new_table(
        "marks",
        Upkeep(erase=(holding_their_id("name", in_any_workspace=True),), move=()),
        *columns(sa.Text, "name value"),
        sa.PrimaryKeyConstraint("name"),
    )
    _NAMED = Prepared(table.select().where(*given(table, "name")))

    async def get(self, name: str) -> str | None:
        return next((mark.value for mark in await self._prepared(self._NAMED, name=name)), None)

    async def remove(self, name: str) -> None:
        await self._delete(self.table.c.name == name)
