"""Builds a turn's request. Between resets it only grows, which keeps the cache warm and thinking blocks valid."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, pairwise

from bot.clock import Clock
from bot.model.client import ModelClient, Reply
from bot.model.provider import Request
from bot.platform import Platform
from bot.prompt import loaded as shares
from bot.prompt import sizing
from bot.prompt.citations import SourcedMessage, sourced, with_links, without_invented_links
from bot.prompt.digests import digest_of
from bot.prompt.layout import lay_out
from bot.prompt.loaded import FILES_SHARE, LoadedContext, instructions, pointed_at_by
from bot.prompt.reach import reach_of
from bot.prompt.recall import Recall
from bot.prompt.references import References
from bot.prompt.replacements import add_replacements
from bot.prompt.sources import ContextSources
from bot.prompt.summaries.summariser import Summariser
from bot.retrieval.retriever import Retriever
from bot.runtime.directory import Directory
from bot.settings import Settings
from bot.text.strings import tokens, within
from bot.text.times import zone
from bot.tools.tool import ToolContext
from bot.tools.toolbox import Toolbox
from bot.transcript.exchanges import Exchange, load_exchanges
from bot.transcript.provenance import as_shown
from storage.conversation.steps import Step, without_credentials
from storage.conversation.threads import Thread, ThreadContext
from storage.conversation.turns import Turn, TurnNotes
from storage.database import Database
from storage.memory.entries import Entry, EntryKind
from storage.places import Channel

LEDGER_LINES = 6
RELEVANT_ENTRIES = 5
MESSAGE_OVERHEAD = 25  # tokens for a message's tag
PACE_TURNS = 6
CACHE_SECONDS = 300
LONG_CACHE_SECONDS = 3_600
NEVER = 2**62


@dataclass(frozen=True, slots=True)
class Prompt:
    """A request, with what it was made from."""

    request: Request
    loaded: LoadedContext
    platform: Platform

    def record(self, reply: Reply) -> None:
        """Remember what was sent. Any later change to it, whatever the cause, is then noticed and resets the prompt."""
        context = self.loaded.context
        request = self.request
        context.length = len(request.steps)
        context.digest = "" if reply.lost_thinking else digest_of(request, context.length)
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
        """Build a turn's next request. Changes the thread and turn, which the caller saves with the reply."""
        context = ctx.thread.context
        turn = ctx.turn
        is_new = turn.id not in context.turns
        if is_new:
            context.turns.append(turn.id)
            context.budget_divisor = 1
            turn.notes.zone = zone(ctx.asker, self.settings.timezone).key
        recall = Recall(self.db, self.directory, self.retriever)
        loaded = await self.load(ctx.thread, ctx.channel, context, turn)
        if is_new:
            _leave_out_old_chatter(ctx, loaded)
            await self._add_references(ctx, loaded)
            await recall.add_message_above(ctx, loaded)
        await self._update(ctx, loaded, is_new)
        if not turn.steps or _was_just_reset(ctx):
            results = await recall.search(ctx, loaded)
            await self._add_notes(ctx, loaded)
            await recall.add(ctx, loaded, results, is_slow=self.model.main(ctx.channel.id).is_local)
            await add_replacements(self.db.read, self.directory, ctx, loaded)
        loaded.concluded = await self.references.concluded(loaded.references)
        _note_sources(ctx, loaded)
        request = self.lay_out(loaded, ctx.channel)
        if context.digest:  # it has only grown
            request.estimate = context.estimate + sizing.of_steps(request.steps[context.length :])
        else:
            request.estimate = sizing.of_request(request)
        request.cache_seconds = LONG_CACHE_SECONDS if _has_long_pauses(loaded) else CACHE_SECONDS
        return Prompt(request, loaded, ctx.job.platform)

    async def as_if_reset(self, thread: Thread, here: Channel, context: ThreadContext) -> LoadedContext:
        return await self.load(thread, here, replace(context, reset_at=(NEVER, 0)))

    def lay_out(self, loaded: LoadedContext, here: Channel) -> Request:
        return lay_out(loaded, self.model.main(here.id), self.toolbox.of(here.id))

    async def load(
        self, thread: Thread, here: Channel, context: ThreadContext, current: Turn | None = None
    ) -> LoadedContext:
        """Read all that a context names by id, as far as it may still be shown here."""
        budget = self.model.budget(here.id) // context.budget_divisor
        exchanges = await self._load_exchanges(here, context, current)
        notes = [exchange.turn.notes for exchange in exchanges if exchange.turn.id >= context.reset_at[0]]
        ledger = await self.db.read.threads.many([] if here.hides_history else context.ledger)
        summary = await self.summariser.wording(thread, context.summary)
        sources = await self._quotable(_quoted_ids(exchanges, notes), exchanges, here)
        references = {key for exchange in exchanges for key in exchange.turn.notes.references}
        instructions_room = int(budget * shares.INSTRUCTIONS_SHARE)
        loaded = LoadedContext(
            here=here,
            context=context,
            budget=budget,
            instructions=[within(text, instructions_room) for text in instructions(self.settings.home, here)],
            entries=await self._load_entries(here, context, notes),
            ledger=[ledger[number] for number in context.ledger if number in ledger],
            summary=within(summary, int(budget * shares.SUMMARY_SHARE) + tokens(thread.goal)),
            exchanges=exchanges,
            files={},
            references=await self.references.read(references, here),
            sources=sources,
            reach=await reach_of(self.directory, here),
        )
        await self._load_files(loaded, with_media=not (current and current.notes.without_media))
        return loaded

    async def _load_exchanges(self, here: Channel, context: ThreadContext, current: Turn | None) -> list[Exchange]:
        exchanges = await load_exchanges(self.db.read, context.turns, current)
        for index, exchange in enumerate(exchanges):
            if exchange.turn is not current:
                shown = await as_shown(exchange.turn, here, self.db.read, self.directory.channel)
                exchanges[index] = replace(exchange, turn=shown)
        return exchanges

    async def _load_entries(self, here: Channel, context: ThreadContext, notes: list[TurnNotes]) -> dict[int, Entry]:
        ids = list(context.memory)
        for note in notes:
            ids += chain(note.memory, *note.profiles.values())
        stored = await self.db.read.entries.many(ids)
        return {entry.id: entry for entry in await self.sources.memory.readable(list(stored.values()), here)}

    async def _load_files(self, loaded: LoadedContext, with_media: bool) -> None:
        """Lay out each message's files. Those of a turn whose output was cleared are only named."""
        context = loaded.context
        for exchange in loaded.exchanges:
            pointed_at = [
                loaded.sources[number].message
                for number in pointed_at_by(exchange.turn)
                if number in loaded.sources and number not in loaded.files
            ]
            attaching = [message for message in [*pointed_at, *exchange.messages] if message.files]
            room = loaded.budget * FILES_SHARE if exchange.turn.id >= context.cleared[0] else 0
            shows_media = with_media and exchange.turn.id >= context.media_from
            for message in attaching:
                share = int(room / len(attaching))
                blocks = await self.sources.file_blocks(self.db.read, message.files, share, shows_media)
                loaded.files[message.id] = without_credentials([Step("user", blocks)])[0].content

    async def _quotable(self, ids: list[int], exchanges: list[Exchange], here: Channel) -> dict[int, SourcedMessage]:
        wanted = set(ids)
        at_hand = (message for exchange in exchanges for message in exchange.messages)
        messages = {message.id: message for message in at_hand if message.id in wanted}
        messages |= await self.db.read.messages.many(wanted - messages.keys())
        return await sourced(self.directory, messages.values(), here)

    async def _update(self, ctx: ToolContext, loaded: LoadedContext, is_new: bool) -> None:
        """Add what is new since the last request, or reset the prompt if any of that request has changed."""
        context = ctx.thread.context
        notes = ctx.turn.notes
        if is_new:
            for take_notes in self.sources.note_takers:
                await take_notes(ctx, loaded.exchanges)
            if notes.restated:
                loaded.sources |= await self._quotable(notes.restated.messages, loaded.exchanges, ctx.channel)
        if not context.digest or digest_of(self.lay_out(loaded, ctx.channel), context.length) != context.digest:
            await self._reset(ctx, loaded)
        elif is_new:
            await self._add_new_memory(ctx, loaded)

    async def _reset(self, ctx: ToolContext, loaded: LoadedContext) -> None:
        context = ctx.thread.context
        turn = ctx.turn
        context.reset_at = (turn.id, len(turn.steps))
        context.memory_time = self.clock.now()
        turn.notes.memory = []
        context.digest = ""
        loaded.laid_out.clear()
        about = f"{loaded.exchanges[-1].asked}\n{ctx.thread.goal}"
        room = int(loaded.budget * shares.MEMORY_SHARE)
        entries, context.partial = await self.sources.memory.snapshot(ctx.channel, room, about)
        loaded.entries |= {entry.id: entry for entry in entries}
        context.memory = [entry.id for entry in entries]
        others = await self.db.read.threads.recent(
            ctx.thread.place, LEDGER_LINES // context.budget_divisor, with_result=True
        )
        loaded.ledger = [other for other in others if other.id != ctx.thread.id and not ctx.channel.hides_history]
        context.ledger = [other.id for other in loaded.ledger]

    async def _add_new_memory(self, ctx: ToolContext, loaded: LoadedContext) -> None:
        context = ctx.thread.context
        now = self.clock.now()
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
        ctx.turn.notes.memory = list(new)
        context.memory_time = now
        return None

    async def _add_references(self, ctx: ToolContext, loaded: LoadedContext) -> None:
        keys = await self.references.named_in(loaded.exchanges[-1].asked, ctx.job.platform, ctx.channel)
        ctx.turn.notes.references = [key for key in keys if key != f"handoff:{loaded.context.summary}"]
        loaded.references |= await self.references.read(ctx.turn.notes.references, ctx.channel)

    async def _add_notes(self, ctx: ToolContext, loaded: LoadedContext) -> None:
        notes = ctx.turn.notes
        now = datetime.fromtimestamp(self.clock.now(), zone(ctx.asker, self.settings.timezone))
        notes.time = f"{now:%a %Y-%m-%d %H:%M} {now.tzinfo}"
        notes.profiles = {}
        live = [exchange.turn.notes for exchange in loaded.exchanges if loaded.has_notes(exchange)]
        shown = {person: ids for earlier in live for person, ids in earlier.profiles.items()}
        for person in ctx.turn.askers:
            entries = {entry.id: entry for entry in await self.sources.memory.profile(ctx.channel, person)}
            if list(entries) != shown.get(person, []):
                loaded.entries |= entries
                notes.profiles[person] = list(entries)


