"""An entry with several sources. It shows one; the others back it, and say the same.

No wording stays with a source that did not say it, or it would outlast the deletion or the privacy of the one that did.
"""

from dataclasses import replace

from bot.audience import pin_scope
from storage.memory.entries import Entry
from storage.memory.extra_sources import ExtraSource
from storage.places import Channel
from storage.store import Store

SOURCE = "source"  # the actor, where nobody is known to have acted
BY_AUDIENCE = ""  # the actor of a move that a change of audience made
NOTED = "noted"  # in a history that Baton 0.2 wrote: a person had it added in the model's words
_OF_A_SOURCE = "channel", "thread", "message", "link", "author", "author_name", "added_by", "origin", "time"


def as_extra_source(entry: Entry) -> ExtraSource:
    return ExtraSource(entry.workspace, entry_id=entry.id, **{name: getattr(entry, name) for name in _OF_A_SOURCE})


def rest_on(entry: Entry, extra: ExtraSource) -> None:
    for name in _OF_A_SOURCE:
        setattr(entry, name, getattr(extra, name))


async def channel_of(store: Store, extra: ExtraSource) -> Channel:
    return await store.channels.get(extra.workspace, extra.channel) or Channel(extra.workspace, extra.channel)


async def may_be_source(store: Store, extra: ExtraSource, entry: Entry) -> bool:
    """Whether its channel may speak on the entry's scope."""
    return entry.owner in (extra.channel, pin_scope(await channel_of(store, extra)).owner)


async def is_reworded(store: Store, entry: Entry) -> bool:
    return any(change.action in ("edited", NOTED) for change in await store.changes.of(entry.id))


async def move_to_channel_scope(tx: Store, channel: Channel, now: float) -> None:
    """Move a channel's entries out of the workspace's memory. What an open channel also said stays, as a new entry."""
    for entry in await tx.entries.shared_from(channel.workspace, channel.id):
        extras = await tx.extra_sources.of(entry.id) if entry.active else []
        others = [extra for extra in extras if extra.channel != channel.id and await may_be_source(tx, extra, entry)]
        if others and not await is_reworded(tx, entry):
            first, *rest = others
            twin = replace(entry, id=0, is_instruction=False)
            rest_on(twin, first)
            await tx.entries.write(twin, "added", first.added_by, now)
            await tx.extra_sources.remove(first.id)
            for extra in rest:
                await tx.extra_sources.save(replace(extra, entry_id=twin.id))
        await tx.entries.move(entry, channel.id, BY_AUDIENCE, now)
