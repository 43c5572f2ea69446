"""Decisions, promises and questions, and what later messages and people's corrections made of them.

An item's row never changes once it is written. Each change is a row of its own with the channel that it was made in, so
an item is worked out anew for each audience, and a private message changes nothing for people outside.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import sqlalchemy as sa

from storage.conversation.messages import Messages, StoredMessage
from storage.memory.entries import Entry
from storage.memory.extra_sources import PendingChanges
from storage.places import Place
from storage.prepared import Prepared
from storage.sources import Source, Sources, Trace, TraceKind
from storage.sources import sources as sources_table
from storage.sql import Json, NumberedRepository, at, batches, columns, numbered
from storage.tracking import TrackedMessages
from storage.upkeep import OF_ENTRY, Condition, Move, Parent, Upkeep, in_their_dm, named_in, owned_by

TEXT_LENGTH = 300
NOBODY = "-"  # as a change's owner or due date: the item no longer has one
_OF_MESSAGE = Parent("message", "message_id")


class ItemKind(StrEnum):
    """What an item is. A request is a question that is put to someone."""

    DECISION = "decision"
    PROMISE = "promise"
    QUESTION = "question"


class ItemStatus(StrEnum):
    """Where an item stands. The first two are a decision's."""

    CURRENT = "current"
    REPLACED = "replaced"
    OPEN = "open"
    DONE = "done"
    DROPPED = "dropped"


LIVE = (ItemStatus.CURRENT, ItemStatus.OPEN)


@dataclass(slots=True, kw_only=True)
class StoredItem:
    """An item as it was first noted."""

    workspace: str
    channel: str
    message_id: int
    time: float  # its message's
    kind: str
    text: str  # empty while its edited message waits to be read again
    owner: str = ""  # the id of whoever decided, owes or is asked
    owed_to: str = ""  # the id of whoever waits for it
    due: str = ""  # an ISO date
    reason: str = ""
    objections: list[int] = field(default_factory=list)  # messages
    drew_on: list[str] = field(default_factory=list)  # the other channels that its words come from
    id: int = 0


@dataclass(slots=True, kw_only=True)
class ItemChange:
    """What a later message, or a person's correction, changed in an item. An empty field is left as it was."""

    workspace: str
    channel: str  # only those who may read it see the change
    item_id: int
    item_message_id: int  # the item's own, so that the change expires with it
    time: float
    message_id: int = 0  # 0 for a correction
    person: str = ""  # who made a correction
    status: str = ""
    owner: str = ""
    due: str = ""
    text: str = ""
    id: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class TrackedItem:
    """An item as one audience sees it."""

    number: int
    kind: str
    status: str
    text: str
    message: StoredMessage
    owner: str
    owed_to: str
    due: str
    reason: str
    objections: list[StoredMessage]
    closed_by: StoredMessage | None = None
    changed_by: tuple[StoredMessage, ...] = ()  # every message that changed it, the closing one too

    @property
    def is_live(self) -> bool:
        return self.status in LIVE

    @property
    def messages(self) -> list[StoredMessage]:
        """Every message that it shows something of."""
        return [self.message, *self.objections, *self.changed_by]


class ItemChanges(NumberedRepository[ItemChange]):
    """The changes to items."""

    record = ItemChange
    table = numbered(
        "item_changes",
        Upkeep(
            erase=(owned_by("person"), named_in("owner"), in_their_dm()),
            move=(Move(),),
            belongs_to=(_OF_MESSAGE, Parent("message", "item_message_id")),
        ),
        *columns(sa.Text, "workspace channel person status owner due text"),
        *columns(sa.BigInteger, "item_id item_message_id message_id"),
        *columns(sa.Double, "time"),
        sa.Index("item_changes_item", "item_id"),
        sa.Index("item_changes_message", "message_id"),
    )

    async def of(self, items: list[int], readable: Collection[str]) -> dict[int, list[ItemChange]]:
        """Each item's changes in the order in which they apply. Corrections come last, so that they stand."""
        c = self.table.c
        changes = defaultdict(list)
        for batch in batches(items):
            for change in await self._where(c.item_id.in_(batch), order=[c.message_id == 0, c.time, c.id]):
                if change.channel in readable:
                    changes[change.item_id].append(change)
        return changes

    async def remove_of_items(self, items: Collection[int]) -> None:
        await self._delete(self.table.c.item_id.in_(items))

    async def remove_of_message(self, message: int) -> None:
        await self._delete(self.table.c.message_id == message)


