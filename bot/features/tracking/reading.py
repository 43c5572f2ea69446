"""What the helper model is shown of a batch, and the form of its reply."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain, zip_longest
from typing import Literal, TypeVar

from pydantic import BaseModel

from bot.audience import may_use, readable_scopes
from bot.prompt.citations import name_of
from bot.text.prompts import marked
from bot.text.strings import shorten, tokens, within
from bot.text.times import DAY, day, zone
from bot.text.words import best_matches
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.index.scope import Period
from storage.items import TrackedItem
from storage.memory.entries import Entry
from storage.places import Channel, Person, Place
from storage.store import Store

T = TypeVar("T")

CANDIDATES = 1_000  # of the latest live items, and of the latest entries
EARLIER_IN_THREAD = 8
EARLIER_IN_CHANNEL = 3
EARLIER_LENGTH = 400  # characters


@dataclass(frozen=True)
class Room:
    """The tokens for one part of a request. They grow with the batch, and never with the channel's age."""

    fixed: int
    per_message: int

    def for_batch(self, size: int) -> int:
        return self.fixed + self.per_message * size


TEXT_ROOM = Room(800, 100)
EARLIER_ROOM = Room(300, 20)
ITEMS_ROOM = Room(300, 40)
ENTRIES_ROOM = Room(150, 10)
LINE_TOKENS = 25  # for a message's reference, author and heading


