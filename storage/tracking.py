"""How far the tracker has read, where it is switched on, and what it may still spend."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from storage.conversation.messages import AuthorKind, Messages, StoredMessage
from storage.places import Place
from storage.sql import Repository, columns, new_table, only_where
from storage.upkeep import Condition, Move, Parent, Upkeep

SET_ASIDE_AFTER = 6  # failures. Later messages then go first, so that one message cannot hold up a channel


def _by_people() -> list[Condition]:
    m = Messages.table.c
    return [m.author_kind == AuthorKind.PERSON, m.text != "", m.withheld == ""]


@dataclass(frozen=True, slots=True, kw_only=True)
class TrackedMessage:
    """Whether the tracker has read a message. Imported and fetched history has no row until it is read."""

    number: int
    is_waiting: bool = True
    is_to_baton: bool = False
    failures: int = 0  # of the batches that began with it
    retry_at: float = 0


class TrackedMessages(Repository[TrackedMessage]):
    """The tracker's queue, and its record of what it has read."""

    record = TrackedMessage
    table = new_table(
        "tracked_messages",
        Upkeep(erase=(), move=(), belongs_to=(Parent("message", "number"),)),
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False),
        *columns(sa.Boolean, "is_waiting is_to_baton"),
        *columns(sa.BigInteger, "failures"),
        *columns(sa.Double, "retry_at"),
        sa.Index("tracked_messages_waiting", "number", **only_where("is_waiting")),
    )

    async def of(self, numbers: Collection[int]) -> dict[int, TrackedMessage]:
        """The row of each of these messages. One that has none counts as waiting."""
        rows = {row.number: row for row in await self._where(self.table.c.number.in_(numbers))}
        return {number: rows.get(number, TrackedMessage(number=number)) for number in numbers}

    async def queue(self, message: int, is_to_baton: bool) -> None:
        await self._change(TrackedMessage(number=message), is_to_baton=is_to_baton)

    async def mark_read(self, message: int) -> None:
        await self._change(TrackedMessage(number=message), is_waiting=False, failures=0, retry_at=0)

    async def note_failure(self, row: TrackedMessage, retry_at: float) -> None:
        await self._change(row, failures=row.failures + 1, retry_at=retry_at)

    async def read_again(self, messages: Collection[int]) -> None:
        await self._sql.run(self.table.update().where(self.table.c.number.in_(messages)).values(is_waiting=True))

    async def forget_waiting(self, place: Place) -> None:
        """Take a channel's messages out of the queue."""
        m = Messages.table.c
        in_channel = sa.select(m.id).where(m.workspace == place.workspace, m.channel == place.channel)
        await self._delete(self.table.c.is_waiting, self.table.c.number.in_(in_channel))

    async def unread_counts(self, with_history: bool = False) -> dict[Place, int]:
        """How many unread messages each channel has, if any."""
        m = Messages.table.c
        query = self._unread(with_history, m.workspace, m.channel, sa.func.count().label("messages"))
        rows = await self._sql.run(query.group_by(m.workspace, m.channel))
        return {Place(row.workspace, row.channel): row.messages for row in rows}

    async def count_waiting(self, workspace: str, channels: Collection[str], before: float) -> int:
        m = Messages.table.c
        query = self._unread(False, sa.func.count())
        result = await self._sql.run(query.where(m.workspace == workspace, m.channel.in_(channels), m.time < before))
        return result.scalar() or 0

    async def first_of(self, place: Place, limit: int) -> list[StoredMessage]:
        """The first messages that people wrote in a channel."""
        m = Messages.table.c
        query = sa.select(m.id).where(m.workspace == place.workspace, m.channel == place.channel, *_by_people())
        return await self._messages(query.order_by(m.time).limit(limit))

    async def unread(
        self, workspace: str, channels: Collection[str], limit: int, with_history: bool = False
    ) -> list[StoredMessage]:
        """The messages to read next, oldest first."""
        m = Messages.table.c
        is_set_aside = sa.func.coalesce(self.table.c.failures, 0) >= SET_ASIDE_AFTER
        query = self._unread(with_history, m.id).where(m.workspace == workspace, m.channel.in_(channels))
        return await self._messages(query.order_by(is_set_aside, m.time, m.id).limit(limit))

    async def unanswered_mentions(
        self, workspace: str, channels: Collection[str], person: str, name: str, *, since: float, limit: int
    ) -> list[StoredMessage]:
        """The unread messages that hold `@name`, in threads where that person has not written since. Latest first."""
        m = Messages.table.c
        reply = Messages.table.alias()
        same_thread = [reply.c[column] == m[column] for column in ("workspace", "channel", "thread")]
        answered = reply.select().where(*same_thread, reply.c.author == person, reply.c.time >= m.time).exists()
        query = self._unread(True, m.id).where(
            m.workspace == workspace,
            m.channel.in_(channels),
            m.time >= since,
            m.text.contains(f"@{name}", autoescape=True),
            ~answered,
        )
        return await self._messages(query.order_by(m.time.desc()).limit(limit))

    def _unread(self, with_history: bool, *wanted: Any) -> sa.Select[Any]:
        c = self.table.c
        m = Messages.table.c
        if with_history:
            joined = Messages.table.outerjoin(self.table, c.number == m.id)
            return sa.select(*wanted).select_from(joined).where(c.number.is_(None) | c.is_waiting, *_by_people())
        # As a subquery the few waiting rows lead, and no channel is scanned.
        waiting = sa.select(c.number).where(sa.text("is_waiting")).correlate(None)
        joined = Messages.table.join(self.table, c.number == m.id)
        return sa.select(*wanted).select_from(joined).where(m.id.in_(waiting), *_by_people())

    async def _messages(self, query: sa.Select[Any]) -> list[StoredMessage]:
        numbers = list((await self._sql.run(query)).scalars())
        messages = await Messages(self._sql).many(numbers)
        return [messages[number] for number in numbers if number in messages]


@dataclass(frozen=True, slots=True, kw_only=True)
class TrackedChannel:
    """What people have set about tracking in a channel."""

    workspace: str
    channel: str
    choice: str = ""  # "on" or "off", once someone has chosen
    is_by_admin: bool = False
    owes_notice: bool = False  # Baton was here before it tracked anything, and has not said so yet


class TrackedChannels(Repository[TrackedChannel]):
    """A row for each channel that differs from the defaults."""

    record = TrackedChannel
    table = new_table(
        "tracked_channels",
        Upkeep(erase=(), move=(Move(unique=()),)),
        *columns(sa.Text, "workspace channel choice"),
        *columns(sa.Boolean, "is_by_admin owes_notice"),
        sa.PrimaryKeyConstraint("workspace", "channel"),
    )

    async def of(self, workspace: str, channel: str) -> TrackedChannel:
        stored = await self._find(workspace=workspace, channel=channel)
        return stored or TrackedChannel(workspace=workspace, channel=channel)

    async def note_told(self, state: TrackedChannel) -> None:
        await self.put(replace(state, owes_notice=False))


@dataclass(frozen=True, slots=True)
class TrackingDebt:
    """The input tokens that the tracker has taken in a workspace beyond what its messages allow."""

    workspace: str
    tokens: int


class TrackingDebts(Repository[TrackingDebt]):
    """A row for each workspace that has been tracked."""

    record = TrackingDebt
    table = new_table(
        "tracking_debts",
        Upkeep(erase=(), move=()),
        sa.Column("workspace", sa.Text, primary_key=True),
        *columns(sa.BigInteger, "tokens"),
    )

    async def of(self, workspace: str) -> int:
        stored = await self._find(workspace=workspace)
        return stored.tokens if stored else 0
