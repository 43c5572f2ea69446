"""Stretches of one thread's messages."""

from storage.messages import Messages, Said, Voice
from storage.places import Place
from storage.sql import Repository, at


class History(Repository[Said]):
    record = Said
    table = Messages.table

    async def between(self, place: Place, after: int, before: int, limit: int) -> list[Said]:
        """The latest with ids between these two."""
        c = self.table.c
        return await self._where(at(self.table, place), c.id > after, c.id < before, order=[c.id.desc()], limit=limit)

    async def posted_since(self, place: Place, time: float) -> list[Said]:
        c = self.table.c
        return await self._where(at(self.table, place), c.voice == Voice.BATON, c.time >= time)
