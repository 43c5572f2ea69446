"""Events in: messages, edits, deletions, reactions, and changes to who can read a channel."""

import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from uuid import uuid4

import discord

from adapters.discord.direct_messages import DirectMessages
from adapters.discord.directory import DiscordDirectory
from adapters.discord.ordering import EventOrdering
from adapters.discord.translation import emoji_name, is_written, place_in, translate
from adapters.discord.visibility import Audiences
from bot.events import ChannelChange, ChannelDeletion, Deletion, Edit, Reaction, ThreadDeletion
from bot.platform import Intake
from storage.places import Place


class DiscordEvents:
    """Raw events are used throughout, because the others fire only for messages that are still in the cache."""

    def __init__(
        self,
        *,
        directory: DiscordDirectory,
        audiences: Audiences,
        direct: DirectMessages,
        relay: EventOrdering,
        intake: Intake,
        pin_emoji: str,
    ) -> None:
        self._directory = directory
        self._audiences = audiences
        self._direct = direct
        self._relay = relay
        self._intake = intake
        self._pin_emoji = pin_emoji

    def listen(self, client: discord.Client) -> None:
        for name in dir(self):
            if name.startswith("on_"):
                client.event(getattr(self, name))

    async def on_message(self, message: discord.Message) -> None:
        baton = self._directory.baton
        channel = message.channel
        self._audiences.meet(message.author)

        async def step() -> None:
            if isinstance(channel, discord.DMChannel):
                await self._direct.accept(translate(message, Place("", str(channel.id)), baton), message.author.id)
            else:
                # In a thread that is not cached, only the channel knows its server.
                guild_id = (
                    channel.guild_id
                    if isinstance(channel, discord.PartialMessageable)
                    else channel.guild and channel.guild.id
                )
                place = await self._directory.place(str(guild_id), channel.id, message.id)
                await self._intake.accept(translate(message, place, baton))

        if message.author.id != baton and is_written(message):
            await self._relay.run_for(message.id, channel.id, step)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        message = event.message
        before = event.cached_message
        edited_at = event.message.edited_at
        # A link preview, a pin and a new thread also arrive as updates, but leave the time of the last edit alone.
        if not edited_at or (before and before.edited_at == edited_at and before.content == message.content):
            return

        async def step() -> None:
            place = await self._place(event.guild_id, event.channel_id, message.id, message.author.id)
            if place:
                now = translate(message, place, self._directory.baton)
                earlier = translate(before, place, self._directory.baton) if before else None
                mentioning = now if now.to_baton and not (earlier and earlier.to_baton) else None
                await self._intake.accept(Edit(now.place, now.id, now.text, now.edited, mentioning=mentioning))

        if message.author.id != self._directory.baton:
            await self._relay.run(event.channel_id, step)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._relay.run(
            event.channel_id, partial(self._deleted, event.guild_id, event.channel_id, [event.message_id])
        )

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._relay.run(
            event.channel_id, partial(self._deleted, event.guild_id, event.channel_id, event.message_ids)
        )

    async def _deleted(self, guild_id: int | None, channel_id: int, message_ids: Iterable[int]) -> None:
        channel = await self._directory.channel(channel_id)
        servers = [guild_id] if guild_id else []
        if isinstance(channel, discord.DMChannel):
            # The person may have picked another server since they wrote it.
            servers = [guild.id for guild in await self._direct.shared(await self._directory.partner(channel))]
        for server in servers:
            for message_id in sorted(message_ids):
                place = place_in(str(server), channel, channel_id, message_id)
                await self._intake.accept(Deletion(place, str(message_id)))

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        """Pass on the deletion of a channel. Its private threads go with it, and each counts as a channel."""
        for channel_id in [channel.id, *(thread.id for thread in _private_threads(channel))]:
            deletion = ChannelDeletion(Place(str(channel.guild.id), str(channel_id)), str(channel_id))
            await self._relay.run(channel_id, partial(self._intake.accept, deletion))

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        """Pass on the deletion of a thread.

        Discord sends no event for its messages. Only a forum's opener is inside the thread, and goes with it.
        """
        is_private = event.thread_type is discord.ChannelType.private_thread
        place = Place(
            str(event.guild_id), str(event.thread_id if is_private else event.parent_id), str(event.thread_id)
        )

        async def step() -> None:
            await self._intake.accept(ThreadDeletion(place, place.thread))
            if self._directory.is_forum(event.parent_id):
                await self._intake.accept(Deletion(place, place.thread))

        await self._relay.run(event.thread_id, step)

    async def on_raw_reaction_add(self, event: discord.RawReactionActionEvent) -> None:
        await self._reacted(event, added=True)

    async def on_raw_reaction_remove(self, event: discord.RawReactionActionEvent) -> None:
        await self._reacted(event, added=False)

    async def _reacted(self, event: discord.RawReactionActionEvent, added: bool) -> None:
        event_id = uuid4().hex
        self._audiences.meet(event.member)

        async def step() -> None:
            place = await self._place(event.guild_id, event.channel_id, event.message_id, event.user_id)
            if place:
                name = emoji_name(event.emoji)
                await self._intake.accept(
                    Reaction(
                        place=place,
                        id=event_id,
                        message=str(event.message_id),
                        user=str(event.user_id),
                        emoji=name,
                        added=added,
                    )
                )

        if event.user_id != self._directory.baton and not (event.member and event.member.bot):
            await self._relay.run(event.channel_id, step)

    async def on_raw_reaction_clear(self, event: discord.RawReactionClearEvent) -> None:
        await self._cleared(event, self._pin_emoji)  # Discord does not list them, and only a pin's removal matters

    async def on_raw_reaction_clear_emoji(self, event: discord.RawReactionClearEmojiEvent) -> None:
        await self._cleared(event, emoji_name(event.emoji))

    async def _cleared(
        self, event: discord.RawReactionClearEvent | discord.RawReactionClearEmojiEvent, name: str
    ) -> None:
        """Pass on the removal of a pin's reactions by a moderator.

        Discord does not say which moderator did it, so it goes under Baton's name.
        """
        event_id = uuid4().hex
        baton = str(self._directory.baton)

        async def step() -> None:
            place = await self._directory.place(str(event.guild_id), event.channel_id, event.message_id)
            await self._intake.accept(Reaction(place, event_id, str(event.message_id), baton, name, added=False))

        if event.guild_id:
            await self._relay.run(event.channel_id, step)

    async def _place(self, guild_id: int | None, channel_id: int, message_id: int, user_id: int) -> Place | None:
        if guild_id:
            return await self._directory.place(str(guild_id), channel_id, message_id)
        workspace = await self._direct.workspace(user_id)
        return Place(workspace, str(channel_id)) if workspace else None

    async def on_guild_channel_update(self, before: discord.abc.GuildChannel, after: discord.abc.GuildChannel) -> None:
        watched = ("name", "overwrites", "topic", "nsfw")
        if any(getattr(before, each, None) != getattr(after, each, None) for each in watched):
            await self._changed([after, *_private_threads(after)])

    async def on_thread_update(self, before: discord.Thread, after: discord.Thread) -> None:
        async def retitle() -> None:
            with suppress(discord.NotFound):
                place = place_in(str(after.guild.id), after, after.id, None)
                opener = translate(await after.fetch_message(after.id), place, self._directory.baton)
                if not opener.from_baton:
                    await self._intake.accept(Edit(place, opener.id, opener.text, time.time()))

        if before.name == after.name:
            return
        if after.is_private():
            await self._changed([after])
        elif self._directory.is_forum(after.parent_id):  # a post's title is part of its first message
            await self._relay.run(after.id, retitle)

    async def on_guild_role_update(self, before: discord.Role, after: discord.Role) -> None:
        # The name matters because it may be the one in DISCORD_EVERYONE_ROLE.
        if (before.name, before.permissions) != (after.name, after.permissions):
            await self._all_changed(after.guild)

    async def on_guild_role_delete(self, role: discord.Role) -> None:
        await self._all_changed(role.guild)

    async def _all_changed(self, guild: discord.Guild) -> None:
        await self._changed([*guild.channels, *(thread for thread in guild.threads if thread.is_private())])

    async def _changed(self, channels: Iterable[discord.abc.GuildChannel | discord.Thread]) -> None:
        for channel in channels:
            if not isinstance(channel, discord.CategoryChannel):
                change = ChannelChange(Place(str(channel.guild.id), str(channel.id)), uuid4().hex)
                await self._relay.run(channel.id, partial(self._intake.accept, change))


def _private_threads(channel: discord.abc.GuildChannel) -> list[discord.Thread]:
    return [thread for thread in channel.guild.threads if thread.parent_id == channel.id and thread.is_private()]
