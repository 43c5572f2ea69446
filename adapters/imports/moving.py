"""Moves history that was imported into the terminal to a real workspace, by the same rules as an import there."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from adapters.imports.destination import Destination, ImportRequest
from adapters.imports.report import ImportReport
from adapters.terminal.platform import WORKSPACE as TERMINAL
from bot.transcript.retraction import CLOCK_SKEW, clear, traces_of, wording_of
from storage.conversation.messages import StoredMessage
from storage.database import Database
from storage.places import IMPORTED, Channel
from storage.store import Store

UNMOVED = "History that was imported into the terminal is of no use on Slack or Discord until `baton move` is run."
BATCH = 500
# The channel of a transcript or of daily notes is named after twelve hexadecimal digits.
_PLATFORM_ID = re.compile(r"[CDG][A-Z0-9]+|(?![0-9]{12}$)[0-9]+")


@dataclass(frozen=True)
class TriedChannel:
    """A channel of Slack or Discord whose history is in the terminal."""

    channel: Channel
    origin: str  # the workspace that its export named, if that is known

    @property
    def platform_id(self) -> str:
        return self.channel.id.removeprefix(IMPORTED)

    def fits(self, workspace: str) -> bool:
        """Whether a workspace is on the same platform. Only Discord's ids are numbers."""
        return workspace.isdecimal() == self.platform_id.isdecimal()


async def tried_channels(db: Database) -> list[TriedChannel]:
    return [
        TriedChannel(channel, await db.read.bound_names.id_of("import", channel.id))
        for channel in await db.read.channels.of(TERMINAL)
        if channel.id.startswith(IMPORTED) and _PLATFORM_ID.fullmatch(channel.id.removeprefix(IMPORTED))
    ]


async def move_channels(db: Database, home: Path, channels: Sequence[TriedChannel], workspace: str) -> ImportReport:
    """Move channels with their messages and writers. Each part is copied before it is removed, so it can be rerun."""
    into = Destination(db, ImportRequest(home, home, workspace))
    people = {person.id: person for person in await db.read.people.of(TERMINAL)}
    for tried in channels:
        await into.add_channel(replace(tried.channel, workspace=workspace, id=tried.platform_id))
        while messages := await db.read.tried_history.oldest(tried.channel, BATCH):
            writers = {message.author for message in messages} & people.keys()
            await into.add_people(replace(people[writer], workspace=workspace) for writer in writers)
            await _copy(messages, into, tried.platform_id)
            async with db.write() as tx:
                await _clear_traces(tx, messages)
                await tx.tried_history.remove_messages([message.id for message in messages])
        async with db.write() as tx:
            await tx.tried_history.remove_channel(tried.channel)
    if not await tried_channels(db):
        async with db.write() as tx:
            await tx.tried_history.remove_silent_people(TERMINAL)
    return into.report


async def _copy(messages: list[StoredMessage], into: Destination, channel: str) -> None:
    copies = [replace(message, workspace=into.request.workspace, channel=channel, id=0) for message in messages]
    for copy in copies:
        if copy.text:
            await into.add(copy)
    await into.flush()
    async with into.db.write() as tx:  # the empty row of an erased message keeps it from being fetched again
        await tx.messages.add_many([copy for copy in copies if not copy.text])


async def _clear_traces(tx: Store, messages: list[StoredMessage]) -> None:
    """Take the messages out of the terminal's answers, which a later deletion in the workspace would not reach."""
    drawn_on = await tx.tried_history.drawn_on([message.id for message in messages])
    used = [message for message in messages if message.id in drawn_on and message.text]
    if used:
        traces = await traces_of(tx, used, await wording_of(tx, used))
        await clear(tx, traces, min(message.time for message in used) - CLOCK_SKEW)
