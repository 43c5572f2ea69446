"""What was said. A person's text is kept here alone, so that an edit or a deletion has one place to change."""

from dataclasses import dataclass
from enum import StrEnum

import sqlalchemy as sa

from storage.places import Place, Placed
from storage.sql import Numbered, at, columns, numbered


class Voice(StrEnum):
    PERSON = "person"
    BOT = "bot"
    BATON = "baton"


@dataclass(slots=True)
class Said(Placed):
    message: str  # the platform's id
    author: str
    author_name: str
    text: str  # empty once deleted
    time: float
    voice: str = Voice.PERSON
    id: int = 0


class Messages(Numbered[Said]):
    record = Said
    table = numbered(
        "messages",
        *columns(sa.Text, "workspace channel thread message author author_name text voice"),
        *columns(sa.Double, "time"),
        sa.Index("messages_key", "workspace", "channel", "message", unique=True),
        sa.Index("messages_thread", "workspace", "channel", "thread", "id"),
    )

    async def find(self, place: Place, message: str) -> Said | None:
        c = self.table.c
        return await self._first(c.workspace == place.workspace, c.channel == place.channel, c.message == message)

    async def after(self, place: Place, number: int) -> list[Said]:
        """What others have said in a thread since the row with this id was stored, oldest first."""
        c = self.table.c
        found = await self._where(at(self.table, place), c.id > number, c.voice != Voice.BATON, c.text != "")
        return sorted(found, key=lambda said: (said.time, said.id))

    async def names(self, place: Place) -> dict[str, str]:
        """The name of everyone but Baton who has written in a thread, by id."""
        c = self.table.c
        others = at(self.table, place), c.voice != Voice.BATON
        rows = await self._sql.run(sa.select(c.author, c.author_name).where(*others).distinct())
        return {row.author: row.author_name for row in rows}
