"""Small records that count only until a time. The retention sweep prunes them after it."""

from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from storage.places import Person, Place, Placed
from storage.sql import NumberedRepository, Repository, at, columns, new_table, numbered, where_is
from storage.upkeep import Move, Upkeep, holding_their_id, in_their_dm, named_in, owned_by


@dataclass(frozen=True, slots=True)
class Stop:
    """Tells whichever process works on an inbox item to stop."""

    item_id: int
    until: float


class Stops(Repository[Stop]):
    """The stops that people have asked for."""

    record = Stop
    table = new_table(
        "stops",
        Upkeep(erase=(), move=(), lapses=True),
        sa.Column("item_id", sa.BigInteger, primary_key=True, autoincrement=False),
        *columns(sa.Double, "until"),
    )

    async def among(self, item_ids: Collection[int], now: float) -> list[int]:
        stops = await self._where(self.table.c.item_id.in_(item_ids), self.table.c.until > now)
        return [stop.item_id for stop in stops]


@dataclass(frozen=True, kw_only=True)
class RecentReaction:
    """A reaction, or its removal, that some process has just taken in."""

    workspace: str
    channel: str
    platform_id: str  # of the message
    emoji: str
    person: str
    added: bool
    until: float


class RecentReactions(Repository[RecentReaction]):
    """Lets processes that share a database tell a reaction from its copies."""

    record = RecentReaction
    table = new_table(
        "recent_reactions",
        Upkeep(erase=(owned_by("person"),), move=(), lapses=True),
        *columns(sa.Text, "workspace channel platform_id emoji person"),
        *columns(sa.Boolean, "added"),
        *columns(sa.Double, "until"),
        sa.PrimaryKeyConstraint("workspace", "channel", "platform_id", "emoji", "person", "added"),
    )

    async def like(self, reaction: RecentReaction, now: float) -> list[RecentReaction]:
        """The recent reactions with the same emoji on the same message, whoever made them."""
        same = [
            self.table.c[name] == getattr(reaction, name) for name in ("workspace", "channel", "platform_id", "emoji")
        ]
        return await self._where(*same, self.table.c.until > now)


@dataclass(slots=True, kw_only=True)
class SentNote:
    """One note that counts against its sender's limits."""

    workspace: str
    sender: str
    recipient: str
    until: float
    id: int = 0


class SentNotes(NumberedRepository[SentNote]):
    """The notes of the last hour."""

    record = SentNote
    table = numbered(
        "sent_notes",
        Upkeep(erase=(owned_by("sender"), named_in("recipient")), move=(), lapses=True),
        *columns(sa.Text, "workspace sender recipient"),
        *columns(sa.Double, "until"),
    )

    async def recipients(self, sender: Person, now: float) -> list[str]:
        """The recipient of each note that still counts."""
        c = self.table.c
        notes = await self._where(c.workspace == sender.workspace, c.sender == sender.id, c.until > now)
        return [note.recipient for note in notes]


@dataclass(frozen=True, slots=True)
class DoneAction:
    """A change that a turn has made, and must not make again."""

    digest: str  # of the turn and the change, so that it holds nobody's words
    until: float


class DoneActions(Repository[DoneAction]):
    """The changes that the model has made lately."""

    record = DoneAction
    table = new_table(
        "done_actions",
        Upkeep(erase=(), move=(), lapses=True),
        sa.Column("digest", sa.Text, primary_key=True),
        *columns(sa.Double, "until"),
    )

    async def has(self, digest: str) -> bool:
        return bool(await self._find(digest=digest))


@dataclass(frozen=True, slots=True)
class CapWarning:
    """That someone has been told of one spending cap in one day or month."""

    budget: str  # the key of its running total
    cap: float
    stage: str  # who was told what: "asker", "admins near" or "admins reached"
    until: float


class CapWarnings(Repository[CapWarning]):
    """Keeps each warning from being given twice."""

    record = CapWarning
    table = new_table(
        "cap_warnings",
        Upkeep(erase=(holding_their_id("budget"),), move=(), lapses=True),
        *columns(sa.Text, "budget stage"),
        *columns(sa.Double, "cap until"),
        sa.PrimaryKeyConstraint("budget", "cap", "stage"),
    )
    KEPT_SECONDS = 40 * 86_400  # longer than a month

    async def was_given(self, budget: str, cap: float, stage: str) -> bool:
        return bool(await self._find(budget=budget, cap=cap, stage=stage))

    async def note(self, budget: str, cap: float, stage: str, now: float) -> None:
        await self.put(CapWarning(budget, cap, stage, now + self.KEPT_SECONDS))


@dataclass(slots=True)
class FallbackNotice(Placed):
    """That a thread was told of a fallback model, and not yet that the main one is back."""

    model: str
    until: float


class FallbackNotices(Repository[FallbackNotice]):
    """The threads that a fallback model answered last."""

    record = FallbackNotice
    table = new_table(
        "fallback_notices",
        Upkeep(erase=(in_their_dm(),), move=(Move(unique=("thread",)),), lapses=True),
        *columns(sa.Text, "workspace channel thread model"),
        *columns(sa.Double, "until"),
        sa.PrimaryKeyConstraint("workspace", "channel", "thread"),
    )
    KEPT_SECONDS = 30 * 86_400

    async def model_in(self, place: Place) -> str:
        notice = await self._find(**where_is(place))
        return notice.model if notice else ""

    async def note(self, place: Place, model: str, now: float) -> None:
        """Record which fallback answered. With no model, the main one is back."""
        if model:
            await self.put(FallbackNotice(*place.parts, model, now + self.KEPT_SECONDS))
        else:
            await self._delete(at(self.table, place))
