"""An entry follows the message that it came from, through edits, deletions and removed pins."""

from dataclasses import replace

from bot.commands.parsing import split, typed_command
from bot.errors import UsageError
from bot.features.memory import consent, writer
from bot.features.memory.extra_sources import SOURCE, is_reworded
from bot.features.memory.source_handover import follow, hand_over, save_apart
from bot.platform import Post
from bot.runtime.jobs import Commit
from bot.text.words import keywords
from bot.transcript.repeats import takes_from
from bot.transcript.retraction import retract_entry
from storage.conversation.messages import StoredMessage
from storage.files.listfile import normalise
from storage.memory.entries import Entry, EntryKind, EntryOrigin
from storage.memory.extra_sources import ExtraSource
from storage.memory.fingerprints import fingerprint
from storage.places import Place
from storage.sources import Source, TraceKind
from storage.store import Store


async def source_changed(commit: Commit, message: StoredMessage) -> None:
    """Have the entries that rest on an edited or deleted message follow it."""
    await commit.tx.lock("memory", message.workspace)  # a pin of this message may be about to commit
    entries, extras = await _resting_on(commit.tx, message)
    await _follow_repeats(commit, message)
    text = normalise(message.text)
    if not text:
        for extra in extras:
            await commit.tx.extra_sources.remove(extra.id)
        for entry in entries:
            await source_deleted(commit, entry)
        return
    name, rest = split(typed_command(text, ["remember"]) or "")
    text = rest if name == "remember" else text
    try:
        for entry in entries:
            if entry.active:
                await _edited(commit, entry, text)
        for extra in extras:
            backed = await commit.tx.entries.get(extra.entry_id)
            if backed and backed.fingerprint != fingerprint(text):
                await commit.tx.extra_sources.remove(extra.id)
                if backed.active and extra.author == extra.added_by:
                    await save_apart(commit, extra, text)
    except UsageError as mistake:
        source = entries[0] if entries else extras[0]
        commit.post(Post(source.place, f"I left memory as it was before that edit. {mistake}", only_for=source.author))


async def _resting_on(tx: Store, message: StoredMessage) -> tuple[list[Entry], list[ExtraSource]]:
    """The entries and further sources whose source is this message now. One may have been handed over to another."""
    entries = await tx.entries.many(await tx.sources.made_from(message, TraceKind.ENTRY))
    extras = await tx.extra_sources.many(await tx.sources.made_from(message, TraceKind.EXTRA_SOURCE))
    where = (message.channel, message.platform_id)
    return (
        [
            entry
            for entry in entries.values()
            if entry.kind == EntryKind.MEMORY and (entry.channel, entry.message) == where
        ],
        [extra for extra in extras.values() if (extra.channel, extra.message) == where],
    )


async def _follow_repeats(commit: Commit, message: StoredMessage) -> None:
    """Take out the entries in which the model repeated this message, if the message no longer says so."""
    traces = await commit.tx.sources.traces([Source("message", message.id)], TraceKind.ENTRY)
    for entry in (await commit.tx.entries.many([trace.number for trace in traces])).values():
        if not message.text:
            await erase(commit, entry)
        elif entry.active and not takes_from(entry.text, message.text):
            await _take_out(commit, entry)


async def _take_out(commit: Commit, entry: Entry) -> None:
    entry.active = False
    await commit.tx.entries.write(entry, "removed", SOURCE, commit.now)
    await retract_entry(commit.tx, entry, entry.text)


async def channel_deleted(commit: Commit, channel: Place) -> None:
    """Erase what was saved in a channel by command, whose messages were never stored, and the channel's own file."""
    await commit.tx.lock("memory", channel.workspace)
    for entry in await commit.tx.entries.from_channel(channel):
        if entry.message or entry.owner == channel.channel:
            commit.has_deleted = True
            await source_deleted(commit, entry)


async def unpinned(commit: Commit, place: Place, message_id: str, actor: str) -> Place | None:
    """Take out what rested on this message's pins alone. Returns the message's place, if it is a source no more."""
    found = None
    for extra in await commit.tx.extra_sources.from_message(place, message_id):
        if extra.origin == EntryOrigin.PIN:
            await commit.tx.extra_sources.remove(extra.id)
            found = extra.place
    for entry in await commit.tx.entries.from_message(place, message_id):
        if entry.active and entry.origin == EntryOrigin.PIN and not await is_reworded(commit.tx, entry):
            found = entry.place
            if not await hand_over(commit, entry):
                await writer.forget(commit, entry, actor)
    return found


async def source_deleted(commit: Commit, entry: Entry) -> None:
    """Let an entry rest on its next source, or with none, erase it."""
    if not entry.text:
        return
    before = replace(entry)
    wordings = await _wordings(commit.tx, entry)
    if not await hand_over(commit, entry):
        await erase(commit, entry)
        return
    for text in sorted(wordings - {entry.text, entry.original}):
        await retract_entry(commit.tx, before, text, deleted=True)


async def erase(commit: Commit, entry: Entry) -> None:
    """Remove an entry's text and its history for good, with all that repeats them."""
    if not entry.text:
        return
    before = replace(entry)
    wordings = await _wordings(commit.tx, entry)
    entry.text = ""
    entry.original = ""
    entry.active = False
    await commit.tx.entries.write(entry, "erased with its source", SOURCE, commit.now)
    await commit.tx.changes.wipe(entry)
    await commit.tx.pending_changes.drop_edits(entry.id)
    for text in sorted(wordings):
        await retract_entry(commit.tx, before, text, deleted=True)


async def _wordings(tx: Store, entry: Entry) -> set[str]:
    return {text for change in await tx.changes.of(entry.id) for text in (change.text, change.original) if text}


async def _edited(commit: Commit, entry: Entry, text: str) -> None:
    await commit.tx.pending_changes.drop_edits(entry.id)
    if entry.origin == EntryOrigin.MODEL:  # its wording was drawn from the old text
        if not keywords(entry.text) <= keywords(text):
            await _take_out(commit, entry)
        return
    if writer.require_valid_text(text) == (entry.original or entry.text):
        return
    if entry.author != entry.added_by or await is_reworded(commit.tx, entry):
        await consent.ask_to_follow(commit, entry, text)
        return
    await follow(commit, entry, text, entry.author)
