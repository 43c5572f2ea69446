"""Which platform serves a workspace, its channels and people, and who can read what."""

import asyncio
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from bot.audience import may_use
from bot.clock import Clock
from bot.events import Message
from bot.model.routing import ModelRouter
from bot.platform import HasMembers, HasNames, HasPostingRights, HasServers, Platform
from bot.runtime.hosting import most_local, with_hosting
from bot.runtime.known_channels import KnownChannels
from bot.runtime.known_people import KnownPeople
from bot.runtime.membership import ChannelMembers
from bot.runtime.platforms import Platforms
from storage.database import Database
from storage.places import IMPORTED, Channel, Hosting, Person, Place, Visibility
from storage.queues import Lane

MENTION = re.compile(r"<@!?(\w+)>")
MAX_NAMES = 50  # looked up for one message
READER = "reader-"  # starts the id of a channel that stands for one person, and is on no platform


class Directory:
    """Answers which platform, channel or person an id stands for."""

    def __init__(
        self,
        db: Database,
        platforms: Sequence[Platform],
        clock: Clock,
        admins: Collection[str] = (),
        router: ModelRouter | None = None,
    ) -> None:
        self.db = db
        self.platforms = platforms
        self.wake: Callable[[Lane], None] = lambda lane: None  # for the jobs that listeners queue
        self._admins = admins
        self._router = router
        self._platforms = Platforms(platforms)
        self._channels = KnownChannels(db=db, platforms=self._platforms, router=router, wake=self._wake, clock=clock)
        self._people = KnownPeople(db=db, platforms=self._platforms, wake=self._wake, clock=clock)
        self._members = ChannelMembers(db=db, platforms=self._platforms, wake=self._wake, clock=clock)
        self._channels.on_gap += [self._people.distrust, self._members.distrust]
        self._channels.after_listing += [self._people.notice_departures, self._members.read_all]
        # Each listener is called in the transaction that stores the change.
        self.on_not_open = self._channels.on_not_open  # a channel is not shared with its workspace
        self.on_open = self._channels.on_open  # it is again
        self.on_no_longer_member = self._people.on_no_longer_member  # someone was made a guest, or has left
        self.on_left_channel = self._members.on_leaving  # someone has left a closed channel

    async def close(self) -> None:
        """End the look-ups. A look-up outlives a caller that is cancelled, and must not outlive the database."""
        await self._channels.close()
        await self._people.close()
        await self._members.close()

    async def served(self) -> list[str]:
        """The stored workspaces that this process works for. Others' due work must not fill its ticks."""
        # A profile can come from a file, before any channel is known.
        known = {*await self.db.read.channels.workspaces(), *await self.db.read.scope_versions.workspaces()}
        return sorted(filter(self.serves, known))

    def serves(self, workspace: str) -> bool:
        return self._platforms.serve(workspace)

    def platform(self, workspace: str) -> Platform:
        return self._platforms.of(workspace)

    async def channel(self, workspace: str, channel_id: str, fresh: bool = False) -> Channel:
        """A channel with its audience now. With `fresh`, an event has said that this may have changed.

        One that cannot be checked in time shares nothing, and is given nothing from elsewhere.
        """
        if fresh:
            await self._members.note_change(workspace, channel_id)
        [channel] = await with_hosting(self._router, [await self._channels.get(workspace, channel_id, fresh)])
        if fresh and channel.partner:
            await self._people.get(workspace, channel.partner, fresh=True)
        elif fresh and not channel.is_for_all:
            await self._members.read(workspace, channel_id)
        if channel.partner and self.serves(workspace) and not channel_id.startswith(IMPORTED):
            return await self._as_read_by_partner(channel)
        return channel

    async def channels(self, workspace: str) -> list[Channel]:
        """Every stored channel, to be judged as a source. Only those that are known to be open now come as open."""
        return await with_hosting(self._router, await self._channels.all(workspace))

    async def is_direct(self, workspace: str, channel_id: str) -> bool:
        return await self._channels.is_direct(workspace, channel_id)

    async def is_kept_from_model(self, message: Message) -> bool:
        """Whether a fetched message is a notice of Baton's that may hold a local channel's words, in a hosted DM.

        Notices are not stored, so nothing tells where their words came from. Answers are stored.
        """
        place = message.place
        if not message.from_baton or not await self.is_direct(place.workspace, place.channel):
            return False
        direct = await self.channel(place.workspace, place.channel)
        return direct.gets_local_words and not await self.db.read.messages.find(place, message.id)

    async def reader(self, workspace: str, user_id: str, with_local: bool = False) -> Channel:
        """What a person's DM may read now, for a destination that only they see. It is on no platform.

        `with_local` adds the channels that are kept on local models, for text that goes to no model.
        """
        hosting = Hosting.KEPT_LOCAL if with_local else Hosting.USUAL
        own = Channel(workspace, READER + user_id, visibility=Visibility.DIRECT, partner=user_id, hosting=hosting)
        return await self._as_read_by_partner(own)

    async def some_readable(self, here: Channel, limit: int) -> tuple[list[Channel], bool]:
        """Other channels that may be read here, closed ones first, and whether there are more. It asks no platform."""
        stored = await self.db.read.channels.named(here.workspace, here.also_reads, limit + 2)
        readable = [
            other for other in await with_hosting(self._router, stored) if other.id != here.id and may_use(other, here)
        ]
        return readable[:limit], len(readable) > limit

    async def can_read(self, workspace: str, channel_id: str, user_id: str) -> bool:
        """Whether a person can see a channel now. The platform is asked, so this may raise `Unavailable`."""
        platform = self.platform(workspace)
        if isinstance(platform, HasMembers):
            return await platform.can_read(workspace, channel_id, user_id)
        channel = await self._channels.get(workspace, channel_id)
        if channel.partner:
            return channel.partner == user_id
        return channel.is_for_all and (await self.person(workspace, user_id)).is_full_member

    async def can_post(self, place: Place, user_id: str) -> bool:
        """Whether a person could post in a place themselves now. This may raise `Unavailable`."""
        if not await self.can_read(place.workspace, place.channel, user_id):
            return False
        platform = self.platform(place.workspace)
        if isinstance(platform, HasPostingRights):
            return await platform.can_post(place.workspace, place.channel, user_id, in_thread=bool(place.thread))
        return True

    async def is_public(self, workspace: str) -> bool:
        """Whether anyone can find and join a workspace, as with a Community server on Discord."""
        platform = self.platform(workspace) if self.serves(workspace) else None
        return isinstance(platform, HasServers) and await platform.is_public(workspace)

    async def person(self, workspace: str, user_id: str) -> Person:
        person = await self._people.get(workspace, user_id)
        if not person.timezone:  # they may have told Baton what their platform does not
            person = replace(person, timezone=await self.db.read.time_zones.of(workspace, user_id))
        return replace(person, is_admin=True) if user_id in self._admins else person

    async def people(self, workspace: str) -> list[Person]:
        """Everyone who is known, for their names. Ask `person` for someone's rights."""
        return await self._people.all(workspace)

    async def with_names(self, workspace: str, text: str) -> str:
        if "<" in text and self.serves(workspace):
            platform = self.platform(workspace)
            if isinstance(platform, HasNames):
                text = await platform.with_names(workspace, text)
        users = list(dict.fromkeys(MENTION.findall(text)))[:MAX_NAMES]
        people = await asyncio.gather(*(self.person(workspace, user) for user in users))
        names = {user: person.name for user, person in zip(users, people, strict=True)}
        return MENTION.sub(lambda mention: f"@{names.get(mention[1], mention[1])}", text)

    def attending(self, place: Place) -> AbstractAsyncContextManager[None]:
        """Mark a channel as having work, so that it is looked up by itself rather than left to a listing."""
        return self._channels.attending(place)

    def fell_behind(self, workspace: str) -> None:
        """Distrust what is known of a workspace. Events were missed, so any audience may have changed."""
        self._channels.fell_behind(workspace)

    async def tick(self) -> None:
        await self._channels.tick()

    async def settled(self) -> None:
        """Wait until no listing is under way."""
        await self._channels.settled()

    def _wake(self, lane: Lane) -> None:
        self.wake(lane)

    async def _as_read_by_partner(self, direct: Channel) -> Channel:
        # The closed channels come first, since asking for them may bring news of the person.
        closed = await self._members.readable_by(direct.workspace, direct.partner)
        person = await self.person(direct.workspace, direct.partner)
        visibility = direct.visibility if person.is_full_member else Visibility.EXTERNAL
        channels = await with_hosting(self._router, [] if person.has_left else closed)
        also_reads = frozenset(channel.id for channel in channels if channel.hosting <= direct.hosting)
        gets_local_words = most_local(self._router) > direct.hosting
        return replace(direct, visibility=visibility, also_reads=also_reads, gets_local_words=gets_local_words)
