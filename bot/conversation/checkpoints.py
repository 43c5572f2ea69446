"""`checkpoint` and `rollback`. The transcript stays as it is, and only the view over it changes."""

from copy import deepcopy
from typing import Annotated

from bot.commands.arguments import Typed
from bot.commands.call import CommandCall
from bot.commands.parsing import number
from bot.commands.receipt import Receipt
from bot.commands.registry import Effect, action
from bot.errors import UsageError
from bot.platform import Button
from bot.runtime.jobs import Commit
from bot.text.strings import plain, shorten
from bot.transcript.checkpoints import save_checkpoint, written_by_model
from storage.conversation.checkpoints import Checkpoint
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.conversation.signals import Signal, SignalKind
from storage.conversation.threads import Thread
from storage.memory.entries import Entry, EntryOrigin
from storage.store import Store

ROLLBACK = "rollback"  # the actor of the changes to memory that a rollback makes


NAME_LENGTH = 40
BEFORE_ROLLBACK = "before rollback"


@action("checkpoint", Effect.CHANGES_THREAD, is_hinted=True)
async def checkpoint(call: CommandCall, name: str = "") -> Receipt:
    """Save this thread's context, to go back to."""
    thread = await call.thread()
    name = shorten(name.strip("\"'“”`"), NAME_LENGTH)
    if name.casefold() == "undo" or name.startswith("#"):
        raise UsageError("That name has a meaning of its own in `rollback`. Pick another.")
    saved = await save_checkpoint(await call.begin(), thread, name, call.person.id)
    back = call.spelled(f"rollback {name or f'#{saved.id}'}".replace("`", ""))
    return Receipt(f"Checkpoint saved. {back} comes back to this point.")


@action("rollback")
async def rollback(call: CommandCall, name: Annotated[str, Typed("NAME | undo")] = "") -> Receipt:
    """Go back to a checkpoint."""
    thread = await call.thread()
    is_confirmed = name.startswith("#") and name.endswith(" yes")
    saved = await call.job.db.read.checkpoints.of(thread.id)
    target = _chosen(call, saved, name.removesuffix(" yes") if is_confirmed else name)
    dropped = await dropped_by(call.job.db.read, thread, target)
    others = [
        message for message in dropped if message.author_kind == AuthorKind.PERSON and message.author != call.person.id
    ]
    if others and not is_confirmed:
        return _ask_to_drop(others, target)

    commit = await call.begin()
    is_undo = target.name == BEFORE_ROLLBACK
    before = await save_checkpoint(commit, thread, BEFORE_ROLLBACK)
    await note_rollback(commit, thread, target, call.person.id, undoes=is_undo)
    lines = ["⏪ Rollback undone." if is_undo else f"⏪ Back at {_called(target)}."]
    for entry in await restore(commit, thread, target):
        lines.append(f"- {'Put back' if entry.active else 'Took out'} memory entry #{entry.id}")
    for later in reversed(saved):
        if later.id >= target.id and later.effect:
            lines.append(f"- I can't undo this: {plain(shorten(later.effect, 200))}")
    return Receipt("\n".join(lines), undo=Button("Undo rollback", f"rollback #{before.id}"))


def _ask_to_drop(others: list[StoredMessage], target: Checkpoint) -> Receipt:
    names = ", ".join(plain(name) for name in dict.fromkeys(message.author_name for message in others))
    lines = [f"That would drop {len(others)} of other people's messages, from {names}:"]
    lines += [f"- {plain(message.author_name)}: {plain(shorten(message.text, 80))}" for message in others[:5]]
    return Receipt("\n".join(lines), buttons=(Button("Roll back anyway", f"rollback #{target.id} yes"),))


async def dropped_by(store: Store, thread: Thread, target: Checkpoint) -> list[StoredMessage]:
    hidden = (await store.messages.many(target.snapshot.hidden)).values()
    return [*await store.messages.after(thread.place, target.snapshot.last), *(s for s in hidden if s.is_heard)]


async def restore(commit: Commit, thread: Thread, target: Checkpoint) -> list[Entry]:
    """Roll a thread back to a checkpoint. Returns the entries that this took out of memory or put back."""
    snapshot = target.snapshot
    await commit.tx.messages.roll_back(thread.place, snapshot.last, snapshot.hidden)
    thread.context = deepcopy(snapshot.context)
    thread.last_seen_id = snapshot.last_seen_id
    thread.context.digest = ""
    thread.context.preparing = False
    await commit.tx.threads.save(thread)
    changed = []
    for entry in await written_by_model(commit.tx, thread):
        if entry.active == (entry.id in snapshot.entries):
            continue
        actor = (await commit.tx.changes.of(entry.id))[-1].actor
        if entry.active or actor in (ROLLBACK, EntryOrigin.MODEL):  # what people forgot stays so
            entry.active = not entry.active
            await commit.tx.entries.write(entry, "restored" if entry.active else "removed", ROLLBACK, commit.now)
            changed.append(entry)
    return changed


def _called(saved: Checkpoint) -> str:
    return f"“{plain(saved.name)}”" if saved.name else f"checkpoint #{saved.id}"


def _chosen(call: CommandCall, saved: list[Checkpoint], name: str) -> Checkpoint:
    name = shorten(name.strip("\"'“”`"), NAME_LENGTH).casefold()
    if not name:  # one that somebody chose to save comes before an automatic one
        by_people = [other for other in saved if other.person]
        checkpoints = by_people or [other for other in saved if other.name != BEFORE_ROLLBACK]
    elif name.startswith("#"):
        checkpoints = [other for other in saved if other.id == number(name)]
    else:
        wanted = BEFORE_ROLLBACK if name == "undo" else name
        checkpoints = [other for other in saved if other.name.casefold() == wanted]
    if checkpoints:
        return checkpoints[0]
    if not saved:
        raise UsageError(f"This thread has no checkpoint yet. {call.spelled('checkpoint NAME')} saves one.")
    known = ", ".join(f"#{other.id} {plain(other.name)}".strip() for other in saved[:8])
    raise UsageError(f"I have no such checkpoint. The latest are: {known}.")


async def note_rollback(commit: Commit, thread: Thread, target: Checkpoint, person: str, undoes: bool) -> None:
    """Record a rollback as a signal.

    A rollback objects to the latest answer that it drops, and undoing it takes that back.
    """
    now = set(thread.context.turns)
    then = set(target.snapshot.context.turns)
    if undoes:
        await commit.tx.signals.withdraw_rollbacks(thread.id, then - now)
    elif dropped := now - then:
        await commit.tx.signals.add_new(Signal(thread.id, max(dropped), SignalKind.ROLLBACK, person, commit.now))
