"""Look-ups: from the gateway's cache where it has the answer, otherwise over REST."""

from collections.abc import Callable, Sequence

import discord

from adapters.discord.translation import place_in
from storage.places import Place

AnyChannel = discord.abc.GuildChannel | discord.abc.PrivateChannel | discord.Thread


class DiscordDirectory:
    """Finds Discord's servers, channels and threads by id."""

    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._forums: set[int] = set()  # that were fetched
        self.on_member: Callable[[discord.Member], None] = lambda member: None  # told of each that is fetched

    @property
    def baton(self) -> int:
        assert self._client.user, "connect() comes first"
        return self._client.user.id

    async def guild(self, guild_id: int) -> discord.Guild:
        cached = self._client.get_guild(guild_id)
        if cached and not cached.unavailable:
            return cached
        return await self._client.fetch_guild(guild_id)

    async def servers(self) -> Sequence[discord.Guild]:
        """All the servers that Baton is in. A shard's cache has only its own."""
        if self._client.shard_count:
            return [guild async for guild in self._client.fetch_guilds(limit=None, with_counts=False)]
        return self._client.guilds

    async def server(self, guild_id: int) -> discord.Guild | None:
        """The server with this id, or None if Baton is not in it."""
        cached = self._client.get_guild(guild_id)
        if cached or not self._client.shard_count:
            return cached
        try:
            return await self._client.fetch_guild(guild_id)
        except (discord.NotFound, discord.Forbidden):
            return None

    async def channel(self, channel_id: int) -> AnyChannel:
        found = self._client.get_channel(channel_id) or await self._client.fetch_channel(channel_id)
        if isinstance(found, discord.ForumChannel):
            self._forums.add(channel_id)
        return found

    def is_forum(self, channel_id: int) -> bool:
        """Whether a channel is a forum, as far as is known without asking."""
        return channel_id in self._forums or isinstance(self._client.get_channel(channel_id), discord.ForumChannel)

    async def active_threads(self, parent: discord.TextChannel | discord.ForumChannel) -> list[discord.Thread]:
        if self._client.get_channel(parent.id):
            return parent.threads
        return [thread for thread in await parent.guild.active_threads() if thread.parent_id == parent.id]

    async def thread(self, place: Place) -> discord.Thread | None:
        """A place's thread, or None where the place is no thread or its root message has none yet."""
        if not place.thread:
            return None
        try:
            found = await self.channel(int(place.thread))
        except discord.NotFound:
            return None
        return found if isinstance(found, discord.Thread) else None

    async def member(self, guild: discord.Guild, user_id: int) -> discord.Member | None:
        """A member of a server.

        Always fetched: without the members intent, a cached member's roles are never updated.
        """
        try:
            member = await guild.fetch_member(user_id)
        except discord.NotFound:
            return None
        self.on_member(member)
        return member

    async def partner(self, channel: discord.DMChannel) -> int:
        """The person in a DM. Events carry only the channel's id."""
        known = channel if channel.recipient else await self._client.fetch_channel(channel.id)
        if not isinstance(known, discord.DMChannel) or not known.recipient:
            raise discord.InvalidData(f"The DM {channel.id} has no recipient")
        return known.recipient.id

    async def place(self, workspace: str, channel_id: int, message_id: int) -> Place:
        return place_in(workspace, await self.channel(channel_id), channel_id, message_id)

    async def homes(self, place: Place, message_id: int) -> list[int]:
        """The channels that may hold a message of this place, likeliest first.

        A thread's root lives in the parent channel, and so do inline replies. A forum post's root lives in the post.
        """
        parent = int(place.channel)
        thread = int(place.thread or place.channel)
        if thread == parent:
            return [message_id if self.is_forum(parent) else parent]
        if isinstance(await self.channel(parent), discord.ForumChannel):
            return [thread]
        return [parent] if message_id == thread else [thread, parent]
