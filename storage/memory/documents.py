"""AGENTS.md, guides and skills, where machines share a database and no disk. On SQLite the files are all there is."""

import hashlib
from dataclasses import dataclass, field

import sqlalchemy as sa

from storage.sql import Repository, columns, new_table
from storage.upkeep import Upkeep


def digest_of(data: bytes | None) -> str:
    """Empty for a file that is not there."""
    return "" if data is None else hashlib.sha256(data).hexdigest()


@dataclass(frozen=True, slots=True)
class Document:
    """A file of the home that machines share through the database."""

    path: str  # under a home, with forward slashes
    digest: str
    data: bytes = field(repr=False)  # as it was saved, in any encoding


class Documents(Repository[Document]):
    """The stored documents."""

    record = Document
    table = new_table(
        "documents",
        Upkeep(erase=(), move=()),
        *columns(sa.Text, "path digest"),
        *columns(sa.LargeBinary, "data"),
        sa.PrimaryKeyConstraint("path"),
    )

    async def digests(self) -> dict[str, str]:
        return {row.path: row.digest for row in await self._sql.run(sa.select(self.table.c.path, self.table.c.digest))}

    async def read(self, path: str) -> bytes | None:
        document = await self._first(self.table.c.path == path)
        return document.data if document else None

    async def write(self, path: str, data: bytes | None) -> None:
        """Store a document. None deletes it."""
        if data is None:
            await self._delete(self.table.c.path == path)
        else:
            await self.put(Document(path, digest_of(data), data))

    async def remove_folder(self, folder: str) -> None:
        await self._delete(self.table.c.path.startswith(f"{folder}/", autoescape=True))
