"""Who is in each closed channel, which servers Baton serves, and which roles may use it on a public one."""

from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from storage.prepared import Prepared
from storage.sql import Repository, batches, columns, given, new_table
from storage.upkeep import Upkeep, owned_by


@dataclass(frozen=True, slots=True)
class Membership:
    """One person in one closed channel."""

    workspace: str
    channel: str
    person: str


class Memberships(Repository[Membership]):
    """The members of closed channels. A channel with a new id has its members read again."""

    record = Membership
    table = new_table(
        "memberships",
        Upkeep(erase=(owned_by("person"),), move=()),
        *columns(sa.Text, "workspace channel person"),
        sa.PrimaryKeyConstraint("workspace", "channel", "person"),
        sa.Index("memberships_person", "workspace", "person"),
    )
    _OF_PERSON = Prepared(table.select().where(*given(table, "workspace person")))

    async def channels_of(self, workspace: str, person: str) -> set[str]:
        return {row.channel for row in await self._prepared(self._OF_PERSON, workspace=workspace, person=person)}

    async def replace(self, workspace: str, channel: str, people: Collection[str]) -> set[str]:
        """Make these people a channel's members, and return those who no longer are."""
        here = (self.table.c.workspace == workspace) & (self.table.c.channel == channel)
        before = {row.person for row in await self._where(here)}
        gone = before.difference(people)
        for batch in batches(sorted(gone)):
            await self._delete(here, self.table.c.person.in_(batch))
        new = [{"workspace": workspace, "channel": channel, "person": person} for person in set(people) - before]
        if new:
            await self._sql.run(self.table.insert(), new)
        return gone


@dataclass(frozen=True, slots=True)
class MemberList:
    """How current a channel's stored members are."""

    workspace: str
    channel: str
    asked: float = 0  # when the platform was asked for them
    changed: float = 0  # when an event last said that they may have changed


class MemberLists(Repository[MemberList]):
    """A row for each channel whose members have been read."""

    record = MemberList
    table = new_table(
        "member_lists",
        Upkeep(erase=(), move=()),
        *columns(sa.Text, "workspace channel"),
        *columns(sa.Double, "asked changed"),
        sa.PrimaryKeyConstraint("workspace", "channel"),
    )
    _ALL = Prepared(table.select().where(*given(table, "workspace")))

    async def get(self, workspace: str, channel: str) -> MemberList:
        return await self._find(workspace=workspace, channel=channel) or MemberList(workspace, channel)

    async def by_channel(self, workspace: str) -> dict[str, MemberList]:
        return {row.channel: row for row in await self._prepared(self._ALL, workspace=workspace)}

    async def note_change(self, workspace: str, channel: str, now: float) -> None:
        await self._change(MemberList(workspace, channel), changed=now)

    async def note_reading(self, workspace: str, channel: str, asked: float) -> None:
        await self._change(MemberList(workspace, channel), asked=asked, changed=0)


@dataclass(frozen=True, slots=True)
class ServedServer:
    """A server that Baton may serve."""

    platform: str
    workspace: str  # empty in the row that says that the platform has had its first start


class ServedServers(Repository[ServedServer]):
    """The servers that are served while the settings list none."""

    record = ServedServer
    table = new_table(
        "served_servers",
        Upkeep(erase=(), move=()),
        *columns(sa.Text, "platform workspace"),
        sa.PrimaryKeyConstraint("platform", "workspace"),
    )
    _ONE = Prepared(table.select().where(*given(table, "platform workspace")))

    async def has(self, platform: str, workspace: str) -> bool:
        return bool(await self._prepared(self._ONE, platform=platform, workspace=workspace))


@dataclass(frozen=True, slots=True)
class AllowedRole:
    """A role that an admin has let use Baton on a public server."""

    workspace: str
    role: str


class AllowedRoles(Repository[AllowedRole]):
    """What `allow` has set."""

    record = AllowedRole
    table = new_table(
        "allowed_roles",
        Upkeep(erase=(), move=()),
        *columns(sa.Text, "workspace role"),
        sa.PrimaryKeyConstraint("workspace", "role"),
    )
    _ALL = Prepared(table.select().where(*given(table, "workspace")))

    async def of(self, workspace: str) -> set[str]:
        return {row.role for row in await self._prepared(self._ALL, workspace=workspace)}

    async def remove(self, workspace: str, role: str) -> None:
        await self._delete(self.table.c.workspace == workspace, self.table.c.role == role)
