"""Discord's history, for catching up."""

from collections.abc import Sequence
from contextlib import suppress

import discord

from adapters.discord.api import translated
from adapters.discord.connection import Connection
from adapters.discord.direct_messages import DirectMessages
from adapters.discord.directory import DiscordDirectory
from adapters.discord.translation import emoji_name, is_written, place_in, translate
from bot.events import Message
from bot.platform import Refused, Stretch, Unavailable
from storage.places import Channel, Place

_MOST_REACTORS = 25


class DiscordBacklog:
    """Reads what was written on Discord while Baton was away."""

    direct: DirectMessages  # set once Baton serves, which is before it asks for `channels`

    def __init__(self, client: discord.Client, directory: DiscordDirectory, connection: Connection) -> None:
        self._client = client
        self._directory = directory
        self._connection = connection

    async def channels(self, workspace: str, known: Sequence[Channel]) -> list[str]:
        await self._connection.ready.wait()
        guild = self._client.get_guild(int(workspace))
        if not guild:
            raise Refused("Baton has left this server")
        if guild.unavailable:
            raise Unavailable("Discord has an outage in this server")
        with translated():  # a bot cannot list its DMs, and each belongs to one server at a time
            direct = [c.id for c in known if c.partner and await self.direct.workspace(int(c.partner)) == workspace]
        rooms = [c for c in guild.channels if not isinstance(c, discord.CategoryChannel)]
        return [*(str(c.id) for c in rooms if not guild.me or c.permissions_for(guild.me).view_channel), *direct]

    async def read(self, place: Place, after: float, limit: int) -> Stretch:
        with translated():
            channel = await (
                self._directory.thread(place) if place.thread else self._directory.channel(int(place.channel))
            )
            found: list[discord.Message] = []
            if isinstance(channel, discord.abc.Messageable):  # a forum has only threads
                async for message in channel.history(limit=limit):
                    if message.created_at.timestamp() <= after:
                        break
                    found.append(message)
            cut_at = found[-1].created_at.timestamp() if len(found) == limit else 0
            if place.thread not in ("", place.channel) and _time(int(place.thread)) > after:
                found += await self._root(place)
        messages = {
            message.id: translate(message, self._place(place, channel, message), self._directory.baton)
            for message in reversed(found)
            if is_written(message)
        }
        threads: Sequence[discord.Thread] = getattr(channel, "threads", ())  # the gateway tells of all active ones
        latest = {place_in(place.workspace, t, t.id, None): _time(t.last_message_id or t.id) for t in threads}
        return Stretch(list(messages.values()), latest, cut_at)

    async def reactors(self, message: Message, emoji: str) -> list[str]:
        with translated():
            for home in await self._directory.homes(message.place, int(message.id)):
                with suppress(discord.NotFound):
                    found = await self._client.get_partial_messageable(home).fetch_message(int(message.id))
                    matching = [reaction for reaction in found.reactions if emoji_name(reaction.emoji) == emoji]
                    return [
                        str(u.id)
                        for reaction in matching
                        async for u in reaction.users(limit=_MOST_REACTORS)
                        if not u.bot
                    ]
        return []

    async def _root(self, place: Place) -> list[discord.Message]:
        """Fetch a thread's first message.

        It lives in the parent channel, unless the thread is a forum's post or was started without a message.
        """
        parent = await self._directory.channel(int(place.channel))
        if isinstance(parent, discord.TextChannel):
            with suppress(discord.NotFound):
                return [await parent.fetch_message(int(place.thread))]
        return []

    @staticmethod
    def _place(place: Place, channel: object, message: discord.Message) -> Place:
        if place.thread:
            return place
        return place_in(place.workspace, channel, int(place.channel), message.id)


def _time(snowflake: int) -> float:
    return discord.utils.snowflake_time(snowflake).timestamp()
