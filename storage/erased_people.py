"""When each person was erased, so that what they wrote before is not taken in again."""

import hashlib
from dataclasses import dataclass

import sqlalchemy as sa

from storage.prepared import Prepared
from storage.sql import Repository, columns, given, new_table
from storage.upkeep import Upkeep


def digest_of_id(person: str) -> str:
    """Stands for an id, which an erasure must not leave behind."""
    return hashlib.sha256(person.encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class ErasedPerson:
    """One erasure."""

    workspace: str
    digest: str
    time: float


class ErasedPeople(Repository[ErasedPerson]):
    """The erasures. They are kept for good, since the platform keeps the messages."""

    record = ErasedPerson
    table = new_table(
        "erased_people",
        Upkeep(erase=(), move=()),
        *columns(sa.Text, "workspace digest"),
        *columns(sa.Double, "time"),
        sa.PrimaryKeyConstraint("workspace", "digest"),
    )
    _OF = Prepared(table.select().where(*given(table, "workspace")))

    async def note(self, workspace: str, person: str, time: float) -> None:
        await self.put(ErasedPerson(workspace, digest_of_id(person), time))

    async def times(self, workspace: str) -> dict[str, float]:
        """When each was erased, by the digest of their id."""
        return {row.digest: row.time for row in await self._prepared(self._OF, workspace=workspace)}

    async def covers(self, workspace: str, author: str, time: float) -> bool:
        """Whether a message's author has been erased since they wrote it."""
        return time <= (await self.times(workspace)).get(digest_of_id(author), 0)
