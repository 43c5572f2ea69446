"""Checks the helper model's reading of a batch, and stores what holds. A reference, person or date that fails goes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bot.audience import pin_scope
from bot.features.tracking.dates import due_day
from bot.features.tracking.reading import Batch, BatchReading, ItemUpdate, NewItem
from bot.text.strings import shorten
from bot.text.words import holds_phrase
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.index.terms import fold, terms
from storage.items import TEXT_LENGTH, ItemChange, ItemKind, ItemStatus, OutdatedEntry, StoredItem
from storage.memory.entries import Entry
from storage.store import Store

ITEMS_A_MESSAGE = 6
ENTRY_LENGTH = 600
SOURCES_A_WORD = 3
_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True)
class _Target:
    """An item that an update may name."""

    number: int
    kind: str
    message: StoredMessage
    owner: str
    due: str


@dataclass
class Noter:
    """Stores one reading, inside the caller's transaction."""

    tx: Store
    batch: Batch
    _targets: dict[str, _Target] = field(default_factory=dict)
    _closed: set[int] = field(default_factory=set)

    async def store(self, reading: BatchReading) -> None:
        for item in self.batch.items:
            self._targets[f"i{item.number}"] = _Target(item.number, item.kind, item.message, item.owner, item.due)
        for message in self.batch.messages:
            for new in [new for new in reading.items if _is_ref_to(new.ref, message)][:ITEMS_A_MESSAGE]:
                await self._add(new, message)
        entries = {f"e{entry.id}": entry for entry in self.batch.entries}
        for message in self.batch.messages:
            for update in reading.updates:
                key = update.id.strip().casefold()
                if update.change == "none" or not _is_ref_to(update.ref, message):
                    continue
                if key in self._targets:
                    await self._update(self._targets[key], update, message)
                elif key in entries and update.change in ("replaced", "changed"):
                    await self._outdate(entries[key], update.text, message)

    async def _add(self, new: NewItem, message: StoredMessage) -> None:
        text = shorten(new.text.replace("\0", ""), TEXT_LENGTH)
        is_for_baton = new.kind == "question" and message.id in self.batch.to_baton
        if new.kind == "none" or not text or is_for_baton:
            return
        if self._invents_numbers(text):
            text = shorten(message.text, TEXT_LENGTH)
        item = StoredItem(
            workspace=message.workspace,
            channel=message.channel,
            message_id=message.id,
            time=message.time,
            kind=new.kind,
            text=text,
            owner=self._person(new.owner, message) or message.author,
        )
        if item.kind == ItemKind.DECISION:
            if not self._invents_numbers(new.reason):
                item.reason = shorten(new.reason.replace("\0", ""), TEXT_LENGTH)
            item.objections = self._objections(new.objections, item.owner)
        else:
            item.due = self._due(new.due, message)
            item.owed_to = self._person(new.owed_to, message)
        if item.kind == ItemKind.QUESTION:
            item.owed_to = message.author
            if item.owner == message.author:
                item.owner = ""
        elif item.owed_to == item.owner:
            item.owed_to = ""
        item = await self._note_with_sources(item, message)
        self._targets.setdefault(new.id.strip().casefold(), _Target(item.id, item.kind, message, item.owner, item.due))

    async def _note_with_sources(self, item: StoredItem, message: StoredMessage) -> StoredItem:
        """Store an item, with a source for each word that its own message lacks."""
        borrowed = set(terms(f"{item.text} {item.reason}")) - set(terms(message.text))
        others = [other for other in self._shown if other.id != message.id]
        others.sort(key=lambda other: (other.place != message.place, abs(other.time - message.time)))
        words_of = {other.id: set(terms(other.text)) for other in others}
        sources: dict[int, StoredMessage] = {}
        for word in borrowed:
            holders = [other for other in others if word in words_of[other.id]]
            sources |= {holder.id: holder for holder in holders[:SOURCES_A_WORD]}
        unexplained = borrowed.difference(*words_of.values())
        channels = set()
        for listed in self.batch.items:  # the oldest that has a word is where it came from
            if not unexplained.isdisjoint(terms(listed.text)):
                unexplained -= set(terms(listed.text))
                sources |= {source.id: source for source in await self.tx.items.sources_of(listed)}
        for entry in self.batch.entries:
            if not unexplained.isdisjoint(terms(entry.text)):
                channels.add(entry.channel)
                pinned = await self.tx.messages.find(entry.place, entry.message)
                if pinned:
                    sources[pinned.id] = pinned
        channels |= {source.channel for source in sources.values()}
        item.drew_on = sorted(channels - {"", message.channel})
        return await self.tx.items.note(item, sources)

    async def _update(self, target: _Target, update: ItemUpdate, message: StoredMessage) -> None:
        is_later = (message.time, message.id) > (target.message.time, target.message.id)
        if not is_later or target.number in self._closed or not await self.tx.items.get(target.number):
            return
        change = ItemChange(
            workspace=message.workspace,
            channel=message.channel,
            item_id=target.number,
            item_message_id=target.message.id,
            time=message.time,
            message_id=message.id,
            status=_status_after(update.change, target.kind),
        )
        if change.status:
            self._closed.add(target.number)
        elif target.kind != ItemKind.DECISION:
            change.owner = self._person(update.owner, message)
            change.due = self._due(update.due, message)
        if change.status or change.owner not in ("", target.owner) or change.due not in ("", target.due):
            await self.tx.item_changes.add(change)

    async def _outdate(self, entry: Entry, text: str, message: StoredMessage) -> None:
        """Note that a message outdates an entry, if its channel may speak on that entry and nobody has seen to it."""
        text = shorten(text.replace("\0", ""), ENTRY_LENGTH)
        source = self.batch.channels[message.channel]
        may_speak = entry.owner in (source.id, pin_scope(source).owner)
        is_later = message.time > max(entry.time, entry.changed)
        if not (may_speak and is_later) or text in ("", entry.text) or self._invents_numbers(text):
            return
        is_unchanged = await self.tx.entries.get(entry.id) == entry
        if is_unchanged and not await self.tx.entries.from_message(message.place, message.platform_id):
            outdated = OutdatedEntry(entry_id=entry.id, fingerprint=entry.fingerprint, message_id=message.id, text=text)
            await self.tx.outdated_entries.add_new(outdated)

    @property
    def _shown(self) -> list[StoredMessage]:
        return [*self.batch.earlier, *self.batch.messages]

    def _invents_numbers(self, text: str) -> bool:
        """Whether a text has a number of three digits or more that the helper was not shown. Days may be worked out."""
        numbers = {number for number in _NUMBER.findall(text) if len(number) > 2}
        return not numbers <= self._shown_numbers

    @cached_property
    def _shown_numbers(self) -> set[str]:
        """Each also without its separators of thousands."""
        shown = self.batch.as_text()
        return {*_NUMBER.findall(shown), *_NUMBER.findall(re.sub(r"(?<=\d)[,. ](?=\d{3})", "", shown))}

    def _person(self, name: str, message: StoredMessage) -> str:
        """The id of the one person of that name who wrote, or is named in, what was shown."""
        wanted = fold(name).strip("@ ")
        if not wanted:
            return ""
        writers = [shown for shown in self._shown if shown.author_kind == AuthorKind.PERSON]
        in_thread = {shown.author: shown.author_name for shown in writers if shown.place == message.place}
        in_batch = {shown.author: shown.author_name for shown in writers}
        everyone = {person.id: person.name for person in self.batch.people.values()}
        owners = {item.owner: everyone.get(item.owner, "") for item in self.batch.items}
        is_named = any(holds_phrase(fold(shown.text), wanted.split()[0]) for shown in self._shown)
        for names in ({message.author: message.author_name}, in_thread, in_batch, owners, everyone if is_named else {}):
            meant = [person for person, known in names.items() if wanted in (fold(known), *fold(known).split()[:1])]
            if meant:
                return meant[0] if len(meant) == 1 else ""
        return ""

    def _objections(self, refs: Sequence[str], decider: str) -> list[int]:
        by_others = [
            shown for shown in self._shown if shown.author_kind == AuthorKind.PERSON and shown.author != decider
        ]
        return [shown.id for shown in by_others if any(_is_ref_to(ref, shown) for ref in refs)]

    def _due(self, words: str, message: StoredMessage) -> str:
        day = due_day(words, self.batch.day_of(message))
        return day.isoformat() if day else ""


def _is_ref_to(ref: str, message: StoredMessage) -> bool:
    return ref.strip("[] ").casefold() in (message.ref, str(message.id))


def _status_after(change: str, kind: str) -> str:
    """The status that a change gives an item of this kind, or nothing. Carrying a decision out leaves it standing."""
    if kind == ItemKind.DECISION:
        return ItemStatus.REPLACED if change in ("replaced", "dropped") else ""
    return {"done": ItemStatus.DONE, "dropped": ItemStatus.DROPPED, "replaced": ItemStatus.DROPPED}.get(change, "")
