"""Entries of MEMORY.md and USER.md, with their sources and history."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from uuid import uuid4

import sqlalchemy as sa

from storage.index.notes import IndexedNote, NoteIndex
from storage.memory.fingerprints import fingerprint
from storage.places import Place, Placed
from storage.prepared import Prepared
from storage.sources import Sources, Trace, TraceKind, address
from storage.sql import (
    NumberedRepository,
    Repository,
    Sql,
    at,
    batches,
    columns,
    delete_children,
    given,
    lock,
    new_table,
    numbered,
)
from storage.upkeep import OF_ENTRY, Condition, Move, Stage, Upkeep, in_their_dm, named_in, owned_by


class EntryKind(StrEnum):
    """Whether an entry belongs to MEMORY.md or to USER.md."""

    MEMORY = "memory"
    PROFILE = "profile"


@dataclass(frozen=True, slots=True)
class MemoryScope:
    """The entries of one file."""

    workspace: str
    kind: str
    owner: str = ""  # a channel or a person; empty for the workspace's MEMORY.md


class EntryOrigin(StrEnum):
    """How an entry came to be saved."""

    PIN = "pin"
    COMMAND = "command"
    FILE = "file"
    MODEL = "model"
    IMPORT = "import"
    STATED = "stated"  # a profile entry, learnt from what its owner said of themselves
    INFERRED = "inferred"  # a profile entry, learnt from what its owner kept doing or asking


LEARNT = (EntryOrigin.STATED, EntryOrigin.INFERRED)


@dataclass(slots=True)
class Entry(Placed):
    """Its place is where it was said. One that was written into a file has no channel."""

    kind: str
    owner: str
    text: str  # empty once its source has been deleted
    origin: str
    time: float  # when it was said
    message: str = ""
    link: str = ""
    author_name: str = ""
    added_by: str = ""
    original: str = ""  # the long message that `text` was made from
    active: bool = True
    changed: float = 0.0
    revision: int = 0  # of its last change; on SQLite 0 if that came from the file, which shows it already
    author: str = ""  # who wrote its source
    fingerprint: str = ""  # set when it is written
    id: int = 0
    is_instruction: bool = False  # a member's own words, which a member saved, unless they were found to be a fact
    last_day: str = ""  # such as "2027-01-08", if its text names an end
    ends: float = 0.0  # when that day is over for its author
    reworded: float = 0.0  # when its wording last changed, if it has

    @property
    def dated(self) -> float:
        """Since when it has said what it says now."""
        return max(self.time, self.reworded)

    @property
    def scope(self) -> MemoryScope:
        return MemoryScope(self.workspace, self.kind, self.owner)

    def reword(self, text: str) -> None:
        """Give it another text. What was read from the earlier one no longer holds."""
        if text != self.text:
            self.text = text
            self.is_instruction = False
            self.clear_end()

    def clear_end(self) -> None:
        self.last_day = ""
        self.ends = 0.0


@dataclass(slots=True)
class EntryChange:
    """An entry as it stood after one change."""

    entry_id: int
    action: str
    actor: str  # a user id, or `EntryOrigin.FILE` or `EntryOrigin.MODEL`
    text: str
    active: bool
    time: float
    original: str = ""
    id: int = 0


class EntryChanges(NumberedRepository[EntryChange]):
    """The stored history of every entry."""

    record = EntryChange
    table = numbered(
        "entry_changes",
        Upkeep(erase=(named_in("actor"),), move=(), belongs_to=OF_ENTRY),
        *columns(sa.BigInteger, "entry_id"),
        *columns(sa.Text, "action actor text original"),
        *columns(sa.Boolean, "active"),
        *columns(sa.Double, "time"),
        sa.Index("entry_changes_entry", "entry_id"),
    )

    async def of(self, entry_id: int) -> list[EntryChange]:
        return await self._where(self.table.c.entry_id == entry_id, order=[self.table.c.id])

    async def of_all(self, entry_ids: Collection[int]) -> dict[int, list[EntryChange]]:
        histories: dict[int, list[EntryChange]] = {}
        for batch in batches(list(entry_ids)):
            for change in await self._where(self.table.c.entry_id.in_(batch), order=[self.table.c.id]):
                histories.setdefault(change.entry_id, []).append(change)
        return histories

    async def latest(self, scopes: Collection[MemoryScope], but: Collection[str]) -> EntryChange | None:
        """The last change in these scopes, leaving out some actions and what was wiped."""
        c = self.table.c
        return await self._first(self._on(scopes), c.action.not_in(list(but)), c.text != "", order=[c.id.desc()])

    async def made_with(self, change: EntryChange, scopes: Collection[MemoryScope]) -> list[EntryChange]:
        """The changes that did the same to these scopes in the same moment, this one included."""
        c = self.table.c
        same = c.time == change.time, c.actor == change.actor, c.action == change.action
        return await self._where(self._on(scopes), *same, order=[c.id])

    async def wipe(self, entry: Entry) -> None:
        """Blank every wording in an entry's history but the one that it has now."""
        c = self.table.c
        update = self.table.update().where(self.table.c.entry_id == entry.id)
        other = (c.text != entry.text) | (c.original != entry.original)
        await self._sql.run(update.where(other).values(text="", original=""))

    def _on(self, scopes: Collection[MemoryScope]) -> Condition:
        return sa.exists().where(Entries.table.c.id == self.table.c.entry_id, _on_any(Entries.table, scopes))


