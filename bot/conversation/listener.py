"""Takes in people's messages, and opens a turn for those that speak to Baton."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from bot.commands.parsing import meant, split
from bot.conversation.addressing import is_for_baton, is_muted, judge_mention, needs_judging, note_writer
from bot.conversation.credential_notice import credential_notice
from bot.conversation.opening import new_thread, next_turn, open_turn
from bot.conversation.shared_files import read_later
from bot.conversation.surroundings import MAX_MESSAGE, Surroundings
from bot.core import Core
from bot.events import Command, Message
from bot.platform import Post
from bot.runtime.inbox import as_message
from bot.runtime.jobs import Commit, JobContext
from bot.runtime.lanes import APOLOGY
from bot.transcript.messages import as_stored
from storage.conversation.messages import StoredMessage
from storage.conversation.threads import Thread
from storage.places import Channel
from storage.queues import Lane


@dataclass(kw_only=True)
class _Arrival:
    """One message of a batch, with what was found out about it before the commit."""

    message: Message
    record: StoredMessage
    is_refused: bool  # its author may not use Baton, so its files are not fetched
    may_ask: bool  # False if it must start no turn, as in a muted thread
    speaks_to_colleague: bool | None = None  # the helper model's verdict, if it gave one
    replies_to: StoredMessage | None = None


@dataclass(kw_only=True)
class _Batch:
    """Messages that waited together in one place, and are stored in one commit."""

    here: Channel
    thread: Thread | None  # None until Baton is called into it
    arrivals: list[_Arrival]
    refusals: dict[str, str]  # what each refused author is told
    background: list[StoredMessage] = field(default_factory=list)  # earlier messages that are stored with them
    names: dict[str, str] = field(default_factory=dict)  # of the thread's writers, by id

    def colleagues_of(self, author: str) -> list[str]:
        return [name.casefold() for writer, name in self.names.items() if writer != author]

    @property
    def involves_baton(self) -> bool:
        """Whether Baton is in the thread, or is called into it now."""
        return bool(self.thread) or any(arrival.may_ask and arrival.message.to_baton for arrival in self.arrivals)


class MessageListener:
    """Decides what each message is: a command, a question for Baton, or talk that is only stored."""

    def __init__(self, core: Core) -> None:
        self.db = core.db
        self.directory = core.directory
        self.access = core.access
        self.settings = core.settings
        self.commands = core.commands
        self.hooks = core.hooks
        self.model = core.model
        self.surroundings = Surroundings(core)

    async def on_message(self, job: JobContext, first: Message) -> None:
        """Handle a message, and with it those that waited behind it in the lane."""
        alone = replace(job, items=job.items[:1])
        line = self.commands.line_in(first)
        if line and await self._takes_command(first, line):
            await self.commands.run(alone, Command(first.place, first.id, first.author, line), typed=first)
            return
        for take in self.hooks.on_message:
            if await take(alone, first):
                return
        messages = [first, *self._waiting_behind(first, job)]
        job = replace(job, items=job.items[: len(messages)])
        batch = await self._admit(messages)
        if batch.involves_baton:
            await self._fetch_surroundings(job, batch)
            await self._judge_addressees(batch)
        async with job.commit() as commit:
            for author, refusal in batch.refusals.items():
                commit.post(Post(first.place, refusal, only_for=author))
            for message in (arrival.message for arrival in batch.arrivals):
                if message.credential and not message.from_bot:
                    commit.post(credential_notice(message.place, message.author, message.credential))
            await _store_batch(commit, batch)
            for arrival in batch.arrivals:
                if not arrival.is_refused and not arrival.record.files:
                    await read_later(commit, arrival.message)
            asking = await self._pick_questions(commit, batch)
            for arrival in batch.arrivals:
                for hear in self.hooks.on_heard:
                    await hear(commit, batch.here, arrival.record, arrival in asking)
            if batch.thread:
                if asking:
                    await self._open_turn(commit, batch.thread, asking)
                await commit.tx.threads.save(batch.thread)

    async def give_up(self, job: JobContext, message: Message) -> None:
        was_asked = is_for_baton(message, await self.db.read.threads.at(message.place))
        await job.finish(Post(message.place, APOLOGY) if was_asked else None)

    async def _takes_command(self, message: Message, line: str) -> bool:
        """Whether a typed command is meant for Baton.

        Other bots have `!` commands too, so outside Baton's threads one needs a mention.
        """
        if message.from_bot or message.to_baton:
            return not message.from_bot
        # A first question may still be waiting in the inbox when `!stop` follows it.
        waiting = await self.db.read.inbox.waiting(Lane(message.place))
        thread = await self.db.read.threads.at(message.place)
        name = split(line)[0]
        if name in self.commands.by_name:
            return thread is not None or (name == "stop" and bool(waiting))
        return bool(thread and meant(name, self.commands.by_name)) or is_for_baton(message, thread)

    def _waiting_behind(self, first: Message, job: JobContext) -> Iterator[Message]:
        """The messages that can share a turn with the first. A command or a scheduled run has a job to itself."""
        for message in filter(None, map(as_message, job.items[1:])):
            if first.schedule or message.schedule or self.commands.line_in(message):
                return
            yield message

    async def _admit(self, messages: list[Message]) -> _Batch:
        """Work out which messages may be stored, and which of those may start a turn."""
        place = messages[0].place
        batch = _Batch(
            here=await self.directory.channel(place.workspace, place.channel),  # search needs its audience too
            thread=await self.db.read.threads.at(place),
            arrivals=[],
            refusals={},
        )
        is_covered = bool(batch.here.partner) or await self.access.covers(place)
        for message in messages:
            refusal = await self._refusal(message)
            if refusal and message.to_baton:
                batch.refusals[message.author] = refusal
            if not is_covered or len(message.text) > MAX_MESSAGE or (refusal and batch.here.partner):
                continue
            record = await as_stored(message, self.directory)
            may_ask = not refusal and not message.from_bot and not await self._is_muted_for(message, batch.thread)
            batch.arrivals.append(_Arrival(message=message, record=record, may_ask=may_ask, is_refused=bool(refusal)))
        return batch

    async def _refusal(self, message: Message) -> str:
        """Why a person's message is refused, or nothing."""
        if message.from_bot:
            return ""
        if len(message.text) > MAX_MESSAGE:
            return f"That is over {MAX_MESSAGE:,} characters. Attach it as a file instead."
        return await self.access.refusal(message.place, message.author)

    async def _is_muted_for(self, message: Message, thread: Thread | None) -> bool:
        if not thread or message.to_baton:
            return False
        return await is_muted(self.db.read, self.settings, thread)

    async def _fetch_surroundings(self, job: JobContext, batch: _Batch) -> None:
        """Fetch files, the messages that are replied to, and on joining a thread, what was said before."""
        if not batch.arrivals:
            return
        first = batch.arrivals[0]
        if not batch.thread:
            batch.background = await self.surroundings.earlier_in_thread(job, first.message)
        for arrival in batch.arrivals:
            message = arrival.message
            if not arrival.is_refused:
                arrival.record.files = await self.hooks.receive_files(job, message, self.settings.of(batch.here.id))
            if arrival.may_ask and message.reply_to:
                arrival.replies_to = await self.surroundings.pointed_at(
                    job, message.place, message.reply_to, batch.here
                )
        is_reply = any(arrival.may_ask and arrival.message.reply_to for arrival in batch.arrivals)
        if not batch.thread and first.may_ask and not is_reply and not first.message.schedule:
            batch.background += await self.surroundings.just_above(job, first.record, batch.here)

    async def _judge_addressees(self, batch: _Batch) -> None:
        """Ask the helper model about each follow-up that names a colleague."""
        thread = batch.thread
        follow_ups = [arrival for arrival in batch.arrivals if arrival.may_ask and not arrival.message.to_baton]
        if thread and any(thread.writers != [arrival.message.author] for arrival in follow_ups):
            batch.names = await self.db.read.messages.names(thread.place)
        for record in [*batch.background, *(arrival.record for arrival in batch.arrivals)]:
            batch.names[record.author] = record.author_name
        for arrival in follow_ups:
            if needs_judging(arrival.message, thread, batch.colleagues_of(arrival.message.author)):
                arrival.speaks_to_colleague = await judge_mention(self.model, arrival.message)

    async def _pick_questions(self, commit: Commit, batch: _Batch) -> list[_Arrival]:
        """The messages that speak to Baton. The first of them makes it join the thread."""
        asking = []
        for arrival in batch.arrivals:
            message = arrival.message
            if message.from_bot:
                continue
            is_asking = False
            if arrival.may_ask and arrival.record.text:
                colleagues = batch.colleagues_of(message.author)
                is_asking = is_for_baton(message, batch.thread, colleagues, arrival.speaks_to_colleague)
            if is_asking:
                asking.append(arrival)
                batch.thread = batch.thread or await self._join_thread(commit, arrival)
            if batch.thread:
                note_writer(batch.thread, message.author, is_asking)
        return asking

    async def _join_thread(self, commit: Commit, arrival: _Arrival) -> Thread:
        thread = await new_thread(commit, arrival.record, arrival.message.continues)
        for listener in self.hooks.on_new_thread:
            await listener(commit, thread, arrival.record)
        return thread

    async def _open_turn(self, commit: Commit, thread: Thread, asking: list[_Arrival]) -> None:
        records = [arrival.record for arrival in asking]
        turn = await next_turn(commit, thread, records, list(dict.fromkeys(record.author for record in records)))
        turn.notes.schedule = asking[0].message.schedule
        turn.notes.replies_to = list(dict.fromkeys(arrival.replies_to.id for arrival in asking if arrival.replies_to))
        for listener in self.hooks.on_new_turn:
            await listener(commit, turn)
        await open_turn(commit, thread, turn)


async def _store_batch(commit: Commit, batch: _Batch) -> None:
    """Store the messages, oldest first. Each record becomes the stored one, with its id."""
    for record in batch.background:
        await _store(commit, record)
    for arrival in batch.arrivals:
        if arrival.replies_to:
            arrival.replies_to = await _store(commit, arrival.replies_to)
    for arrival in batch.arrivals:
        arrival.record = await _store(commit, arrival.record)


async def _store(commit: Commit, record: StoredMessage) -> StoredMessage:
    """Store a message, unless it is already there: as chatter, by an import, or fetched before its event came."""
    if await commit.tx.messages.add_new(record):
        return record
    stored = await commit.tx.messages.find(record.place, record.platform_id) or record
    if record.files and stored.text and record.files != stored.files:
        stored.files = record.files
        await commit.tx.messages.save(stored)
    return stored
