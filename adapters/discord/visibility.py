"""Who can read a channel, and who counts as a full member of a server."""

import discord

from adapters.discord.directory import Directory
from bot.platform import Refused
from storage.places import Channel, Person, Visibility

_READ = discord.Permissions(view_channel=True, read_message_history=True).value


class Audiences:
    def __init__(self, client: discord.Client, directory: Directory, everyone_role: str) -> None:
        self._client = client
        self._directory = directory
        self._everyone_role = everyone_role

    async def channel(self, workspace: str, channel_id: str) -> Channel:
        guild = await self._directory.guild(int(workspace))
        channel = await self._directory.channel(int(channel_id))
        if isinstance(channel, discord.DMChannel):
            partner = await self.person(workspace, str(await self._directory.partner(channel)))
            visibility = Visibility.EXTERNAL if partner.is_outsider else Visibility.DIRECT
            return Channel(workspace, channel_id, partner.name, visibility, partner.id)
        if isinstance(channel, discord.abc.PrivateChannel) or channel.guild.id != guild.id:
            raise Refused(f"The channel {channel_id} is not in this server")
        # Fetched through the server, a channel knows the roles that its permissions depend on.
        ruling_id = channel.parent_id if isinstance(channel, discord.Thread) else channel.id
        ruling = guild.get_channel(ruling_id) or await guild.fetch_channel(ruling_id)
        assert not isinstance(ruling, discord.Thread)
        if await self._has_outsiders(ruling):
            visibility = Visibility.EXTERNAL
        elif ruling.id == channel.id and _all_can_read(ruling, self._everyone(guild)):
            visibility = Visibility.OPEN
        else:
            visibility = Visibility.PRIVATE
        return Channel(workspace, channel_id, channel.name, visibility)

    async def person(self, workspace: str, user_id: str) -> Person:
        member = await self._directory.member(await self._directory.guild(int(workspace)), int(user_id))
        if member is None:
            user = await self._client.fetch_user(int(user_id))
            return Person(workspace, user_id, user.display_name, is_outsider=True)
        roles = tuple(name for role in member.roles for name in (str(role.id), role.name))
        return Person(workspace, user_id, member.display_name, "", _is_admin(member), self._is_outsider(member), roles)

    def _everyone(self, guild: discord.Guild) -> discord.Role:
        """The role of a full member. A name that fits no role or several means @everyone, which shares the least."""
        named = [role for role in guild.roles if self._everyone_role in (str(role.id), role.name)]
        return named[0] if self._everyone_role and len(named) == 1 else guild.default_role

    def _is_outsider(self, member: discord.Member) -> bool:
        return not (member.bot or _is_admin(member) or self._everyone(member.guild) in member.roles)

    async def _has_outsiders(self, channel: discord.abc.GuildChannel) -> bool:
        guild = channel.guild
        if self._everyone(guild).is_default():
            return False
        if channel.permissions_for(guild.default_role).view_channel:
            return True
        members_read = channel.permissions_for(self._everyone(guild)).view_channel
        for target, overwrite in channel.overwrites.items():
            if overwrite.view_channel and (role := guild.get_role(target.id)):
                # A role's holders cannot be listed. Where members read anyway, it is let in for the sake of others.
                staff = role.managed or role.permissions.value & discord.Permissions.elevated().value
                if members_read and role != self._everyone(guild) and not staff:
                    return True
            elif overwrite.view_channel:
                member = await self._directory.member(guild, target.id)
                if member and self._is_outsider(member):
                    return True
        return False


def _is_admin(member: discord.Member) -> bool:
    return member.guild_permissions.administrator or member.guild_permissions.manage_guild


def _all_can_read(channel: discord.abc.GuildChannel, everyone: discord.Role) -> bool:
    if channel.permissions_for(everyone).value & _READ != _READ:
        return False
    # Among roles an allow beats a deny, except @everyone's, which is applied first. A member's own deny beats both.
    assured = 0 if everyone.is_default() else channel.overwrites_for(everyone).pair()[0].value
    for target, overwrite in channel.overwrites.items():
        denied = overwrite.pair()[1].value & _READ
        if isinstance(target, discord.Role):
            denied &= 0 if target.is_default() or target.is_bot_managed() else ~assured
        if denied:
            return False
    return True
