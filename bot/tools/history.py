"""`search_history`."""

from typing import Any

from bot.memory.search import Searcher
from bot.prompts import marked
from bot.text import shorten
from bot.times import day
from bot.tools.tool import Scene, Tool, strings


def search_history(searcher: Searcher) -> Tool:
    async def run(scene: Scene, arguments: dict[str, Any]) -> str:
        found = await searcher.search(arguments["query"], scene.channel, limit=8)
        hits = [
            marked(
                "message",
                shorten(said.text, 600),
                author=said.author_name,
                date=day(said.time),
                link=scene.job.platform.link(said.place, said.message),
            )
            for said in found
        ]
        return "\n".join(hits) or "Nothing found. Try other words."

    description = "Search what the team has said, in this thread and in others that may be read from here."
    return Tool("search_history", description, strings("query", query="A few keywords"), run, read_only=True)
