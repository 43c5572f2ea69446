"""The ids and names of servers, channels and members, for the names in the settings."""

from collections.abc import Sequence

import discord
from discord.http import Route

from adapters.discord.api import translated
from bot.platform import Named


async def named(client: discord.Client, kind: Named, names: Sequence[str]) -> list[tuple[str, str]]:
    """Look up ids by name, by HTTP alone, since the gateway is not open yet."""
    found = []
    with translated():
        async for guild in client.fetch_guilds(limit=None, with_counts=False):
            if kind == "workspace":
                found.append((str(guild.id), guild.name))
            elif kind == "channel":
                channels = await guild.fetch_channels()
                found += [
                    (str(c.id), c.name) for c in channels if isinstance(c, discord.TextChannel | discord.ForumChannel)
                ]
            else:
                found += [pair for name in names for pair in await _members(client, guild.id, name)]
    return found


async def _members(client: discord.Client, guild: int, name: str) -> list[tuple[str, str]]:
    """Search a server's members by name.

    discord.py has no method for this route. Unlike the list of members, it needs no privileged intent.
    """
    route = Route("GET", "/guilds/{guild_id}/members/search", guild_id=guild)
    members = await client.http.request(route, params={"query": name, "limit": 1_000})
    return [
        (member["user"]["id"], shown)
        for member in members
        for shown in (member["user"]["username"], member["user"].get("global_name"), member.get("nick"))
        if shown
    ]
