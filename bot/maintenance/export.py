"""Everything that people said and saved, as JSON lines and as Markdown. Both stream."""

import json
from collections.abc import AsyncIterator, Collection
from contextlib import ExitStack
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from bot.prompt.items import item_record
from bot.text.strings import plain
from storage.conversation.attachments import StoredFile
from storage.conversation.messages import StoredMessage
from storage.files.layout import SKILL, SKILL_FILES, files_in, folder, is_among
from storage.memory.entries import Entry, EntryKind
from storage.places import Place
from storage.store import Store

Record = dict[str, Any]
_CHANNEL_FIELDS = ("workspace", "id", "name", "visibility", "partner", "topic")
_THREAD_FIELDS = "id", "workspace", "channel", "thread", "title", "goal", "state", "result", "continues"
_ENTRY_INTERNALS = "fingerprint", "revision", "kind", "changed"
_EXPORTED_NAMES = {"platform_id": "message", "author_kind": "voice", "origin": "how"}  # scripts rely on these


async def as_jsonl(store: Store, into: Path) -> dict[str, int]:
    """Write the export as JSON lines. Returns how many lines each file has."""
    sources = {
        "messages": (await _message(store, message) async for message in _messages(store)),
        "threads": (
            {name: getattr(thread, name) for name in _THREAD_FIELDS} | {"active": _moment(thread.active)}
            async for thread in store.dump.records(store.threads)
        ),
        "entries": (_entry(entry) async for entry in _entries(store, EntryKind.MEMORY)),
        "profiles": (_entry(entry) async for entry in _entries(store, EntryKind.PROFILE)),
        "skill_versions": (
            asdict(version) | {"time": _moment(version.time)}
            async for version in store.dump.records(store.skills)
            if version.text
        ),
        "items": _items(store),
        "channels": (
            {name: getattr(channel, name) for name in _CHANNEL_FIELDS}
            async for channel in store.dump.records(store.channels)
        ),
        "people": (asdict(person) async for person in store.dump.records(store.people)),
    }
    counts = dict.fromkeys(sources, 0)
    for name, records in sources.items():
        with (into / f"{name}.jsonl").open("w", encoding="utf-8", newline="\n") as file:
            async for record in records:
                line = json.dumps(record, ensure_ascii=False)
                for separator in "\x85\u2028\u2029":  # some readers end a line at these
                    line = line.replace(separator, f"\\u{ord(separator):04x}")
                file.write(line + "\n")
                counts[name] += 1
    return counts


async def as_markdown(store: Store, into: Path) -> dict[str, int]:
    counts = dict.fromkeys(("messages", "threads", "entries", "profiles"), 0)
    with _Pages() as pages:
        place = None
        async for message in _messages(store):
            if message.place != place:
                place = message.place
                thread = await store.threads.at(message.place)
                await _turn_to(pages, store, into, place, "messages")
                pages.write(f"\n## {plain(thread.title) if thread else _moment(message.time)}\n")
            quoted = _quoted(message.text)
            files = "".join(f"\nFile: {plain(blob.name)}\n" for blob in await _files(store, message))
            pages.write(f"\n**{plain(message.author_name) or 'Unknown'}**, {_moment(message.time)}\n\n{quoted}{files}")
            counts["messages"] += 1
        async for thread in store.dump.records(store.threads, "workspace channel thread"):
            await _turn_to(pages, store, into, thread.place, "threads")
            result = f": {plain(thread.result)}" if thread.result else ""
            pages.write(f"- {plain(thread.title)} ({thread.state}, {_moment(thread.active)}){result}\n")
            counts["threads"] += 1
        async for item in _items(store):
            await _turn_to(pages, store, into, Place(item["workspace"], item["channel"]), "items")
            pages.write(
                f"- {plain(item['text'])} ({item['kind']} {item['number']}, {item['status']}, {item['time']})\n"
            )
        for kind, name in ((EntryKind.MEMORY, "entries"), (EntryKind.PROFILE, "profiles")):
            async for entry in _entries(store, kind):
                about = [entry.author_name, _moment(entry.time), "" if entry.active else "removed"]
                if kind == EntryKind.MEMORY:
                    await _turn_to(pages, store, into, Place(entry.workspace, entry.owner), name)
                else:
                    owner = await store.people.get(entry.workspace, entry.owner)
                    about[0] = owner.name if owner else entry.owner
                    await _turn_to(pages, store, into, Place(entry.workspace, ""), name)
                pages.write(f"- {plain(entry.text)} ({plain(', '.join(filter(None, about)))})\n")
                counts[name] += 1
    return counts


