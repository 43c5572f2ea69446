"""Events other than messages and commands: reactions, edits, deletions, and changes to a channel."""

from dataclasses import replace

import structlog

from bot.conversation.credential_notice import credential_notice
from bot.conversation.help import THINGS_TO_ASK
from bot.conversation.status import what_is_read
from bot.core import Core
from bot.events import ChannelChange, ChannelDeletion, Command, Deletion, Edit, Message, Reaction, ThreadDeletion
from bot.platform import Post
from bot.runtime.inbox import queued
from bot.runtime.jobs import Commit, JobContext
from bot.transcript.messages import BARE_MENTION
from bot.transcript.retraction import revise_message
from storage.conversation.messages import AuthorKind
from storage.conversation.threads import ThreadState
from storage.places import Place

log = structlog.get_logger()

DONE_EMOJI = "white_check_mark"
MOVED_AT_ONCE = 500  # messages
DELETED_AT_ONCE = 25


async def on_reaction(core: Core, job: JobContext, reaction: Reaction) -> None:
    """Handle a reaction. Features come first, since the emoji that pins may be any. ✅ closes a thread."""
    for take in core.hooks.on_reaction:
        if await take(job, reaction):
            return
    thread = None
    if reaction.emoji == DONE_EMOJI and reaction.added and not await core.access.refusal(reaction.place, reaction.user):
        message = await job.fetch(reaction.place, reaction.message)
        # On someone's reply, a tick only means "seen".
        if message and (message.from_baton or message.id == message.place.thread):
            thread = await core.db.read.threads.at(message.place)
    async with job.commit() as commit:
        if thread and thread.state != ThreadState.DONE:
            await commit.enqueue(Command(thread.place, reaction.id, reaction.user, "done"))


async def on_revision(core: Core, job: JobContext, change: Edit | Deletion) -> None:
    """Handle an edit or a deletion. Prompts that held the old text notice by their digest, and reset."""
    text = await core.directory.with_names(change.place.workspace, change.text) if isinstance(change, Edit) else ""
    mentioning = change.mentioning if isinstance(change, Edit) else None
    text = text.strip() or (BARE_MENTION if mentioning else "")
    async with job.commit() as commit:
        await revise_message(commit, change.place, change.id, text, core.hooks.on_retraction)
        if isinstance(change, Edit) and change.credential:
            edited = await commit.tx.messages.find(change.place, change.id)
            if edited and edited.author and edited.author_kind == AuthorKind.PERSON:
                commit.post(credential_notice(edited.place, edited.author, change.credential))
        if mentioning:
            await _take_up_mention(commit, mentioning)


async def _take_up_mention(commit: Commit, message: Message) -> None:
    """Answer a message that a mention was edited into.

    The message goes through the inbox once more, unless it has been acted on.
    """
    tx = commit.tx
    item = queued(message, commit.now)
    stored = await tx.messages.find(message.place, message.id)
    if stored:
        thread = await tx.threads.at(stored.place)
        if thread and any(stored.id in turn.asked for turn in await tx.turns.since(thread.id, 0)):
            return
    elif await tx.history.received([item.key]):
        return  # it was heard and not stored, so it was a command
    await tx.inbox.add_new(replace(item, key=f"{item.key}/mention"))
    await tx.inbox.add_new(replace(item, payload=None))  # or a backfill would find it again


async def on_thread_deletion(job: JobContext, deletion: ThreadDeletion) -> None:
    """Delete all of a deleted thread's messages.

    Each reply is a job of its own, so that a long thread does not hold up every other writer.
    """
    place = deletion.place
    async with job.commit() as commit:
        pinned = [entry.message for entry in await commit.tx.entries.from_thread(place)]
        for message in [*await commit.tx.history.latest_first(place), *pinned]:
            if message not in ("", place.thread):
                await commit.enqueue(Deletion(place, message))
        thread = await commit.tx.threads.at(place)
        if thread:
            thread.state = ThreadState.DONE
            thread.result = ""
            await commit.tx.threads.save_result(thread)


async def on_channel_deletion(core: Core, job: JobContext, deletion: ChannelDeletion) -> None:
    """Delete all of a deleted channel's messages and threads, a few in each commit so that other writers get in."""
    channel = Place(deletion.place.workspace, deletion.place.channel)
    while messages := await core.db.read.messages.with_text_in(channel, DELETED_AT_ONCE):
        async with job.commit(last=False) as commit:
            for message in messages:
                await revise_message(commit, message.place, message.platform_id, "", core.hooks.on_retraction)
    while threads := await core.db.read.threads.recent(channel, DELETED_AT_ONCE):
        async with job.commit(last=False) as commit:
            for thread in threads:
                await commit.tx.expiry.drop_thread(thread)
    async with job.commit() as commit:
        for listener in core.hooks.on_channel_deletion:
            await listener(commit, channel)


async def on_channel_change(core: Core, job: JobContext, change: ChannelChange) -> None:
    place = change.place
    days = core.settings.retention_days
    here = await core.directory.channel(place.workspace, place.channel, fresh=True)
    if change.former_id:
        await _move_channel(core, job, change)
        return
    is_welcome = change.joined and await core.access.covers(place)
    async with job.commit() as commit:
        if is_welcome and not (await commit.tx.channel_states.of(place)).was_greeted:
            await commit.tx.channel_states.change(place, was_greeted=True)
            kept_for = f" for {days:g} days" if days else ""
            from_features = [await greet(commit, here) for greet in core.hooks.on_greeting]
            lines = [
                "**I'm Baton.** Mention me and ask in your own words:",
                THINGS_TO_ASK,
                "",
                "I answer in a thread, which keeps a context of its own. "
                f"React with {core.settings.of(place.channel).pin_symbol} to put a message in my memory.",
                f"I store what is written in channels that I can read{kept_for}, and "
                "send my model the thread that I am answering and what it looks up. Deleting a message removes "
                f"it from my store. Here I read {what_is_read(here)}.",
                *filter(None, from_features),
                "Mention me with `!help` for more, or `!profile` to see what I have learnt about you.",
            ]
            commit.post(Post(place, "\n".join(lines)))


async def _move_channel(core: Core, job: JobContext, change: ChannelChange) -> None:
    """Move all that is stored of a channel to its new id.

    A long history moves in several commits, so that it does not hold up every other writer.
    """
    ids = change.place.workspace, change.former_id, change.place.channel
    async with job.commit(last=False) as commit:
        await commit.tx.channel_moves.move_all_but_messages(*ids)
        for listener in core.hooks.on_channel_move:
            await listener(commit, *ids)
    moved = MOVED_AT_ONCE
    while moved == MOVED_AT_ONCE:
        async with job.commit(last=False) as commit:
            moved = await commit.tx.messages.move(*ids, MOVED_AT_ONCE)
    log.warning("a channel has a new id; change it in any setting that names it", former=ids[1], new=ids[2])
    await job.finish()
