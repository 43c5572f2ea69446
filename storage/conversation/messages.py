"""What was said. A person's text is kept here alone, so that an edit or a deletion has one place to change."""

import re
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from storage.conversation.attachments import StoredFiles
from storage.credentials import masked
from storage.erased_people import ErasedPeople, digest_of_id
from storage.index import messages as search_index
from storage.places import Place, Placed
from storage.prepared import Prepared
from storage.sql import (
    Json,
    NumberedRepository,
    at,
    by_id,
    columns,
    given,
    numbered,
    where_is,
)
from storage.upkeep import Stage, Upkeep, named_in

_IMPORT_CACHE = sa.text("PRAGMA cache_size = -32000")  # in KB. A batch touches many pages, and a turn only a few
# How the model cites messages: "[m12]", or "[m12, m15]".
CITATION = re.compile(r""" ?\[(?:ref[ =:]{1,2})?"?m[0-9]{1,15}"?(?:[,;] ?m[0-9]{1,15}){0,20}\]""")


class AuthorKind(StrEnum):
    """Whether a person, another bot or Baton wrote a message."""

    PERSON = "person"
    BOT = "bot"
    BATON = "baton"
    RELAYED = "relayed"  # put on a person's behalf, such as a scheduled task: not their own words


class Withheld(StrEnum):
    """Why Baton does not recall or promote a message by itself."""

    FORGOTTEN = "forgotten"
    ROLLED_BACK = "rolled back"


@dataclass(slots=True)
class StoredMessage(Placed):
    """A chat message as Baton keeps it."""

    platform_id: str
    author: str
    author_name: str
    text: str  # empty once deleted
    time: float
    author_kind: str = AuthorKind.PERSON
    files: list[int] = field(default_factory=list)
    withheld: str = ""
    from_turn: int = 0  # for a post of Baton's: the turn whose answer it is
    from_summary: int = 0  # or the handoff that it shows
    id: int = 0
    is_imported: bool = False  # it came from a file, so the platform may never have had it

    def __post_init__(self) -> None:
        self.text = masked(self.text)  # on its way in, and on its way out if an earlier release stored it

    @property
    def ref(self) -> str:
        return f"m{self.id}"

    @property
    def is_heard(self) -> bool:
        return bool(self.text) and self.author_kind != AuthorKind.BATON and self.withheld != Withheld.ROLLED_BACK


_FIELDS = [other.name for other in fields(StoredMessage) if other.name != "id"]