async def copy_skills(store: Store, home: Path, into: Path) -> int:
    """Copy the skills' files to the same paths as in the home, and return how many skills there are."""
    here = {path.relative_to(home).as_posix(): path for path in files_in(home, SKILL_FILES)}
    names = {*here, *(name for name in await store.documents.digests() if is_among(name, SKILL_FILES))}
    for name in names:
        (into / name).parent.mkdir(parents=True, exist_ok=True)
        (into / name).write_bytes(here[name].read_bytes() if name in here else await store.documents.read(name) or b"")
    return sum(name.upper().endswith(f"/{SKILL.upper()}") for name in names)


def _quoted(text: str) -> str:
    """A message as Markdown. Code blocks stay as they are, and the rest is escaped to show as typed."""
    lines = text.splitlines()
    code: set[int] = set()
    if "```" in text:
        for token in MarkdownIt().parse("\n".join(lines)):
            if token.type == "fence" and not token.level and token.map:
                code.update(range(*token.map))
    return "".join(f"> {line}\n" if number in code else f"> {plain(line)}  \n" for number, line in enumerate(lines))


class _Pages(ExitStack):
    """Keeps one file open at a time."""

    path: Path | None = None

    def open(self, path: Path, heading: str) -> None:
        self.close()
        path.parent.mkdir(parents=True, exist_ok=True)
        is_new = not path.exists()
        self.path = path
        self.write = self.enter_context(path.open("a", encoding="utf-8")).write
        if is_new:
            self.write(f"# {heading}\n\n")


async def _turn_to(pages: _Pages, store: Store, into: Path, place: Place, name: str) -> None:
    """Open a place's file, unless it is open. Paths are made of escaped ids, and never of names."""
    path = folder(into, place.workspace, place.channel) / f"{name}.md"
    if path != pages.path:
        channel = await store.channels.get(place.workspace, place.channel)
        where = (channel and channel.name) or place.channel or place.workspace
        pages.open(path, f"{name.capitalize()} in {plain(where)}")


def _messages(store: Store) -> AsyncIterator[StoredMessage]:
    return (
        message async for message in store.dump.records(store.messages, "workspace channel thread id") if message.text
    )


async def _items(store: Store) -> AsyncIterator[Record]:
    for workspace in await store.channels.workspaces():
        channels = {channel.id: channel.id for channel in await store.channels.of(workspace)}
        for item in await store.items.listed(workspace, channels):
            more = {"workspace": workspace, "time": _moment(item.message.time), "reason": item.reason}
            yield item_record(item, channels, {}) | more


def _entries(store: Store, kind: EntryKind) -> AsyncIterator[Entry]:
    return (entry async for entry in store.dump.records(store.entries) if entry.kind == kind and entry.text)


async def _files(store: Store, message: StoredMessage) -> list[StoredFile]:
    return await store.blobs.outlines(message.files) if message.files else []


async def _message(store: Store, message: StoredMessage) -> Record:
    record = _as_exported(message, left_out=("from_turn", "from_summary", "is_imported"))
    return record | {"files": [file.name for file in await _files(store, message)]}


def _entry(entry: Entry) -> Record:
    return _as_exported(entry, left_out=_ENTRY_INTERNALS)


def _as_exported(stored: StoredMessage | Entry, left_out: Collection[str]) -> Record:
    fields = asdict(stored) | {"time": _moment(stored.time)}
    return {_EXPORTED_NAMES.get(name, name): value for name, value in fields.items() if name not in left_out}


def _moment(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}"
