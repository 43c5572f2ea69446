"""What a channel may read of memory and profiles."""

from dataclasses import dataclass

from bot.audience import may_use, may_use_profile, shelves_read
from bot.directory import Directory
from bot.text import tokens
from storage.database import Database
from storage.entries import Entry, Kind, Shelf
from storage.places import Channel

ENTRY_OVERHEAD = 20  # tokens for an entry's tag
MAX_PROFILE_ENTRIES = 30


@dataclass(frozen=True)
class Reader:
    db: Database
    directory: Directory

    async def memory(self, here: Channel, budget: int, since: float = 0.0) -> list[Entry]:
        """The latest whole entries that fit in `budget` tokens, oldest first."""
        limit = budget // ENTRY_OVERHEAD
        found = [entry for s in shelves_read(here) for entry in await self.db.read.entries.latest(s, limit, since)]
        chosen = []
        for entry in sorted(await self.readable(found, here), key=lambda entry: (-entry.changed, -entry.id)):
            if (cost := tokens(entry.text) + ENTRY_OVERHEAD) <= budget:
                chosen.append(entry)
                budget -= cost
        return sorted(chosen, key=lambda entry: entry.id)

    async def all_memory(self, here: Channel) -> list[Entry]:
        found = [entry for shelf in shelves_read(here) for entry in await self.db.read.entries.on(shelf)]
        return sorted(await self.readable(found, here), key=lambda entry: -entry.id)

    async def profile(self, here: Channel, person: str) -> list[Entry]:
        found = await self.db.read.entries.latest(Shelf(here.workspace, Kind.PROFILE, person), MAX_PROFILE_ENTRIES)
        return sorted(await self.readable(found, here), key=lambda entry: entry.id)

    async def readable(self, entries: list[Entry], here: Channel) -> list[Entry]:
        """Each source is looked up, since a channel can turn private without Baton being told."""
        names = {entry.channel for entry in entries if entry.channel and entry.workspace == here.workspace}
        sources = {name: await self.directory.channel(here.workspace, name) for name in names}
        shelves = shelves_read(here)

        def allowed(entry: Entry) -> bool:
            source = sources.get(entry.channel)
            if entry.kind == Kind.PROFILE:
                return may_use_profile(entry, source, here)
            return entry.shelf in shelves and (source is None or may_use(source, here))

        return [entry for entry in entries if entry.active and allowed(entry)]
