"""What a channel may read of memory and profiles."""

from dataclasses import dataclass, field, replace

from bot.audience import may_use, may_use_profile, pin_scope, readable_scopes, scopes_in_reach, whole_workspace
from bot.retrieval.retriever import Retriever
from bot.runtime.directory import Directory
from bot.text.strings import tokens
from storage.database import Database
from storage.memory.entries import LEARNT, Entry, EntryKind, MemoryScope
from storage.places import Channel

ENTRY_OVERHEAD = 20  # tokens for an entry's tag
MAX_PROFILE_ENTRIES = 30
RELEVANT = 8
LATEST = 5
REMEASURED_EVERY = 20  # threads. Measuring a memory that is over its budget reads hundreds of entries


@dataclass(frozen=True)
class MemoryReader:
    """Loads the entries that a channel's audience may read."""

    db: Database
    directory: Directory
    retriever: Retriever
    _outgrown: dict[tuple[Channel, int], int] = field(default_factory=dict)  # uses left before it is measured again

    async def snapshot(self, here: Channel, budget: int, about: str) -> tuple[list[Entry], bool]:
        """Whole entries within `budget` tokens, oldest first, and whether there are more.

        If there are, most of them would only be noise. It then takes those that bear on `about`, and the latest few.
        """
        alike = await self._measured_as(here)
        trusted = self._outgrown.pop((alike, budget), 0)
        if trusted:
            entries, more = await self.latest(here, budget // 2, limit=LATEST)
        if not trusted or not more:
            entries, more = await self.latest(here, budget)
        if more:
            self._outgrown[alike, budget] = trusted - 1 if trusted else REMEASURED_EVERY
            relevant = await self.relevant(here, budget // 2, about, RELEVANT)
            entries = list({e.id: e for e in relevant + _fitting(entries[:LATEST], budget // 2)}.values())
        return sorted(entries, key=lambda entry: entry.id), more

    async def _measured_as(self, here: Channel) -> Channel:
        """Open channels with no memory of their own all read the same entries, so one measurement serves them all."""
        if pin_scope(here).owner:
            return here
        has_own = await self.db.read.entries.latest(MemoryScope(here.workspace, EntryKind.MEMORY, here.id), 1)
        return here if has_own else whole_workspace(here.workspace)

    async def latest(self, here: Channel, budget: int, since: float = 0.0, limit: int = 0) -> tuple[list[Entry], bool]:
        """The changed entries that fit in `budget` tokens, latest first, and whether there are more."""
        limit = limit or budget // ENTRY_OVERHEAD
        scopes = scopes_in_reach(here)
        entries = [entry for scope in scopes for entry in await self.db.read.entries.latest(scope, limit + 1, since)]
        entries = sorted(await self.readable(entries, here), key=lambda entry: (-entry.changed, -entry.id))
        fitting = _fitting(entries, budget)[:limit]
        return fitting, len(fitting) < len(entries)

    async def relevant(self, here: Channel, budget: int, text: str, limit: int) -> list[Entry]:
        entries = await self.retriever.entries(text, scopes_in_reach(here), limit)
        return _fitting(await self.readable(entries, here), budget)

    async def profile(self, here: Channel, person: str) -> list[Entry]:
        entries = await self.db.read.entries.latest(
            MemoryScope(here.workspace, EntryKind.PROFILE, person), MAX_PROFILE_ENTRIES
        )
        own = [entry for entry in entries if entry.origin not in LEARNT]
        if len(own) < len(entries) and not (await self.db.read.profiles.of(here.workspace, person)).learning:
            entries = own
        return sorted(await self.readable(entries, here), key=lambda entry: entry.id)

    async def readable(self, entries: list[Entry], here: Channel) -> list[Entry]:
        """The entries that may be read here, as a prompt shows them.

        An instruction is followed only in the channel where it was given.
        """
        return [
            replace(entry, is_instruction=False) if entry.is_instruction and entry.channel != here.id else entry
            for entry in await self._within(scopes_in_reach(here), entries, here)
        ]

    async def permitted(self, entries: list[Entry], here: Channel) -> list[Entry]:
        """The entries that may be listed and changed here."""
        return await self._within(readable_scopes(here), entries, here)

    async def _within(self, scopes: list[MemoryScope], entries: list[Entry], here: Channel) -> list[Entry]:
        """The entries of these scopes, and of profiles, that may be used here.

        Each source is looked up, since a channel can turn private without Baton being told.
        """
        names = {entry.channel for entry in entries if entry.channel and entry.workspace == here.workspace}
        sources = {name: await self.directory.channel(here.workspace, name) for name in names}

        def allowed(entry: Entry) -> bool:
            source = sources.get(entry.channel)
            if entry.kind == EntryKind.PROFILE:
                return may_use_profile(entry, source, here)
            return entry.scope in scopes and (source is None or may_use(source, here))

        return [entry for entry in entries if entry.active and allowed(entry)]


def _fitting(entries: list[Entry], budget: int) -> list[Entry]:
    chosen = []
    for entry in entries:
        cost = tokens(entry.text) + ENTRY_OVERHEAD
        if cost <= budget:
            chosen.append(entry)
            budget -= cost
    return chosen
