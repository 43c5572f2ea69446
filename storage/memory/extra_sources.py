"""What else stands behind an entry: further sources, and changes to it that wait for consent."""

from dataclasses import dataclass

import sqlalchemy as sa

from storage.places import Place, Placed
from storage.sources import Sources, Trace, TraceKind, address
from storage.sql import NumberedRepository, columns, numbered
from storage.upkeep import OF_ENTRY, Move, Stage, Upkeep, named_in, owned_by


@dataclass(slots=True)
class ExtraSource(Placed):
    """A duplicate that was merged into an entry. It takes over if the entry's own source goes."""

    entry_id: int
    message: str
    link: str
    author: str
    author_name: str
    added_by: str
    origin: str
    time: float
    id: int = 0


class ExtraSources(NumberedRepository[ExtraSource]):
    """The stored further sources of entries."""

    record = ExtraSource
    table = numbered(
        "entry_backers",
        Upkeep(erase=(owned_by("author", Stage.WAITING), named_in("added_by")), move=(Move(),), belongs_to=OF_ENTRY),
        *columns(sa.Text, "workspace channel thread message link author author_name added_by origin"),
        *columns(sa.BigInteger, "entry_id"),
        *columns(sa.Double, "time"),
        sa.Index("entry_backers_entry", "entry_id"),
        sa.Index("entry_backers_source", "workspace", "channel", "message"),
    )

    async def add(self, record: ExtraSource) -> ExtraSource:
        await super().add(record)
        await self._record_source(record)
        return record

    async def save(self, record: ExtraSource) -> None:
        await super().save(record)
        await self._record_source(record)

    async def remove(self, number: int) -> None:
        await super().remove(number)
        await Sources(self._sql).forget(Trace(TraceKind.EXTRA_SOURCE, number))

    async def _record_source(self, extra: ExtraSource) -> None:
        if extra.message:
            trace = Trace(TraceKind.EXTRA_SOURCE, extra.id)
            await Sources(self._sql).record([(address(extra.place, extra.message), trace)])

    async def of(self, entry_id: int) -> list[ExtraSource]:
        return await self._where(self.table.c.entry_id == entry_id, order=[self.table.c.id])

    async def from_message(self, place: Place, message: str) -> list[ExtraSource]:
        c = self.table.c
        return await self._where(c.workspace == place.workspace, c.channel == place.channel, c.message == message)


@dataclass(slots=True)
class PendingChange:
    """A change that waits for the entry's owner or an admin. It is removed once decided."""

    entry_id: int
    seen: str  # the fingerprint of what was shown as the entries' text, since either may change meanwhile
    successor: int = 0  # the entry that would supersede it
    text: str = ""  # what would stay of it; with no successor, what it would say
    id: int = 0
    message: int = 0  # a stored message that would be the source of that text


class PendingChanges(NumberedRepository[PendingChange]):
    """The stored changes that wait for someone's consent."""

    record = PendingChange
    table = numbered(
        "entry_amendments",
        Upkeep(erase=(), move=(), belongs_to=OF_ENTRY),
        *columns(sa.BigInteger, "entry_id successor"),
        *columns(sa.Text, "seen text"),
        sa.Column("message", sa.BigInteger, nullable=False, server_default="0"),
        sa.Index("entry_amendments_entry", "entry_id"),
    )

    async def drop_offers_from(self, message: int) -> None:
        await self._delete(self.table.c.message == message)

    async def drop_edits(self, entry_id: int) -> None:
        """Drop the waiting changes that hold text, which must not outlast its wording or its source."""
        await self._delete(self.table.c.entry_id == entry_id, self.table.c.text != "")
