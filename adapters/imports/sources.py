"""Tells what kinds of export a path holds, and imports each."""

import re
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from enum import Enum, auto

from adapters.imports import slack
from adapters.imports.daily_notes import NOTE_NAME, import_daily_notes
from adapters.imports.destination import Destination
from adapters.imports.discord import import_discord
from adapters.imports.files import BrokenFile, ImportFile, files_in
from adapters.imports.json_reader import beginning, lines
from adapters.imports.memories import import_memories
from adapters.imports.transcripts import TranscriptImport
from adapters.terminal.platform import WORKSPACE as TERMINAL
from bot.errors import SetupError

_LINE_FILES = (".jsonl", ".ndjson")
_KEY = re.compile(r'(?<!\\)"(guild|channel|channel_id|messages|role|author|mapping|chat_messages)"\s*:')
_COPY_NAME = re.compile(r"(?:copy of )?(memory|user)(?:[ _-]*(?:\(\d+\)|copy|\d+))*\.md(?:\.txt)?", re.IGNORECASE)
_LIST_WORD = re.compile(r"(?<![a-z])(memory|user(?=\.md))(?![a-z])", re.IGNORECASE)


class ExportFormat(Enum):
    """The kinds of file that an import can tell apart."""

    DISCORD = auto()
    TRANSCRIPTS = auto()
    PERSONAL = auto()  # someone's own export from ChatGPT or Claude
    SLACKDUMP = auto()
    MEMORY = auto()
    DAILY_NOTES = auto()
    UNKNOWN = auto()


async def import_path(into: Destination) -> None:
    """Import all that a file, a zip or a folder holds.

    Exports that name their workspace go first, so that the rest can join it.
    """
    with ExitStack() as archives:
        files = list(files_in(into.request.path, archives, into.report.broken))
        exports, others = _slack_exports(files)
        found: dict[ExportFormat, list[ImportFile]] = {form: [] for form in ExportFormat}
        for file in others:
            try:
                file = replace(file, kind=_list_kind(file, alone=len(files) == 1))
                found[_form(file, alone=len(files) == 1)].append(file)
            except BrokenFile as error:
                into.report.broken(file.path, str(error))
        dumps = found[ExportFormat.SLACKDUMP]
        if dumps:
            lists = {file.name: file for file in found[ExportFormat.UNKNOWN] if file.name in slack.USERS}
            found[ExportFormat.UNKNOWN] = [file for file in found[ExportFormat.UNKNOWN] if file not in lists.values()]
            exports.append(slack.SlackExport(dumps[0].folder or dumps[0].name, lists, dumps=dumps))
        if found[ExportFormat.PERSONAL] and into.request.shared and await into.workspace() != TERMINAL:
            raise SetupError(
                "A ChatGPT or Claude export stays private to its owner. Leave out --shared, and give --user."
            )
        into.report.unknown = [file.path for file in found[ExportFormat.UNKNOWN]]
        into.total_bytes = sum(file.size for file in files) - sum(file.size for file in found[ExportFormat.UNKNOWN])
        if (exports or found[ExportFormat.DISCORD]) and (into.request.user or into.request.shared):
            into.report.note("--user and --shared change nothing for history from Slack or Discord.")
        for export in exports:
            await slack.SlackImport(export, into).run()
        for file in found[ExportFormat.DISCORD]:
            with into.reading(file):
                await import_discord(file, into)
        for form in (ExportFormat.TRANSCRIPTS, ExportFormat.PERSONAL):
            if found[form]:
                workspace = await into.owned_workspace()
                await TranscriptImport(workspace, into, is_personal=form is ExportFormat.PERSONAL).run(found[form])
        if found[ExportFormat.MEMORY]:
            await import_memories(found[ExportFormat.MEMORY], await into.owned_workspace(), into)
        if found[ExportFormat.DAILY_NOTES]:
            await import_daily_notes(found[ExportFormat.DAILY_NOTES], await into.owned_workspace(), into)


def _list_kind(file: ImportFile, alone: bool) -> str:
    """A download or a copy changes a name, as in "MEMORY (1).md". A file named by itself may go by its title."""
    copy = _COPY_NAME.fullmatch(file.name)
    if copy:
        return f"{copy[1].lower()}.md"
    if alone and file.name.lower().endswith((".md", ".txt", ".markdown")) and not NOTE_NAME.fullmatch(file.name):
        title = beginning(file).partition("\n")[0]
        word = _LIST_WORD.search(file.name) or (title.startswith("#") and _LIST_WORD.search(title))
        if word:
            return f"{word[1].lower()}.md"
    return ""


def _form(file: ImportFile, alone: bool) -> ExportFormat:
    """A file that was named by itself is judged by its content, whatever it is called."""
    name = file.name.lower()
    if file.kind:
        return ExportFormat.MEMORY
    if NOTE_NAME.fullmatch(name) and (alone or file.folder.rpartition("/")[2].lower() == "memory"):
        return ExportFormat.DAILY_NOTES
    if not (alone or name.endswith((".json", *_LINE_FILES))):
        return ExportFormat.UNKNOWN
    start = beginning(file)
    if not start:
        raise BrokenFile("it is empty")
    keys = set(_KEY.findall(start))
    if keys & {"mapping", "chat_messages"} and "messages" not in keys:
        return ExportFormat.PERSONAL
    if {"channel_id", "messages"} <= keys and not start.startswith("[{") and not keys & {"role", "guild"}:
        return ExportFormat.SLACKDUMP
    if ({"guild", "channel"} <= keys or {"messages", "author"} <= keys) and "role" not in keys:
        return ExportFormat.DISCORD
    if {"messages", "role"} <= keys:
        return ExportFormat.TRANSCRIPTS
    if not name.endswith(_LINE_FILES):
        return ExportFormat.UNKNOWN
    # The messages may start further on, after a long system prompt or a bad line.
    _, first = next(lines(file), (0, {}))
    if isinstance(first, BrokenFile) or _has_messages(first):
        return ExportFormat.TRANSCRIPTS
    return ExportFormat.UNKNOWN


def _has_messages(record: object) -> bool:
    return isinstance(record, dict) and "messages" in record


def _slack_exports(files: list[ImportFile]) -> tuple[list[slack.SlackExport], list[ImportFile]]:
    """The exports, and the files that belong to none."""
    lists: defaultdict[str, dict[str, ImportFile]] = defaultdict(dict)
    for file in files:
        if file.name in (*slack.CONVERSATIONS, *slack.USERS):
            lists[file.folder][file.name] = file
    exports: dict[str, slack.SlackExport] = {}
    used: set[ImportFile] = set()
    for file in files:
        root, _, conversation = file.folder.rpartition("/")
        if root in lists and slack.DAY.fullmatch(file.name):
            if root not in exports:
                # Enterprise Grid keeps its people two folders above each workspace.
                above = lists.get(root.rsplit("/", 2)[0], {})
                people = {name: file for name, file in above.items() if name == "org_users.json"}
                exports[root] = slack.SlackExport(root, people | lists[root])
                used.update(exports[root].lists.values())
            exports[root].days.setdefault(conversation, []).append(file)
            used.add(file)
    return list(exports.values()), [file for file in files if file not in used]
