"""Merging one MEMORY.md or USER.md with its entries."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from bot.text.times import day
from bot.transcript.retraction import retract_entry
from storage.files.listfile import ListFile, ListItem
from storage.memory.entries import LEARNT, Entry, EntryChange, EntryKind, EntryOrigin, MemoryScope
from storage.store import Store

GIVEN_HEADING = "given its heading"
MASS_REMOVAL = 100  # more at once is likelier a failed save than a wish to forget, so summaries are left alone
WRITTEN_AT_ONCE = 200  # so that no other writer waits long


@dataclass(frozen=True, slots=True)
class FileChanges:
    """Some entries to which a file has done the same, for one short transaction."""

    action: str
    entries: list[Entry]
    unsaid: list[tuple[Entry, str]]  # the texts that they no longer have

    async def store(self, tx: Store, now: float) -> None:
        await tx.entries.write_all(self.entries, self.action, EntryOrigin.FILE, now)
        for entry, text in self.unsaid:
            if entry.kind == EntryKind.MEMORY:
                await retract_entry(tx, entry, text)


class _Matcher:
    """Finds each line's entry, by its number or else by its words. An entry goes to one line."""

    def __init__(self, file: ListFile, entries: list[Entry], unshown: Mapping[int, list[EntryChange]]) -> None:
        self.unmatched = {entry.id: entry for entry in entries}
        self.earlier = {
            number: {self.unmatched[number].text, *(change.text for change in history)}
            for number, history in unshown.items()
        }
        self._by_text = {text: number for number, texts in self.earlier.items() for text in texts}
        self._by_text |= {entry.text: entry.id for entry in sorted(entries, key=lambda entry: entry.active)}
        self._written = {line.whole for line in file.lines}

    def take(self, line: ListItem) -> Entry | None:
        entry = self.unmatched.pop(line.id or 0, None) or self.unmatched.pop(self._by_text.get(line.whole, 0), None)
        if entry or line.text in self._written:
            return entry
        bare = self.unmatched.get(self._by_text.get(line.text, 0))  # it was stored without its heading
        if bare and (bare.active or bare.id in self.earlier):
            return self.unmatched.pop(bare.id)
        return None


