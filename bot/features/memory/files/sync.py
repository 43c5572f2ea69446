"""Keeps MEMORY.md and USER.md in step with the database, both ways.

A file carries the revision that Baton last wrote into it. That tells a line which a person removed from one that
their editor never had, because it was saved while the file was open. Where several homes share a database, any copy
may be stale, so there a file is trusted only as far as that revision and its lines' numbers go.
"""

import asyncio
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path

import structlog
from filelock import AsyncFileLock, Timeout

from bot.clock import Clock
from bot.features.memory.files.documents import replace, sync_documents
from bot.features.memory.files.home_state import FileState, HomeState, load_state
from bot.features.memory.files.merge import FileMerge, gone_from, heading_of
from bot.retries import Backoff
from bot.runtime.jobs import Commit
from storage.database import Database
from storage.files.layout import MAX_BYTES, path_of, read_stamped, scopes_in, stamp
from storage.files.listfile import ListFile
from storage.memory.entries import Entry, EntryChange, MemoryScope

log = structlog.get_logger()

EDITING_SECONDS = 900  # a file with no revision may have been opened this long before it was saved
LOCK_SECONDS = 20
READ_AT_ONCE = 1_000  # entries, between which the event loop does other work


class _SavedMeanwhile(Exception):
    pass


class MarkdownFiles:
    """The Markdown files of one home."""

    def __init__(self, home: Path, db: Database, clock: Clock, mirror_files: bool = True) -> None:
        self._home = home
        self._db = db
        self._clock = clock
        self._is_wanted = mirror_files or not db.is_shared
        self._state = HomeState()
        self._syncing: dict[MemoryScope, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.failed: dict[MemoryScope, Path] = {}  # the files that could not be brought in step

    async def sync_touched(self, commit: Commit) -> None:
        """Merge the files whose entries a commit changed. Commits that waited for one file share a pass over it."""
        for scope in commit.tx.entries.touched:
            async with self._syncing[scope]:
                seen = self._state.files.get(self._name(scope))
                if not seen or seen.entries != await self._version(scope) or scope in self.failed:
                    await self._sync_or_warn(scope)

    async def sync_changed(self) -> None:
        """Merge every file that has changed, or whose entries have."""
        try:
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            async with AsyncFileLock(self._home / ".mirror.lock", mode=0o600, timeout=LOCK_SECONDS):
                state = await load_state(self._home, self._db)
                if state.database == self._state.database:  # a commit syncs its files, and only a tick saves the state
                    state.files |= {
                        name: seen
                        for name, seen in self._state.files.items()
                        if seen.revision > state.files.get(name, FileState()).revision
                    }
                self._state = state
                if self._db.is_shared:
                    await sync_documents(self._home, self._db, state.documents)
                    await asyncio.to_thread(state.save, self._home)
                versions = {version.scope: version.stamp for version in await self._db.read.scope_versions.all()}
                for scope in await asyncio.to_thread(self._changed, versions) if self._is_wanted else ():
                    await self.sync(scope)
                await asyncio.to_thread(state.save, self._home)
        except (OSError, Timeout) as error:
            log.warning("cannot keep the files in step", home=str(self._home), reason=error.strerror or str(error))

    async def sync(self, scope: MemoryScope) -> None:
        async with self._syncing[scope]:
            await self._sync_or_warn(scope)

    async def _sync_or_warn(self, scope: MemoryScope) -> None:
        """Merge one file. If this fails, the next tick tries again."""
        path = path_of(self._home, scope)
        self.failed[scope] = path
        try:
            if self._is_wanted:
                await Backoff(first=0, attempts=5).run(partial(self._sync, scope, path), _SavedMeanwhile)
            self.failed.pop(scope, None)
        except (OSError, _SavedMeanwhile) as error:
            log.warning(
                "cannot keep a file in step", path=str(path), reason=getattr(error, "strerror", None) or repr(error)
            )

    def _changed(self, versions: dict[MemoryScope, str]) -> list[MemoryScope]:
        scopes = {self._name(scope): scope for scope in {*versions, *scopes_in(self._home)}}
        known = {name: seen for name, seen in self._state.files.items() if name in scopes}
        self._state.files = known
        return [
            scope
            for name, scope in scopes.items()
            if name not in known
            or (known[name].file, known[name].entries) != (stamp(self._home / name), versions.get(scope, ""))
        ]

    async def _sync(self, scope: MemoryScope, path: Path) -> None:
        """Merge one file with its entries, outside any transaction.

        It counts only if neither side changes meanwhile.
        """
        store = self._db.read
        if self._db.is_shared and (await store.installation.get()).identity != self._state.database:
            return  # the next tick sets this home's files aside
        version, data = await asyncio.to_thread(read_stamped, path)
        stored, entries = await self._entries(scope)
        file = await asyncio.to_thread(ListFile, data or b"", heading_of(scope))
        revision = await asyncio.to_thread(lambda: file.revision)
        unshown = await self._unshown(scope, entries, None if data is None else file, revision)
        foreign = {line.id for line in file.lines if line.id} - {entry.id for entry in entries}
        gone = await gone_from(store, scope, foreign, erased_too=self._db.is_shared and revision is not None)
        now = self._clock.now()
        merge = FileMerge(scope, file, now)
        await asyncio.to_thread(merge.run, entries, unshown, gone)
        for changes in merge.changes():
            async with self._db.write() as tx:
                await tx.entries.lock(scope)
                if stamp(path) != version or (await tx.scope_versions.of(scope)).stamp != stored:
                    raise _SavedMeanwhile
                await changes.store(tx, now)
                stored = (await tx.scope_versions.of(scope)).stamp

        latest = max((entry.revision for entry in (*entries, *merge.kept.values())), default=0)
        merged = None
        was_erased_elsewhere = self._db.is_shared and revision is not None and not (latest or stored)
        if not was_erased_elsewhere:
            merged = await asyncio.to_thread(self._merged_bytes, merge, file, data, latest)
        # Only after the commit: a line with the number of an entry that was never stored would pass for erased.
        if merged != data and not await asyncio.to_thread(replace, self._home, path, merged, data):
            raise _SavedMeanwhile
        if merged is None and not stored:  # its name holds the id of someone who was erased
            self._state.files.pop(self._name(scope), None)
            return
        # A person may save again at once, so the next tick reads a file that was written all the same.
        seen = version if merged == data else "written"
        self._state.files[self._name(scope)] = FileState(file=seen, entries=stored, revision=latest)

    async def _unshown(
        self, scope: MemoryScope, entries: list[Entry], file: ListFile | None, revision: int | None
    ) -> dict[int, list[EntryChange]]:
        """The history of each entry whose latest state the file lacks. A missing file lacks them all."""
        if file and (revision is not None or not self._db.is_shared):
            is_unsure = revision is None and bool(file.lines)
            if revision is None:
                revision = self._state.files.get(self._name(scope), FileState()).revision
            entries = [entry for entry in entries if not _was_shown(entry, revision, is_unsure, self._clock.now())]
        numbers = [entry.id for entry in entries]
        histories: dict[int, list[EntryChange]] = {number: [] for number in numbers}
        for start in range(0, len(numbers), READ_AT_ONCE):
            histories |= await self._db.read.changes.of_all(numbers[start : start + READ_AT_ONCE])
        return histories

    def _merged_bytes(self, merge: FileMerge, file: ListFile, data: bytes | None, latest: int) -> bytes | None:
        """The file after the merge, or `data` if it need not change."""
        is_behind = False
        if self._db.is_shared:
            merge.number_lines()
            is_behind = bool(latest) and data is not None and file.revision != latest
        if not file.edited and not is_behind:
            return data
        file.set_revision(latest)
        return file.to_bytes()

    async def _entries(self, scope: MemoryScope) -> tuple[str, list[Entry]]:
        """A scope's entries as they stood at one moment, with that moment's version."""
        version = await self._version(scope)
        entries = list[Entry]()
        while page := await self._db.read.entries.after(scope, entries[-1].id if entries else 0, READ_AT_ONCE):
            entries += page
            if len(page) < READ_AT_ONCE:
                break
        if len(entries) >= READ_AT_ONCE and await self._version(scope) != version:
            raise _SavedMeanwhile
        return version, entries

    async def _version(self, scope: MemoryScope) -> str:
        return (await self._db.read.scope_versions.of(scope)).stamp

    def _name(self, scope: MemoryScope) -> str:
        return path_of(Path(), scope).as_posix()


def _was_shown(entry: Entry, revision: int, is_unsure: bool, now: float) -> bool:
    """Whether a file has the entry's latest state. With no revision line of its own, it may have been open a while."""
    is_recent = is_unsure and entry.revision and entry.changed >= now - EDITING_SECONDS
    return entry.revision <= revision and not is_recent


def size_notice(home: Path, scope: MemoryScope) -> str:
    """Empty unless the scope's file is too large."""
    with suppress(OSError):
        if path_of(home, scope).stat().st_size > MAX_BYTES:
            return (
                f"⚠️ `{path_of(Path(), scope).as_posix()}` is over {MAX_BYTES // 1_000_000} MB, so Baton neither reads "
                "nor writes it. Its entries are safe in the database. Whoever runs Baton should shorten the file."
            )
    return ""


def size_notices(home: Path) -> list[str]:
    notices = [size_notice(home, scope) for scope in scopes_in(home)]
    return [notice for notice in notices if notice]
