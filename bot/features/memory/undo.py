"""Taking a change back. That is a change too, so it can be taken back in turn."""

from collections.abc import Collection
from dataclasses import replace

from bot.errors import UsageError
from bot.features.memory import writer
from bot.features.memory.files.merge import GIVEN_HEADING, MASS_REMOVAL
from bot.runtime.jobs import Commit
from bot.transcript.retraction import retract_entry
from storage.memory.entries import Entry, EntryChange, EntryOrigin, MemoryScope
from storage.places import Person
from storage.store import Store

UNDONE = "undone"
KEPT = "kept"
HOUSEKEEPING = ("moved", "shortened", "given another source", "erased with its source", GIVEN_HEADING, KEPT)


async def latest_change(store: Store, scopes: Collection[MemoryScope]) -> EntryChange | None:
    return await store.changes.latest(scopes, but=HOUSEKEEPING)


async def step_of(
    store: Store, entry: Entry, change: EntryChange, scopes: Collection[MemoryScope] = ()
) -> dict[int, int]:
    """By entry, the changes that go back with this one: all that one command or one save of a file removed."""
    changes = [change]
    if change.action in (UNDONE, "removed"):
        scopes = {entry.scope, *scopes}
        changes = await store.changes.made_with(change, scopes)
    return {change.entry_id: change.id for change in changes}


async def undo(commit: Commit, step: dict[int, int], person: Person) -> list[Entry]:
    """Take back one change of each entry. `step` gives that change, or 0 for its last.

    An entry that has changed again since is left alone.
    """
    undone = []
    unsaid = []  # each entry that loses a text, with that text
    obstacle = ""
    histories = await commit.tx.changes.of_all(step)
    for entry in (await commit.tx.entries.many(step)).values():
        change, before = _last_change(histories[entry.id])
        reason = _obstacle(entry, change, before, step[entry.id])
        if reason:
            obstacle = reason
            continue
        writer.require_right(entry, person)
        if change.actor == EntryOrigin.FILE and not person.is_admin:
            raise UsageError("Only an admin can undo a change that was made in the file.")
        was = replace(entry)
        await _revert(commit, entry, change, before)
        if was.active and (not entry.active or was.text != entry.text):
            unsaid.append((entry, was.text))
        undone.append(entry)
    if not undone:
        raise UsageError(obstacle)
    await commit.tx.entries.write_all(undone, UNDONE, person.id, commit.now)
    for entry in undone:
        if entry.message:
            await writer.mark_source(commit, entry)
    await _take_back(commit, unsaid)
    return undone


def _last_change(history: list[EntryChange]) -> tuple[EntryChange, EntryChange | None]:
    """The last change that is no housekeeping, and the one before it."""
    at = max(at for at, change in enumerate(history) if not at or change.action not in HOUSEKEEPING)
    return history[at], history[at - 1] if at else None


def _obstacle(entry: Entry, change: EntryChange, before: EntryChange | None, wanted: int) -> str:
    if not entry.text:
        return f"The source of #{entry.id} was deleted, so its text cannot come back."
    if before and not before.text:
        return f"#{entry.id} has another source now, so its earlier text cannot come back."
    if wanted not in (0, change.id):
        return f"#{entry.id} has changed since then, so I left it as it is."
    return ""


async def _revert(commit: Commit, entry: Entry, change: EntryChange, before: EntryChange | None) -> None:
    if before:
        if change.action != "edited" and (before.original or before.text) != (entry.original or entry.text):
            for extra in await commit.tx.extra_sources.of(entry.id):  # they never said the earlier text
                await commit.tx.extra_sources.remove(extra.id)
        entry.reword(before.text)
        entry.original = before.original
    if entry.ends <= commit.now:  # or it would end again at once
        entry.clear_end()
    entry.active = bool(before and before.active)


async def _take_back(commit: Commit, unsaid: list[tuple[Entry, str]]) -> None:
    for entry, _ in unsaid:
        if entry.active:  # with its earlier words, which may name an end
            await writer.check_later(commit, entry)
    if len(unsaid) <= MASS_REMOVAL:
        for entry, text in unsaid:
            await retract_entry(commit.tx, entry, text)
