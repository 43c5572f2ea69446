"""`baton profile`."""

import asyncio
import math
from bisect import bisect_right

from adapters.cli.stored import pick_workspace, stored
from adapters.terminal.text import inert
from bot.clock import Clock
from bot.config import load_settings
from bot.errors import SetupError
from bot.features.memory.files.sync import MarkdownFiles
from bot.text.strings import shorten
from bot.text.times import day
from storage.files.decoding import decode
from storage.files.layout import path_of
from storage.memory.entries import EntryChange, EntryKind, MemoryScope
from storage.store import Store

WIDTH = 60
HEIGHT = 10


def profile(person: str | None = None, /, *, workspace: str | None = None) -> None:
    """List the people who have a profile, or show one person's USER.md and how it has grown.

    Parameters
    ----------
    person
        An id or a name.
    workspace
        Needed only if several are stored.
    """
    asyncio.run(show(person, workspace))


async def show(wanted: str | None, workspace: str | None) -> None:
    settings = load_settings()
    clock = Clock()
    async with stored(settings) as db:
        workspace = await pick_workspace(db, workspace)
        await MarkdownFiles(settings.home, db, clock, settings.mirror_files).sync_changed()
        sizes = await db.read.profiles.sizes(workspace)
        names = {person: person for person in sizes} | {p.id: p.name for p in await db.read.people.of(workspace)}
        if wanted is None:
            rows = sorted((shorten(names[person], 30), person, size) for person, size in sizes.items())
            lines = [f"{name:30}  {person:20}  {_entries(size)}" for name, person, size in rows]
            print(inert("\n".join(lines)) or "Nobody has a profile yet.")
            return
        scope = MemoryScope(workspace, EntryKind.PROFILE, _pick(wanted, names))
        if scope.owner not in sizes:
            print(inert(f"{names[scope.owner]} has no profile."))
            return
        path = path_of(settings.home, scope)
        try:
            text = decode(path.read_bytes()) if path.exists() else ""
        except OSError as error:
            raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
        print(inert(f"{path}\n\n{text.strip()}\n"))
        print(await _standing(db.read, scope, sizes[scope.owner]))
        history = await db.read.changes.of_all([e.id for e in await db.read.entries.on(scope, removed_too=True)])
        print(plot([change for changes in history.values() for change in changes], clock.now()))


def plot(changes: list[EntryChange], now: float) -> str:
    """The number of entries from the first change until now."""
    active: set[int] = set()
    times = []
    counts = []
    for change in sorted(changes, key=lambda change: (change.time, change.id)):
        if change.active:
            active.add(change.entry_id)
        else:
            active.discard(change.entry_id)
        times.append(change.time)
        counts.append(len(active))
    if not times:
        return ""
    start = times[0]
    end = max(now, times[-1])
    moments = [*(start + (end - start) * column / (WIDTH - 1) for column in range(WIDTH - 1)), end]
    columns = [counts[bisect_right(times, moment) - 1] for moment in moments]
    top = max(1, *columns)
    levels = sorted({math.ceil(top * row / HEIGHT) for row in range(1, HEIGHT + 1)}, reverse=True)
    rows = [f"{level:5} |{''.join('#' if count >= level else ' ' for count in columns)}".rstrip() for level in levels]
    return "\n".join([*rows, f"{0:5} +{'-' * WIDTH}", f"{'':7}{day(start)}{day(end):>{WIDTH - 10}}"])


def _pick(wanted: str, names: dict[str, str]) -> str:
    if wanted in names:
        return wanted
    name = wanted.removeprefix("@").casefold()
    found = [person for person in names if name in (names[person].casefold(), person.casefold())]
    found = found or [person for person in names if name in names[person].casefold().split()]
    if len(found) == 1:
        return found[0]
    if found:
        raise SetupError(inert(f"Several people are called {wanted}. Give an id: {', '.join(sorted(found)[:20])}."))
    raise SetupError(inert(f"Nobody is called {wanted}. `baton profile` lists those who have a profile."))


async def _standing(store: Store, scope: MemoryScope, size: int) -> str:
    profile = await store.profiles.of(scope.workspace, scope.owner)
    parts = [_entries(size), f"last review {day(profile.reviewed)}" if profile.reviewed else "no review yet"]
    if not profile.learning:
        parts.append("learning is off")
    elif profile.due:
        parts.append(f"next due {day(profile.due)}")
    return "; ".join(parts)


def _entries(count: int) -> str:
    return "1 entry" if count == 1 else f"{count:,} entries"
