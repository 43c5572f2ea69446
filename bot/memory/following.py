"""What becomes of an entry when its own source goes, or says something else."""

from bot.jobs import Commit
from bot.memory import book
from bot.memory.backing import SOURCE, as_backer, channel_of, is_reworded, may_back, rest_on
from storage.backing import Backer
from storage.entries import Entry, How
from storage.wording import fingerprint


async def follow(commit: Commit, entry: Entry, text: str, actor: str) -> Entry:
    """The entry that holds the source's new text. It is another one if other sources still say the old."""
    own = as_backer(entry)
    if entry.fingerprint != fingerprint(text) and await hand_over(commit, entry):
        return await save_apart(commit, own, text)
    await book.reword(commit, entry, text, actor)
    return entry


async def hand_over(commit: Commit, entry: Entry) -> bool:
    """Let the entry rest on its next source. One that may no longer speak on its shelf gets an entry of its own."""
    for backer in await commit.tx.backers.of(entry.id):
        await commit.tx.backers.remove(backer.id)
        if await may_back(commit.tx, backer, entry):
            rest_on(entry, backer)
            await commit.tx.amendments.drop_edits(entry.id)
            await commit.tx.entries.write(entry, "given another source", SOURCE, commit.now)
            await commit.tx.changes.wipe(entry)
            return True
        if entry.active and not await is_reworded(commit.tx, entry):
            await save_apart(commit, backer, entry.original or entry.text)
    return False


async def save_apart(commit: Commit, was: Backer, text: str) -> Entry:
    source = book.Source(was.place, was.message, was.link, was.author_name, was.time, was.author)
    entry, _ = await book.remember(commit, await channel_of(commit.tx, was), text, source, How(was.how), was.added_by)
    return entry
