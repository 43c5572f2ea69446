"""What is stored of the last days, for a catch-up to compare with the platform's history."""

from dataclasses import replace

import sqlalchemy as sa

from storage.conversation.messages import Messages, StoredMessage
from storage.places import IMPORTED, Place
from storage.sql import Repository, at


class RecentMessages(Repository[StoredMessage]):
    """Lists the messages that were stored lately and have not been deleted."""

    record = StoredMessage
    table = Messages.table

    async def listed(self, place: Place, after: float) -> list[tuple[Place, str, float]]:
        """The place, the platform's id and the time of each message of a thread, or else of the channel's own."""
        c = self.table.c
        top = c.workspace == place.workspace, c.channel == place.channel, (c.thread == "") | (c.thread == c.message)
        # With "+ 0" the planner cannot read the whole channel by time to find one thread.
        here = (at(self.table, place), c.time + 0 > after) if place.thread else (*top, c.time > after)
        query = sa.select(c.thread, c.message, c.time).where(*here, c.text != "")
        return [(replace(place, thread=row.thread), row.message, row.time) for row in await self._sql.run(query)]

    async def replies(self, channel: Place, threads: list[str]) -> dict[str, int]:
        """How many are stored in each of these threads that has any."""
        c = self.table.c
        here = c.workspace == channel.workspace, c.channel == channel.channel, c.thread.in_(threads)
        query = sa.select(c.thread, sa.func.count().label("stored")).where(*here, c.thread != c.message, c.text != "")
        return {row.thread: row.stored for row in await self._sql.run(query.group_by(c.thread))}

    async def threads(self, workspace: str, after: float, limit: int) -> list[Place]:
        """Those that have replies, latest first."""
        c = self.table.c
        replies = c.thread != "", c.thread != c.message, c.text != "", ~c.channel.startswith(IMPORTED)
        query = sa.select(c.channel, c.thread).where(c.workspace == workspace, c.time > after, *replies)
        query = query.group_by(c.channel, c.thread).order_by(sa.func.max(c.time).desc()).limit(limit)
        return [Place(workspace, row.channel, row.thread) for row in await self._sql.run(query)]
