"""Search, within the audience rule."""

from dataclasses import dataclass

from bot.audience import may_use
from bot.directory import Directory
from storage.database import Database
from storage.messages import Said
from storage.places import Channel


@dataclass(frozen=True)
class Searcher:
    db: Database
    directory: Directory

    async def search(self, query: str, here: Channel, limit: int) -> list[Said]:
        channels = [source.id for source in await self.db.read.channels.of(here.workspace) if may_use(source, here)]
        found = await self.db.read.search.messages(query, here.workspace, channels, limit)
        # What is stored about a channel may be old, so each hit's is looked up again.
        return [
            said
            for said in found
            if not said.withheld and may_use(await self.directory.channel(said.workspace, said.channel), here)
        ]
