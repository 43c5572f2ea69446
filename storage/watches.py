"""What people have asked to be told of."""

from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from storage.conversation.messages import Messages, StoredMessage
from storage.credentials import masked
from storage.directory import Channels
from storage.places import Place
from storage.sql import NumberedRepository, Repository, columns, new_table, numbered
from storage.upkeep import Move, Parent, Stage, Upkeep, owned_by


@dataclass(slots=True)
class Watch:
    """One person's wish to hear when some words or some subject come up in a channel."""

    workspace: str
    channel: str
    person: str
    text: str
    is_literal: bool  # the text is words to find, and not a condition to judge
    time: float  # messages from before it do not count
    seen: int = 0  # the last stored message that it has dealt with
    paused_until: float = 0.0
    failures: int = 0  # of the helper model, in a row
    cancelled: float = 0.0  # when. It is kept a while for Undo
    id: int = 0

    def __post_init__(self) -> None:
        self.text = masked(self.text)  # an earlier release may have stored a credential


class Watches(NumberedRepository[Watch]):
    """The stored watches."""

    record = Watch
    table = numbered(
        "watches",
        Upkeep(erase=(owned_by("person", Stage.WAITING),), move=(Move(),)),
        *columns(sa.Text, "workspace channel person text"),
        *columns(sa.Boolean, "is_literal"),
        *columns(sa.Double, "time paused_until cancelled"),
        *columns(sa.BigInteger, "seen failures"),
    )

    async def set_by(self, workspace: str, person: str) -> list[Watch]:
        c = self.table.c
        return await self._where(c.cancelled == 0, c.workspace == workspace, c.person == person, order=[c.id])

    async def in_channel(self, place: Place) -> list[Watch]:
        c = self.table.c
        here = c.workspace == place.workspace, c.channel == place.channel
        return await self._where(c.cancelled == 0, *here, order=[c.id])

    async def newest_message(self) -> int:
        return (await self._sql.run(sa.select(sa.func.max(Messages.table.c.id)))).scalar() or 0

    async def with_news(self) -> list[tuple[Watch, int]]:
        """The watches that have a message or an edit to read, or have lost their channel, with its newest message."""
        c = self.table.c
        messages = Messages.table.c
        here = messages.workspace == c.workspace, messages.channel == c.channel
        newest = sa.select(sa.func.max(messages.id)).where(*here).scalar_subquery()
        edits = WatchedMessages.table.c
        owes_edit = sa.exists().where(edits.watch == c.id, ~edits.was_told)
        channels = Channels.table.c
        is_lost = sa.exists().where(
            channels.workspace == c.workspace, channels.id == c.channel, channels.was_heard, ~channels.is_heard
        )
        query = sa.select(newest, self.table).where(c.cancelled == 0, (newest > c.seen) | owes_edit | is_lost)
        return [(Watch(**dict(zip(c.keys(), row[1:], strict=True))), row[0] or 0) for row in await self._sql.run(query)]

    async def unseen(self, place: Place, after: int, last: int, since: float, limit: int) -> list[StoredMessage]:
        """A channel's next messages, up to the one numbered `last`, that were written since a time."""
        c = Messages.table.c
        here = c.workspace == place.workspace, c.channel == place.channel
        query = sa.select(c.id).where(*here, c.id > after, c.id <= last, c.time >= since)
        ids = list((await self._sql.run(query.order_by(c.id).limit(limit))).scalars())
        messages = await Messages(self._sql).many(ids)
        return [messages[number] for number in ids if number in messages]


@dataclass(frozen=True, kw_only=True)
class WatchedMessage:
    """A message that a watch has told of, or whose edit it has yet to read."""

    watch: int
    message: int
    was_told: bool
    until: float


class WatchedMessages(Repository[WatchedMessage]):
    """Lets a watch fire on an edit, and only once for a message."""

    record = WatchedMessage
    table = new_table(
        "watched_messages",
        Upkeep(erase=(), move=(), belongs_to=(Parent("message", "message"),), lapses=True),
        *columns(sa.BigInteger, "watch message"),
        *columns(sa.Boolean, "was_told"),
        *columns(sa.Double, "until"),
        sa.PrimaryKeyConstraint("watch", "message"),
    )

    async def note_edit(self, watch: int, message: int, until: float) -> None:
        """Have a watch read a message again, unless it has told of it."""
        c = self.table.c
        insert = sqlite.insert(self.table).values(watch=watch, message=message, was_told=False, until=until)
        await self._sql.run(insert.on_conflict_do_update(index_elements=[c.watch, c.message], set_={"until": until}))

    async def edits(self) -> list[WatchedMessage]:
        """The edits that some watch has yet to read."""
        return await self._where(~self.table.c.was_told, order=[self.table.c.message])

    async def drop_edit(self, edit: WatchedMessage) -> None:
        """Note that an edit was read. One that has come since has another `until`, and stays."""
        c = self.table.c
        await self._delete(c.watch == edit.watch, c.message == edit.message, c.until == edit.until, ~c.was_told)

    async def told(self, watch: int, messages: list[int]) -> set[int]:
        c = self.table.c
        return {row.message for row in await self._where(c.watch == watch, c.message.in_(messages), c.was_told)}
