"""Search."""

from adapters.cli.wiring.parts import Parts
from bot.memory.search import Searcher
from bot.tools.history import search_history


async def wire(parts: Parts) -> None:
    parts.toolbox.add(search_history(Searcher(parts.db, parts.directory)))
