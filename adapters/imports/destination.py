"""Where an import goes. It adds to what Baton knows, and what the live side has stored always stands."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from adapters.imports.files import BrokenFile, ImportFile
from adapters.imports.report import ALREADY, ImportReport
from adapters.terminal.platform import WORKSPACE as TERMINAL
from adapters.terminal.platform import login_name
from bot.clock import Clock
from bot.errors import SetupError
from bot.features.memory.extra_sources import move_to_channel_scope
from bot.naming import id_named
from storage.conversation.messages import StoredMessage
from storage.database import Database
from storage.places import IMPORTED, Channel, Person, Place, Visibility
from storage.state import BoundName

# A transaction of this size takes a fraction of a second, so a serving Baton gets its turn to write.
BATCH = 2_000
BATCH_CHARACTERS = 1_000_000
PEOPLE_BATCH = 200
MAX_JOINED = 20_000  # of one channel
# An id of Slack's or Discord's may be new to Baton, which has not connected yet. A name may not.
_WORKSPACE_ID = re.compile(r"[TE](?=.*[0-9])[A-Z0-9]+|[0-9]{15,}")
_PERSON_ID = re.compile(r"[UW](?=.*[0-9])[A-Z0-9]+|[0-9]{15,}")


def is_workspace_id(text: str) -> bool:
    return bool(_WORKSPACE_ID.fullmatch(text))


@dataclass(frozen=True, slots=True)
class ImportRequest:
    """What `baton import` was asked to import, and where to."""

    path: Path  # absolute
    home: Path
    workspace: str = ""
    user: str = ""
    shared: bool = False

    @property
    def channel(self) -> str:
        """The id of the channel that stands for the path, for what was said outside any platform."""
        return IMPORTED + hashlib.sha256(bytes(self.path)).hexdigest()[:12]


@dataclass
class Destination:
    """Writes imported messages, people and entries to the database."""

    db: Database
    request: ImportRequest
    clock: Clock = field(default_factory=Clock)
    report: ImportReport = field(default_factory=ImportReport)
    progress: Callable[[int, int], None] = lambda records, share: None  # records read; per cent of the bytes done
    announce: Callable[[str], None] = lambda workspace: None  # before anything is written there
    choose: Callable[[list[str]], str] = lambda workspaces: ""  # asks which one is meant, if anyone can be asked
    total_bytes: int = 0
    _announced: set[str] = field(default_factory=set)
    _origin: str = ""  # the workspace that the source being read names
    _bytes: int = 0
    _records: int = 0
    _batch: list[StoredMessage] = field(default_factory=list)
    _characters: int = 0
    _joined: dict[tuple[str, str], set[str]] = field(default_factory=dict)

    async def workspace(self, named: str = "") -> str:
        """Where a source goes. `named` is the workspace that it names itself."""
        known = await self.db.read.channels.workspaces()
        asked = self.request.workspace
        if asked and asked != named and not is_workspace_id(asked):
            asked = id_named(asked, ((each, "") for each in {*known, TERMINAL}), "workspace")
        workspace = asked or named or await self._likely_workspace(known)
        self._origin = named
        if named and workspace == TERMINAL:
            self.report.note(
                "The terminal chat reads only the open channels, and `baton search` all of them. "
                "`baton move` takes this history to the real workspace."
            )
        if workspace not in self._announced:
            self._announced.add(workspace)
            self.announce(workspace)
        return workspace

    async def _likely_workspace(self, known: list[str]) -> str:
        """A source that names none goes where it went before, even if more workspaces have been stored since."""
        earlier = await self.db.read.bound_names.id_of("import", self.request.channel)
        if earlier:
            return earlier
        teams = [each for each in known if each != TERMINAL] or [TERMINAL]
        chosen = teams[0] if len(teams) == 1 else self.choose([*teams, TERMINAL])
        if not chosen:
            raise SetupError(
                f"Several workspaces are stored. Name one with --workspace: {', '.join(teams)}, {TERMINAL}."
            )
        async with self.db.write() as tx:
            await tx.bound_names.put(BoundName("import", self.request.channel, chosen))
        return chosen

    async def owned_workspace(self) -> str:
        """The workspace for what belongs to one person. From then on, `request.user` is their id."""
        workspace = await self.workspace()
        user = self.request.user
        if user and not _PERSON_ID.fullmatch(user):
            people = [(person.id, person.name) for person in await self.db.read.erasure.everyone(workspace)]
            if workspace == TERMINAL:
                people.append((login_name(), login_name()))
            self.request = replace(self.request, user=id_named(user, people, "person"))
        return workspace

    @contextmanager
    def reading(self, file: ImportFile) -> Iterator[None]:
        """A fault ends this file alone."""
        try:
            yield
        except BrokenFile as error:
            self.report.broken(file.path, str(error))
        self._bytes += file.size

    def advance(self, records: int) -> None:
        self._records += records
        self.progress(self._records, min(100, 100 * self._bytes // max(self.total_bytes, 1)))

    async def add(self, message: StoredMessage) -> None:
        if not message.text:
            return self.report.skip("message", "no text")
        message.channel = _stored_id(message.workspace, message.channel)
        if message.thread in await self._joined_threads(message):
            # What Baton lacks of these are commands, its replies to them, and deleted messages. The next turn would
            # take them for news.
            return self.report.skip("message", "in a thread that Baton has followed live")
        self._batch.append(message)
        self._characters += len(message.text)
        if len(self._batch) >= BATCH or self._characters >= BATCH_CHARACTERS:
            await self.flush()
        return None

    async def _joined_threads(self, message: StoredMessage) -> set[str]:
        key = (message.workspace, message.channel)
        if key not in self._joined:
            self._joined[key] = {
                thread.thread for thread in await self.db.read.threads.recent(message.place, MAX_JOINED)
            }
        return self._joined[key]

    async def flush(self) -> None:
        """Store the messages that have been gathered.

        A message that was deleted live has left an empty row, so it counts as stored.
        """
        batch = self._batch
        self._batch = []
        self._characters = 0
        if not batch:
            return
        async with self.db.write() as tx:
            added = len(await tx.messages.add_many(batch))
        self.report.taken["message"] += added
        self.report.skip("message", ALREADY, len(batch) - added)
        self.advance(len(batch))

    async def add_people(self, people: Iterable[Person]) -> None:
        waiting = list(people)
        for start in range(0, len(waiting), PEOPLE_BATCH):
            async with self.db.write() as tx:
                for person in waiting[start : start + PEOPLE_BATCH]:
                    if not await tx.people.get(person.workspace, person.id):
                        await tx.people.put(person)
                        self.report.taken["person"] += 1

    async def add_channel(self, channel: Channel, is_guess: bool = False) -> None:
        """Store a channel that is not stored yet.

        A stored channel changes in one case: an earlier import found it open, and this one knows that it is not.
        """
        channel = replace(channel, id=_stored_id(channel.workspace, channel.id))
        place = Place(channel.workspace, channel.id)
        is_open = channel.visibility is Visibility.OPEN
        async with self.db.write() as tx:
            if self._origin and channel.workspace == TERMINAL:
                await tx.bound_names.put(BoundName("import", channel.id, self._origin))
            if not await tx.channels.get(channel.workspace, channel.id):
                await tx.channels.put(channel)
                self.report.taken["open channel" if is_open else "private channel"] += 1
                if is_open:
                    await tx.channel_states.change(place, is_open_by_import=True)
            elif not (is_open or is_guess) and (await tx.channel_states.of(place)).is_open_by_import:
                await tx.channels.put(channel)
                await tx.channel_states.change(place, is_open_by_import=False)
                await move_to_channel_scope(tx, channel, self.clock.now())
                self.report.note(f"#{channel.name or channel.id} is no longer open: this export shows that it is not.")


def _stored_id(workspace: str, channel: str) -> str:
    """The id under which an imported channel is stored.

    The terminal cannot look up another platform's channel. Under this id, what the export says of it holds.
    """
    if workspace == TERMINAL:
        return IMPORTED + channel.removeprefix(IMPORTED)
    return channel
