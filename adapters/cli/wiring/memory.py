"""Memory's entries."""

from adapters.cli.wiring.parts import Parts
from bot.commands.memory import MemoryCommands
from bot.memory.pins import Pins
from bot.tools.remember import REMEMBER


async def wire(parts: Parts) -> None:
    parts.toolbox.add(REMEMBER)
    memory = MemoryCommands(parts.db, parts.reader, Pins(parts.directory))
    parts.commands.update(remember=memory.remember, forget=memory.forget, memory=memory.memory)
