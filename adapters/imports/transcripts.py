"""Files of sessions. Their text becomes messages, and their outline is kept for analysis."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from adapters.imports.destination import BATCH, BATCH_CHARACTERS, Destination
from adapters.imports.files import BrokenFile, ImportFile
from adapters.imports.json_reader import MISSHAPEN, beginning, items, lines, string
from adapters.imports.personal_exports import as_session
from adapters.imports.report import ALREADY, readers_of
from adapters.imports.sessions import ImportedMessage, ImportedSession, digest, read_session
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.insights.transcripts import Transcript
from storage.places import Channel, Visibility

_LIST = re.compile(r"\[\s*\{")
_INDENTED = re.compile(r"\{[ \t]*\n")


class TranscriptImport:
    """Imports files of other assistants' sessions."""

    def __init__(self, workspace: str, into: Destination, is_personal: bool = False) -> None:
        request = into.request
        visibility = Visibility.OPEN if request.shared else Visibility.PRIVATE
        self._channel = Channel(
            workspace=workspace,
            id=f"{request.channel}-own" if is_personal else request.channel,
            name=string(request.path.stem),
            visibility=visibility,
            partner=request.user if is_personal and not request.shared else "",
        )
        self._into = into
        self._report = into.report
        self._name = request.user or "user"
        self._batch: list[ImportedSession] = []
        self._turns = 0
        self._characters = 0

    async def run(self, files: list[ImportFile]) -> None:
        db = self._into.db
        channel = self._channel
        person = await db.read.people.get(channel.workspace, self._into.request.user)
        if person:
            self._name = person.name
        if await db.read.channels.get(channel.workspace, channel.id):
            await self._put_channel()
        for file in files:
            with self._into.reading(file):
                for session in self._sessions(file):
                    self._batch.append(session)
                    self._turns += len(session.turns)
                    self._characters += sum(len(turn.text) for turn in session.turns)
                    if self._turns >= BATCH or self._characters >= BATCH_CHARACTERS:
                        await self._flush()
        await self._flush()
        if await db.read.channels.get(channel.workspace, channel.id):
            who = readers_of(channel)
            self._report.note(f"The transcripts are in #{channel.name} in the workspace {channel.workspace}, {who}.")

    async def _put_channel(self) -> None:
        """Store the channel that stands for the imported file.

        No platform knows this channel, so the operator's latest word on it holds.
        """
        async with self._into.db.write() as tx:
            await tx.channels.put(self._channel)

    def _sessions(self, file: ImportFile) -> Iterator[ImportedSession]:
        for where, record in _records(file):
            if isinstance(record, BrokenFile):
                self._report.broken(file.path, f"{where}: {record}")
                continue
            try:
                session = read_session(as_session(record), self._into.clock.now())
            except MISSHAPEN:
                self._report.misshapen("session", file.path, where)
                continue
            if session.turns:
                yield session
            else:
                self._report.skip("session", "no messages")

    async def _flush(self) -> None:
        batch = self._batch
        self._batch = []
        self._turns = 0
        self._characters = 0
        if not batch:
            return
        async with self._into.db.write() as tx:
            stored = await tx.transcripts.opening_with(self._channel.workspace, {session.opening for session in batch})
            changed = self._changed(batch, stored)
            # One for each new step; a step with no text keeps the id 0.
            by_session = [self._new_messages(transcript, session) for transcript, session in changed]
            added = await tx.messages.add_many(
                [message for messages in by_session for message in messages if message.text]
            )
            rows = {(stored.thread, stored.platform_id): stored.id for stored in added}
            for (transcript, session), messages in zip(changed, by_session, strict=True):
                for turn, message in zip(session.turns[len(transcript.steps) :], messages, strict=True):
                    transcript.steps.append(
                        (turn.role, rows.get((message.thread, message.platform_id), 0), turn.results)
                    )
                if transcript.id:
                    await tx.transcripts.save(transcript)
            new = [transcript for transcript, _ in changed if not transcript.id]
            await tx.transcripts.add_many(new)
            if new:
                await tx.channels.put(self._channel)
        self._report.taken.update({"session": len(new), "grown session": len(changed) - len(new)})
        self._report.taken["message"] += len(added)
        self._report.skip("session", ALREADY, len(batch) - len(changed))
        self._into.advance(sum(len(session.turns) for session in batch))

    def _changed(
        self, batch: list[ImportedSession], stored: list[Transcript]
    ) -> list[tuple[Transcript, ImportedSession]]:
        """The sessions that are new or have grown.

        Two are the same if they have one id and one of them is the start of the other.
        """
        known: defaultdict[str, list[Transcript]] = defaultdict(list)
        for transcript in stored:
            known[transcript.opening].append(transcript)
        changed: dict[str, tuple[Transcript, ImportedSession]] = {}
        for session in batch:
            digests = session.digests
            namesakes = known[session.opening]
            if any(transcript.digests.startswith(digests) for transcript in namesakes):
                continue
            same = next((transcript for transcript in namesakes if digests.startswith(transcript.digests)), None)
            if not same:
                same = Transcript(
                    workspace=self._channel.workspace,
                    channel=self._channel.id,
                    thread=f"{session.id[:64]}-{digest(session.id, digests)}",
                    session=session.id,
                    time=session.turns[0].time,
                    steps=[],
                    opening=session.opening,
                    digests="",
                )
                namesakes.append(same)
            same.digests = digests
            changed[same.thread] = same, session
        return list(changed.values())

    def _new_messages(self, transcript: Transcript, session: ImportedSession) -> list[StoredMessage]:
        def message(position: int, turn: ImportedMessage) -> StoredMessage:
            by_person = turn.role == "user"
            return StoredMessage(
                workspace=transcript.workspace,
                channel=transcript.channel,
                thread=transcript.thread,
                platform_id=f"{transcript.thread}:{position}",
                author=self._into.request.user if by_person else "",
                author_name=self._name if by_person else turn.role,
                text=turn.text,
                time=turn.time,
                author_kind=AuthorKind.PERSON if by_person else AuthorKind.BOT,
            )

        done = len(transcript.steps)
        return [message(position, turn) for position, turn in enumerate(session.turns[done:], done + 1)]


def _records(file: ImportFile) -> Iterator[tuple[str, Any]]:
    """Read a file's sessions. One session a line, whatever the file is called; or else a list of them, or one alone."""
    start = beginning(file)
    is_list = bool(_LIST.match(start))
    if is_list or _INDENTED.match(start):
        return ((f"session {n}", record) for n, record in enumerate(items(file, "item" if is_list else ""), 1))
    return ((f"line {number}", record) for number, record in lines(file))