def largest_batch(room: int) -> int:
    """How many messages fit in a request of so many tokens, with all that may be shown beside them. At least one."""
    parts = TEXT_ROOM, EARLIER_ROOM, ITEMS_ROOM, ENTRIES_ROOM
    per_message = LINE_TOKENS + sum(part.per_message for part in parts)
    return max(1, (room - sum(part.fixed for part in parts)) // per_message)


class NewItem(BaseModel):
    """A decision, promise or question."""

    id: str
    ref: str
    kind: Literal["none", "decision", "promise", "question"]
    text: str
    owner: str = ""
    owed_to: str = ""
    due: str = ""
    reason: str = ""
    objections: list[str] = []


class ItemUpdate(BaseModel):
    """A change to an item or a saved fact."""

    id: str
    ref: str
    change: Literal["none", "done", "replaced", "dropped", "changed"]
    owner: str = ""
    due: str = ""
    text: str = ""


class BatchReading(BaseModel):
    """What the new messages add and change."""

    items: list[NewItem]
    updates: list[ItemUpdate]


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Unread messages, with what the helper model needs to understand them."""

    messages: list[StoredMessage]  # oldest first
    to_baton: set[int]
    earlier: list[StoredMessage]
    items: list[TrackedItem]
    entries: list[Entry]
    channels: Mapping[str, Channel]
    people: Mapping[str, Person]
    timezone: str  # for people whose platform tells none

    def day_of(self, message: StoredMessage) -> date:
        """The day on which a message was written, where its author lives."""
        author = self.people.get(message.author) or Person(message.workspace, message.author, "")
        return datetime.fromtimestamp(message.time, zone(author, self.timezone)).date()

    def as_text(self) -> str:
        earlier = {message.id: shorten(message.text, EARLIER_LENGTH) for message in self.earlier}
        new = _sharing_room(self.messages, TEXT_ROOM.for_batch(len(self.messages)))
        parts = {
            "Saved facts": [_entry_line(entry) for entry in self.entries],
            "Listed items": [_item_line(item, self.people) for item in self.items],
            "Earlier messages, already read": self._lines(self.earlier, earlier),
            "New messages": self._lines(self.messages, new),
        }
        sections = ["\n".join([f"{title}:", *lines]) for title, lines in parts.items() if lines]
        return marked("transcript", "\n" + "\n\n".join(sections) + "\n")

    def _lines(self, messages: Sequence[StoredMessage], texts: Mapping[int, str]) -> list[str]:
        """One line for each message, so that no text can pass for another's message."""
        roots = {(shown.channel, shown.platform_id): shown.ref for shown in (*self.earlier, *self.messages)}
        lines = []
        last_heading = ""
        for message in messages:
            heading = f"[{self.day_of(message):%A %Y-%m-%d} {name_of(self.channels.get(message.channel))}]"
            if heading != last_heading:
                lines.append(heading)
                last_heading = heading
            who = message.author_name
            if message.author_kind != AuthorKind.PERSON:
                who += " (a bot)"
            if message.id in self.to_baton:
                who += " (to a bot)"
            if message.thread not in ("", message.platform_id):
                who += f" (under {roots.get((message.channel, message.thread), 'an earlier message')})"
            lines.append(" ".join(f"{message.ref} {who}: {texts[message.id]}".split()))
        return lines


async def load_batch(store: Store, messages: list[StoredMessage], known: Sequence[Channel], timezone: str) -> Batch:
    """Find what bears on some messages, among what their channel may read."""
    workspace = messages[0].workspace
    channels = {channel.id: channel for channel in known}
    here = channels[messages[0].channel]
    readable = {channel.id for channel in known if may_use(channel, here)}
    people = {person.id: person for person in await store.people.of(workspace)}

    def fitting(candidates: Iterable[T], room: Room, line: Callable[[T], str]) -> list[T]:
        return _fitting(candidates, room.for_batch(len(messages)), line)

    live = await store.items.listed(workspace, readable, only_live=True, limit=CANDIDATES)
    older = [item for item in live if item.message.time <= messages[-1].time]
    ranked = await asyncio.to_thread(_ranked_items, older, messages)
    items = fitting(ranked, ITEMS_ROOM, lambda item: _item_line(item, people))
    saved = [
        entry
        for entry in await store.entries.page(readable_scopes(here), 0, CANDIDATES)
        if entry.time < messages[-1].time and (not entry.channel or entry.channel in readable)
    ]
    entries = await asyncio.to_thread(_ranked_entries, saved, messages)
    earlier = fitting(await _earlier(store, messages), EARLIER_ROOM, lambda shown: shown.text[:EARLIER_LENGTH])
    rows = await store.tracked_messages.of([message.id for message in messages])
    return Batch(
        messages=messages,
        to_baton={row.number for row in rows.values() if row.is_to_baton},
        earlier=sorted(earlier, key=lambda message: (message.time, message.id)),
        items=sorted(items, key=lambda item: item.number),
        entries=fitting(entries, ENTRIES_ROOM, _entry_line),
        channels=channels,
        people=people,
        timezone=timezone,
    )


async def _earlier(store: Store, messages: list[StoredMessage]) -> list[StoredMessage]:
    """What the messages may answer, most needed first: each thread's subject, then what came just before."""
    subjects = []
    stretches = []
    first_in_thread = {message.place: message for message in reversed(messages)}
    for place, first in first_in_thread.items():
        if place.thread != first.platform_id:
            root = await store.messages.find(place, place.thread)
            if root and root.text and not root.withheld:
                subjects.append(root)
            stretches.append(await store.history.latest(place, Period(end=first.time), EARLIER_IN_THREAD))
    for first in {message.channel: message for message in reversed(messages)}.values():
        just_before = Period(first.time - DAY, first.time)
        channel = Place(first.workspace, first.channel)
        stretches.append(await store.history.latest(channel, just_before, EARLIER_IN_CHANNEL))
    new = {message.id for message in messages}
    by_id = {message.id: message for message in (*subjects, *_in_turn(stretches)) if message.id not in new}
    return list(by_id.values())


def _ranked_items(items: list[TrackedItem], messages: list[StoredMessage]) -> list[TrackedItem]:
    """Items of the same threads come first. Then, in turn: those with shared words, the writers' own, the latest."""
    by_number = {str(item.number): item for item in reversed(items)}
    threads = {message.place for message in messages}
    writers = {message.author for message in messages}
    in_threads = [key for key, item in by_number.items() if item.message.place in threads]
    theirs = [key for key, item in by_number.items() if item.owner in writers]
    alike = _alike(messages, {key: item.text for key, item in by_number.items()})
    return [by_number[key] for key in dict.fromkeys([*in_threads, *_in_turn([alike, theirs, list(by_number)])])]


def _ranked_entries(entries: list[Entry], messages: list[StoredMessage]) -> list[Entry]:
    """Those with shared words and the latest, in turn, since a change may share no word with its entry."""
    by_id = {str(entry.id): entry for entry in entries}
    alike = _alike(messages, {key: entry.text for key, entry in by_id.items()})
    return [by_id[key] for key in dict.fromkeys(_in_turn([alike, list(by_id)]))]


def _alike(messages: list[StoredMessage], texts: Mapping[str, str]) -> list[str]:
    """The keys of the texts that share words with the messages: each message's best, then each one's second."""
    return list(dict.fromkeys(_in_turn([best_matches(message.text, texts) for message in messages])))


def _in_turn(lists: Iterable[Sequence[T]]) -> list[T]:
    return [value for value in chain.from_iterable(zip_longest(*lists)) if value is not None]


def _fitting(candidates: Iterable[T], room: int, line: Callable[[T], str]) -> list[T]:
    chosen = []
    for candidate in candidates:
        cost = tokens(line(candidate))
        if cost <= room:
            room -= cost
            chosen.append(candidate)
    return chosen


def _sharing_room(messages: list[StoredMessage], room: int) -> dict[int, str]:
    """Each message's text. Short ones stay whole, and long ones share what room is left."""
    texts = {}
    for index, message in enumerate(sorted(messages, key=lambda message: len(message.text))):
        texts[message.id] = within(message.text, room // (len(messages) - index))
        room -= tokens(texts[message.id])
    return texts


def _item_line(item: TrackedItem, people: Mapping[str, Person]) -> str:
    about = [f"i{item.number} {item.kind} from {item.message.ref} of {day(item.message.time)}"]
    if item.owner in people:
        about.append(people[item.owner].name)
    if item.due:
        about.append(f"due {item.due}")
    return " ".join(f"{', '.join(about)}: {item.text}".split())


def _entry_line(entry: Entry) -> str:
    return f"e{entry.id}: {shorten(entry.text, EARLIER_LENGTH)}"