@dataclass(slots=True)
class ScopeVersion:
    """A random word that changes whenever the entries of one file do."""

    workspace: str
    kind: str
    owner: str
    stamp: str = ""

    @property
    def scope(self) -> MemoryScope:
        return MemoryScope(self.workspace, self.kind, self.owner)


def _on(table: sa.Table, scope: MemoryScope) -> Condition:
    return (table.c.workspace == scope.workspace) & (table.c.kind == scope.kind) & (table.c.owner == scope.owner)


def _on_any(table: sa.Table, scopes: Collection[MemoryScope]) -> Condition:
    return sa.or_(*(_on(table, scope) for scope in scopes))


class ScopeVersions(Repository[ScopeVersion]):
    """Tells which Markdown files may be behind their entries."""

    record = ScopeVersion
    table = new_table(
        "shelf_files",
        Upkeep(erase=(owned_by("owner", Stage.FINAL), in_their_dm("owner", Stage.FINAL)), move=()),
        *columns(sa.Text, "workspace kind owner stamp"),
        sa.PrimaryKeyConstraint("workspace", "kind", "owner"),
    )

    async def of(self, scope: MemoryScope) -> ScopeVersion:
        return await self._first(_on(self.table, scope)) or ScopeVersion(scope.workspace, scope.kind, scope.owner)

    async def all(self) -> list[ScopeVersion]:
        return await self._where()

    async def workspaces(self) -> list[str]:
        return list((await self._sql.run(sa.select(self.table.c.workspace).distinct())).scalars())


