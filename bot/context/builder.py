"""Builds a turn's request. Between resets it only grows, which keeps the cache warm and thinking blocks valid."""

import asyncio
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise

from bot.clock import Clock
from bot.context import loaded as shares
from bot.context import sizing
from bot.context.citations import SourcedMessage, sourced, with_links, without_invented_links
from bot.context.digests import Digester
from bot.context.layout import lay_out
from bot.context.layout_examples import lay_out_with_examples
from bot.context.layout_small import lay_out_simply
from bot.context.loaded import FILES_SHARE, LoadedContext, instructions, pointed_at_by
from bot.context.recall import Recall
from bot.context.references import References
from bot.context.sources import ContextSources
from bot.context.summaries.summariser import Summariser
from bot.model.abilities import is_small
from bot.model.client import ModelClient, Reply
from bot.model.provider import Request
from bot.platform import Platform
from bot.retrieval.retriever import Retriever
from bot.runtime.directory import Directory
from bot.settings import Settings
from bot.text.strings import tokens, within
from bot.text.times import zone
from bot.tools.tool import ToolContext
from bot.tools.toolbox import Toolbox
from bot.transcript.exchanges import Exchange, load_exchanges
from bot.transcript.provenance import as_shown
from storage.conversation.threads import Thread, ThreadContext
from storage.conversation.turns import Turn
from storage.database import Database
from storage.places import Channel

LEDGER_LINES = 6
RELEVANT_ENTRIES = 5
MESSAGE_OVERHEAD = 25  # tokens for a message's tag
PACE_TURNS, CACHE_SECONDS, LONG_CACHE_SECONDS = 6, 300, 3_600
NEVER = 2**62


@dataclass(frozen=True, slots=True)
class Prompt:
    """A request, with what it was made from."""

    request: Request
    loaded: LoadedContext
    platform: Platform
    digester: Digester

    def record(self, reply: Reply) -> None:
        """Remember what was sent. Any later change to it, whatever the cause, is then noticed and resets the prompt."""
        context, request = self.loaded.context, self.request
        context.length = len(request.steps)
        context.digest = "" if reply.lost_thinking else self.digester.digest(request, context.length)
        context.tokens = reply.call.input_tokens + reply.call.output_tokens
        context.estimate = sizing.of_request(request)
        context.scale = min(3.0, max(0.5, reply.call.input_tokens / context.estimate))

    def with_sources(self, answer: str) -> str:
        """An answer as people get it. References become links, and those that this request did not give are dropped."""
        answer = without_invented_links(answer, self.request, self.platform)
        return with_links(answer, self.loaded.sources, self.loaded.zone_of(self.loaded.exchanges[-1]))


