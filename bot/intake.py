"""The door that adapters knock on."""

from collections.abc import Sequence

from bot.commands.dispatch import Dispatcher
from bot.events import Event
from bot.hearing import Hearing
from bot.platform import Form
from storage.database import Database
from storage.directory import Mark
from storage.places import Place


class Reception:
    def __init__(self, db: Database, hearing: Hearing, commands: Dispatcher) -> None:
        self._db, self._hearing, self._commands = db, hearing, commands

    async def accept(self, event: Event) -> None:
        await self._hearing.accept(event)

    async def may_have_missed(self, workspaces: Sequence[str]) -> None:
        self._hearing.fell_behind(workspaces)

    async def form(self, place: Place, user: str, command: str) -> Form | None:
        return await self._commands.form(place, user, command)

    async def mark(self, name: str) -> str | None:
        return await self._db.read.marks.get(name)

    async def set_mark(self, name: str, value: str) -> None:
        async with self._db.write() as tx:
            await tx.marks.put(Mark(name, value))
