"""Looking at memory: its pages, an entry's history, and a person's home page."""

import math
from dataclasses import dataclass, replace
from typing import Annotated

import structlog

from bot.audience import may_use, readable_scopes
from bot.commands.arguments import Typed
from bot.commands.call import CommandCall
from bot.commands.receipt import NO_REPLY, Receipt
from bot.commands.registry import Effect, action
from bot.core import Hooks
from bot.errors import UsageError
from bot.features.memory.files.sync import size_notice
from bot.features.memory.formatting import described, item, listing, quote, source_of, undo_button
from bot.features.memory.reader import MemoryReader
from bot.features.memory.undo import HOUSEKEEPING, latest_change, step_of
from bot.platform import MAX_ITEMS, Button, HasHome, Item, Refused
from bot.retrieval.retriever import Retriever
from bot.settings import Settings
from bot.text.strings import plain, shorten
from bot.text.times import day
from bot.text.words import keywords
from storage.database import Database
from storage.memory.entries import Entry, EntryChange, EntryKind
from storage.places import Channel

log = structlog.get_logger()
HOME_ITEMS = 20
MAX_CHANGES = 15
SHOWN_ORIGINAL = 6_000
MAX_MATCHES = 100
MAX_FOUND = 2 * MAX_ITEMS

Page = Annotated[int, Typed(pattern=r"([0-9]{1,15})[.:?!]?\Z")]  # with no #, which names an entry


