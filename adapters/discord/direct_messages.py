"""Which server a DM belongs to."""

import asyncio
from dataclasses import replace

import discord
from pydantic import TypeAdapter

from adapters.discord.directory import DiscordDirectory
from adapters.discord.messages import DiscordMessages
from adapters.discord.outgoing import components
from adapters.discord.outgoing.interaction_replies import InteractionReplies
from bot.events import Command, Message
from bot.platform import Intake
from storage.credentials import masked
from storage.places import Place

_NO_SERVER = (
    "Baton works for a server's members, and shares no server with you. Join one that has Baton, then ask again."
)
_WHICH = "Which server is this conversation for? Baton keeps each server's memory apart. `/server` changes it later."
_MOST_WAITING = 20

# A waiting message is kept as its id, so that an edit or a deletion in the meantime holds.
_WAITING = TypeAdapter(list[str | Command])


class DirectMessages:
    """Assigns each person's DM to one of the servers that they share with Baton."""

    def __init__(
        self,
        client: discord.Client,
        directory: DiscordDirectory,
        reading: DiscordMessages,
        replies: InteractionReplies,
        intake: Intake,
    ) -> None:
        self._client = client
        self._directory = directory
        self._reading = reading
        self._replies = replies
        self._intake = intake

    async def shared(self, user_id: int) -> list[discord.Guild]:
        guilds = await self._directory.servers()
        members = await asyncio.gather(*(self._directory.member(guild, user_id) for guild in guilds))
        return [member.guild for member in members if member]

    async def is_member(self, workspace: str, user_id: int) -> bool:
        return await self.server_of(workspace, user_id) is not None

    async def server_of(self, workspace: str, user_id: int) -> discord.Guild | None:
        """The server with this id, if both the person and Baton are in it."""
        guild = await self._directory.server(int(workspace))
        if guild and await self._directory.member(guild, user_id):
            return guild
        return None

    async def workspace(self, user_id: int) -> str | None:
        """The server that a person's DM belongs to.

        Membership is checked every time, so that someone who has left a server loses its memory at once.
        """
        picked = await self._intake.mark(f"discord.server.{user_id}")
        if picked and await self.is_member(picked, user_id):
            return picked
        shared = await self.shared(user_id)
        return str(shared[0].id) if len(shared) == 1 else None

    async def accept(self, event: Message | Command, user_id: int) -> None:
        """Pass on an event that has no workspace yet, or keep it until the person has picked one."""
        workspace = await self.workspace(user_id)
        if workspace:
            await self._intake.accept(replace(event, place=replace(event.place, workspace=workspace)))
            return
        channel_id = int(event.place.channel)
        waiting = await self._waiting(user_id)
        new = replace(event, line=masked(event.line)) if isinstance(event, Command) else event.id
        if await self.ask(user_id, channel_id, event.id) and new not in waiting:
            await self._keep(user_id, [*waiting, new][-_MOST_WAITING:])
        if isinstance(event, Command):
            await self._replies.settle(event.reply_token, _WHICH, unless_in=channel_id)

    async def ask(self, user_id: int, channel_id: int, cause: str) -> bool:
        """Offer the servers to pick from, once however many processes heard the cause. False if there are none."""
        choices = [
            (g.name or str(g.id), components.Action(components.PICK_SERVER, str(g.id)))
            for g in await self.shared(user_id)
        ]
        channel = self._client.get_partial_messageable(channel_id)
        await channel.send(_WHICH if choices else _NO_SERVER, view=components.view([choices]), nonce=cause)
        return bool(choices)

    async def pick(self, user_id: int, place: Place) -> None:
        await self._intake.set_mark(f"discord.server.{user_id}", place.workspace)
        for waiting in await self._waiting(user_id):
            if isinstance(waiting, Command):
                await self._intake.accept(replace(waiting, place=place))
            elif message := await self._reading.message(place, waiting):
                await self._intake.accept(message)
        await self._keep(user_id, [])

    async def _waiting(self, user_id: int) -> list[str | Command]:
        return _WAITING.validate_json(await self._intake.mark(f"discord.waiting.{user_id}") or "[]")

    async def _keep(self, user_id: int, waiting: list[str | Command]) -> None:
        await self._intake.set_mark(
            f"discord.waiting.{user_id}", _WAITING.dump_json(waiting).decode() if waiting else ""
        )
