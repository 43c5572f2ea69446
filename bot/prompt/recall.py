"""What a turn is given unasked: stored messages that bear on it, and the message that it points at."""

import asyncio
import re
from collections.abc import Awaitable
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

from bot.prompt.citations import SourcedMessage, sourced
from bot.prompt.items import readable_channels
from bot.prompt.loaded import LoadedContext, pointed_at_by
from bot.retrieval.asking import REQUEST_LENGTH, RecallQuery, is_question, telling_terms
from bot.retrieval.recall import Passage
from bot.retrieval.retriever import Retriever
from bot.runtime.directory import Directory
from bot.text.strings import sentences, tokens
from bot.text.times import DAY
from bot.tools.tool import ToolContext
from bot.transcript.messages import BARE_MENTION
from storage.conversation.messages import StoredMessage
from storage.database import Database
from storage.index.scope import Period
from storage.store import Store

# For one turn.
MOST_TOKENS = 2_650
MOST_WHEN_SLOW = 600
FEWEST_TOKENS = 250
TURN_SHARE = 0.1  # of the budget
SESSION_SHARE = 0.15  # for all the turns since a reset. Past it, each gets the fewest
FROM_THIS_THREAD = 5
LINKED_REPLIES = 12
_CHANNEL = re.compile(r"#([^\W\d][\w-]*)")


# A person often writes one thought as several messages.
ABOVE = 3
BURST_SECONDS = 300
_POINTS_UP = re.compile(r"(?<!\S)\^|[↑⬆☝👆]|:(?:point_up|arrow_up)\w*:|\babove\b", re.IGNORECASE)
# Near the end of its clause, as in "is that right?" but not "remember that we ship on Friday".
_PRONOUN = re.compile(
    r"\b(?:this|that|these|those|it)(?! (?:channel|thread|week|month|year))(?: [\w'’-]+){0,3} ?(?:[.?!,]|$)", re.I
)


@dataclass(frozen=True)
class Recall:
    """Chooses the messages from outside a thread's context that ride along with a turn. It calls no model."""

    db: Database
    directory: Directory
    retriever: Retriever

    async def add_message_above(self, ctx: ToolContext, loaded: LoadedContext) -> None:
        messages = loaded.exchanges[-1].messages
        notes = ctx.turn.notes
        if notes.replies_to or notes.schedule or not messages or messages[0].id not in ctx.turn.asked:
            return
        above = await messages_above(self.db.read, messages[0])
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
        passages = list(chain.from_iterable(results))
        if not passages:
            return
        found = await sourced(self.directory, (message for passage in passages for message in passage), ctx.channel)
        live = [exchange.turn for exchange in earlier if loaded.has_notes(exchange)]
        recalled = {number for turn in live for number in turn.notes.recalled}
        spent = sum(tokens(loaded.sources[n].message.text[:600]) + 60 for n in recalled if n in loaded.sources)
        room = min(MOST_WHEN_SLOW if is_slow else MOST_TOKENS, loaded.budget * TURN_SHARE)
        room = min(room, max(loaded.budget * SESSION_SHARE - spent, FEWEST_TOKENS))
        # These are ranked with the rest, or a question asked twice would get the next best, and staler, messages.
        shown = recalled | {number for exchange in loaded.exchanges for number in pointed_at_by(exchange.turn)}
        remembered = {entry.text for entry in loaded.entries.values()}
        chosen: dict[int, SourcedMessage] = {}
        for passage in passages:
            new = [found[s.id] for s in passage if s.id in found and s.id not in shown and s.text not in remembered]
            cost = sum(tokens(loaded.as_recalled(other, exchange)) for other in new)
            if cost <= room:
                room -= cost
                chosen |= {other.message.id: other for other in new}
                shown |= chosen.keys()
        loaded.sources |= chosen
        notes.recalled = sorted(chosen, key=lambda number: (chosen[number].message.time, number))

    async def _linked_replies(self, ctx: ToolContext, loaded: LoadedContext) -> list[Passage]:
        """A link to a thread's first message means the thread. Its latest replies say how it ended."""
        keys = (key.split(":") for key in ctx.turn.notes.references if key in loaded.references)
        linked = await self.db.read.messages.many([int(number) for kind, number in keys if kind == "message"])
        passages = []
        for first in linked.values():
            if first.thread == first.platform_id and first.place != ctx.thread.place:
                replies = await self.db.read.history.latest(first.place, Period(end=ctx.turn.time), LINKED_REPLIES)
                passages += [[message] for message in replies if message.id != first.id]
        return passages

    async def _from_this_thread(self, ctx: ToolContext, loaded: LoadedContext) -> list[Passage]:
        exchanges = loaded.exchanges
        has_lost_turns = loaded.context.summary or any(exchange.turn.notes.unshown for exchange in exchanges)
        if not has_lost_turns:
            return []
        asking = RecallQuery(exchanges[-1].asked, in_thread=True)
        if not asking.wanted:
            return []
        held = {message.id for exchange in exchanges for message in exchange.messages}
        turns = set(loaded.context.turns)
        found = await self.retriever.recall(asking, ctx.thread.place, {ctx.channel.id: ""}, held, _now(loaded))
        return [messages for messages in found if messages[0].from_turn not in turns][:FROM_THIS_THREAD]

    async def _from_elsewhere(self, ctx: ToolContext, loaded: LoadedContext) -> list[Passage]:
        exchanges = loaded.exchanges
        pointed_at = [message.text[:REQUEST_LENGTH] for message, _ in loaded.pointed_at(exchanges[-1])]
        before = exchanges[-2].asked if len(exchanges) > 1 else ctx.thread.goal
        # "Can you answer that?" is about whatever that asks.
        text = "\n".join([*pointed_at, exchanges[-1].asked.replace(BARE_MENTION, "")])
        asking = RecallQuery(text, before)
        if not asking.wanted:
            return []
        readable = await readable_channels(self.directory, ctx.channel)
        channels = {key: channel.name for key, channel in readable.items()}
        named = set(_CHANNEL.findall(text.casefold()))
        only = {key: name for key, name in channels.items() if name.casefold() in named}
        if only:  # "in #ops" narrows
            channels = only
            asking = RecallQuery(_CHANNEL.sub("", text), before)
        if not asking.wanted:
            return []
        return await self.retriever.recall(asking, ctx.thread.place, channels, ctx.turn.messages, _now(loaded))


def _now(loaded: LoadedContext) -> datetime:
    return datetime.fromtimestamp(loaded.exchanges[-1].turn.time, loaded.zone_of(loaded.exchanges[-1]))


async def messages_above(store: Store, mention: StoredMessage) -> list[StoredMessage]:
    """The messages that a mention points up at, oldest first.

    There are none for a mention that makes sense by itself, or that is inside a thread.
    """
    above: list[StoredMessage] = []
    if mention.platform_id == mention.thread and _points(mention.text):
        for message in await store.history.above(mention, DAY, ABOVE):
            if above and (message.author != above[0].author or above[0].time - message.time > BURST_SECONDS):
                break
            above.insert(0, message)
    return above


def _points(text: str) -> bool:
    """Whether a mention makes little sense by itself."""
    if text == BARE_MENTION or len(text) > REQUEST_LENGTH:
        return text == BARE_MENTION
    count = len(telling_terms(text))
    is_bare_question = any(is_question(line) and len(line.split()) <= 2 for line in sentences(text))  # "thoughts?"
    return bool(_POINTS_UP.search(text) or (count <= 5 and _PRONOUN.search(text)) or (count <= 2 and is_bare_question))