@dataclass(frozen=True)
class MemoryViews:
    """Builds the listings of memory that people see."""

    db: Database
    reader: MemoryReader
    settings: Settings
    hooks: Hooks | None = None  # the command line has none

    @action("memory", Effect.READS, aliases=("memory list", "memory page"), is_hinted=True)
    async def list_page(self, call: CommandCall, page: Page = 1) -> Receipt:
        """List what Baton remembers here."""
        return await self._listing(call, page)

    @action("memory find", Effect.READS, aliases=("memory search",), status="is reading memory…")
    async def find(self, call: CommandCall, words: str) -> Receipt:
        """List the entries that have these words."""
        entries = await self.matching(call, words)
        if not entries:
            raise UsageError(f"No entry here has all of those words. {call.spelled('search')} looks in messages too.")
        count = f"{MAX_MATCHES}+" if len(entries) == MAX_MATCHES else len(entries)
        heading = f"**Memory**, {count} found."
        if len(entries) > MAX_FOUND:
            heading += f" These are the best {MAX_FOUND}; add a word to narrow them."
        return listing(heading, entries[:MAX_FOUND])

    @action("memory history", Effect.READS, aliases=("memory show", "memory"))
    async def history(self, call: CommandCall, number: int) -> Receipt:
        """Show an entry's sources and changes, and the original of a shortened one."""
        store = self.db.read
        entry = await self.named(call, number)
        sources = [source_of(entry)]
        for extra in await store.extra_sources.of(entry.id):
            if may_use(await self.reader.directory.channel(extra.workspace, extra.channel), call.channel):
                sources.append(source_of(extra))
        state = "" if entry.active else " (not in memory now)"
        lines = [f"**#{entry.id}**{state} {plain(shorten(entry.text, SHOWN_ORIGINAL))}", f"From {'; '.join(sources)}"]
        changes = await store.changes.of(entry.id)
        if len(changes) > MAX_CHANGES:
            lines.append(f"The last {MAX_CHANGES} of {len(changes):,} changes:")
        for change in changes[-MAX_CHANGES:]:
            line = f"- {day(change.time)}, {plain(await described(store, entry.workspace, change))}"
            lines.append(f"{line}: {quote(change)}" if change.text else line)
        if entry.original:
            lines.append(f"\n**Original:** {plain(shorten(entry.original, SHOWN_ORIGINAL))}")
        undoable = [change for change in changes if change.action not in HOUSEKEEPING]
        undo = undo_button(entry.id, undoable[-1].id) if undoable and entry.text else None
        return Receipt("\n".join(lines), undo=undo, sources=(entry,))

    @action("memory home", is_listed=False)
    async def home(self, call: CommandCall, page: Page = 1) -> Receipt:
        """Fill a person's home page. It is made for their DM, so it holds only what they could read there."""
        platform = call.job.platform
        if not isinstance(platform, HasHome) or call.channel.partner != call.person.id:
            return await self._listing(call, page)
        entries, page, pages = await self._page(call.channel, page or 1, HOME_ITEMS)
        items = [*await self._latest_change(call.channel), *map(item, entries)]
        heading = _heading(page, pages)
        if not entries:
            heading += f"\n{self._empty(call)}"
        if self.hooks and page == 1:
            above = [line for section in self.hooks.home_sections for line in await section(call)]
            if above:
                items = [*above, Item(heading), *items]
                heading = ""
        post = call.reply(heading, private=True, items=tuple(items), buttons=_turners("memory home", page, pages))
        try:
            await platform.show_home(post, page)
        except Refused as refusal:
            log.warning("a home page was refused", reason=str(refusal))
        return NO_REPLY

    async def visible(self, entry_id: int | None, here: Channel) -> Entry | None:
        """An entry that may be read here, even if it has been removed."""
        entry = await self.db.read.entries.get(entry_id or 0)
        if (
            entry
            and entry.kind == EntryKind.MEMORY
            and await self.reader.permitted([replace(entry, active=True)], here)
        ):
            return entry
        return None

    async def named(self, call: CommandCall, number: int) -> Entry:
        entry = await self.visible(number, call.channel)
        if not entry:
            raise UsageError(f"I have no such entry here. {call.spelled('memory')} lists them with their numbers.")
        return entry

    async def matching(self, call: CommandCall, text: str) -> list[Entry]:
        """The entries that say this very text, or else those that have all of its words."""
        scopes = readable_scopes(call.channel)
        entries = await self.db.read.entries.saying(text, scopes)
        if not entries:
            words = [word.strip('.,!?"“”') for word in text.casefold().split()]
            entries = [
                entry
                for entry in await Retriever(self.db.read).entries(text, scopes, MAX_MATCHES)
                if keywords(text) <= keywords(entry.text) or all(word in entry.text.casefold() for word in words)
            ]
        return await self.reader.permitted(entries, call.channel)

    async def latest(self, here: Channel) -> tuple[Entry, EntryChange] | None:
        change = await latest_change(self.db.read, readable_scopes(here))
        entry = await self.visible(change.entry_id, here) if change else None
        return (entry, change) if entry and change else None

    async def _listing(self, call: CommandCall, wanted: int) -> Receipt:
        entries, page, pages = await self._page(call.channel, wanted or 1, MAX_ITEMS)
        if not entries and pages == 1:
            raise UsageError(self._empty(call))
        if page != wanted:
            raise UsageError(f"Give a page from 1 to {pages}, as in {call.spelled('memory 1')}.")
        notices = [size_notice(self.settings.home, scope) for scope in readable_scopes(call.channel)]
        heading = "\n".join(filter(None, [_heading(page, pages), *notices]))
        return listing(heading, entries, _turners("memory", page, pages))

    async def _latest_change(self, here: Channel) -> list[Item]:
        latest = await self.latest(here)
        if not latest:
            return []
        entry, change = latest
        others = len(await step_of(self.db.read, entry, change)) - 1
        what = f"#{entry.id} and {others:,} more" if others else f"#{entry.id}"
        text = f"Latest change: {what} {plain(await described(self.db.read, entry.workspace, change))}"
        return [Item(text, (undo_button(entry.id, change.id),))]

    async def _page(self, here: Channel, wanted: int, size: int) -> tuple[list[Entry], int, int]:
        """The page nearest to the one wanted, its number, and how many there are."""
        for _ in range(3):  # a source that is found to have turned private takes its entries off the scope
            pages = max(1, math.ceil(await self.db.read.entries.count(readable_scopes(here)) / size))
            page = min(wanted, pages)
            found = await self.db.read.entries.page(readable_scopes(here), (page - 1) * size, size)
            entries = await self.reader.permitted(found, here)
            if entries == found:
                break
        return entries, page, pages

    def _empty(self, call: CommandCall) -> str:
        pin = self.settings.of(call.place.channel).pin_symbol
        return f"Nothing is saved here yet. React with {pin}, or use {call.spelled('remember TEXT')}."


def _heading(page: int, pages: int) -> str:
    return "**Memory**" + (f", page {page} of {pages}" if pages > 1 else "")


def _turners(command: str, page: int, pages: int) -> tuple[Button, ...]:
    turns = ("Previous page", page - 1), ("Next page", page + 1)
    return tuple(Button(label, f"{command} {to}") for label, to in turns if 1 <= to <= pages)
