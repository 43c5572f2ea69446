"""Stretches of a thread's or a channel's messages, and what a backfill compares with the platform's history."""

import math
from collections.abc import Collection
from dataclasses import replace

import sqlalchemy as sa

from storage.conversation.messages import AuthorKind, Messages, StoredMessage
from storage.conversation.threads import Threads
from storage.directory import Channels
from storage.index import fulltext
from storage.index.scope import Period
from storage.places import IMPORTED, Place
from storage.queues import Inbox
from storage.sql import Repository, at, batches
from storage.upkeep import Condition

MANY_HOLDERS = 50  # a word that this many messages hold is common, whoever wrote them
_WORDS_AT_ONCE = 20


class MessageHistory(Repository[StoredMessage]):
    """Reads a thread's messages in order of time."""

    record = StoredMessage
    table = Messages.table

    async def latest_first(self, place: Place) -> list[str]:
        """The platform's ids of a thread's messages."""
        query = sa.select(self.table.c.platform_id).where(at(self.table, place)).order_by(self.table.c.id.desc())
        return list((await self._sql.run(query)).scalars())

    async def by_baton(self, place: Place, since: float) -> list[StoredMessage]:
        """What Baton itself has put in a thread: its posts, and news such as an approved tool's result."""
        c = self.table.c
        is_news = (c.author_kind == AuthorKind.BOT) & ((c.author == "") | (c.author_name == "Baton"))
        return await self._where(at(self.table, place), (c.author_kind == AuthorKind.BATON) | is_news, c.time >= since)

    async def said_by_others(self, workspace: str, words: Collection[str], but: Collection[int]) -> set[str]:
        """Those of these search terms that are in somebody's message, apart from the messages in `but`."""
        c = self.table.c
        wanted = list(words)
        common = set()
        for start in range(0, len(wanted), _WORDS_AT_ONCE):
            batch = wanted[start : start + _WORDS_AT_ONCE]
            postings = await fulltext.postings(self._sql, [[[word]] for word in batch], 2**62, MANY_HOLDERS)
            numbers = {number for posting in postings for number in posting if number not in but}
            by_people = sa.select(c.id, c.workspace).where(c.id.in_(numbers), c.author != "", c.author_name != "Baton")
            others = {row.id for row in await self._sql.run(by_people) if row.workspace == workspace}
            for word, posting in zip(batch, postings, strict=True):
                if len(posting) == MANY_HOLDERS or not others.isdisjoint(posting):
                    common.add(word)
        return common

    async def posted_since(self, place: Place, time: float) -> list[StoredMessage]:
        c = self.table.c
        return await self._where(at(self.table, place), c.author_kind == AuthorKind.BATON, c.time >= time)

    async def latest(self, place: Place, period: Period, limit: int) -> list[StoredMessage]:
        """A thread's, or with no thread all of a channel's, latest first. None is deleted or withheld."""
        c = self.table.c
        bounds = [c.time >= period.start] if math.isfinite(period.start) else []
        if math.isfinite(period.end):
            bounds.append(c.time < period.end)
        standing = c.text != "", c.withheld == ""
        return await self._where(*self._in(place), *bounds, *standing, order=[c.time.desc(), c.id.desc()], limit=limit)

    async def above(self, message: StoredMessage, seconds: float, limit: int) -> list[StoredMessage]:
        """The channel's own messages shortly before one, latest first."""
        c = self.table.c
        before = (
            c.time <= message.time,
            c.time > message.time - seconds,
            c.platform_id != message.platform_id,
            c.text != "",
        )
        channel = self._in(Place(message.workspace, message.channel))
        top = c.thread == c.platform_id
        return await self._where(*channel, top, *before, order=[c.time.desc()], limit=limit)

    async def times_of(self, place: Place, author: str, before: float, limit: int) -> list[float]:
        """When someone wrote their latest messages in a place, latest first."""
        c = self.table.c
        theirs = c.author == author, c.author_kind == AuthorKind.PERSON, c.time < before
        query = sa.select(c.time).where(*self._in(place), *theirs).order_by(c.time.desc()).limit(limit)
        return list((await self._sql.run(query)).scalars())

    async def roots(self, place: Place, threads: Collection[str]) -> list[StoredMessage]:
        """The first messages of some threads of a place's channel."""
        channel = Place(place.workspace, place.channel)
        return await self._where(*self._in(channel), self.table.c.platform_id.in_(threads))

    async def stored(self, place: Place, messages: list[str]) -> set[str]:
        """The platform ids among these that the channel has a row for, deleted or not."""
        c = self.table.c
        query = sa.select(c.platform_id).where(
            *self._in(Place(place.workspace, place.channel)), c.platform_id.in_(messages)
        )
        return set((await self._sql.run(query)).scalars())

    def _in(self, place: Place) -> list[Condition]:
        c = self.table.c
        if place.thread:
            return [at(self.table, place)]
        return [c.workspace == place.workspace, c.channel == place.channel]

    async def received(self, keys: list[str]) -> set[str]:
        """The keys among these that the inbox has seen."""
        key = Inbox.table.c.key
        found = set[str]()
        for batch in batches(keys):
            found.update((await self._sql.run(sa.select(key).where(key.in_(batch)))).scalars())
        return found

    async def workspaces_with(self, channel: str) -> list[str]:
        c = Channels.table.c
        return list((await self._sql.run(sa.select(c.workspace).where(c.id == channel))).scalars())

    async def active_threads(self, workspace: str, since: float, limit: int) -> list[Place]:
        """Baton's threads on the platform, latest first, without the rolling ones of DMs."""
        c = Threads.table.c
        recent = c.workspace == workspace, c.active > since, c.thread != "", ~c.channel.startswith(IMPORTED)
        query = sa.select(c.channel, c.thread).where(*recent).order_by(c.active.desc()).limit(limit)
        return [Place(workspace, row.channel, row.thread) for row in await self._sql.run(query)]


