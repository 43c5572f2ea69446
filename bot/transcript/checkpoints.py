"""Saves a thread's context as a checkpoint. It holds ids and no text, so that costs little."""

from copy import deepcopy

from bot.runtime.jobs import Commit
from storage.conversation.checkpoints import Checkpoint, ContextSnapshot
from storage.conversation.threads import Thread
from storage.conversation.turns import Turn
from storage.memory.entries import Entry, EntryOrigin
from storage.store import Store


async def save_checkpoint(
    commit: Commit, thread: Thread, name: str, person: str = "", effect: str = "", before: Turn | None = None
) -> Checkpoint:
    """Store a checkpoint of a thread.

    `before` is a turn in progress, which the checkpoint leaves out. `effect` is what cannot be undone.
    """
    context = deepcopy(thread.context)
    last_seen_id = thread.last_seen_id
    last, hidden = await commit.tx.messages.extent(thread.place)
    if before:
        context.turns = [number for number in context.turns if number != before.id]
        last_seen_id = min(before.messages) - 1
        last = min(before.asked) - 1
    entries = [entry.id for entry in await written_by_model(commit.tx, thread) if entry.active]
    snapshot = ContextSnapshot(context, last_seen_id, last, hidden, entries)
    return await commit.tx.checkpoints.add(
        Checkpoint(thread_id=thread.id, name=name, person=person, effect=effect, time=commit.now, snapshot=snapshot)
    )


async def written_by_model(store: Store, thread: Thread) -> list[Entry]:
    """An entry that a person has confirmed or edited is theirs."""
    return [entry for entry in await store.entries.from_thread(thread.place) if entry.origin == EntryOrigin.MODEL]
