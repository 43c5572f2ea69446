"""`remember`, `forget` and `memory`."""

from dataclasses import dataclass

from bot.audience import shelves_read
from bot.commands.call import Call
from bot.commands.parsing import number, split
from bot.errors import Mistake
from bot.memory import book
from bot.memory.book import Source, forget, remember
from bot.memory.pins import Pins, confirm
from bot.memory.reading import Reader
from bot.platform import MAX_ITEMS, Button, Item, Refused
from bot.text import plain, shorten
from bot.times import day
from storage.database import Database
from storage.entries import Entry, How, Kind


@dataclass(frozen=True)
class MemoryCommands:
    db: Database
    reader: Reader
    pins: Pins

    async def remember(self, call: Call) -> None:
        platform = call.job.platform
        if call.command.message:
            try:
                message = await platform.message(call.place, call.command.message)
            except Refused:
                message = None
            text, source = await self.pins.read(message)
        else:
            typed = call.typed.id if call.typed else ""
            link = platform.link(call.place, typed) if typed else ""
            text, source = call.text, Source(call.place, typed, link, call.person.name, call.job.now())
        async with call.job.commit() as commit:
            entry, is_new = await remember(commit, call.channel, text, source, How.COMMAND, call.person.id)
            if call.command.message:
                confirm(commit, source.place, source.message)
            where = "here only" if entry.owner else "for the whole workspace"
            lead = f"📌 Saved as #{entry.id}, {where}" if is_new else f"📌 I have that already, as #{entry.id}"
            commit.post(call.reply(f"{lead}: {quote(entry)}", private=bool(call.command.message)))

    async def forget(self, call: Call) -> None:
        found = await self._find(call)
        if len(found) > 1:
            return await call.answer(f"{len(found)} entries match. Which one?", tuple(map(_item, found[:MAX_ITEMS])))
        async with call.job.commit() as commit:
            await forget(commit, found[0], call.person.id)
            commit.post(call.reply(f"Forgot #{found[0].id}: {quote(found[0])}"))
        return None

    async def _confirm(self, call: Call, which: str) -> None:
        entry = await self.db.read.entries.get(number(which) or 0)
        if not entry or not entry.active or entry.how != How.MODEL or entry.shelf != shelves_read(call.channel)[-1]:
            raise Mistake("No entry with that number is waiting to be confirmed here.")
        async with call.job.commit() as commit:
            await book.confirm(commit, entry, call.channel, call.person.id)
            commit.post(call.reply(f"📌 Confirmed #{entry.id}: {quote(entry)}"))

    async def memory(self, call: Call) -> None:
        if (words := split(call.text))[0] == "confirm":
            return await self._confirm(call, words[1])
        entries = await self.reader.all_memory(call.channel)
        if not entries:
            raise Mistake(f"Nothing is saved here yet. React with 📌, or use {call.spelled('remember TEXT')}.")
        pages, page = -(-len(entries) // MAX_ITEMS), number(call.text or "1")
        if not page or page > pages:
            raise Mistake(f"Give a page from 1 to {pages}, as in {call.spelled('memory 1')}.")
        shown = entries[(page - 1) * MAX_ITEMS : page * MAX_ITEMS]
        more = (Button("Next page", f"memory {page + 1}"),) if page < pages else ()
        heading = "**Memory**" + (f", page {page} of {pages}" if pages > 1 else "")
        return await call.answer(heading, tuple(map(_item, shown)), more)

    async def _find(self, call: Call) -> list[Entry]:
        if (wanted := number(call.text)) and (entry := await self.db.read.entries.get(wanted)):
            found = await self.reader.readable([entry], call.channel) if entry.kind == Kind.MEMORY else []
        elif not call.typed and wanted:
            found = []
        else:
            entries, words = await self.reader.all_memory(call.channel), call.text.casefold().split()
            found = [entry for entry in entries if entry.text.casefold().split() == words]
            found = found or [entry for entry in entries if all(word in entry.text.casefold() for word in words)]
        if not found:
            raise Mistake(f"I have no such entry here. {call.spelled('memory')} lists them.")
        return found


def quote(entry: Entry) -> str:
    return plain(shorten(entry.text, 240))


def _item(entry: Entry) -> Item:
    source = ", ".join(filter(None, [plain(entry.author_name), day(entry.time)]))
    source = f"[{source}]({entry.link})" if entry.link else source
    return Item(f"**#{entry.id}** {quote(entry)} ({source})", (Button(f"Forget #{entry.id}", f"forget {entry.id}"),))
