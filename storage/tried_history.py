"""Reads and removes imported history, for moving it to another workspace."""

import sqlalchemy as sa

from storage.conversation.messages import Messages, StoredMessage
from storage.directory import Channels, People
from storage.places import Channel
from storage.sources import sources
from storage.sql import Repository, delete_children


class TriedHistory(Repository[StoredMessage]):
    """The messages of a channel that was imported to try Baton."""

    record = StoredMessage
    table = Messages.table

    async def oldest(self, channel: Channel, limit: int) -> list[StoredMessage]:
        c = self.table.c
        return await self._where(c.workspace == channel.workspace, c.channel == channel.id, order=[c.id], limit=limit)

    async def drawn_on(self, numbers: list[int]) -> set[int]:
        """Those of these messages from which some stored text was made."""
        query = sa.select(sources.c.number).where(sources.c.kind == "message", sources.c.number.in_(numbers))
        return set((await self._sql.run(query)).scalars())

    async def remove_messages(self, numbers: list[int]) -> None:
        for number in numbers:
            await Messages(self._sql).remove(number)
        await delete_children(self._sql, "message", numbers)

    async def remove_channel(self, channel: Channel) -> None:
        c = Channels.table.c
        await self._sql.run(Channels.table.delete().where(c.workspace == channel.workspace, c.id == channel.id))

    async def remove_silent_people(self, workspace: str) -> None:
        """Remove the people of whom no message is left. The terminal's own person is looked up again."""
        c = People.table.c
        writers = sa.select(self.table.c.author).where(self.table.c.workspace == workspace)
        await self._sql.run(People.table.delete().where(c.workspace == workspace, c.id.not_in(writers)))