class FileMerge:
    """Where the file had been shown an entry's latest state, the file is right. Elsewhere the database is.

    It reads no database, so that it can run in a thread. It edits the file, and leaves `changes` to be stored.
    """

    def __init__(self, scope: MemoryScope, file: ListFile, now: float) -> None:
        self._scope = scope
        self._file = file
        self._now = now
        self._changed: dict[str, list[Entry]] = {}  # by action
        self._unsaid: dict[int, str] = {}
        self.kept: dict[int, Entry] = {}  # the entry of each line that stays, by its index

    def run(self, entries: list[Entry], unshown: Mapping[int, list[EntryChange]], gone: set[int]) -> None:
        """Merge the file's lines with the entries.

        `unshown` has the history of each entry whose latest state the file lacks. `gone` numbers have left the file.
        """
        matcher = _Matcher(self._file, entries, unshown)
        texts_seen: set[str] = set()
        for index, line in sorted(enumerate(self._file.lines), key=lambda pair: pair[1].id not in matcher.unmatched):
            entry = matcher.take(line)
            if entry and not entry.text:  # its source was deleted, and an editor that was open must not bring it back
                self._file.remove(index)
                continue
            if entry:
                self._merge_line(index, line, entry, matcher.earlier.get(entry.id, set()))
            elif line.id in gone:
                self._file.remove(index)
            elif line.whole not in texts_seen:
                self._adopt(index, line)
            texts_seen.add(line.whole)
        self._merge_absent([entry for entry in matcher.unmatched.values() if entry.active], unshown)

    def _merge_line(self, index: int, line: ListItem, entry: Entry, earlier: set[str]) -> None:
        """Merge a line with its entry. `earlier` has the entry's wordings, if the file lacks its latest state."""
        if not entry.active and earlier & {line.whole, line.text}:
            self._file.remove(index)
            return
        self.kept[index] = entry
        if line.whole not in earlier:
            self._take(entry, line.whole, line.text)
        elif line.whole != entry.text or line.link not in ("", entry.link) or line.id not in (None, entry.id):
            self._file.replace(index, line_of(entry))

    def _merge_absent(self, entries: list[Entry], unshown: Collection[int]) -> None:
        """Add the entries that the file has not been shown, and retire those that a person took out of it."""
        for entry in entries:
            if entry.id in unshown:
                self._file.append(line_of(entry))
            else:
                entry.active = False
                self._changed.setdefault("removed", []).append(entry)
        removed = self._changed.get("removed", [])
        if len(removed) <= MASS_REMOVAL:
            self._unsaid |= {entry.id: entry.text for entry in removed}

    def changes(self) -> Iterator[FileChanges]:
        for action, entries in sorted(self._changed.items(), key=lambda pair: pair[0] == "removed"):
            for start in range(0, len(entries), WRITTEN_AT_ONCE):
                some = entries[start : start + WRITTEN_AT_ONCE]
                yield FileChanges(action, some, [(e, self._unsaid[e.id]) for e in some if e.id in self._unsaid])

    def number_lines(self) -> None:
        """Give every line its entry's number. A repeat goes, or it would bring its entry back once that is removed."""
        for index, line in enumerate(self._file.lines):
            entry = self.kept.get(index)
            if not entry:
                self._file.remove(index)
            elif line.id != entry.id and line.whole == entry.text:  # or it has been written anew already
                self._file.replace(index, line_of(entry))

    def _take(self, entry: Entry, text: str, without_heading: str) -> None:
        if (entry.text, entry.active) == (text, True):
            return
        action = "edited" if entry.active else "restored"
        if entry.active and entry.text == without_heading and entry.origin in (EntryOrigin.FILE, EntryOrigin.IMPORT):
            action = GIVEN_HEADING
        elif text != entry.text:
            self._unsaid[entry.id] = entry.text
            if entry.origin in (EntryOrigin.MODEL, *LEARNT):  # it is a person's now
                entry.origin = EntryOrigin.FILE
                entry.added_by = ""
        if not entry.active:  # or one that had ended would end again at once
            entry.clear_end()
        entry.reword(text)
        entry.active = True
        self._changed.setdefault(action, []).append(entry)

    def _adopt(self, index: int, line: ListItem) -> None:
        scope = self._scope
        entry = Entry(
            workspace=scope.workspace,
            channel="",
            thread="",
            kind=scope.kind,
            owner=scope.owner,
            text=line.whole,
            origin=EntryOrigin.FILE,
            time=self._now,
            link=line.link,
        )
        self.kept[index] = entry
        self._changed.setdefault("added", []).append(entry)


async def gone_from(store: Store, scope: MemoryScope, numbers: set[int], erased_too: bool) -> set[int]:
    """The numbers in a file, other than its entries', whose lines should go rather than be adopted."""
    elsewhere = await store.entries.many(numbers)
    near = [entry.id for entry in elsewhere.values() if entry.channel in (entry.owner, scope.owner)]
    histories = await store.changes.of_all(near)
    # It was confirmed, or its channel's audience changed.
    moved = {number for number, history in histories.items() if any(change.action == "moved" for change in history)}
    return moved | (numbers - elsewhere.keys() if erased_too else set())


def line_of(entry: Entry) -> ListItem:
    author = entry.author_name if entry.kind == EntryKind.MEMORY else ""
    return ListItem(entry.text, entry.id, ", ".join(filter(None, [author, day(entry.dated)])), entry.link)


def heading_of(scope: MemoryScope) -> str:
    return "Profile" if scope.kind == EntryKind.PROFILE else "Memory"
