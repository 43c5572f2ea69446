"""Keeps MEMORY.md and USER.md in step with the database, both ways.

A file carries the revision that Baton last wrote into it. That tells a line which a person removed from one that
their editor never had, because it was saved while the file was open.
"""

import asyncio
from pathlib import Path

import structlog

from bot.clock import Clock
from bot.memory.layout import path_of, shelves_in, stamp
from bot.sessions.unsaying import unsay
from bot.times import day
from storage.atomic import write_if_unchanged
from storage.database import Database
from storage.entries import LEARNT, Entry, How, Kind, Shelf
from storage.listfile import Line, ListFile
from storage.store import Store

log = structlog.get_logger()
MAX_BYTES = 20_000_000
MASS_REMOVAL = 100  # more at once is likelier a failed save than a wish to forget, so summaries are left alone
EDITING_SECONDS = 900  # a file with no revision may have been opened this long before it was saved


class _SavedMeanwhile(Exception):
    pass


class MarkdownFiles:
    def __init__(self, home: Path, db: Database, clock: Clock) -> None:
        self._home, self._db, self._clock = home, db, clock

    async def sync_changed(self) -> None:
        known = {file.shelf: file for file in await self._db.read.shelf_files.all()}

        def changed() -> list[Shelf]:
            return [
                shelf
                for shelf in {*known, *shelves_in(self._home)}
                if not (file := known.get(shelf)) or file.behind or file.stamp != stamp(path_of(self._home, shelf))
            ]

        for shelf in await asyncio.to_thread(changed):
            await self.sync(shelf)

    async def sync(self, shelf: Shelf) -> None:
        """If this fails, the file stays marked as behind, and the next tick tries again."""
        path = path_of(self._home, shelf)
        for _ in range(3):
            try:
                async with self._db.write() as tx:
                    return await self._sync(tx, shelf, path)
            except _SavedMeanwhile:
                continue
            except OSError as error:
                log.warning("cannot keep a file in step", path=str(path), reason=error.strerror or str(error))
                break
        return None

    async def _sync(self, tx: Store, shelf: Shelf, path: Path) -> None:
        state, now = await tx.shelf_files.of(shelf), self._clock.now()
        state.stamp, data = await asyncio.to_thread(_read, path)
        file = ListFile(data or b"", "Profile" if shelf.kind == Kind.PROFILE else "Memory")
        entries = await tx.entries.on(shelf, removed_too=True)

        def was_shown(entry: Entry) -> bool:
            if data is None:  # a missing file is written again: losing one must not lose the memory
                return False
            if file.revision is not None:
                return entry.revision <= file.revision
            settled = not file.lines or not entry.revision or entry.changed < now - EDITING_SECONDS
            return entry.revision <= state.written and settled

        await _Merge(tx, shelf, file, now).run(entries, {entry.id for entry in entries if was_shown(entry)})
        state.written = max([state.written, *(entry.revision for entry in entries)])
        if file.edited:
            file.set_revision(state.written)
            if not await asyncio.to_thread(write_if_unchanged, path, file.to_bytes(), data):
                raise _SavedMeanwhile
            state.stamp = "written"  # a person may save again at once, so the next tick reads it all the same
        state.behind = False
        await tx.shelf_files.put(state)


class _Merge:
    """Where the file had been shown an entry's latest state, the file is right. Elsewhere the database is."""

    def __init__(self, tx: Store, shelf: Shelf, file: ListFile, now: float) -> None:
        self._tx, self._shelf, self._file, self._now = tx, shelf, file, now
        self._adopted: list[Entry] = []

    async def run(self, entries: list[Entry], shown: set[int]) -> None:
        unmatched = {entry.id: entry for entry in entries}
        earlier = {entry.id: {entry.text} for entry in entries if entry.id not in shown}
        for number, changes in (await self._tx.changes.of_all(earlier)).items():
            earlier[number] |= {change.text for change in changes}
        by_text = {text: number for number, texts in earlier.items() for text in texts}
        by_text |= {entry.text: entry.id for entry in sorted(entries, key=lambda entry: entry.active)}
        texts_seen: set[str] = set()
        for index, line in sorted(enumerate(self._file.lines), key=lambda pair: pair[1].id not in unmatched):
            entry = unmatched.pop(line.id or 0, None) or unmatched.pop(by_text.get(line.text, 0), None)
            if entry is None:
                if line.text not in texts_seen:
                    await self._adopt(index, line)
            elif not entry.text:  # its source was deleted, and an editor that was open must not bring it back
                self._file.remove(index)
                continue
            elif entry.id in shown or line.text not in earlier[entry.id]:
                if (entry.text, entry.active) != (line.text, True):
                    await self._take(entry, line.text)
            elif not entry.active:
                self._file.remove(index)
            elif line.text != entry.text or (line.link and line.link != entry.link):
                self._file.replace(index, _line(entry))
            texts_seen.add(line.text)
        removed = [entry for entry in unmatched.values() if entry.active and entry.id in shown]
        for entry in unmatched.values():
            if entry.active and entry.id not in shown:
                self._file.append(_line(entry))
        for entry in removed:
            entry.active = False
        await self._tx.entries.write_all(self._adopted, "added", How.FILE, self._now)
        await self._tx.entries.write_all(removed, "removed", How.FILE, self._now)
        for entry in removed if len(removed) <= MASS_REMOVAL else []:
            await self._unsay(entry, entry.text)

    async def _take(self, entry: Entry, text: str) -> None:
        action, before = "edited" if entry.active else "restored", entry.text
        entry.text, entry.active = text, True
        if text != before and entry.how in (How.MODEL, *LEARNT):  # it is a person's now
            entry.how, entry.added_by = How.FILE, ""
        await self._tx.entries.write(entry, action, How.FILE, self._now)
        if text != before:
            await self._unsay(entry, before)

    async def _unsay(self, entry: Entry, text: str) -> None:
        if entry.kind == Kind.MEMORY:
            await unsay(self._tx, entry, text)

    async def _adopt(self, index: int, line: Line) -> None:
        shelf = self._shelf
        elsewhere = await self._tx.entries.get(line.id) if line.id else None
        if elsewhere and elsewhere.shelf != shelf and elsewhere.channel in (elsewhere.owner, shelf.owner):
            changes = await self._tx.changes.of(elsewhere.id)
            if any(change.action == "moved" for change in changes):  # it was confirmed, or its channel turned private
                return self._file.remove(index)
        entry = Entry(shelf.workspace, "", "", shelf.kind, shelf.owner, line.text, How.FILE, self._now, link=line.link)
        self._adopted.append(entry)
        return None


def _line(entry: Entry) -> Line:
    author = entry.author_name if entry.kind == Kind.MEMORY else ""
    return Line(entry.text, entry.id, ", ".join(filter(None, [author, day(entry.time)])), entry.link)


def _read(path: Path) -> tuple[str, bytes | None]:
    if not (version := stamp(path)):
        return "", None
    if path.stat().st_size > MAX_BYTES:
        raise OSError(f"it is larger than {MAX_BYTES:,} bytes")
    return version, path.read_bytes()
