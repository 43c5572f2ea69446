"""The door that adapters knock on."""

from bot.commands.dispatch import Dispatcher
from bot.events import Event
from bot.platform import Form
from bot.runner import Runner
from storage.database import Database
from storage.directory import Mark
from storage.places import Place


class Reception:
    def __init__(self, db: Database, runner: Runner, commands: Dispatcher) -> None:
        self._db, self._runner, self._commands = db, runner, commands

    async def accept(self, event: Event) -> None:
        await self._runner.submit(event)

    async def form(self, place: Place, user: str, command: str) -> Form | None:
        return await self._commands.form(place, user, command)

    async def mark(self, name: str) -> str | None:
        return await self._db.read.marks.get(name)

    async def set_mark(self, name: str, value: str) -> None:
        async with self._db.write() as tx:
            await tx.marks.put(Mark(name, value))
