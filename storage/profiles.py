"""Where each person stands with their profile's review."""

from dataclasses import dataclass

import sqlalchemy as sa

from storage.entries import Entries, Kind
from storage.sql import Repository, columns, metadata


@dataclass(slots=True)
class Profile:
    workspace: str
    person: str
    reviewed: float = 0.0
    learning: bool = True
    told: bool = False  # that Baton has begun to learn about them
    erased: float = 0.0  # nothing said before then is learnt from


class Profiles(Repository[Profile]):
    record = Profile
    table = sa.Table(
        "profiles",
        metadata,
        *columns(sa.Text, "workspace person"),
        *columns(sa.Double, "reviewed erased"),
        *columns(sa.Boolean, "learning told"),
        sa.PrimaryKeyConstraint("workspace", "person"),
    )

    async def of(self, workspace: str, person: str) -> Profile:
        c = self.table.c
        return await self._first(c.workspace == workspace, c.person == person) or Profile(workspace, person)

    async def unreviewed_since(self, time: float) -> list[tuple[str, str]]:
        """Workspace and id of everyone who had entries by then, and no review since."""
        own, entry = self.table.c, Entries.table.c
        reviewed = sa.exists().where(own.workspace == entry.workspace, own.person == entry.owner, own.reviewed >= time)
        query = sa.select(entry.workspace, entry.owner).where(
            entry.kind == Kind.PROFILE, entry.active, entry.time < time, ~reviewed
        )
        return [(row.workspace, row.owner) for row in await self._sql.run(query.distinct())]