def _quoted_ids(exchanges: list[Exchange], notes: list[TurnNotes]) -> list[int]:
    """The messages from outside its turns that a context quotes."""
    ids = []
    for note in notes:
        ids += note.recalled
        if note.restated:
            ids += note.restated.messages
    for exchange in exchanges:
        ids += [*pointed_at_by(exchange.turn), *exchange.turn.sources.messages]
    return ids


def _was_just_reset(ctx: ToolContext) -> bool:
    return ctx.thread.context.reset_at == (ctx.turn.id, len(ctx.turn.steps))


def _has_long_pauses(loaded: LoadedContext) -> bool:
    """Whether people have lately paused for longer than the usual cache lasts, and less than the long one does."""
    times = [exchange.turn.time for exchange in loaded.exchanges[-PACE_TURNS:]]
    return any(CACHE_SECONDS < later - earlier < LONG_CACHE_SECONDS for earlier, later in pairwise(times))


def _note_sources(ctx: ToolContext, loaded: LoadedContext) -> None:
    """Record the places that the prompt draws on. The model may copy anything in its prompt into a tool call."""
    sources = ctx.turn.sources.channels
    for entry in loaded.entries.values():
        sources.add(entry.channel)
        if entry.kind == EntryKind.MEMORY:
            sources.add(entry.owner)  # the channel whose file it is in, or nothing for the workspace's
    if loaded.references:
        sources |= {""}
    for exchange in loaded.exchanges[:-1]:
        if len(exchange.turn.steps) > 1:
            sources |= exchange.turn.sources.channels
    brought_in = loaded.brought_in
    sources |= {message.channel for message in brought_in}
    if ctx.turn.steps:  # it has called a tool. For an answer alone, what it repeats is recorded
        ctx.turn.sources.messages |= {message.id for message in brought_in}
    sources.discard(ctx.channel.id)


def _leave_out_old_chatter(ctx: ToolContext, loaded: LoadedContext) -> None:
    turn = ctx.turn
    messages = loaded.exchanges[-1].messages
    room = loaded.budget * shares.CHATTER_SHARE
    left_out = set()
    for message in reversed(messages):
        if message.id not in turn.asked and message.id != ctx.thread.opener:
            room -= min(tokens(message.text), room / 2) + MESSAGE_OVERHEAD  # a long one is clipped, not left out
            if room < 0:
                left_out.add(message.id)
    messages[:] = [message for message in messages if message.id not in left_out]
    turn.messages = [number for number in turn.messages if number not in left_out]
    turn.notes.unshown = len(left_out)
