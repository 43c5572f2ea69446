"""`memory review`: the entries that look contradictory, doubled or stale."""

import asyncio
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel

from bot.audience import readable_scopes
from bot.commands.call import CommandCall
from bot.commands.receipt import NO_REPLY, Receipt
from bot.commands.registry import Effect, action
from bot.features.memory.checks.comparison import LISTED_LENGTH
from bot.features.memory.formatting import line
from bot.features.memory.reader import MemoryReader
from bot.features.memory.undo import KEPT
from bot.model.client import BilledTo, ModelClient
from bot.platform import MAX_ITEMS, Button, Item
from bot.text.prompts import marked, prompt
from bot.text.strings import shorten
from bot.text.times import DAY, day
from bot.text.words import keywords
from storage.memory.entries import Entry

STALE = 90 * DAY  # since it was saved, changed or kept
LISTED = 3 * MAX_ITEMS
SCANNED = 2_000  # of the latest entries, for pairs
SHOWN_TO_HELPER = 80
MAX_ALIKE = 3  # more are a list


class EntryPair(BaseModel):
    """Two entries that the helper model would tidy."""

    first: int
    second: int
    kind: Literal["doubled", "contradictory"]


class EntryPairs(BaseModel):
    """The helper model's reply about a memory."""

    pairs: list[EntryPair]


@dataclass(frozen=True)
class MemoryReview:
    """Lists the entries that someone should look at again."""

    reader: MemoryReader
    model: ModelClient

    @action("memory review", Effect.CHANGES_THREAD)
    async def show(self, call: CommandCall) -> Receipt:
        """List the entries that look stale, doubled or contradictory."""
        store = call.job.db.read
        scopes = readable_scopes(call.channel)
        doubts = await self._paired(
            call, await self.reader.permitted(await store.entries.page(scopes, 0, SCANNED), call.channel)
        )
        stale = await store.entries.unchanged_since(scopes, call.job.now() - STALE, LISTED + 1)
        for entry in await self.reader.permitted(stale, call.channel):
            doubts.setdefault(entry.id, (entry, f"Nobody has confirmed it since {day(entry.changed)}."))
        if not doubts:
            if call.command.unasked:
                return NO_REPLY
            return Receipt("Nothing in memory looks stale, doubled or contradictory.")
        heading = "**Memory review.** Is each of these still true?"
        if len(doubts) > LISTED:
            heading += f" There are more: deal with these, then use {call.spelled('memory review')}."
        listed = list(doubts.values())[:LISTED]
        items = tuple(_item(entry, why) for entry, why in listed)
        return Receipt(heading, items=items, sources=tuple(entry for entry, _ in listed))

    async def _paired(self, call: CommandCall, entries: list[Entry]) -> dict[int, tuple[Entry, str]]:
        by_id = {entry.id: entry for entry in entries}
        pairs = []
        if len(entries) > 1:
            listed = [marked("entry", shorten(e.text, LISTED_LENGTH), id=e.id) for e in entries[:SHOWN_TO_HELPER]]
            billed_to = BilledTo(call.place, call.person.id, "memory")
            reply = await self.model.ask_helper(
                prompt("bot.features.memory", "review"), "\n".join(listed), EntryPairs, billed_to
            )
            pairs = reply.pairs if reply else []
        pairs += await asyncio.to_thread(_alike, entries)
        pairs = [pair for pair in pairs if pair.first != pair.second and {pair.first, pair.second} <= by_id.keys()]
        histories = await call.job.db.read.changes.of_all({n for pair in pairs for n in (pair.first, pair.second)})
        doubts: dict[int, tuple[Entry, str]] = {}
        for pair in sorted(pairs, key=lambda pair: pair.kind):
            one, other = sorted((pair.first, pair.second))
            if max(histories[one][-1], histories[other][-1], key=lambda change: change.id).action != KEPT:
                verb = "say the same as" if pair.kind == "doubled" else "contradict"
                doubts.setdefault(one, (by_id[one], f"It may {verb} #{other}."))
                doubts.setdefault(other, (by_id[other], f"It may {verb} #{one}."))
        return doubts


def _alike(entries: list[Entry]) -> list[EntryPair]:
    """The pairs that need no model to find: the same words in any order, with the same numbers or with others."""
    groups: dict[frozenset[str], list[tuple[int, set[str]]]] = {}
    for entry in entries:
        words = keywords(entry.text)
        groups.setdefault(frozenset(filter(str.isalpha, words)), []).append((entry.id, words))
    return [
        EntryPair(first=one, second=other, kind="doubled" if these == those else "contradictory")
        for shared, group in groups.items()
        if len(shared) > 1 and len(group) <= MAX_ALIKE
        for (one, these), (other, those) in pairwise(group)
    ]


def _item(entry: Entry, why: str) -> Item:
    buttons = (
        Button(f"Keep #{entry.id}", f"memory keep {entry.id}"),
        Button(f"Update #{entry.id}", f"memory edit {entry.id}", opens_form=True),
        Button(f"Forget #{entry.id}", f"forget {entry.id}"),
    )
    return Item(f"{line(entry)}\n{why}", buttons)
