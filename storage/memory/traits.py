"""What lies behind a learnt profile entry."""

from dataclasses import dataclass

import sqlalchemy as sa

from storage.memory.entries import LEARNT, Entries
from storage.sources import Source, Sources, Trace, TraceKind
from storage.sql import NumberedRepository, columns, numbered
from storage.upkeep import Parent, Stage, Upkeep, owned_by


@dataclass(slots=True)
class Trait:
    """The topic and value that a learnt entry is about."""

    entry_id: int
    workspace: str
    person: str
    topic: str
    value: str
    is_phase: bool  # its evidence comes from one short stretch, so it is current work
    last_seen: float
    id: int = 0


class Traits(NumberedRepository[Trait]):
    """The stored traits."""

    record = Trait
    table = numbered(
        "traits",
        Upkeep(erase=(owned_by("person", Stage.FINAL),), move=()),
        *columns(sa.BigInteger, "entry_id"),
        *columns(sa.Text, "workspace person topic value"),
        *columns(sa.Boolean, "is_phase"),
        *columns(sa.Double, "last_seen"),
        sa.Index("traits_person", "workspace", "person"),
    )

    async def of(self, workspace: str, person: str) -> dict[int, Trait]:
        """A person's traits, by entry."""
        traits = await self._where(self.table.c.workspace == workspace, self.table.c.person == person)
        return {trait.entry_id: trait for trait in traits}

    async def phases_before(self, time: float, workspaces: list[str], limit: int) -> list[Trait]:
        """The phases of learnt entries in use that were last seen before a time."""
        c = self.table.c
        entry = Entries.table.c
        in_use = sa.exists().where(entry.id == c.entry_id, entry.active, entry.origin.in_(LEARNT))
        return await self._where(
            c.is_phase == sa.true(), c.last_seen < time, c.workspace.in_(workspaces), in_use, limit=limit
        )

    async def erase(self, workspace: str, person: str) -> None:
        for table in (self.table, EvidenceRecords.table):
            await self._sql.run(table.delete().where(table.c.workspace == workspace, table.c.person == person))


@dataclass(slots=True)
class Evidence:
    """One piece of evidence."""

    workspace: str
    person: str
    topic: str
    value: str
    text: str  # the entry that it suggests
    kind: str
    message_id: int  # the message that shows it
    session: str
    time: float
    entry_id: int = 0  # the entry that rests on it, if there is one yet
    quote: str = ""  # the words of the message that show it
    agrees: str = ""  # the fingerprint of an entry that the helper model found to say the same
    contradicts: str = ""  # or to be made false by it
    id: int = 0


class EvidenceRecords(NumberedRepository[Evidence]):
    """The stored evidence for learnt entries."""

    record = Evidence
    table = numbered(
        "sightings",
        Upkeep(erase=(owned_by("person", Stage.FINAL),), move=(), belongs_to=(Parent("message", "message_id"),)),
        *columns(sa.Text, "workspace person topic value text kind session"),
        *columns(sa.BigInteger, "message_id entry_id"),
        *columns(sa.Double, "time"),
        *(sa.Column(name, sa.Text, nullable=False, server_default="") for name in ("quote", "agrees", "contradicts")),
        sa.Index("sightings_person", "workspace", "person"),
    )

    async def of(self, workspace: str, person: str) -> list[Evidence]:
        c = self.table.c
        return await self._where(c.workspace == workspace, c.person == person, order=[c.time, c.id])

    async def add(self, record: Evidence) -> Evidence:
        await super().add(record)
        await Sources(self._sql).record([(Source("message", record.message_id), Trace(TraceKind.EVIDENCE, record.id))])
        return record

    async def remove(self, number: int) -> None:
        await super().remove(number)
        await Sources(self._sql).forget(Trace(TraceKind.EVIDENCE, number))
