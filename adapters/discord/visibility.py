"""Who can read a channel, and who counts as a full member of a server."""

import asyncio
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import discord
import structlog

from adapters.discord.api import is_refusal, translated
from adapters.discord.directory import DiscordDirectory
from adapters.discord.permissions import all_can_read, can_read_back, can_see, hides_history, ruling_channel
from adapters.discord.sightings import Sightings
from bot.clock import Clock
from bot.platform import Refused, Unavailable
from bot.runtime.known_channels import CHANNEL_SECONDS
from bot.runtime.look_ups import LookUpCache
from storage.places import Channel, Person, Visibility

log = structlog.get_logger()

_NAMELESS = re.compile(r"<(#|@&)(\d{1,20})>")
_PAGE = 1_000
_MOST_THREADS = 20  # private ones that a DM reads. No event tells who leaves one, so each costs a call
_FETCHED_SECONDS = 5  # for a process that has no gateway, and so hears of no change
_MOST_LISTED = 10_000  # members


class Audiences:
    """Works out who can read a Discord channel."""

    def __init__(self, client: discord.Client, directory: DiscordDirectory, everyone_role: str) -> None:
        self._client = client
        self._directory = directory
        self._everyone_role = everyone_role
        self._held_by_outsiders = LookUpCache(self._look_for_outsiders, CHANNEL_SECONDS, Clock())
        self._fetched_channels = LookUpCache(self._fetch_channels, _FETCHED_SECONDS, Clock())
        self._warned: set[int] = set()
        self._recent = Sightings()
        directory.on_member = self.meet

    async def close(self) -> None:
        await self._held_by_outsiders.close()
        await self._fetched_channels.close()

    async def channel(self, workspace: str, channel_id: str) -> Channel:
        guild = await self._directory.guild(int(workspace))
        channel = await self._directory.channel(int(channel_id))
        if isinstance(channel, discord.DMChannel):
            partner = await self.person(workspace, str(await self._directory.partner(channel)))
            visibility = Visibility.EXTERNAL if partner.is_outsider else Visibility.DIRECT
            return Channel(workspace, channel_id, partner.name, visibility, partner.id)
        if isinstance(channel, discord.abc.PrivateChannel) or channel.guild.id != guild.id:
            raise Refused(f"The channel {channel_id} is not in this server")
        return await self._described(channel, await ruling_channel(guild, channel))

    async def can_read(self, workspace: str, channel_id: str, user_id: str) -> bool:
        guild = await self._directory.guild(int(workspace))
        channel = await self._directory.channel(int(channel_id))
        member = await self._directory.member(guild, int(user_id))
        if not member:
            return False
        if isinstance(channel, discord.abc.PrivateChannel):
            return isinstance(channel, discord.DMChannel) and await self._directory.partner(channel) == member.id
        if channel.guild.id != guild.id:
            return False
        ruling = await ruling_channel(guild, channel)
        if not can_see(ruling, member):
            return False
        if isinstance(channel, discord.Thread) and channel.is_private():
            return ruling.permissions_for(member).manage_threads or await self._is_in_thread(channel_id, member)
        return True

    async def can_post(self, workspace: str, channel_id: str, user_id: str, in_thread: bool) -> bool:
        guild = await self._directory.guild(int(workspace))
        channel = await self._directory.channel(int(channel_id))
        if isinstance(channel, discord.abc.PrivateChannel):
            return True
        member = await self._directory.member(guild, int(user_id))
        if not member:
            return False
        granted = (await ruling_channel(guild, channel)).permissions_for(member)
        if isinstance(channel, discord.Thread):
            return granted.send_messages_in_threads and (granted.manage_threads or not channel.locked)
        return granted.send_messages_in_threads if in_thread else granted.send_messages

    async def roster(self, workspace: str, known: Collection[str]) -> list[Channel]:
        """A server's channels with their audiences, without DMs and private threads, which are looked up singly."""
        guild = await self._directory.guild(int(workspace))
        return [
            await self._described(channel, channel)
            for channel in guild.channels or await guild.fetch_channels()
            if str(channel.id) in known
            or (isinstance(channel, discord.TextChannel | discord.ForumChannel) and guild.me and _is_heard(channel))
        ]

    def meet(self, user: discord.User | discord.Member | None) -> None:
        """Note the author of an event. An event carries its member's roles, which saves fetching them."""
        if isinstance(user, discord.Member) and not user.guild.unavailable:
            self._recent.note(self._as_person(user), user)

    def people(self, workspace: str) -> Mapping[str, Person]:
        return self._recent.people(workspace)

    async def readable_by(self, workspace: str, user_id: str, channels: Sequence[Channel]) -> set[str]:
        """The ids of those channels and private threads whose history a person can read."""
        sighting = self._recent.of(workspace, user_id)
        if not sighting:
            await self.person(workspace, user_id)
            sighting = self._recent.of(workspace, user_id)
        if not (sighting and sighting.member and channels):
            return set()
        member = sighting.member
        guild = member.guild
        listed = guild.channels or await self._fetched_channels.get(workspace, "")
        granted = {str(each.id): each.permissions_for(member) for each in listed if can_read_back(each, member)}
        threads = [channel for channel in channels if channel.parent in granted]
        overseen = {thread.id for thread in threads if granted[thread.parent].manage_threads}
        newest = sorted({thread.id for thread in threads} - overseen, key=int)[-_MOST_THREADS:]
        unknown = [thread for thread in newest if thread not in sighting.is_in_thread]
        answers = await asyncio.gather(*(self._is_in_thread(thread, member) for thread in unknown))
        sighting.is_in_thread.update(zip(unknown, answers, strict=True))
        joined = {thread for thread in newest if sighting.is_in_thread[thread]}
        return {channel.id for channel in channels if channel.id in granted} | overseen | joined

    async def _is_in_thread(self, thread_id: str, member: discord.Member) -> bool:
        with suppress(Refused), translated():  # for someone who is not in it, Discord answers 404
            return bool(await self._client.http.get_thread_member(thread_id, member.id))
        return False

    async def _fetch_channels(self, workspace: str, _: str) -> Sequence[discord.abc.GuildChannel]:
        return await (await self._directory.guild(int(workspace))).fetch_channels()

    async def _described(
        self, channel: discord.abc.GuildChannel | discord.Thread, ruling: discord.abc.GuildChannel
    ) -> Channel:
        everyone = self._everyone(ruling.guild)
        is_public = ruling.id == channel.id and all_can_read(ruling, everyone)
        if await self._has_outsiders(ruling):
            visibility = Visibility.EXTERNAL
        elif is_public:
            visibility = Visibility.OPEN
        else:
            visibility = Visibility.PRIVATE
        return Channel(
            workspace=str(ruling.guild.id),
            id=str(channel.id),
            name=channel.name,
            visibility=visibility,
            topic=getattr(channel, "topic", None) or "",
            is_public=is_public,
            hides_history=not is_public and hides_history(ruling, everyone, self._directory.baton),
            is_heard=_is_heard(ruling),
            parent="" if ruling.id == channel.id else str(ruling.id),
        )

    async def person(self, workspace: str, user_id: str) -> Person:
        member = await self._directory.member(await self._directory.guild(int(workspace)), int(user_id))
        if member is None:
            user = await self._client.fetch_user(int(user_id))
            outsider = Person(workspace, user_id, user.display_name, is_outsider=True)
            self._recent.note(outsider, None)
            return outsider
        return self._as_person(member)

    def _as_person(self, member: discord.Member) -> Person:
        workspace = str(member.guild.id)
        user_id = str(member.id)
        roles = tuple(name for role in member.roles for name in (str(role.id), role.name))
        is_admin = _is_admin(member.guild_permissions)
        return Person(
            workspace=workspace,
            id=user_id,
            name=member.display_name,
            timezone="",
            is_admin=is_admin,
            is_outsider=self._is_outsider(member),
            roles=roles,
        )

    async def with_names(self, workspace: str, text: str) -> str:
        """A channel that not everyone can see keeps its name to itself, as it does in Discord."""
        if not _NAMELESS.search(text):
            return text
        roles = {}
        channels = {}
        with suppress(Refused, Unavailable), translated():
            guild = await self._directory.guild(int(workspace))
            roles = {role.id: role.name for role in guild.roles}
            everyone = self._everyone(guild)
            listed = guild.channels or await guild.fetch_channels()
            channels = {each.id: each.name for each in listed if each.permissions_for(everyone).view_channel}
            channels |= {
                thread.id: thread.name
                for thread in guild.threads
                if thread.parent_id in channels and not thread.is_private()
            }

        def name(mention: re.Match[str]) -> str:
            if mention[1] == "#":
                return f"#{channels.get(int(mention[2]), 'private-channel')}"
            return f"@{roles.get(int(mention[2]), 'role').removeprefix('@')}"

        return _NAMELESS.sub(name, text)

    def _everyone(self, guild: discord.Guild) -> discord.Role:
        """The role of a full member. A name that fits no role or several means @everyone, which shares the least."""
        named = [role for role in guild.roles if self._everyone_role in (str(role.id), role.name)]
        if self._everyone_role and len(named) == 1:
            return named[0]
        return guild.default_role

    def _inner_roles(self, guild: discord.Guild) -> set[int]:
        """The roles whose holders are no outsiders."""
        inner = (role for role in guild.roles if role.is_bot_managed() or _is_admin(role.permissions))
        return {self._everyone(guild).id, *(role.id for role in inner)}

    def _is_outsider(self, member: discord.Member) -> bool:
        inner = self._inner_roles(member.guild) & {role.id for role in member.roles}
        return not (inner or member.bot or member.id == member.guild.owner_id)

    async def _has_outsiders(self, channel: discord.abc.GuildChannel) -> bool:
        guild = channel.guild
        if self._everyone(guild).is_default():
            return False
        if channel.permissions_for(guild.default_role).view_channel:
            return True
        for target, overwrite in channel.overwrites.items():
            if overwrite.view_channel and not isinstance(target, discord.Role):
                member = await self._directory.member(guild, target.id)
                if member and self._is_outsider(member):
                    return True
        # Whoever is let in by several roles together is let in by one of them alone.
        admitted = {role.id for role in guild.roles if channel.permissions_for(role).view_channel}
        doubtful = " ".join(map(str, sorted(admitted - self._inner_roles(guild))))
        return bool(doubtful) and await self._held_by_outsiders.get(str(guild.id), doubtful)

    async def _look_for_outsiders(self, workspace: str, role_ids: str) -> bool:
        """Whether an outsider may have one of these roles. Where nobody can tell, only moderators are trusted."""
        guild = await self._directory.guild(int(workspace))
        doubtful = set(map(int, role_ids.split()))
        people = await self._roles_of_people(guild)
        if people is None:
            return not all(_moderates(role) for role in guild.roles if role.id in doubtful)
        inner = self._inner_roles(guild)
        return any(held & doubtful and not held & inner for held in people)

    async def _roles_of_people(self, guild: discord.Guild) -> list[set[int]] | None:
        """The roles of each member, or None if members cannot be listed. The owner and bots are left out."""
        found: list[set[int]] = []
        after = None
        cause = f"the server has {_MOST_LISTED:,} members or more"
        try:
            for _ in range(_MOST_LISTED // _PAGE):
                # Discord asks only that the application has the intent. `fetch_members` wants it on the gateway too.
                page = await self._client.http.get_members(guild.id, _PAGE, after)
                people = (m for m in page if not m["user"].get("bot") and int(m["user"]["id"]) != guild.owner_id)
                found += (set(map(int, member["roles"])) for member in people)
                if len(page) < _PAGE:
                    return found
                after = max(int(member["user"]["id"]) for member in page)
        except discord.HTTPException as error:
            if not is_refusal(error):
                raise
            cause = "Server Members Intent is off on the application's Bot page"
        if guild.id not in self._warned:
            self._warned.add(guild.id)
            log.warning("channels that admit further roles read only their own memory", workspace=guild.id, cause=cause)
        return None


def _is_heard(channel: discord.abc.GuildChannel) -> bool:
    """Whether Baton gets a channel's events. A fetched server does not know Baton, and has only what it can see."""
    return not channel.guild.me or channel.permissions_for(channel.guild.me).view_channel


def _is_admin(permissions: discord.Permissions) -> bool:
    return permissions.administrator or permissions.manage_guild


def _moderates(role: discord.Role) -> bool:
    return bool(role.permissions.value & discord.Permissions.elevated().value)
