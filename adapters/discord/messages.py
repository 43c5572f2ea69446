"""Messages fetched from Discord's history."""

import time
from contextlib import suppress
from datetime import UTC, datetime

import discord
from discord.http import Route
from yarl import URL

from adapters.discord.directory import DiscordDirectory
from adapters.discord.translation import is_written, place_in, translate
from adapters.transfer import FileHosts, Missing
from bot.events import File, Message
from storage.places import Place

_CDN = ("cdn.discordapp.com", "media.discordapp.net")


class DiscordMessages:
    """Fetches messages and files from Discord."""

    def __init__(self, client: discord.Client, directory: DiscordDirectory) -> None:
        self._client = client
        self._directory = directory

    async def message(self, place: Place, message_id: str) -> Message | None:
        if not message_id.isdecimal():
            return None
        try:
            named = await self._directory.channel(int(place.channel))
            # A pasted link can name a thread as its channel, or a channel under another server's id.
            if isinstance(named, discord.abc.GuildChannel | discord.Thread) and str(named.guild.id) != place.workspace:
                return None
            if isinstance(named, discord.Thread):
                place = place_in(place.workspace, named, named.id, None)
            homes = await self._directory.homes(place, int(message_id))
        except discord.NotFound:
            return None
        if not place.thread and isinstance(named, discord.TextChannel | discord.ForumChannel):
            active = await self._directory.active_threads(named)
            threads = [t.id for t in active if t.id <= int(message_id) and not t.is_private()]
            homes = threads if isinstance(named, discord.ForumChannel) else homes + threads
        for channel_id in homes:
            with suppress(discord.NotFound):
                found = await (await self._channel(channel_id)).fetch_message(int(message_id))
                true_place = await self._directory.place(place.workspace, channel_id, found.id)
                return translate(found, true_place, self._directory.baton)
        return None

    async def earlier(self, place: Place, limit: int) -> list[Message]:
        if not place.thread:
            return []  # a DM's past may belong to another server
        opener = await self.message(place, place.thread)
        replies = []
        thread = await self._directory.thread(place)
        if thread:
            replies = [
                translate(message, place, self._directory.baton)
                async for message in thread.history(limit=limit)
                if is_written(message) and message.id != thread.id
            ]
        return [*([opener] if opener else []), *reversed(replies)]

    async def history(self, place: Place, before: float, limit: int) -> list[Message]:
        channel = await (self._directory.thread(place) if place.thread else self._directory.channel(int(place.channel)))
        messages: list[Message] = []
        # A forum has only threads, and a DM's past may belong to another server.
        if isinstance(channel, discord.abc.Messageable) and not isinstance(channel, discord.DMChannel):
            bound = datetime.fromtimestamp(before, UTC) if before < time.time() else None
            async for message in channel.history(limit=None, before=bound):
                if is_written(message):
                    own_place = place_in(place.workspace, channel, channel.id, message.id)
                    messages.append(translate(message, own_place, self._directory.baton))
                if len(messages) >= limit:
                    break
        if place.thread and len(messages) < limit and all(other.id != place.thread for other in messages):
            opener = await self.message(place, place.thread)
            if opener and opener.time < before:
                messages.append(opener)
        return messages[:limit][::-1]

    async def download(self, file: File, limit: int) -> bytes:
        hosts = FileHosts(_CDN, URL(Route.BASE))
        try:
            return await hosts.download(file.url, limit)
        except Missing:  # an attachment's address lasts about a day
            route = Route("POST", "/attachments/refresh-urls")
            answer = await self._client.http.request(route, json={"attachment_urls": [file.url]})
            if not answer["refreshed_urls"]:
                raise
            return await hosts.download(answer["refreshed_urls"][0]["refreshed"], limit)

    async def _channel(self, channel_id: int) -> discord.abc.Messageable:
        channel = await self._directory.channel(channel_id)
        if isinstance(channel, discord.abc.Messageable):
            return channel
        return self._client.get_partial_messageable(channel_id)