class Entries(NumberedRepository[Entry]):
    """The stored entries, kept in step with their history and the search index."""

    record = Entry
    table = numbered(
        "entries",
        Upkeep(erase=(named_in("added_by"), named_in("author", "author_name")), move=(Move(),)),
        *columns(sa.Text, "workspace channel thread kind owner text origin message link author_name added_by original"),
        *columns(sa.Text, "author fingerprint"),
        *columns(sa.Double, "time changed"),
        *columns(sa.Boolean, "active"),
        *columns(sa.BigInteger, "revision"),
        sa.Column("is_instruction", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("last_day", sa.Text, nullable=False, server_default=""),
        sa.Column("ends", sa.Double, nullable=False, server_default="0"),
        sa.Column("reworded", sa.Double, nullable=False, server_default="0"),
        sa.Index("entries_ending", "active", "ends"),
        sa.Index("entries_shelf", "workspace", "kind", "owner", "active", "changed"),
        sa.Index("entries_wording", "fingerprint"),
        sa.Index("entries_source", "workspace", "channel", "message"),
    )
    _LATEST = Prepared(
        table.select()
        .where(*given(table, "workspace kind owner active"), table.c.changed >= sa.bindparam("since"))
        .order_by(table.c.changed.desc(), table.c.id.desc())
        .limit(sa.bindparam("limit"))
    )

    def __init__(self, sql: Sql) -> None:
        super().__init__(sql)
        self.touched: set[MemoryScope] = set()  # whose files this transaction has put behind

    async def lock(self, scope: MemoryScope) -> None:
        """Lock a scope for this transaction.

        Writers take turns, so revisions rise in the order of commits. All of memory shares one lock.
        """
        await lock(self._sql, scope.kind, scope.workspace, *([scope.owner] if scope.kind == EntryKind.PROFILE else []))

    async def write(self, entry: Entry, action: str, actor: str, now: float) -> None:
        """Store a new or changed entry, with a line in its history."""
        await self.write_all([entry], action, actor, now)

    async def write_all(self, entries: Sequence[Entry], action: str, actor: str, now: float) -> None:
        is_shown = actor == EntryOrigin.FILE and not self._sql.is_postgres  # by the only copy of the file that there is
        for scope in dict.fromkeys(entry.scope for entry in entries):
            await self._touch(scope)
        await self.add_all([entry for entry in entries if not entry.id])
        changes = [
            EntryChange(
                entry_id=entry.id,
                action=action,
                actor=actor,
                text=entry.text,
                active=entry.active,
                time=now,
                original=entry.original,
            )
            for entry in entries
        ]
        await EntryChanges(self._sql).add_all(changes)
        for entry, change in zip(entries, changes, strict=True):
            wording = fingerprint(entry.original or entry.text) if entry.text else ""
            if entry.fingerprint and wording != entry.fingerprint:
                entry.reworded = now
            entry.fingerprint = wording
            entry.changed = now
            entry.revision = 0 if is_shown else change.id
        await self.save_all(entries)
        await self._record_sources(entries)
        notes = [
            IndexedNote(entry.id, entry.workspace, entry.owner, entry.text if entry.active else "")
            for entry in entries
            if entry.kind == EntryKind.MEMORY
        ]
        await NoteIndex(self._sql).put("entry", notes)

    async def save(self, record: Entry) -> None:
        """Store a change that leaves the text as it is, and so needs no line in the history."""
        await super().save(record)
        await self._record_sources([record])

    async def _record_sources(self, entries: Sequence[Entry]) -> None:
        await Sources(self._sql).record(
            (address(entry.place, entry.message), Trace(TraceKind.ENTRY, entry.id))
            for entry in entries
            if entry.message
        )

    async def move(self, entry: Entry, owner: str, actor: str, now: float) -> None:
        await self._touch(entry.scope)
        entry.owner = owner
        await self.write(entry, "moved", actor, now)

    async def erase(self, scope: MemoryScope) -> None:
        """Delete a profile's entries and their history outright. Its file is the caller's to empty."""
        if self._sql.is_postgres:  # other homes have copies
            await self._touch(scope)
        numbers = sa.select(self.table.c.id).where(_on(self.table, scope))
        await delete_children(self._sql, "entry", numbers)
        await self._delete(_on(self.table, scope))

    async def on(self, scope: MemoryScope, removed_too: bool = False) -> list[Entry]:
        kept = [] if removed_too else [self.table.c.active == sa.true()]
        return await self._where(_on(self.table, scope), *kept, order=[self.table.c.id])

    async def after(self, scope: MemoryScope, number: int, limit: int) -> list[Entry]:
        """The next of a file's entries by number, removed ones too."""
        c = self.table.c
        numbers = sa.select(c.id).where(_on(self.table, scope), c.id > number).order_by(c.id).limit(limit)
        return await self._where(c.id.in_(numbers.correlate(None)), order=[c.id])

    async def unchanged_since(self, scopes: Collection[MemoryScope], time: float, limit: int) -> list[Entry]:
        """The entries that are longest unchanged, without those that will end by themselves."""
        c = self.table.c
        old = c.active == sa.true(), c.changed < time, c.ends == 0
        return await self._where(_on_any(self.table, scopes), *old, order=[c.changed, c.id], limit=limit)

    async def ended(self, now: float, limit: int) -> list[Entry]:
        c = self.table.c
        return await self._where(c.active == sa.true(), c.ends > 0, c.ends <= now, limit=limit)

    async def latest(self, scope: MemoryScope, limit: int, since: float = 0.0) -> list[Entry]:
        on = {"workspace": scope.workspace, "kind": scope.kind, "owner": scope.owner}
        return await self._prepared(self._LATEST, limit=limit, since=since, active=True, **on)

    async def page(self, scopes: Collection[MemoryScope], skip: int, limit: int) -> list[Entry]:
        """A page of active entries, newest first."""
        c = self.table.c
        numbers = sa.select(c.id).where(_on_any(self.table, scopes), c.active == sa.true())
        numbers = numbers.order_by(c.id.desc()).offset(skip).limit(limit).correlate(None)
        return await self._where(c.id.in_(numbers), order=[c.id.desc()])

    async def count(self, scopes: Collection[MemoryScope]) -> int:
        counted = sa.select(sa.func.count()).where(_on_any(self.table, scopes), self.table.c.active == sa.true())
        return int((await self._sql.run(counted)).scalar_one())

    async def saying(self, text: str, scopes: Collection[MemoryScope]) -> list[Entry]:
        """Active entries that differ from the text only in case, spacing or punctuation."""
        entries = await self._where(self.table.c.fingerprint == fingerprint(text), order=[self.table.c.id])
        return [entry for entry in entries if entry.active and entry.scope in scopes]

    async def from_message(self, place: Place, message: str) -> list[Entry]:
        c = self.table.c
        return await self._where(c.workspace == place.workspace, c.channel == place.channel, c.message == message)

    async def from_thread(self, place: Place) -> list[Entry]:
        return await self._where(at(self.table, place), self.table.c.kind == EntryKind.MEMORY)

    async def from_channel(self, channel: Place) -> list[Entry]:
        """The entries of MEMORY.md that were said in a channel, or are in its own file."""
        c = self.table.c
        is_from_there = (c.channel == channel.channel) | (c.owner == channel.channel)
        return await self._where(c.workspace == channel.workspace, c.kind == EntryKind.MEMORY, is_from_there)

    async def shared_from(self, workspace: str, channel: str) -> list[Entry]:
        """What a channel has put in the workspace's MEMORY.md, removed entries included."""
        return await self._where(
            _on(self.table, MemoryScope(workspace, EntryKind.MEMORY)), self.table.c.channel == channel
        )

    async def _touch(self, scope: MemoryScope) -> None:
        if scope not in self.touched:
            self.touched.add(scope)
            await self.lock(scope)
            await ScopeVersions(self._sql).put(ScopeVersion(scope.workspace, scope.kind, scope.owner, uuid4().hex))
