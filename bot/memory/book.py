"""Writing to MEMORY.md and striking from it. Every way of doing so comes through here."""

from dataclasses import dataclass

from bot.audience import shelf_written
from bot.errors import Mistake
from bot.jobs import Commit
from storage.entries import Entry, How, Kind
from storage.listfile import normalise
from storage.messages import Withheld
from storage.places import Channel, Place


@dataclass(frozen=True, slots=True)
class Source:
    place: Place
    message: str
    link: str
    author_name: str
    time: float


async def remember(
    commit: Commit, here: Channel, text: str, source: Source, how: How, actor: str
) -> tuple[Entry, bool]:
    """The entry, and whether it is new. What the model writes stays in the channel's own file."""
    if not (text := normalise(text)):
        raise Mistake("There is no text in that to remember.")
    owner = here.id if how is How.MODEL else shelf_written(here).owner
    entry = Entry(*source.place.parts, Kind.MEMORY, owner, text, how, source.time)
    entry.message, entry.link, entry.author_name, entry.added_by = (
        source.message,
        source.link,
        source.author_name,
        actor,
    )
    if source.message:
        twins = await commit.tx.entries.from_message(source.place, source.message)
    else:
        twins = [other for other in await commit.tx.entries.on(entry.shelf) if other.text == text]
    twins = [twin for twin in twins if twin.text == text or How.MODEL not in (how, twin.how)]
    if twin := next((twin for twin in twins if twin.active and twin.kind == Kind.MEMORY), None):
        return twin, False
    await commit.tx.entries.write(entry, "added", actor, commit.now)
    return entry, True


async def forget(commit: Commit, entry: Entry, actor: str) -> None:
    entry.active = False
    await commit.tx.entries.write(entry, "removed", actor, commit.now)
    if said := await commit.tx.messages.find(entry.place, entry.message):
        said.withheld = Withheld.FORGOTTEN
        await commit.tx.messages.save(said)
        if thread := await commit.tx.threads.at(said.place):
            await commit.tx.summaries.void(thread.chain, since=said.time)


async def confirm(commit: Commit, entry: Entry, here: Channel, actor: str) -> None:
    """A person vouches for what the model wrote, so it becomes theirs and goes where their pin would."""
    entry.how, entry.added_by = How.COMMAND, actor
    await commit.tx.entries.move(entry, shelf_written(here).owner, actor, commit.now)
