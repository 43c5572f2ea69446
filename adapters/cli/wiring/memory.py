"""Memory's entries."""

from adapters.cli.wiring.parts import Parts
from bot.commands.memory.command import MemoryCommands
from bot.commands.memory.views import MemoryViews
from bot.memory.book import REVIEW
from bot.memory.pins import Pins
from bot.memory.review import Review
from bot.tools.remember import REMEMBER


async def wire(parts: Parts) -> None:
    parts.toolbox.add(REMEMBER)
    memory = MemoryCommands(parts.db, MemoryViews(parts.db, parts.reader, parts.settings), Pins(parts.directory))
    parts.commands.update(remember=memory.remember, forget=memory.forget, memory=memory.memory)
    parts.forms["memory"] = memory.form
    parts.due[REVIEW] = Review(parts.directory, parts.reader, parts.model).run
