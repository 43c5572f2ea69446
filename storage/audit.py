"""Who had Baton do what. Commands are logged here, and the rest is read from where it is stored anyway."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

import sqlalchemy as sa

from storage.conversation.threads import Threads
from storage.conversation.turns import Turn, Turns
from storage.memory.entries import Entries, EntryChanges
from storage.sql import NumberedRepository, columns, numbered
from storage.upkeep import Move, Upkeep, owned_by

PAGE = 500


@dataclass(slots=True)
class AuditEvent:
    """One thing that Baton did for one person."""

    workspace: str
    channel: str
    person: str
    time: float
    action: str  # never a person's own words, so there is nothing to take back
    key: str = ""
    id: int = 0


class AuditLog(NumberedRepository[AuditEvent]):
    """The stored commands."""

    record = AuditEvent
    table = numbered(
        "audit_log",
        Upkeep(erase=(owned_by("person"),), move=(Move(),), expires=True),
        *columns(sa.Text, "workspace channel person action key"),
        *columns(sa.Double, "time"),
        sa.Index("audit_log_key", "key", unique=True),
    )

    async def commands(self, workspace: str, start: float, end: float) -> list[AuditEvent]:
        c = self.table.c
        return await self._where(c.workspace == workspace, c.time >= start, c.time < end)

    async def entry_changes(self, workspace: str, start: float, end: float) -> list[AuditEvent]:
        entry = Entries.table.c
        change = EntryChanges.table.c
        query = sa.select(entry.channel, change.actor, change.time, entry.kind, entry.id, change.action).where(
            change.entry_id == entry.id, entry.workspace == workspace, change.time >= start, change.time < end
        )
        return [
            AuditEvent(workspace, row.channel, row.actor, row.time, f"{row.kind} entry {row.id}: {row.action}")
            for row in await self._sql.run(query)
        ]

    async def turns(self, workspace: str, start: float, end: float) -> AsyncIterator[tuple[str, Turn]]:
        """The turns of a period, each with its channel."""
        turn = Turns.table.c
        thread = Threads.table.c
        last = 0
        query = sa.select(turn.id, thread.channel).where(
            turn.thread_id == thread.id, thread.workspace == workspace, turn.time >= start, turn.time < end
        )
        while page := (await self._sql.run(query.where(turn.id > last).order_by(turn.id).limit(PAGE))).all():
            turns = await Turns(self._sql).many([row.id for row in page])
            last = page[-1].id
            for row in page:
                if row.id in turns:
                    yield row.channel, turns[row.id]
