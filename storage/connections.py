"""The tokens with which other programs read as a person."""

from dataclasses import dataclass

import sqlalchemy as sa

from storage.sql import Repository, columns, new_table
from storage.upkeep import Stage, Upkeep, owned_by


@dataclass(frozen=True, kw_only=True)
class ProgramToken:
    """One person's token. Only its hash is kept."""

    workspace: str
    person: str
    token_hash: str
    time: float


class Connections(Repository[ProgramToken]):
    """A row for each person who has a token."""

    record = ProgramToken
    table = new_table(
        "connections",
        Upkeep(erase=(owned_by("person", Stage.WAITING),), move=()),
        *columns(sa.Text, "workspace person token_hash"),
        *columns(sa.Double, "time"),
        sa.PrimaryKeyConstraint("workspace", "person"),
        sa.Index("connections_token", "token_hash", unique=True),
    )

    async def with_hash(self, token_hash: str) -> ProgramToken | None:
        return await self._find(token_hash=token_hash)

    async def of(self, workspace: str, person: str) -> ProgramToken | None:
        return await self._find(workspace=workspace, person=person)

    async def revoke(self, workspace: str, person: str) -> None:
        await self._delete(self.table.c.workspace == workspace, self.table.c.person == person)
