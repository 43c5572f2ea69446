"""Memory, search and profiles."""

from adapters.cli.wiring.parts import Parts
from bot.commands.memory import MemoryCommands
from bot.commands.profile import ProfileCommands
from bot.memory.pins import Pins
from bot.memory.search import Searcher
from bot.profiles.review import Reviews
from bot.tools.history import search_history
from bot.tools.remember import REMEMBER


async def wire(parts: Parts) -> None:
    db, directory = parts.db, parts.directory
    parts.toolbox.add(search_history(Searcher(db, directory)), REMEMBER)
    memory, profile = MemoryCommands(db, parts.reader, Pins(directory)), ProfileCommands(db)
    parts.commands.update(remember=memory.remember, forget=memory.forget, memory=memory.memory, profile=profile.profile)
    parts.forms.update(profile=profile.form)
    reviews = Reviews(db, directory, parts.clock)
    parts.due.update(review=reviews.send)
    parts.duties.append(reviews.due)
