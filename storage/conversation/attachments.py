"""Files, and texts too large for a context."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum

import sqlalchemy as sa

from storage.credentials import masked
from storage.places import Place
from storage.sql import NumberedRepository, columns, numbered
from storage.upkeep import Move, Upkeep, in_their_dm


class FileKind(StrEnum):
    """How a stored file reaches the model."""

    TEXT = "text"
    IMAGE = "image"
    PDF = "pdf"
    DOCUMENT = "document"  # an office file, an email or a zip: the model sees its text, and code gets the file
    UNREAD = "unread"  # it could not be had or understood, and `note` says why
    OUTGOING = "outgoing"  # waits for its upload


@dataclass(slots=True)
class StoredFile:
    """An attachment, or a text that was too large for a context."""

    workspace: str
    channel: str  # its audience
    key: str  # the same when a repeat would store it again
    name: str
    time: float
    file_kind: str = FileKind.UNREAD
    media_type: str = ""
    note: str = ""
    tokens: int = 0  # what it costs to show whole
    pages: int = 0  # of a PDF
    start: str = field(default="", repr=False)  # of its text, so that a glimpse loads nothing large
    extracted: str = field(default="", repr=False)  # a PDF's or a document's text
    data: bytes = field(default=b"", repr=False)  # text is in UTF-8
    id: int = 0

    @property
    def ref(self) -> str:
        return f"f{self.id}"

    @property
    def text(self) -> str:
        if self.file_kind == FileKind.TEXT:
            return self.data.decode()
        return self.extracted

    def mask_credentials(self) -> bool:
        """Mask the credentials in its text, and say whether there were any.

        A document's own bytes cannot be masked, so one that holds a credential is kept only as its text.
        """
        text = self.text
        safe = masked(text)
        if safe == text:
            return False
        self.start = safe[: len(self.start)]
        self.data = safe.encode()
        self.extracted = ""
        self.file_kind = FileKind.TEXT
        self.media_type = "text/plain"
        return True


class StoredFiles(NumberedRepository[StoredFile]):
    """The stored files."""

    record = StoredFile
    table = numbered(
        "blobs",
        Upkeep(erase=(in_their_dm(),), move=(Move(unique=("key",)),), expires=True),
        *columns(sa.Text, "workspace channel key name file_kind media_type note"),
        *columns(sa.BigInteger, "tokens pages"),
        *columns(sa.Double, "time"),
        # The large columns come last: SQLite reads through a row to reach a column.
        *columns(sa.Text, "start extracted"),
        *columns(sa.LargeBinary, "data"),
        sa.Index("blobs_key", "workspace", "channel", "key", unique=True),
    )
    _OUTLINE = sa.select(*(column for column in table.c if column.name not in ("extracted", "data")))

    async def outlines(self, ids: Collection[int]) -> list[StoredFile]:
        """The files that are still there, in the order given, without their contents."""
        files = {blob.id: blob for blob in await self._select(self._OUTLINE.where(self.table.c.id.in_(ids)))}
        return [files[number] for number in ids if number in files]

    async def to_show(self, ids: Collection[int]) -> dict[int, StoredFile]:
        """The files without a document's own bytes, which every request would otherwise load."""
        c = self.table.c
        data = sa.case((c.file_kind == FileKind.DOCUMENT, sa.literal(b"", sa.LargeBinary)), else_=c.data).label("data")
        query = self._OUTLINE.add_columns(c.extracted, data).where(c.id.in_(ids))
        return {blob.id: blob for blob in await self._select(query)} if ids else {}

    async def id_of(self, workspace: str, channel: str, key: str) -> int:
        """The id of the file with this key, or 0."""
        c = self.table.c
        result = await self._sql.run(
            sa.select(c.id).where(c.workspace == workspace, c.channel == channel, c.key == key)
        )
        return result.scalar() or 0

    async def keep(self, blob: StoredFile) -> None:
        """Store it and give it its id, or give it the id of the one that has its key."""
        await asyncio.to_thread(blob.mask_credentials)
        if not await self.add_new(blob):
            blob.id = await self.id_of(blob.workspace, blob.channel, blob.key)

    async def remove_many(self, ids: Collection[int]) -> None:
        if ids:
            await self._sql.run(self.table.delete().where(self.table.c.id.in_(ids)))

    async def remove_output(self, place: Place, turn_id: int) -> None:
        """Delete the output of a turn's tools that was too large for its context."""
        c = self.table.c
        await self._delete(
            c.workspace == place.workspace, c.channel == place.channel, c.key.startswith(f"output/{turn_id}/")
        )
