"""A thread that has grown too long is summed up in five bullets, and goes on from them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated

from bot.audience import is_shared
from bot.commands.arguments import Typed
from bot.commands.call import CommandCall
from bot.commands.parsing import typed_command
from bot.commands.receipt import NO_REPLY, Receipt
from bot.commands.registry import Effect, action
from bot.conversation.opening import new_thread
from bot.conversation.surroundings import EARLIER_MESSAGES
from bot.conversation.thread_commands import start
from bot.core import Hooks
from bot.errors import UsageError
from bot.platform import Button, HasMembers, Platform, Post, Refused
from bot.prompt.compression import CannotCompress, Compressor
from bot.prompt.summaries.summariser import LABELS, POINT_LENGTH, NewSummary, Statement, Summariser
from bot.prompt.summaries.thread_items import items_of_thread
from bot.runtime.access import Access
from bot.runtime.directory import MENTION, Directory
from bot.runtime.inbox import Job
from bot.runtime.jobs import Commit, JobContext
from bot.runtime.outbox import Send
from bot.settings import Settings
from bot.text.strings import plain, shorten
from bot.transcript.checkpoints import save_checkpoint
from bot.transcript.exchanges import load_exchanges
from bot.transcript.messages import as_stored
from storage.conversation.summaries import ContextReduction, SummaryKind
from storage.conversation.threads import Thread, ThreadContext
from storage.database import Database
from storage.places import Person, Place, Visibility

Colleague = Annotated[str, Typed("@PERSON", pattern=r"(?:to )?(<?@.+)", keeps_mentions=True)]
KEPT_TURNS = 2
FULL = 0.9
MAX_COMPRESSIONS = 3


@dataclass(frozen=True)
class HandOff(Job):
    """Hands off a thread that a turn has made too long."""

    kind = "handoff"
    turn: int


@dataclass(frozen=True, kw_only=True)
class _Draft:
    """A handoff that is written, and not yet stored."""

    written: NewSummary
    context: ThreadContext  # what the thread goes on from
    lead: str
    to: Person | None
    direct: Place | None  # their DM, if they get a copy there


@dataclass(frozen=True, kw_only=True)
class Handoffs:
    """Moves a long thread's work to a fresh context."""

    db: Database
    directory: Directory
    summariser: Summariser
    compressor: Compressor
    settings: Settings
    hooks: Hooks

    def is_due(self, thread: Thread) -> bool:
        context = thread.context
        is_full = context.compressions and context.tokens >= FULL * self.summariser.model.budget(thread.channel)
        is_long = context.messages >= self.settings.of(thread.channel).handoff_messages
        return is_long or (bool(is_full or context.compressions >= MAX_COMPRESSIONS) and _would_help(thread))

    @action("handoff", Effect.CHANGES_THREAD, is_hinted=True)
    async def handoff(self, call: CommandCall) -> Receipt:
        """Sum this thread up in five bullets, and go on from them."""
        thread = await self._thread(call)
        if not await self._has_news(thread):
            raise UsageError("Nothing has been said since the last handoff.")
        draft = await self._write(call.job, thread, call.person.id)
        await self._store(await call.begin(), call.job.platform, thread, draft, call.command.reply_token)
        return NO_REPLY

    @action("handoff")
    async def hand_to(self, call: CommandCall, person: Colleague) -> Receipt:
        """Hand this thread to a colleague."""
        thread = await self._thread(call)
        draft = await self._write(call.job, thread, call.person.id, to=await self._colleague(call, person))
        await self._store(await call.begin(), call.job.platform, thread, draft, call.command.reply_token)
        return NO_REPLY

    @action("handoff continue", Effect.CHANGES_THREAD, is_hinted=True)
    async def continue_elsewhere(self, call: CommandCall, number: int = 0) -> Receipt:
        """Go on from a handoff in a new thread."""
        thread = await self._thread(call)
        if not number and await self._has_news(thread):
            draft = await self._write(call.job, thread, call.person.id)
            return await _start_from(
                call, thread, await self._store(await call.begin(), call.job.platform, thread, draft)
            )
        summary = await self.db.read.summaries.get(number or thread.context.summary)
        if not summary or summary.chain != thread.chain:
            raise UsageError("This thread has no such handoff.")
        for other in await self.db.read.threads.of_chain(thread):
            link = call.job.platform.link(other.place, other.thread)
            if other.continued == summary.id and link:
                raise UsageError(f"This already goes on in [its new thread]({link}).")
        return await _start_from(call, thread, summary.id)

    @action("compress")
    async def compress(self, call: CommandCall, focus: str = "") -> Receipt:
        """Shrink this thread's context now, keeping its facts."""
        thread = await call.thread()
        plan = await self.compressor.plan(thread, call.channel, keep=KEPT_TURNS)
        if not plan.replaced:
            raise UsageError("This thread holds only its latest turns, so there is nothing to compress.")
        summary = await self.compressor.summary_for(thread, plan, call.person.id, focus)
        compression = await self.compressor.work_out(thread, plan, summary)
        return await self.compressor.store(await call.begin(), call.job, thread, compression)

    async def _thread(self, call: CommandCall) -> Thread:
        """The thread that a command is given in. Baton joins one in which only people have written so far."""
        place = call.place
        if not place.thread or await self.db.read.threads.at(place):
            return await call.thread()
        fetched = []
        with suppress(Refused):
            fetched = await call.job.platform.earlier(place, EARLIER_MESSAGES)
        fetched = [message for message in fetched if not await self.directory.is_kept_from_model(message)]
        talk = [await as_stored(message, self.directory) for message in fetched if not typed_command(message.text)]
        async with call.job.commit(last=False) as commit:
            for message in talk:
                await commit.tx.messages.add_new(message)
            stored = await commit.tx.messages.after(place, 0)
            if stored:
                thread = await new_thread(commit, stored[0], handoff=0)
                thread.last_asker = call.person.id
                await commit.tx.threads.save(thread)
        return await call.thread()

    async def _has_news(self, thread: Thread) -> bool:
        """Whether a handoff would have anything to sum up."""
        return bool(thread.context.messages or await self.db.read.messages.after(thread.place, thread.last_seen_id))

    async def _colleague(self, call: CommandCall, named: str) -> Person:
        """The person who is meant, if they can take the thread. A slash command carries a name, and no mention."""
        workspace = call.place.workspace
        if call.channel.partner:
            raise UsageError("Nobody else can read this DM, so I can't hand it to anyone.")
        ids = set(MENTION.findall(named))
        if not ids:
            name = named.removeprefix("@").strip().casefold()
            ids = {person.id for person in await self.db.read.people.of(workspace) if person.name.casefold() == name}
        if len(ids) != 1:
            raise UsageError(f"Mention one person, as in {call.spelled('handoff @bob')}.")
        person = await self.directory.person(workspace, ids.pop())
        platform = call.job.platform
        may_read = person.is_full_member or call.channel.visibility is Visibility.EXTERNAL
        if may_read and call.channel.visibility is not Visibility.OPEN and isinstance(platform, HasMembers):
            may_read = await platform.can_read(workspace, call.place.channel, person.id)
        if not may_read:
            raise UsageError(f"{plain(person.name)} can't read this channel, so I can't hand the thread to them.")
        if await Access(self.directory, self.settings).refusal(call.place, person.id):
            raise UsageError(f"{plain(person.name)} may not use me here, so I can't hand the thread to them.")
        return person

    async def when_due(self, job: JobContext, due: HandOff) -> None:
        thread = await self.db.read.threads.at(due.place)
        if thread:
            await self._hand_off_unasked(job, thread)
        else:
            await job.finish()

    async def when_compression_cannot_help(self, job: JobContext, due: CannotCompress) -> None:
        thread = await self.db.read.threads.at(due.place)
        if not thread:
            return await job.finish()
        if thread.context.preparing and _would_help(thread):
            return await self._hand_off_unasked(job, thread)
        async with job.commit() as commit:
            thread.context.preparing = False
            await commit.tx.threads.save(thread)
        return None

    async def _hand_off_unasked(self, job: JobContext, thread: Thread) -> None:
        draft = await self._write(job, thread, thread.last_asker)
        async with job.commit() as commit:
            await self._store(commit, job.platform, thread, draft)

    async def _write(self, job: JobContext, thread: Thread, person: str, to: Person | None = None) -> _Draft:
        """Have the five bullets written, on `person`'s budget, and size the context that follows them."""
        here = await self.directory.channel(thread.workspace, thread.channel)
        items = await items_of_thread(self.db.read, self.directory, thread.place)
        written = await self.summariser.write(thread, thread.context.turns, SummaryKind.HANDOFF, person, items=items)
        lead = "I go on from these points and the last two turns."
        direct = None
        if to:
            giver = (await self.directory.person(thread.workspace, person)).name
            written.summary.text += f"\n{giver} handed this thread to {to.name}, who owns it now."
            link = job.platform.link(thread.place, thread.thread)
            this_thread = f"[this thread]({link})" if link else "this thread"
            lead = f"{plain(giver)} hands {this_thread} to {plain(to.name)}."
            # A mention may not reach someone who has not joined the channel. Only what is open may go to their DM.
            if to.id not in await self.db.read.messages.names(thread.place):
                if is_shared(here):
                    direct = await job.direct_place(thread.workspace, to.id)
                elif not isinstance(job.platform, HasMembers):
                    lead += " They see this only if they are in this channel."

        kept = [
            exchange.turn.id
            for exchange in await load_exchanges(self.db.read, thread.context.turns[-KEPT_TURNS:])
            if not exchange.turn.retracted and not any(message.withheld for message in exchange.messages)
        ]
        context = thread.context.handed_off(kept)
        context.tokens = await self.compressor.size_with(thread, here, context, written.summary)
        return _Draft(written=written, context=context, lead=lead, to=to, direct=direct)

    async def _store(
        self, commit: Commit, platform: Platform, thread: Thread, draft: _Draft, reply_token: str = ""
    ) -> int:
        """Put a handoff in force, post it, and return its number."""
        checkpoint = await save_checkpoint(commit, thread, "before handoff")
        summary = await commit.tx.summaries.add(draft.written.summary)
        reduction = ContextReduction(
            thread_id=thread.id,
            kind=SummaryKind.HANDOFF,
            time=commit.now,
            tokens_before=thread.context.tokens,
            tokens_after=draft.context.tokens,
            retained=summary.retained,
        )
        thread.context = replace(draft.context, summary=summary.id)
        if draft.to:  # so that they need no mention
            thread.writers = [draft.to.id]
            thread.last_asker = draft.to.id
        await self.hooks.end_session(commit, thread)
        await commit.tx.threads.save(thread)
        await commit.tx.reductions.add(reduction)

        heading = f"**Handoff** `@handoff:{summary.id}` · {draft.lead}"
        ending = ""
        if self.settings.mcp_port is not None:
            line = f"Read handoff {summary.id} with Baton's read_handoff tool, and carry on from it."
            ending = f"\n\nTo pass it to an agent: `{line}`"
        post = Post(
            thread.place,
            _bullets(heading, draft.written.points, ending, platform),
            buttons=(
                Button("Continue in a new thread", f"handoff continue {summary.id}"),
                Button("Undo", f"rollback #{checkpoint.id}"),
            ),
            reply_token=reply_token,
            title=thread.title,
            pings=(draft.to.id,) if draft.to else (),
        )
        commit.send(Send(post, searchable=True, from_summary=summary.id))
        if draft.direct:
            commit.post(Post(draft.direct, post.text))
        return summary.id