class Items(NumberedRepository[StoredItem]):
    """The stored items. `readable` is always the ids of the channels that the audience may read."""

    record = StoredItem
    table = numbered(
        "items",
        Upkeep(erase=(named_in("owner"), named_in("owed_to")), move=(Move(),), belongs_to=(_OF_MESSAGE,)),
        *columns(sa.Text, "workspace channel kind text owner owed_to due reason"),
        *columns(sa.BigInteger, "message_id"),
        *columns(sa.Double, "time"),
        *columns(Json(list[int]), "objections"),
        *columns(Json(list[str]), "drew_on"),
        sa.Index("items_channel", "workspace", "channel", "time"),
        sa.Index("items_message", "message_id"),
    )
    _CHANGED = Prepared(
        sa.select(table.c.id)
        .join(ItemChanges.table, ItemChanges.table.c.item_id == table.c.id)
        .where(table.c.message_id.in_(sa.bindparam("messages", expanding=True)))
    )

    async def listed(
        self,
        workspace: str,
        readable: Collection[str],
        *,
        channels: Collection[str] | None = None,
        kinds: Collection[str] = tuple(ItemKind),
        only_live: bool = False,
        limit: int | None = None,
    ) -> list[TrackedItem]:
        """The latest items of the readable channels, or of those among `channels`, oldest first."""
        c = self.table.c
        wanted = [channel for channel in readable if channels is None or channel in channels]
        conditions = [c.workspace == workspace, c.channel.in_(wanted), c.kind.in_([str(kind) for kind in kinds])]
        if only_live:
            conditions.append(self._is_live(readable))
        latest = await self._where(*conditions, order=[c.time.desc(), c.id.desc()], limit=limit)
        return await self._as_seen(latest[::-1], readable)

    async def one(self, workspace: str, number: int, readable: Collection[str]) -> TrackedItem | None:
        stored = await self._where(self.table.c.workspace == workspace, self.table.c.id == number)
        return next(iter(await self._as_seen(stored, readable)), None)

    async def of_messages(self, messages: Collection[int], readable: Collection[str]) -> list[TrackedItem]:
        c = self.table.c
        return await self._as_seen(await self._where(c.message_id.in_(messages), order=[c.time, c.id]), readable)

    async def of_thread(self, place: Place, readable: Collection[str]) -> list[TrackedItem]:
        c = self.table.c
        in_thread = sa.select(Messages.table.c.id).where(at(Messages.table, place))
        return await self._as_seen(await self._where(c.message_id.in_(in_thread), order=[c.time, c.id]), readable)

    async def any_changed(self, messages: Collection[int]) -> bool:
        """Whether anything has changed an item of these messages, for any audience."""
        if not messages:
            return False
        return bool(await self._sql.rows(self._CHANGED, {"messages": list(messages)}))

    async def messages_of_entries(self, entries: Sequence[Entry]) -> dict[int, int]:
        """For each entry that was saved from a message with an item, that message's id."""
        addresses = {entry.id: (entry.channel, entry.message) for entry in entries if entry.message}
        if not addresses:
            return {}
        m = Messages.table.c
        query = sa.select(m.id, m.channel, m.platform_id).where(
            m.workspace == entries[0].workspace,
            m.channel.in_({channel for channel, _ in addresses.values()}),
            m.platform_id.in_({message for _, message in addresses.values()}),
            m.id.in_(sa.select(self.table.c.message_id).where(self.table.c.message_id == m.id)),
        )
        ids = {(row.channel, row.platform_id): row.id for row in await self._sql.run(query)}
        return {entry_id: ids[address] for entry_id, address in addresses.items() if address in ids}

    async def note(self, item: StoredItem, drawn_on: Collection[int]) -> StoredItem:
        """Store an item with the other messages that its words come from.

        An item of a message that is read again takes the place of the old one, and so keeps its number and changes.
        """
        c = self.table.c
        alike = await self._where(c.message_id == item.message_id, c.kind == item.kind, order=[c.id])
        for other in alike:
            if other.text == item.text:
                return other
        emptied = next((other for other in alike if not other.text), None)
        if emptied:
            item.id = emptied.id
            await self.save(item)
        else:
            await self.add(item)
        trace = Trace(TraceKind.ITEM, item.id)
        await Sources(self._sql).record((Source("message", number), trace) for number in drawn_on)
        return item

    async def sources_of(self, item: TrackedItem) -> list[StoredMessage]:
        """The messages that an item's words come from, its own first."""
        c = sources_table.c
        query = sa.select(c.number).where(c.trace_kind == TraceKind.ITEM.value, c.trace_number == item.number)
        others = await Messages(self._sql).many(list((await self._sql.run(query)).scalars()))
        return [item.message, *others.values()]

    async def withdraw(self, message: StoredMessage) -> None:
        """Take back what was noted from an edited or deleted message, and have what is left read again."""
        c = self.table.c
        sources = Sources(self._sql)
        changes = ItemChanges(self._sql)
        await changes.remove_of_message(message.id)
        await OutdatedEntries(self._sql).remove_of_message(message.id)
        await PendingChanges(self._sql).drop_offers_from(message.id)
        drawing = await sources.made_from(message, TraceKind.ITEM)
        homes = await self._where(c.id.in_(drawing))
        # A message's items go together, since reading it again notes all of them.
        messages = {message.id, *(item.message_id for item in homes)}
        for item in await self._where(c.message_id.in_(messages)):
            await sources.forget(Trace(TraceKind.ITEM, item.id))
            if item.message_id == message.id and not message.text:
                await changes.remove_of_items([item.id])
                await self.remove(item.id)
            else:
                await self.save(replace(item, text="", reason="", objections=[], drew_on=[]))
        await TrackedMessages(self._sql).read_again(messages)

    def _is_live(self, readable: Collection[str]) -> Condition:
        c = ItemChanges.table.c
        latest = (
            sa.select(c.status)
            .where(c.item_id == self.table.c.id, c.status != "", c.channel.in_(list(readable)))
            .order_by((c.message_id == 0).desc(), c.time.desc(), c.id.desc())
            .limit(1)
        )
        return sa.func.coalesce(latest.scalar_subquery(), ItemStatus.OPEN.value).in_([str(status) for status in LIVE])

    async def _as_seen(self, stored: Sequence[StoredItem], readable: Collection[str]) -> list[TrackedItem]:
        stored = [item for item in stored if item.text and item.channel in readable]
        changes = await ItemChanges(self._sql).of([item.id for item in stored], readable)
        numbers = {number for item in stored for number in (item.message_id, *item.objections)}
        numbers |= {change.message_id for of_item in changes.values() for change in of_item}
        messages = {
            number: message
            for number, message in (await Messages(self._sql).many(numbers)).items()
            if message.text and not message.withheld and message.channel in readable
        }
        return [
            _with_changes(_as_noted(item, messages, readable), changes[item.id], messages)
            for item in stored
            if item.message_id in messages
        ]


