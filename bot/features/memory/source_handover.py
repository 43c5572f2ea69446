"""What becomes of an entry when its own source goes, or says something else."""

from bot.features.memory import writer
from bot.features.memory.extra_sources import SOURCE, as_extra_source, channel_of, is_reworded, may_be_source, rest_on
from bot.runtime.jobs import Commit
from storage.memory.entries import Entry, EntryOrigin
from storage.memory.extra_sources import ExtraSource
from storage.memory.fingerprints import fingerprint


async def follow(commit: Commit, entry: Entry, text: str, actor: str) -> Entry:
    """The entry that holds the source's new text. It is another one if other sources still say the old."""
    own = as_extra_source(entry)
    if entry.fingerprint != fingerprint(text) and await hand_over(commit, entry):
        return await save_apart(commit, own, text)
    await writer.reword(commit, entry, text, actor)
    return entry


async def hand_over(commit: Commit, entry: Entry) -> bool:
    """Let the entry rest on its next source. One that may no longer speak on its scope gets an entry of its own."""
    for extra in await commit.tx.extra_sources.of(entry.id):
        await commit.tx.extra_sources.remove(extra.id)
        if await may_be_source(commit.tx, extra, entry):
            rest_on(entry, extra)
            await commit.tx.pending_changes.drop_edits(entry.id)
            await commit.tx.entries.write(entry, "given another source", SOURCE, commit.now)
            await commit.tx.changes.wipe(entry)
            return True
        if entry.active and not await is_reworded(commit.tx, entry):
            await save_apart(commit, extra, entry.original or entry.text)
    return False


async def save_apart(commit: Commit, was: ExtraSource, text: str) -> Entry:
    source = writer.EntrySource(
        place=was.place,
        message=was.message,
        link=was.link,
        author=was.author,
        author_name=was.author_name,
        time=was.time,
    )
    entry, _ = await writer.remember(
        commit=commit,
        here=await channel_of(commit.tx, was),
        text=text,
        source=source,
        origin=EntryOrigin(was.origin),
        actor=was.added_by,
    )
    return entry
