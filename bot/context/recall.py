"""What a turn is given unasked: stored messages that bear on it, and the message that it points at."""

import asyncio
import re
from collections.abc import Awaitable
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

from bot.audience import may_use
from bot.context.above import messages_above
from bot.context.citations import SourcedMessage, sourced
from bot.context.loaded import LoadedContext, pointed_at_by
from bot.retrieval.asking import REQUEST_LENGTH, Asking
from bot.retrieval.retriever import Retriever
from bot.runtime.directory import Directory
from bot.text.strings import tokens
from bot.tools.tool import ToolContext
from bot.transcript.goals import BARE_MENTION
from storage.conversation.messages import StoredMessage
from storage.database import Database
from storage.index.scope import Period

MOST_TOKENS, MOST_WHEN_SLOW, FEWEST_TOKENS = 2_500, 600, 250  # for one turn
TURN_SHARE = 0.1  # of the budget
SESSION_SHARE = 0.15  # for all the turns since a reset. Past it, each gets the fewest
FROM_THIS_THREAD = 5
LINKED_REPLIES = 12
_CHANNEL = re.compile(r"#([^\W\d][\w-]*)")

Passage = list[StoredMessage]  # a message, with the replies that answer or amend it


@dataclass(frozen=True)
class Recall:
    """Chooses the messages from outside a thread's context that ride along with a turn. It calls no model."""

    db: Database
    directory: Directory
    retriever: Retriever

    async def add_message_above(self, ctx: ToolContext, loaded: LoadedContext) -> None:
        said, notes = loaded.exchanges[-1].said, ctx.turn.notes
        if notes.replies_to or notes.schedule or not said or said[0].id not in ctx.turn.asked:
            return
        above = await messages_above(self.db.read, said[0])
        found = await sourced(self.directory, above, ctx.channel)
        loaded.sources |= found
        ctx.turn.notes.above = list(found)

    def search(self, ctx: ToolContext, loaded: LoadedContext) -> Awaitable[list[list[Passage]]]:
        """Starts at once to look for what bears on the turn. Each source's passages come best first."""
        sources = self._linked_replies, self._from_this_thread, self._from_elsewhere
        return asyncio.gather(*(source(ctx, loaded) for source in sources))

    async def add(self, ctx: ToolContext, loaded: LoadedContext, results: list[list[Passage]], is_slow: bool) -> None:
        """Give the turn those passages of a `search` that fit, and that it does not hold already."""
        *earlier, exchange = loaded.exchanges
        notes = ctx.turn.notes
        notes.recalled = []
        if not (passages := list(chain.from_iterable(results))):
            return
        found = await sourced(self.directory, (said for passage in passages for said in passage), ctx.channel)
        live = [each.turn for each in earlier if loaded.has_notes(each)]
        recalled = {number for turn in live for number in turn.notes.recalled}
        spent = sum(tokens(loaded.sources[n].said.text[:600]) + 60 for n in recalled if n in loaded.sources)
        room = min(MOST_WHEN_SLOW if is_slow else MOST_TOKENS, loaded.budget * TURN_SHARE)
        room = min(room, max(loaded.budget * SESSION_SHARE - spent, FEWEST_TOKENS))
        # These are ranked with the rest, or a question asked twice would get the next best, and staler, messages.
        shown = recalled | {number for each in loaded.exchanges for number in pointed_at_by(each.turn)}
        remembered = {entry.text for entry in loaded.entries.values()}
        chosen: dict[int, SourcedMessage] = {}
        for passage in passages:
            new = [found[s.id] for s in passage if s.id in found and s.id not in shown and s.text not in remembered]
            if (cost := sum(tokens(loaded.as_recalled(each, exchange)) for each in new)) <= room:
                room -= cost
                chosen |= {each.said.id: each for each in new}
                shown |= chosen.keys()
        loaded.sources |= chosen
        notes.recalled = sorted(chosen, key=lambda number: (chosen[number].said.time, number))

    async def _linked_replies(self, ctx: ToolContext, loaded: LoadedContext) -> list[Passage]:
        """A link to a thread's first message means the thread. Its latest replies say how it ended."""
        keys = (key.split(":") for key in ctx.turn.notes.references if key in loaded.references)
        linked = await self.db.read.messages.many([int(number) for kind, number in keys if kind == "message"])
        passages = []
        for first in linked.values():
            if first.thread == first.message and first.place != ctx.thread.place:
                replies = await self.db.read.history.latest(first.place, Period(end=ctx.turn.time), LINKED_REPLIES)
                passages += [[said] for said in replies if said.id != first.id]
        return passages

    async def _from_this_thread(self, ctx: ToolContext, loaded: LoadedContext) -> list[Passage]:
        exchanges = loaded.exchanges
        has_lost_turns = loaded.context.summary or any(each.turn.notes.unshown for each in exchanges)
        if not has_lost_turns or not (asking := Asking(exchanges[-1].asked, in_thread=True)).wanted:
            return []
        held, turns = {said.id for each in exchanges for said in each.said}, set(loaded.context.turns)
        found = await self.retriever.bearing_on(asking, ctx.thread.place, {ctx.channel.id: ""}, held, _now(loaded))
        return [each for each in found if each[0].from_turn not in turns][:FROM_THIS_THREAD]

    async def _from_elsewhere(self, ctx: ToolContext, loaded: LoadedContext) -> list[Passage]:
        exchanges, here = loaded.exchanges, ctx.channel
        pointed_at = [said.text[:REQUEST_LENGTH] for said, _ in loaded.pointed_at(exchanges[-1])]
        before = exchanges[-2].asked if len(exchanges) > 1 else ctx.thread.goal
        # "Can you answer that?" is about whatever that asks.
        text = "\n".join([*pointed_at, exchanges[-1].asked.replace(BARE_MENTION, "")])
        if not (asking := Asking(text, before)).wanted:
            return []
        known = await self.directory.channels(here.workspace)
        channels = {each.id: each.name for each in [*known, here] if may_use(each, here)}
        named = set(_CHANNEL.findall(text.casefold()))
        if only := {key: name for key, name in channels.items() if name.casefold() in named}:  # "in #ops" narrows
            channels, asking = only, Asking(_CHANNEL.sub("", text), before)
        if not asking.wanted:
            return []
        return await self.retriever.bearing_on(asking, ctx.thread.place, channels, ctx.turn.messages, _now(loaded))


def _now(loaded: LoadedContext) -> datetime:
    return datetime.fromtimestamp(loaded.exchanges[-1].turn.time, loaded.zone_of(loaded.exchanges[-1]))