def _as_noted(item: StoredItem, messages: dict[int, StoredMessage], readable: Collection[str]) -> TrackedItem:
    message = messages[item.message_id]
    noted = TrackedItem(
        number=item.id,
        kind=item.kind,
        status=ItemStatus.CURRENT if item.kind == ItemKind.DECISION else ItemStatus.OPEN,
        text=item.text,
        message=message,
        owner=item.owner,
        owed_to=item.owed_to,
        due=item.due,
        reason=item.reason,
        objections=[messages[number] for number in item.objections if number in messages],
    )
    if all(channel in readable for channel in item.drew_on):
        return noted
    return replace(noted, text=" ".join(message.text.split())[:TEXT_LENGTH], reason="")


def _with_changes(item: TrackedItem, changes: list[ItemChange], messages: dict[int, StoredMessage]) -> TrackedItem:
    for change in changes:
        message = messages.get(change.message_id)
        if message:
            item = replace(item, changed_by=(*item.changed_by, message))
        if change.status and change.status != item.status:
            item = replace(item, status=change.status, closed_by=message)
        if change.owner:
            item = replace(item, owner="" if change.owner == NOBODY else change.owner)
        if change.due:
            item = replace(item, due="" if change.due == NOBODY else change.due)
        if change.text:
            item = replace(item, text=change.text)
    return item


@dataclass(slots=True, kw_only=True)
class OutdatedEntry:
    """An entry of memory that a later message has made untrue."""

    entry_id: int
    fingerprint: str  # the entry's at that time. Once it differs, someone has dealt with the entry
    message_id: int
    text: str  # the entry as it should now read
    is_offered: bool = False
    id: int = 0


class OutdatedEntries(NumberedRepository[OutdatedEntry]):
    """The entries that later messages have made untrue."""

    record = OutdatedEntry
    table = numbered(
        "outdated_entries",
        Upkeep(erase=(), move=(), belongs_to=(*OF_ENTRY, _OF_MESSAGE)),
        *columns(sa.BigInteger, "entry_id message_id"),
        *columns(sa.Text, "fingerprint text"),
        *columns(sa.Boolean, "is_offered"),
        sa.Index("outdated_entries_key", "entry_id", "message_id", unique=True),
    )

    async def of(self, entries: Collection[int]) -> list[OutdatedEntry]:
        return await self._where(self.table.c.entry_id.in_(entries), order=[self.table.c.id])

    async def not_offered(self) -> list[OutdatedEntry]:
        return await self._where(~self.table.c.is_offered, order=[self.table.c.id])

    async def remove_of_message(self, message: int) -> None:
        await self._delete(self.table.c.message_id == message)
