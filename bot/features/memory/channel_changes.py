"""A channel's entries follow its audience and its id."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path

from bot.features.memory.extra_sources import BY_AUDIENCE, SOURCE, move_to_channel_scope
from bot.platform import Post
from bot.runtime.inbox import Job, queued
from bot.runtime.jobs import Commit, JobContext
from storage.files.layout import folder, path_of
from storage.memory.entries import EntryKind, MemoryScope
from storage.places import Channel, Hosting, Place, Visibility
from storage.store import Store


@dataclass(frozen=True)
class TellOfMove(Job):
    """Tells a channel that its entries have left the workspace's memory, or are back in it."""

    kind = "entries moved"
    visibility: Visibility
    count: int
    time: float
    is_kept_local: bool = False


async def withdraw(tx: Store, channel: Channel, now: float) -> None:
    entries = await tx.entries.shared_from(channel.workspace, channel.id)
    if entries:
        await move_to_channel_scope(tx, channel, now)
        await _tell_later(tx, channel, sum(entry.active for entry in entries), now)


async def give_back(tx: Store, channel: Channel, now: float) -> None:
    """Return a channel's entries to the workspace, once it is open again.

    Only what `withdraw` took goes back. What was saved or reworded meanwhile was meant for this channel alone.
    """
    entries = await tx.entries.on(MemoryScope(channel.workspace, EntryKind.MEMORY, channel.id), removed_too=True)
    histories = await tx.changes.of_all([entry.id for entry in entries])
    count = 0
    for entry in entries:
        moves = [
            change for change in histories.get(entry.id, []) if change.action == "moved" and change.actor != SOURCE
        ]
        is_taken = moves and (moves[-1].actor, moves[-1].text) == (BY_AUDIENCE, entry.text)
        if is_taken and not await tx.entries.saying(entry.original or entry.text, [replace(entry.scope, owner="")]):
            await tx.entries.move(entry, "", BY_AUDIENCE, now)
            count += entry.active
    await _tell_later(tx, channel, count, now)


async def tell(job: JobContext, due: TellOfMove) -> None:
    saved = f"{due.count:,} {'entry' if due.count == 1 else 'entries'} saved here"
    if due.is_kept_local:
        text = f"📌 This channel has a local model now, so I keep the {saved} out of the workspace's memory."
    elif due.visibility is Visibility.OPEN:
        text = f"📌 This channel is open to all members again, so the workspace's memory has the {saved} back."
    else:
        why = "It is private here"
        if due.visibility is Visibility.EXTERNAL:
            why = "Someone from outside is in this channel"
        text = f"📌 {why} now, so I use the {saved} in this channel only, until that changes."
    await job.finish(Post(due.place, text))


async def follow_new_id(home: Path, commit: Commit, workspace: str, former: str, new: str) -> None:
    """Move a channel's memory to its new id.

    The new file is written from the entries. The old one goes now, or a tick would adopt its lines again.
    """
    scope = MemoryScope(workspace, EntryKind.MEMORY, former)
    for entry in await commit.tx.entries.on(scope, removed_too=True):
        await commit.tx.entries.move(entry, new, SOURCE, commit.now)
    await asyncio.to_thread(path_of(home, scope).unlink, missing_ok=True)
    await asyncio.to_thread(_move_files, folder(home, workspace, former), folder(home, workspace, new))


def _move_files(former: Path, new: Path) -> None:
    """Move a channel's AGENTS.md and skills."""
    for path in list(former.glob("*")):
        if not (new / path.name).exists():
            new.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.rename(new / path.name)


async def _tell_later(tx: Store, channel: Channel, count: int, now: float) -> None:
    if count and channel.is_heard:
        is_kept_local = channel.hosting is Hosting.KEPT_LOCAL
        job = TellOfMove(Place(channel.workspace, channel.id), channel.visibility, count, now, is_kept_local)
        await tx.inbox.add_new(queued(job, now))
