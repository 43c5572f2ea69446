"""Where each person stands with their profile and its review."""

from dataclasses import dataclass, field

import sqlalchemy as sa

from storage.memory.entries import Entries, EntryKind, MemoryScope
from storage.sql import Json, Repository, columns, new_table
from storage.upkeep import Stage, Upkeep, owned_by


@dataclass(slots=True)
class Profile:
    """One person's choices about their profile, and the state of its review."""

    workspace: str
    person: str
    reviewed: float = 0.0  # when their last review was delivered
    learning: bool = True
    told: bool = False  # that Baton has begun to learn about them
    erased: float = 0.0  # nothing said before then is learnt from
    reviewed_before: float = 0.0  # which a snoozed review counts its changes from again
    due: float = 0.0  # their next review; 0 until they have an entry
    remind: float = 0.0  # when the one reminder is due, if it still is
    wake: float = 0.0  # when to see to either of those; 0 for never
    refusals: int = 0  # of the review's DM, in a row
    opened: float = 0.0  # when an unfinished review was last spoken of
    shown: list[int] = field(default_factory=list)  # entries, as they were last numbered for them


class Profiles(Repository[Profile]):
    """The stored profiles."""

    record = Profile
    table = new_table(
        "profiles",
        Upkeep(erase=(owned_by("person", Stage.FINAL),), move=()),
        *columns(sa.Text, "workspace person"),
        *columns(sa.Double, "reviewed erased reviewed_before due remind wake opened"),
        *columns(sa.Boolean, "learning told"),
        *columns(sa.Integer, "refusals"),
        *columns(Json(list[int]), "shown"),
        sa.PrimaryKeyConstraint("workspace", "person"),
        sa.Index("profiles_wake", "wake"),
    )

    async def of(self, workspace: str, person: str) -> Profile:
        c = self.table.c
        return await self._first(c.workspace == workspace, c.person == person) or Profile(workspace, person)

    async def waking(self, now: float, workspaces: list[str], limit: int) -> list[Profile]:
        """The profiles that have waited longest in these workspaces."""
        c = self.table.c
        return await self._where(c.wake > 0, c.wake <= now, c.workspace.in_(workspaces), order=[c.wake], limit=limit)

    async def held(self, workspace: str, person: str) -> Profile:
        """A person's profile, which nobody else changes until the transaction ends."""
        await Entries(self._sql).lock(MemoryScope(workspace, EntryKind.PROFILE, person))
        return await self.of(workspace, person)

    async def written_after(self, entry_id: int, limit: int) -> list[tuple[int, str, str, float]]:
        """The id, workspace, owner and time of the next entries. The owner is empty unless it is a profile's."""
        c = Entries.table.c
        owner = sa.case((c.kind == EntryKind.PROFILE, c.owner), else_="").label("owner")
        query = sa.select(c.id, c.workspace, owner, c.changed).where(c.id > entry_id).order_by(c.id).limit(limit)
        return [(row.id, row.workspace, row.owner, row.changed) for row in await self._sql.run(query)]

    async def sizes(self, workspace: str) -> dict[str, int]:
        """How many entries each person has now, for everyone who has had any."""
        c = Entries.table.c
        query = sa.select(c.owner, sa.func.count(sa.case((c.active, 1))).label("size"))
        query = query.where(c.workspace == workspace, c.kind == EntryKind.PROFILE).group_by(c.owner)
        return {row.owner: row.size for row in await self._sql.run(query)}
