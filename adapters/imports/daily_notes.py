"""OpenClaw's daily notes, `memory/YYYY-MM-DD.md`. They are a log, so they become messages to search, not entries."""

import re

from adapters.imports.destination import Destination
from adapters.imports.files import BrokenFile, ImportFile
from adapters.imports.json_reader import moment, string
from adapters.imports.memories import lines_in
from adapters.imports.report import readers_of
from adapters.imports.sessions import digest
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.credentials import credential_in
from storage.places import Channel, Visibility

NOTE_NAME = re.compile(r"(\d{4}-\d\d-\d\d)(?:\W.*)?\.md", re.IGNORECASE)
NOON = 12 * 3_600  # so that the date is the same in nearly every time zone


async def import_daily_notes(files: list[ImportFile], workspace: str, into: Destination) -> None:
    request = into.request
    visibility = Visibility.OPEN if request.shared else Visibility.PRIVATE
    channel = Channel(
        workspace, f"{request.channel}-notes", "daily-notes", visibility, "" if request.shared else request.user
    )
    for file in files:
        with into.reading(file):
            day = file.name[:10]
            time = _time_of(file)
            for line in lines_in(file):
                text = string(line.whole)
                credential = credential_in(text)
                if credential:
                    into.report.skip("message", f"looks like a credential ({credential})")
                    continue
                message = StoredMessage(
                    workspace=workspace,
                    channel=channel.id,
                    thread=day,
                    platform_id=f"{day}:{digest(text)}",
                    author="",
                    author_name="daily note",
                    text=text,
                    time=time,
                    author_kind=AuthorKind.BOT,
                )
                await into.add(message)
    await into.flush()
    if into.report.read_anything:
        async with into.db.write() as tx:  # no platform knows this channel, so the operator's latest word holds
            await tx.channels.put(channel)
        into.report.note(f"The daily notes are in #{channel.name} in the workspace {workspace}, {readers_of(channel)}.")


def _time_of(file: ImportFile) -> float:
    try:
        return moment(file.name[:10]) + NOON
    except ValueError:
        raise BrokenFile("its name is not a date") from None