@dataclass(frozen=True, kw_only=True)
class ContextBuilder:
    """Loads what a thread's context names, and lays it out for the model."""

    db: Database
    directory: Directory
    sources: ContextSources
    summariser: Summariser
    references: References
    retriever: Retriever
    toolbox: Toolbox
    settings: Settings
    model: ModelClient
    clock: Clock

    async def build(self, ctx: ToolContext) -> Prompt:
        """Changes the thread and turn, which the caller saves with the reply."""
        context, turn = ctx.thread.context, ctx.turn
        is_new = turn.id not in context.turns
        if is_new:
            context.turns.append(turn.id)
            context.squeeze = 1
            turn.notes.zone = zone(ctx.asker, self.settings.timezone).key
        recall, digester = Recall(self.db, self.directory, self.retriever), Digester()
        loaded = await self.load(ctx.thread, ctx.channel, context, turn)
        if is_new:
            _leave_out_old_chatter(ctx, loaded)
            await self._add_references(ctx, loaded)
            await recall.add_message_above(ctx, loaded)
        updating = self._update(ctx, loaded, digester, is_new)
        if not turn.steps:  # the database searches meanwhile
            results, _ = await asyncio.gather(recall.search(ctx, loaded), updating)
        else:
            await updating
            results = await recall.search(ctx, loaded) if _was_just_reset(ctx) else []
        if not turn.steps or _was_just_reset(ctx):
            await self._add_notes(ctx, loaded)
            main = self.model.main(ctx.channel.id)
            await recall.add(ctx, loaded, results, is_slow=main.is_local or not main.capable)
        loaded.concluded = await self.references.concluded(loaded.references)
        _note_sources(ctx, loaded)
        request = self.lay_out(loaded, ctx.channel)
        if context.digest:  # it has only grown
            request.estimate = context.estimate + sizing.of_steps(request.steps[context.length :])
        request.estimate = sizing.of_request(request)
        request.cache_seconds = LONG_CACHE_SECONDS if _is_slow(loaded) else CACHE_SECONDS
        return Prompt(request, loaded, ctx.job.platform, digester)

    async def as_if_reset(self, thread: Thread, here: Channel, context: ThreadContext) -> LoadedContext:
        return await self.load(thread, here, replace(context, reset_at=(NEVER, 0)))

    def lay_out(self, loaded: LoadedContext, here: Channel) -> Request:
        if not self.model.main(here.id).capable:
            return lay_out_simply(loaded)
        layout = lay_out_with_examples if is_small(self.model.main(here.id)) else lay_out
        return layout(loaded, [tool.spec for tool in self.toolbox.of(here.id)])

    async def load(
        self, thread: Thread, here: Channel, context: ThreadContext, current: Turn | None = None
    ) -> LoadedContext:
        store, budget = self.db.read, self.model.budget(here.id) // context.squeeze
        exchanges = await load_exchanges(store, context.turns, current)
        for index, exchange in enumerate(exchanges):
            if exchange.turn is not current:
                shown = await as_shown(exchange.turn, here, store, self.directory.channel)
                exchanges[index] = replace(exchange, turn=shown) if shown is not exchange.turn else exchange
        notes = [exchange.turn.notes for exchange in exchanges if exchange.turn.id >= context.reset_at[0]]
        ids = context.memory + [n for note in notes for ids in (note.memory, *note.profiles.values()) for n in ids]
        entries = await self.sources.memory.readable(list((await store.entries.many(ids)).values()), here)
        ledger = await store.threads.many(context.ledger)
        summary = await self.summariser.wording(thread, context.summary)
        quoted = [number for note in notes for number in note.recalled]
        quoted += [number for note in notes if note.restated for number in note.restated.messages]
        for each in exchanges:
            quoted += [*pointed_at_by(each.turn), *each.turn.drawn.messages]
        sources, files = await self._quotable(quoted, exchanges, here), {}
        for exchange in exchanges:
            pointed_at = [sources[n].said for n in pointed_at_by(exchange.turn) if n in sources and n not in files]
            attaching = [said for said in [*pointed_at, *exchange.said] if said.files]
            for said in attaching:
                room = budget * FILES_SHARE / len(attaching) if exchange.turn.id >= context.cleared[0] else 0
                with_media = exchange.turn.id >= context.media_from and not (current and current.notes.without_media)
                files[said.id] = await self.sources.file_blocks(store, said.files, int(room), with_media)
        return LoadedContext(
            here=here,
            context=context,
            budget=budget,
            instructions=[
                within(text, int(budget * shares.INSTRUCTIONS_SHARE)) for text in instructions(self.settings.home, here)
            ],
            entries={entry.id: entry for entry in entries},
            ledger=[ledger[number] for number in context.ledger if number in ledger],
            summary=within(summary, int(budget * shares.SUMMARY_SHARE) + tokens(thread.goal)),
            exchanges=exchanges,
            files=files,
            references=await self.references.read(
                {key for each in exchanges for key in each.turn.notes.references}, here
            ),
            sources=sources,
        )

    async def _quotable(self, ids: list[int], exchanges: list[Exchange], here: Channel) -> dict[int, SourcedMessage]:
        wanted = set(ids)
        found = {said.id: said for each in exchanges for said in each.said if said.id in wanted} if wanted else {}
        found |= await self.db.read.messages.many(wanted - found.keys())
        return await sourced(self.directory, found.values(), here)

    async def _update(self, ctx: ToolContext, loaded: LoadedContext, digester: Digester, is_new: bool) -> None:
        """Add what is new since the last request, or reset the prompt if any of that request has changed."""
        context, notes = ctx.thread.context, ctx.turn.notes
        if is_new:
            for take_notes in self.sources.note_takers:
                await take_notes(ctx, loaded.exchanges)
            if notes.restated:
                loaded.sources |= await self._quotable(notes.restated.messages, loaded.exchanges, ctx.channel)
        if not context.digest or digester.digest(self.lay_out(loaded, ctx.channel), context.length) != context.digest:
            await self._reset(ctx, loaded)
        elif is_new:
            await self._add_new_memory(ctx, loaded)

    async def _reset(self, ctx: ToolContext, loaded: LoadedContext) -> None:
        context, turn = ctx.thread.context, ctx.turn
        context.reset_at, context.memory_time, turn.notes.memory = (turn.id, len(turn.steps)), self.clock.now(), []
        context.digest = ""
        loaded.laid_out.clear()
        about = f"{loaded.exchanges[-1].asked}\n{ctx.thread.goal}"
        room = int(loaded.budget * shares.MEMORY_SHARE)
        entries, context.partial = await self.sources.memory.snapshot(ctx.channel, room, about)
        loaded.entries |= {entry.id: entry for entry in entries}
        context.memory = [entry.id for entry in entries]
        others = await self.db.read.threads.recent(ctx.thread.place, LEDGER_LINES // context.squeeze, with_result=True)
        loaded.ledger = [other for other in others if other.id != ctx.thread.id]
        context.ledger = [other.id for other in loaded.ledger]

    async def _add_new_memory(self, ctx: ToolContext, loaded: LoadedContext) -> None:
        context, now = ctx.thread.context, self.clock.now()
        # An entry is dated when its transaction begins, which can be a moment before it can be read.
        room = int(loaded.budget * shares.MEMORY_SHARE / 3)
        changed, more = await self.sources.memory.latest(ctx.channel, room, context.memory_time - 5)
        if context.partial or more:
            changed += await self.sources.memory.relevant(
                ctx.channel, room, loaded.exchanges[-1].asked, RELEVANT_ENTRIES
            )
        if more and not context.partial:
            return await self._reset(ctx, loaded)
        new = {entry.id: entry for entry in changed if entry.id not in loaded.entries}
        loaded.entries |= new
        ctx.turn.notes.memory, context.memory_time = list(new), now
        return None

    async def _add_references(self, ctx: ToolContext, loaded: LoadedContext) -> None:
        keys = await self.references.named_in(loaded.exchanges[-1].asked, ctx.job.platform, ctx.channel)
        ctx.turn.notes.references = [key for key in keys if key != f"handoff:{loaded.context.summary}"]
        loaded.references |= await self.references.read(ctx.turn.notes.references, ctx.channel)

    async def _add_notes(self, ctx: ToolContext, loaded: LoadedContext) -> None:
        notes = ctx.turn.notes
        now = datetime.fromtimestamp(self.clock.now(), zone(ctx.asker, self.settings.timezone))
        notes.time, notes.profiles = f"{now:%a %Y-%m-%d %H:%M} {now.tzinfo}", {}
        live = [exchange.turn.notes for exchange in loaded.exchanges if loaded.has_notes(exchange)]
        shown = {person: ids for earlier in live for person, ids in earlier.profiles.items()}
        for person in ctx.turn.askers:
            entries = {entry.id: entry for entry in await self.sources.memory.profile(ctx.channel, person)}
            if list(entries) != shown.get(person, []):
                loaded.entries |= entries
                notes.profiles[person] = list(entries)


def _was_just_reset(ctx: ToolContext) -> bool:
    return ctx.thread.context.reset_at == (ctx.turn.id, len(ctx.turn.steps))


def _is_slow(loaded: LoadedContext) -> bool:
    """Whether people have lately paused for longer than the usual cache lasts, and less than the long one does."""
    times = [exchange.turn.time for exchange in loaded.exchanges[-PACE_TURNS:]]
    return any(CACHE_SECONDS < later - earlier < LONG_CACHE_SECONDS for earlier, later in pairwise(times))


def _note_sources(ctx: ToolContext, loaded: LoadedContext) -> None:
    """The model may copy anything in its prompt into a tool call."""
    drawn = ctx.turn.drawn.channels
    for entry in loaded.entries.values():
        drawn |= {entry.channel} if entry.owner else {entry.channel, ""}
    drawn |= {""} if loaded.references else set()
    for exchange in loaded.exchanges[:-1]:
        drawn |= exchange.turn.drawn.channels if len(exchange.turn.steps) > 1 else set()
    brought_in = loaded.brought_in
    drawn |= {said.channel for said in brought_in}
    if ctx.turn.steps:  # it has called a tool. For an answer alone, what it repeats is recorded
        ctx.turn.drawn.messages |= {said.id for said in brought_in}
    drawn.discard(ctx.channel.id)


def _leave_out_old_chatter(ctx: ToolContext, loaded: LoadedContext) -> None:
    turn, said = ctx.turn, loaded.exchanges[-1].said
    room = loaded.budget * shares.CHATTER_SHARE
    left_out = set()
    for message in reversed(said):
        if message.id not in turn.asked and message.id != ctx.thread.opener:
            room -= min(tokens(message.text), room / 2) + MESSAGE_OVERHEAD  # a long one is clipped, not left out
            if room < 0:
                left_out.add(message.id)
    said[:] = [message for message in said if message.id not in left_out]
    turn.messages = [number for number in turn.messages if number not in left_out]
    turn.notes.unshown = len(left_out)