async def _start_from(call: CommandCall, thread: Thread, handoff: int) -> Receipt:
    text = f"Go on from @handoff:{handoff}. Say in a line where we stand and what comes next."
    return await start(call, "continues", text, new_thread=True, shown=thread.title, continues=handoff)


def _would_help(thread: Thread) -> bool:
    """Whether a handoff would make the context smaller.

    Straight after a handoff, another would keep the same turns and change nothing.
    """
    return thread.context.messages > 2 * KEPT_TURNS


def _bullets(heading: str, points: list[list[Statement]], ending: str, platform: Platform) -> str:
    """A handoff's text, shortened until it fits in one post.

    Links are long, so they go before the words become too few.
    """

    def shown(statement: Statement, length: int, with_link: bool) -> str:
        text = plain(shorten(statement.text, length))
        message = statement.source
        name = plain(statement.author)
        link = platform.link(message.place, message.platform_id) if message and with_link else ""
        if link:
            return f"{text} ([{name.replace('[', '(').replace(']', ')')}]({link}))"
        return text + (f" ({name})" if name else "")

    for with_link, shortest in ((True, 150), (False, 0)):
        for length in range(POINT_LENGTH, shortest, -50):
            lines = [
                "; ".join(shown(statement, length // len(point), with_link) for statement in point) for point in points
            ]
            text = "\n".join([heading, *(f"- **{label}:** {line}" for label, line in zip(LABELS, lines, strict=True))])
            text += ending
            if platform.fits(text):
                return text
    return text
