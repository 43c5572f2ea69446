"""What a channel's permissions say of who can read it. All but `ruling_channel` work on the cache alone."""

import discord

_HISTORY = discord.Permissions(read_message_history=True).value


async def ruling_channel(
    guild: discord.Guild, channel: discord.abc.GuildChannel | discord.Thread
) -> discord.abc.GuildChannel:
    """The channel whose permissions count. Fetched through the server, it knows the roles that they depend on."""
    ruling_id = channel.parent_id if isinstance(channel, discord.Thread) else channel.id
    ruling = guild.get_channel(ruling_id) or await guild.fetch_channel(ruling_id)
    assert not isinstance(ruling, discord.Thread)
    return ruling


def can_see(channel: discord.abc.GuildChannel, who: discord.Member | discord.Role) -> bool:
    """Whether someone sees a channel's new messages."""
    return _is_granted(channel, who, _to_see(channel))


def can_read_back(channel: discord.abc.GuildChannel, who: discord.Member | discord.Role) -> bool:
    """Whether someone is sure to be able to read a channel's earlier messages. Discord tells nobody's age."""
    is_age_restricted = getattr(channel, "nsfw", False)
    return not is_age_restricted and _is_granted(channel, who, _to_see(channel) | _HISTORY)


def all_can_read(channel: discord.abc.GuildChannel, everyone: discord.Role) -> bool:
    """Whether every holder of a role can read all of a channel, whatever other roles they have."""
    if not can_read_back(channel, everyone):
        return False
    # Among roles an allow beats a deny, except @everyone's, which is applied first. A member's own deny beats both.
    assured = 0 if everyone.is_default() else channel.overwrites_for(everyone).pair()[0].value
    for target, overwrite in channel.overwrites.items():
        denied = overwrite.pair()[1].value & (_to_see(channel) | _HISTORY)
        if isinstance(target, discord.Role):
            denied &= 0 if target.is_default() or target.is_bot_managed() else ~assured
        if denied:
            return False
    return True


def hides_history(channel: discord.abc.GuildChannel, everyone: discord.Role, baton: int) -> bool:
    """Whether someone may be able to see a channel and not read its earlier messages."""
    has_history = {role.id: _has_history(channel, role) for role in channel.guild.roles}
    for role in channel.guild.roles:
        if can_see(channel, role) and not has_history[role.id] and not role.is_bot_managed():
            return True
    for target, overwrite in channel.overwrites.items():
        is_role = isinstance(target, discord.Role)
        if target.id in (baton, channel.guild.id) or overwrite.view_channel is False:
            continue
        if overwrite.read_message_history is False:  # and something else may let them see it
            return True
        is_let_in = not is_role and overwrite.view_channel and not overwrite.read_message_history
        if is_let_in and not has_history[everyone.id]:
            return True
    return False


def _has_history(channel: discord.abc.GuildChannel, role: discord.Role) -> bool:
    """Whether a role has Read Message History here. `permissions_for` may deny that to one that cannot see it."""
    if role.permissions.administrator:
        return True
    default = channel.guild.default_role
    for holder in (role, default):
        overwritten: bool | None = channel.overwrites_for(holder).read_message_history
        if overwritten is not None:
            return overwritten
    return role.permissions.read_message_history or default.permissions.read_message_history


def _to_see(channel: discord.abc.GuildChannel) -> int:
    """The permissions that it takes to see a channel's messages. A voice channel's chat needs Connect."""
    is_voice = isinstance(channel, discord.VoiceChannel | discord.StageChannel)
    return discord.Permissions(view_channel=True, connect=is_voice).value


def _is_granted(channel: discord.abc.GuildChannel, who: discord.Member | discord.Role, needed: int) -> bool:
    return channel.permissions_for(who).value & needed == needed
