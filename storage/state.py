"""Where Baton stands with the installation, each workspace and each channel."""

from dataclasses import dataclass
from typing import TypedDict, Unpack

import sqlalchemy as sa

from storage.places import Place, Placed
from storage.prepared import Prepared
from storage.sql import Repository, columns, given, new_table
from storage.upkeep import Move, Upkeep, in_their_dm


@dataclass(frozen=True, kw_only=True)
class InstallationState:
    """What holds for the whole database."""

    id: int = 1  # there is one row
    identity: str = ""  # numbers and revisions in a home's files mean nothing in a database that has another
    scrub_owed: str = ""  # a new random word after each deletion, until the file has been scrubbed
    last_enrolled: int = 0  # the last entry that was read to find who needs a review of their profile


class InstallationChanges(TypedDict, total=False):
    """The fields of `InstallationState` that can be set."""

    identity: str
    scrub_owed: str
    last_enrolled: int


class Installation(Repository[InstallationState]):
    """The installation's one row."""

    record = InstallationState
    table = new_table(
        "installation",
        Upkeep(erase=(), move=()),
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        *columns(sa.Text, "identity scrub_owed"),
        *columns(sa.BigInteger, "last_enrolled"),
    )

    async def get(self) -> InstallationState:
        return await self._first() or InstallationState()

    async def change(self, **changes: Unpack[InstallationChanges]) -> None:
        await self._change(InstallationState(), **changes)


@dataclass(frozen=True, kw_only=True)
class WorkspaceState:
    """How much of a workspace's events Baton has. Each time is 0 until it is known."""

    workspace: str
    first_start: float = 0  # nothing from before it is answered
    heard_until: float = 0  # every event up to then has arrived
    last_gap: float = 0  # when some process last found that it had missed events


class WorkspaceChanges(TypedDict, total=False):
    """The fields of `WorkspaceState` that can be set."""

    first_start: float
    heard_until: float
    last_gap: float


class WorkspaceStates(Repository[WorkspaceState]):
    """A row for each workspace that Baton has served."""

    record = WorkspaceState
    table = new_table(
        "workspace_states",
        Upkeep(erase=(), move=()),
        sa.Column("workspace", sa.Text, primary_key=True),
        *columns(sa.Double, "first_start heard_until last_gap"),
    )
    _ONE = Prepared(table.select().where(*given(table, "workspace")))

    async def of(self, workspace: str) -> WorkspaceState:
        states = await self._prepared(self._ONE, workspace=workspace)
        return states[0] if states else WorkspaceState(workspace=workspace)

    async def change(self, workspace: str, **changes: Unpack[WorkspaceChanges]) -> None:
        await self._change(WorkspaceState(workspace=workspace), **changes)

    async def forget_progress(self) -> None:
        """Make the next start fetch nothing that was missed."""
        await self._sql.run(self.table.update().values(heard_until=0))
        await self._sql.run(BackfillProgress.table.delete())


@dataclass(slots=True)
class ReadUntil(Placed):
    """How far a backfill has read one channel or thread."""

    time: float


class BackfillProgress(Repository[ReadUntil]):
    """Lets a backfill that was cut off go on. A workspace's rows go when its backfill ends."""

    record = ReadUntil
    table = new_table(
        "backfill_progress",
        Upkeep(erase=(in_their_dm(),), move=()),
        *columns(sa.Text, "workspace channel thread"),
        *columns(sa.Double, "time"),
        sa.PrimaryKeyConstraint("workspace", "channel", "thread"),
    )

    async def of(self, workspace: str) -> dict[Place, float]:
        return {row.place: row.time for row in await self._where(self.table.c.workspace == workspace)}

    async def clear(self, workspace: str) -> None:
        await self._delete(self.table.c.workspace == workspace)


@dataclass(frozen=True, kw_only=True)
class ChannelState:
    """What people have set in a channel, and what Baton has told it."""

    workspace: str
    channel: str
    is_muted: bool = False
    was_greeted: bool = False
    knows_memory_is_full: bool = False
    is_open_by_import: bool = False  # only an export says that it is open, so a later export may say otherwise
    paused_until: float = 0  # the platform asked for no more posts until then


class ChannelChanges(TypedDict, total=False):
    """The fields of `ChannelState` that can be set."""

    is_muted: bool
    was_greeted: bool
    knows_memory_is_full: bool
    is_open_by_import: bool
    paused_until: float


class ChannelStates(Repository[ChannelState]):
    """A row for each channel that differs from the defaults."""

    record = ChannelState
    table = new_table(
        "channel_states",
        Upkeep(erase=(in_their_dm(),), move=(Move(unique=()),)),
        *columns(sa.Text, "workspace channel"),
        *columns(sa.Boolean, "is_muted was_greeted knows_memory_is_full is_open_by_import"),
        *columns(sa.Double, "paused_until"),
        sa.PrimaryKeyConstraint("workspace", "channel"),
    )
    _ONE = Prepared(table.select().where(*given(table, "workspace channel")))

    async def of(self, place: Place) -> ChannelState:
        states = await self._prepared(self._ONE, workspace=place.workspace, channel=place.channel)
        if states:
            return states[0]
        return ChannelState(workspace=place.workspace, channel=place.channel)

    async def change(self, place: Place, **changes: Unpack[ChannelChanges]) -> None:
        await self._change(ChannelState(workspace=place.workspace, channel=place.channel), **changes)


@dataclass(frozen=True, slots=True)
class ModelChoice:
    """The model that an admin picked for a channel."""

    channel: str
    model: str  # its full name


class ModelChoices(Repository[ModelChoice]):
    """The admins' choices of models."""

    record = ModelChoice
    table = new_table(
        "model_choices",
        Upkeep(erase=(in_their_dm(),), move=()),  # `ModelRouter.follow` moves them, since the settings count too
        sa.Column("channel", sa.Text, primary_key=True),
        *columns(sa.Text, "model"),
    )

    async def by_channel(self) -> dict[str, str]:
        return {choice.channel: choice.model for choice in await self._where()}

    async def choose(self, channel: str, model: str) -> None:
        """Store a channel's model. With no model, the channel goes back to the settings."""
        if model:
            await self.put(ModelChoice(channel, model))
        else:
            await self._delete(self.table.c.channel == channel)


@dataclass(frozen=True, slots=True)
class BoundName:
    """The id that a name stood for when Baton first met it."""

    kind: str  # workspace, channel or person for a name in the settings; "import" for a file's workspace
    name: str
    id: str


class BoundNames(Repository[BoundName]):
    """Keeps a name from coming to mean someone or something else."""

    record = BoundName
    table = new_table(
        "bound_names",
        Upkeep(erase=(), move=()),  # an erased admin's name must not become free for another to take
        *columns(sa.Text, "kind name id"),
        sa.PrimaryKeyConstraint("kind", "name"),
    )

    async def id_of(self, kind: str, name: str) -> str:
        bound = await self._find(kind=kind, name=name)
        return bound.id if bound else ""
