"""Another assistant's MEMORY.md and USER.md: Hermes's entries between `§` lines, or OpenClaw's Markdown."""

import re

from adapters.imports.destination import Destination
from adapters.imports.files import UNREADABLE, BrokenFile, ImportFile, cause
from adapters.imports.json_reader import string
from adapters.imports.report import ALREADY
from adapters.terminal.platform import WORKSPACE as TERMINAL
from adapters.terminal.platform import login_name
from bot.features.memory.files.merge import GIVEN_HEADING
from bot.features.memory.files.sync import MarkdownFiles
from storage.credentials import credential_in
from storage.files.decoding import decode
from storage.files.layout import path_of
from storage.files.listfile import ListFile, ListItem, normalise
from storage.memory.entries import Entry, EntryKind, EntryOrigin, MemoryScope
from storage.places import IMPORTED, Channel

MEMORY = "memory.md"
PROFILE = "user.md"
MAX_BYTES = 1_000_000
_BATCH = 50
_SEPARATOR = re.compile(r"^[^\S\n]*§[^\S\n]*$", re.MULTILINE)
_BLANK_FIELD = re.compile(r"\*\*[^*\n]+(?::\*\*|\*\*:)\s*(?:[_*]\(.*\)[_*])?|[_*]\(.*\)[_*]")  # a template's


def lines_in(file: ImportFile) -> list[ListItem]:
    data = _read(file)
    text = normalise(decode(data))
    if _SEPARATOR.search(text):
        return [ListItem(each) for each in map(normalise, _SEPARATOR.split(text)) if each]
    return [line for line in ListFile(data, "").lines if not _BLANK_FIELD.fullmatch(line.text)]


async def import_memories(files: list[ImportFile], workspace: str, into: Destination) -> None:
    request = into.request
    report = into.report
    user = request.user or (login_name() if workspace == TERMINAL else "")
    profiles = sum(file.kind == PROFILE for file in files)
    for file in files:
        with into.reading(file):
            lines = lines_in(file)
            if file.kind == MEMORY and (request.shared or workspace == TERMINAL):
                scope = MemoryScope(workspace, EntryKind.MEMORY)
                channel = ""
                readers = "the whole workspace's memory"
            elif file.kind == MEMORY and not user:
                why = "say whose MEMORY.md it is with --user NAME, or give it to everyone with --shared"
                report.skip("memory entry", why, len(lines))
                continue
            elif file.kind == MEMORY:
                channel = await _private_channel(workspace, user, into)
                scope = MemoryScope(workspace, EntryKind.MEMORY, channel)
                readers = f"the memory of {user}'s DM"
            elif profiles > 1:
                report.skip("profile entry", "several USER.md files; import each with its own --user NAME", len(lines))
                continue
            elif not user:
                report.skip("profile entry", "say whose USER.md it is with --user NAME", len(lines))
                continue
            elif request.shared or workspace == TERMINAL:
                scope = MemoryScope(workspace, EntryKind.PROFILE, user)
                channel = ""
                readers = f"{user}'s profile"
            else:
                # A source that is no stored channel counts as private, whatever becomes of the path's transcripts.
                scope = MemoryScope(workspace, EntryKind.PROFILE, user)
                channel = "import"
                readers = f"{user}'s profile, used only in their DM until they share it"
            if await _store(lines, scope, channel, into):
                report.note(f"{file.path} went into {readers}: {path_of(request.home, scope)}")
    if report.read_anything and not await into.db.read.channels.of(workspace):
        async with into.db.write() as tx:  # the command line knows a workspace by its channels
            await tx.channels.put(Channel(workspace, request.channel, string(request.path.stem)))


async def _private_channel(workspace: str, user: str, into: Destination) -> str:
    """A person's DM. Until they have one, a channel stands for it, whose memory their DM will read."""
    known = {channel.id: channel for channel in await into.db.read.channels.of(workspace)}
    stand_in = IMPORTED + user
    if stand_in in known:  # or a second import would double the entries
        return stand_in
    for channel in known.values():
        if channel.partner == user and not channel.id.startswith(IMPORTED):
            return channel.id
    async with into.db.write() as tx:
        await tx.channels.put(Channel(workspace, stand_in, "imported-memory", partner=user))
    return stand_in


def _read(file: ImportFile) -> bytes:
    if file.size > MAX_BYTES:
        raise BrokenFile(f"it is larger than {MAX_BYTES:,} bytes")
    try:
        with file.open() as stream:
            return stream.read(MAX_BYTES)
    except UNREADABLE as error:
        raise BrokenFile(cause(error)) from error


async def _store(lines: list[ListItem], scope: MemoryScope, channel: str, into: Destination) -> int:
    db = into.db
    report = into.report
    now = into.clock.now()
    kind = "memory entry" if scope.kind == EntryKind.MEMORY else "profile entry"
    markdown = MarkdownFiles(into.request.home, db, into.clock)
    await markdown.sync(scope)  # a hand edit may have added or removed one of these
    known: dict[str, str] = {}  # why each text is not taken again
    entries = await db.read.entries.on(scope, removed_too=True)
    for history in (await db.read.changes.of_all([entry.id for entry in entries])).values():
        known |= {change.text: "edited or removed since" for change in history}
    for entry in sorted(entries, key=lambda entry: entry.active):
        known[entry.text] = ALREADY if entry.active else "removed before"
    # An earlier import may have stored a line without its heading.
    wanted = {line.whole for line in lines}
    bare = {entry.text: entry for entry in entries if entry.origin == EntryOrigin.IMPORT and entry.text not in wanted}
    new = []
    headed = []
    for line in lines:
        text = line.whole
        if text in known:
            report.skip(kind, known[text])
        elif credential := credential_in(text):
            report.skip(kind, f"looks like a credential ({credential})")
        elif earlier := bare.pop(line.text, None):
            report.skip(kind, known[line.text])
            earlier.text = text
            known[text] = known[line.text]
            headed.append(earlier)
        else:
            known[text] = ALREADY
            new.append(
                Entry(
                    workspace=scope.workspace,
                    channel=channel,
                    thread="",
                    kind=scope.kind,
                    owner=scope.owner,
                    text=text,
                    origin=EntryOrigin.IMPORT,
                    time=now,
                )
            )
    for action, written in ((GIVEN_HEADING, headed), ("added", new)):
        for start in range(0, len(written), _BATCH):
            async with db.write() as tx:
                await tx.entries.write_all(written[start : start + _BATCH], action, EntryOrigin.IMPORT, now)
    report.taken[kind] += len(new)
    await markdown.sync(scope)
    return len(new)
