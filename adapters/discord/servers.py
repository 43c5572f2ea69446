"""Whose a server is, and whether it is open to all."""

import asyncio

import discord

from adapters.discord.directory import DiscordDirectory
from bot.clock import Clock
from bot.runtime.look_ups import LookUpCache

_CURRENT_SECONDS = 60
_PUBLIC = {"COMMUNITY", "DISCOVERABLE"}


class DiscordServers:
    """Answers what the core asks of a server before it spends anything there."""

    def __init__(self, client: discord.Client, directory: DiscordDirectory) -> None:
        self._client = client
        self._directory = directory
        # Both are asked for each message.
        self._has_owner = LookUpCache(self._look_for_owner, _CURRENT_SECONDS, Clock())
        self._fetched = LookUpCache(self._fetch, _CURRENT_SECONDS, Clock())

    async def close(self) -> None:
        await self._has_owner.close()
        await self._fetched.close()

    async def ids(self) -> list[str]:
        return [str(guild.id) async for guild in self._client.fetch_guilds(limit=None, with_counts=False)]

    async def has_owner_in(self, workspace: str) -> bool:
        return await self._has_owner.get(workspace, "")

    async def is_public(self, workspace: str) -> bool:
        guild = self._client.get_guild(int(workspace))
        if not guild or guild.unavailable:
            guild = await self._fetched.get(workspace, "")
        return not _PUBLIC.isdisjoint(guild.features)

    async def roles(self, workspace: str) -> dict[str, str]:
        guild = await self._directory.guild(int(workspace))
        return {str(role.id): role.name for role in guild.roles}

    async def _fetch(self, workspace: str, _: str) -> discord.Guild:
        return await self._client.fetch_guild(int(workspace))

    async def _look_for_owner(self, workspace: str, _: str) -> bool:
        guild = await self._directory.guild(int(workspace))
        return any(await asyncio.gather(*(self._directory.member(guild, owner) for owner in self._owners())))

    def _owners(self) -> list[int]:
        """The application's owner, or those of its team who may change it."""
        application = self._client.application
        assert application, "connect() comes first"
        if not application.team:
            return [application.owner.id]
        return [
            member.id
            for member in application.team.members
            if member.membership_state is discord.TeamMembershipState.accepted
            and member.role is not discord.TeamMemberRole.read_only
        ]
