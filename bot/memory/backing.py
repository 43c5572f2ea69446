"""An entry with several sources. It shows one; the others back it, and say the same.

No wording stays with a source that did not say it, or it would outlast the deletion or the privacy of the one that did.
"""

from dataclasses import replace

from bot.audience import shelf_written
from storage.backing import Backer
from storage.entries import Entry
from storage.places import Channel
from storage.store import Store

SOURCE = "source"  # the actor, where nobody is known to have acted
_OF_A_SOURCE = "channel", "thread", "message", "link", "author", "author_name", "added_by", "how", "time"


def as_backer(entry: Entry) -> Backer:
    return Backer(entry.workspace, entry_id=entry.id, **{name: getattr(entry, name) for name in _OF_A_SOURCE})


def rest_on(entry: Entry, backer: Backer) -> None:
    for name in _OF_A_SOURCE:
        setattr(entry, name, getattr(backer, name))


async def channel_of(store: Store, backer: Backer) -> Channel:
    return await store.channels.get(backer.workspace, backer.channel) or Channel(backer.workspace, backer.channel)


async def may_back(store: Store, backer: Backer, entry: Entry) -> bool:
    """Whether its channel may speak on the entry's shelf."""
    return entry.owner in (backer.channel, shelf_written(await channel_of(store, backer)).owner)


async def is_reworded(store: Store, entry: Entry) -> bool:
    return any(change.action == "edited" for change in await store.changes.of(entry.id))


async def take_private(tx: Store, channel: Channel, now: float) -> None:
    """A channel that is no longer open takes its entries with it. What an open one also said stays, as a new entry."""
    for entry in await tx.entries.shared_from(channel.workspace, channel.id):
        backers = await tx.backers.of(entry.id) if entry.active else []
        others = [each for each in backers if each.channel != channel.id and await may_back(tx, each, entry)]
        if others and not await is_reworded(tx, entry):
            first, *rest = others
            rest_on(twin := replace(entry, id=0), first)
            await tx.entries.write(twin, "added", first.added_by, now)
            await tx.backers.remove(first.id)
            for backer in rest:
                await tx.backers.save(replace(backer, entry_id=twin.id))
        await tx.entries.move(entry, channel.id, "", now)