class Messages(NumberedRepository[StoredMessage]):
    """The stored messages, kept in step with the search index."""

    record = StoredMessage
    table = numbered(
        "messages",
        Upkeep(erase=(named_in("author", "author_name", stage=Stage.MESSAGES),), move=()),
        *columns(sa.Text, "workspace channel thread platform_id author author_name text author_kind withheld"),
        *columns(Json(list[int]), "files"),
        *columns(sa.Double, "time"),
        *(sa.Column(name, sa.BigInteger, nullable=False, server_default="0") for name in ("from_turn", "from_summary")),
        sa.Column("is_imported", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Index("messages_key", "workspace", "channel", "platform_id", unique=True),
        sa.Index("messages_thread", "workspace", "channel", "thread", "id"),
        sa.Index("messages_flow", "workspace", "channel", "time"),
        sa.Index("messages_channel", "workspace", "channel", "id"),
        sa.Index("messages_time", "time"),
    )

    _here = table.select().where(*given(table, "workspace channel thread"))
    _AFTER = Prepared(_here.where(table.c.id > sa.bindparam("number")))
    _NAMES = Prepared(
        _here.with_only_columns(table.c.author, table.c.author_name, table.c.author_kind)
        .order_by(table.c.id.desc())
        .limit(300)
    )

    async def add(self, record: StoredMessage) -> StoredMessage:
        await super().add(record)
        await search_index.add(self._sql, [record])
        return record

    async def add_new(self, record: StoredMessage) -> bool:
        await self._blank_erased([record])
        added = await super().add_new(record)
        if added:
            await search_index.add(self._sql, [record])
        return added

    async def save(self, record: StoredMessage) -> None:
        await super().save(record)
        await search_index.renew(self._sql, record)

    async def remove(self, number: int) -> None:
        await super().remove(number)
        await search_index.drop(self._sql, number)

    async def move(self, workspace: str, former: str, new: str, limit: int) -> int:
        """Give a channel's latest few messages its new id, and return how many. Each must be indexed again."""
        c = self.table.c
        other = self.table.alias()
        twin = other.select().where(
            other.c.workspace == workspace, other.c.channel == new, other.c.platform_id == c.platform_id
        )
        moving = await self._where(
            c.workspace == workspace, c.channel == former, ~twin.exists(), order=[c.id.desc()], limit=limit
        )
        for message in moving:
            await self.save(replace(message, channel=new))
        return len(moving)

    async def add_many(self, batch: list[StoredMessage], is_imported: bool = True) -> list[StoredMessage]:
        """Store the messages that are not stored yet, in order, and return them with their ids."""
        if not batch:
            return []
        for message in batch:
            message.is_imported = is_imported
        await self._blank_erased(batch)
        c = self.table.c
        keys = c.workspace, c.channel, c.platform_id, c.id
        rows = [{name: getattr(stored, name) for name in _FIELDS} for stored in batch]
        if self._sql.is_postgres:
            stored = await self._sql.run(sqlite.insert(self.table).on_conflict_do_nothing().returning(*keys), rows)
        else:  # quicker, and with one writer every later id is this batch's
            await self._sql.run(_IMPORT_CACHE)
            last = (await self._sql.run(sa.select(sa.func.max(c.id)))).scalar() or 0
            await self._sql.repeat(by_id(self.table).add_each_new, rows)
            stored = await self._sql.run(sa.select(*keys).where(c.id > last))
        numbers = {(row.workspace, row.channel, row.platform_id): row.id for row in stored.all()}
        for message in batch:
            message.id = numbers.pop((message.workspace, message.channel, message.platform_id), 0)
        added = [stored for stored in batch if stored.id]
        await search_index.add(self._sql, added)
        return added

    async def _blank_erased(self, messages: list[StoredMessage]) -> None:
        """Empty what people wrote before they were erased. The platform still has it, and so may an export."""
        erased = ErasedPeople(self._sql)
        for workspace in {message.workspace for message in messages}:
            times = await erased.times(workspace)
            for message in messages if times else ():
                if message.workspace == workspace and message.time <= times.get(digest_of_id(message.author), 0):
                    await StoredFiles(self._sql).remove_many(message.files)
                    message.text = message.author = message.author_name = ""
                    message.files = []

    async def with_text_in(self, channel: Place, limit: int) -> list[StoredMessage]:
        """Some of a channel's messages that are not deleted."""
        c = self.table.c
        here = c.workspace == channel.workspace, c.channel == channel.channel
        return await self._where(*here, c.text != "", order=[c.id.desc()], limit=limit)

    async def last_time(self) -> float:
        """When the latest message was written."""
        return (await self._sql.run(sa.select(sa.func.max(self.table.c.time)))).scalar() or 0

    async def find(self, place: Place, message: str) -> StoredMessage | None:
        return await self._find(workspace=place.workspace, channel=place.channel, platform_id=message)

    async def after(self, place: Place, number: int) -> list[StoredMessage]:
        """What others have said in a thread since the row with this id was stored, oldest first."""
        messages = await self._prepared(self._AFTER, number=number, **where_is(place))
        return sorted(
            (message for message in messages if message.is_heard), key=lambda message: (message.time, message.id)
        )

    async def extent(self, place: Place) -> tuple[int, list[int]]:
        """A thread's latest message, and those that are rolled back."""
        c = self.table.c
        here = at(self.table, place)
        last = await self._sql.run(sa.select(sa.func.max(c.id)).where(here))
        hidden = await self._sql.run(sa.select(c.id).where(here, c.withheld == Withheld.ROLLED_BACK))
        return last.scalar() or 0, list(hidden.scalars())

    async def roll_back(self, place: Place, last: int, hidden: list[int]) -> None:
        """Roll back exactly the messages after `last` and those in `hidden`."""
        c = self.table.c
        update = self.table.update().where(at(self.table, place))
        await self._sql.run(update.where(c.withheld == Withheld.ROLLED_BACK).values(withheld=""))
        gone = (c.id > last) | c.id.in_(hidden)
        await self._sql.run(update.where(gone, c.withheld == "").values(withheld=Withheld.ROLLED_BACK))

    async def names(self, place: Place) -> dict[str, str]:
        """The name of everyone but Baton who has written in a thread lately, by id."""
        rows = await self._sql.rows(self._NAMES, where_is(place))
        return {row["author"]: row["author_name"] for row in reversed(rows) if row["author_kind"] != AuthorKind.BATON}
