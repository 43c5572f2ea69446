"""`@handoff:12`, `@thread:3`, `@memory:5` and links to messages: text from elsewhere, within the audience rule."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.audience import may_use
from bot.platform import Platform, Refused
from bot.prompt.sources import MemorySource
from bot.prompt.summaries.summariser import Summariser
from bot.runtime.directory import Directory
from bot.transcript.exchanges import load_exchanges, still_standing
from bot.transcript.messages import as_stored, was_erased
from storage.database import Database
from storage.memory.entries import EntryKind
from storage.places import Channel, Place, Placed

_REFERENCE = re.compile(r"@(handoff|thread|memory):#?([0-9]{1,15})\b|https://[^\s<>()|]{1,300}")
MAX_REFERENCES = 5
MAX_LOOKED_AT = 50


@dataclass(frozen=True)
class References:
    """Finds references in a message, and loads the text that they point to."""

    db: Database
    directory: Directory
    memory: MemorySource
    summariser: Summariser

    async def named_in(self, text: str, platform: Platform, here: Channel) -> list[str]:
        keys: dict[str, None] = {}
        for match in list(_REFERENCE.finditer(text))[:MAX_LOOKED_AT]:
            key = f"{match[1]}:{match[2]}" if match[1] else await self._linked(match[0], platform, here)
            if key and len(keys) < MAX_REFERENCES:
                keys[key] = None
        return list(keys)

    async def read(self, keys: Iterable[str], here: Channel) -> dict[str, str]:
        """The text behind each key. What is missing and what is forbidden are both left out."""
        texts = {key: await self._text(*key.split(":"), here=here) for key in keys}
        return {key: text for key, text in texts.items() if text}

    async def concluded(self, keys: Iterable[str]) -> set[int]:
        """The threads among these keys that have a result."""
        numbers = [int(key.removeprefix("thread:")) for key in keys if key.startswith("thread:")]
        return {thread.id for thread in (await self.db.read.threads.many(numbers)).values() if thread.result}

    async def _linked(self, url: str, platform: Platform, here: Channel) -> str:
        located = platform.locate(url.rstrip(".,;:!?"))
        if not located:
            return ""
        place, message_id = located
        place = replace(place, workspace=place.workspace or here.workspace)
        stored = await self.db.read.messages.find(place, message_id) if place.workspace == here.workspace else None
        with suppress(Refused):
            message = await platform.message(place, message_id) if not stored and await self._may(place, here) else None
            if message and await self.directory.is_kept_from_model(message):
                message = None
            # A link can claim any channel.
            if message and await self._may(message.place, here) and not await was_erased(message, self.db.read):
                stored = await as_stored(message, self.directory)
                async with self.db.write() as tx:
                    await tx.messages.add_new(stored)
                    stored = await tx.messages.find(stored.place, stored.platform_id)
        return f"message:{stored.id if stored else 0}"

    async def _text(self, kind: str, number: str, *, here: Channel) -> str:
        store = self.db.read
        if kind == "memory":
            entry = await store.entries.get(int(number))
            readable = entry and entry.kind == EntryKind.MEMORY and await self.memory.readable([entry], here)
            return entry.original or entry.text if entry and readable else ""
        if kind == "message":
            message = await store.messages.get(int(number))
            if not message or not message.text or not await self._may(message, here):
                return ""
            return f"{message.author_name}: {message.text}"
        summary = None
        thread_id = int(number)
        if kind == "handoff":
            summary = await store.summaries.get(int(number))
            thread_id = summary.thread_id if summary else 0
        thread = await store.threads.get(thread_id)
        if not thread or not await self._may(thread, here):
            return ""
        wording = await self.summariser.wording(thread, summary.id if summary else thread.context.summary)
        if kind == "handoff":
            return wording
        latest = still_standing(await load_exchanges(store, thread.context.turns[-2:]))
        lines = [f"Goal: {thread.goal}", f"Result: {thread.result or 'none yet'}", wording]
        if not thread.result:
            for exchange in latest:
                lines += [f"{stored.author_name}: {stored.text}" for stored in exchange.messages]
                lines.append(f"Baton: {exchange.answer}")
        return "\n".join(filter(None, lines))

    async def _may(self, record: Place | Placed, here: Channel) -> bool:
        same = record.workspace == here.workspace
        return same and may_use(await self.directory.channel(record.workspace, record.channel), here)