class RecentMessages(Repository[StoredMessage]):
    """Lists the messages that were stored lately and have not been deleted."""

    record = StoredMessage
    table = Messages.table

    async def listed(self, place: Place, after: float) -> list[tuple[Place, str, float]]:
        """The place, the platform's id and the time of each message of a thread, or else of the channel's own."""
        c = self.table.c
        top = c.workspace == place.workspace, c.channel == place.channel, (c.thread == "") | (c.thread == c.platform_id)
        # With "+ 0" the planner cannot read the whole channel by time to find one thread.
        here = (at(self.table, place), c.time + 0 > after) if place.thread else (*top, c.time > after)
        query = sa.select(c.thread, c.platform_id, c.time).where(*here, c.text != "")
        return [(replace(place, thread=row.thread), row.platform_id, row.time) for row in await self._sql.run(query)]

    async def replies(self, channel: Place, threads: list[str]) -> dict[str, int]:
        """How many are stored in each of these threads that has any."""
        c = self.table.c
        here = c.workspace == channel.workspace, c.channel == channel.channel, c.thread.in_(threads)
        query = sa.select(c.thread, sa.func.count().label("stored")).where(
            *here, c.thread != c.platform_id, c.text != ""
        )
        return {row.thread: row.stored for row in await self._sql.run(query.group_by(c.thread))}

    async def threads(self, workspace: str, after: float, limit: int) -> list[Place]:
        """The threads that have replies, latest first."""
        c = self.table.c
        replies = c.thread != "", c.thread != c.platform_id, c.text != "", ~c.channel.startswith(IMPORTED)
        query = sa.select(c.channel, c.thread).where(c.workspace == workspace, c.time > after, *replies)
        query = query.group_by(c.channel, c.thread).order_by(sa.func.max(c.time).desc()).limit(limit)
        return [Place(workspace, row.channel, row.thread) for row in await self._sql.run(query)]
