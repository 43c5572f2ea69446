"""Which closed channels a person can read.

Where channels list their members, the lists are stored. Events correct them, and they are read again in the background
and after a gap. A list that is not current counts for nobody.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress

from bot.clock import Clock
from bot.platform import HasMemberLists, HasPermissions, Refused, Unavailable
from bot.runtime.look_ups import WAIT_SECONDS, LookUpCache
from bot.runtime.platforms import Platforms
from storage.audiences import MemberList
from storage.database import Database
from storage.places import Channel
from storage.queues import Lane
from storage.store import Store

CURRENT_SECONDS = 1_800  # bounds the harm of a change that came as no event
RETRY_SECONDS = 10
MOST_CHECKED = 20  # lists that one answer waits for

# With the workspace, the person's id and the time.
LeavingListener = Callable[[Store, str, str, float], Awaitable[None]]


class ChannelMembers:
    """Keeps the members of closed channels current."""

    def __init__(self, *, db: Database, platforms: Platforms, wake: Callable[[Lane], None], clock: Clock) -> None:
        self._db = db
        self._platforms = platforms
        self._wake = wake
        self._clock = clock
        self._started = clock.now()
        self._gaps: dict[str, float] = {}  # each workspace's latest
        self._readings = LookUpCache(self._try_reading, RETRY_SECONDS, clock)
        self.on_leaving: list[LeavingListener] = []

    async def close(self) -> None:
        await self._readings.close()

    async def readable_by(self, workspace: str, user_id: str) -> list[Channel]:
        """The closed channels that a person is known to be able to read now."""
        platform = self._platforms.of(workspace)
        closed = await self._db.read.channels.closed(workspace)
        ids: Collection[str] = ()
        if isinstance(platform, HasMemberLists) and closed:
            ids = await self._listed_in(workspace, user_id, closed)
        elif isinstance(platform, HasPermissions):
            with suppress(Refused, Unavailable, TimeoutError):
                async with asyncio.timeout(WAIT_SECONDS):
                    ids = await platform.readable_by(workspace, user_id, closed)
        return [channel for channel in closed if channel.id in ids]

    def distrust(self, workspace: str) -> None:
        """Count every list as out of date, since events were missed."""
        self._gaps[workspace] = self._clock.now()
        self._readings.drop_all(workspace)

    async def note_change(self, workspace: str, channel_id: str) -> None:
        """Count a channel's list as out of date, until `read` has been called for it."""
        if isinstance(self._platforms.of(workspace), HasMemberLists):
            self._readings.drop(workspace, channel_id)
            async with self._db.write() as tx:
                await tx.lock("members", workspace, channel_id)
                await tx.member_lists.note_change(workspace, channel_id, self._clock.now())

    async def read_all(self, workspace: str) -> None:
        """Read, in the background, the lists that are out of date or soon will be. The oldest come first."""
        if not isinstance(self._platforms.of(workspace), HasMemberLists):
            return
        lists = await self._lists(workspace, await self._db.read.channels.closed(workspace))
        for due in sorted(lists, key=lambda member_list: member_list.asked):
            if not self._is_current(due, CURRENT_SECONDS / 4):
                await self.read(workspace, due.channel, background=True)

    async def read(self, workspace: str, channel_id: str, background: bool = False) -> None:
        """Ask the platform for a channel's members, and store them unless newer news has come meanwhile."""
        platform = self._platforms.of(workspace)
        if not isinstance(platform, HasMemberLists):
            return
        asked = self._clock.now()
        members: Collection[str] = ()
        with suppress(Refused):
            members = await platform.members_of(workspace, channel_id, background)
        async with self._db.write() as tx:
            await tx.lock("members", workspace, channel_id)
            stored = await tx.member_lists.get(workspace, channel_id)
            now = self._clock.now()
            if asked < stored.asked <= now or asked < stored.changed <= now:
                return
            await tx.member_lists.note_reading(workspace, channel_id, asked)
            for user_id in sorted(await tx.memberships.replace(workspace, channel_id, members)):
                for listener in self.on_leaving:
                    await listener(tx, workspace, user_id, now)
        for lane in tx.inbox.added:
            self._wake(lane)

    async def _listed_in(self, workspace: str, user_id: str, closed: list[Channel]) -> set[str]:
        lists = await self._lists(workspace, closed)
        theirs = await self._db.read.memberships.channels_of(workspace, user_id)
        doubtful = [member_list.channel for member_list in lists if not self._is_current(member_list)]
        if len(doubtful) > MOST_CHECKED:  # a channel that they have joined meanwhile waits for `read_all`
            doubtful = [name for name in doubtful if name in theirs]
        if doubtful:
            readings = [self._readings.get(workspace, name, patience=WAIT_SECONDS) for name in doubtful[:MOST_CHECKED]]
            await asyncio.gather(*map(_unless_slow, readings))
            lists = await self._lists(workspace, closed)
            theirs = await self._db.read.memberships.channels_of(workspace, user_id)
        return theirs & {member_list.channel for member_list in lists if self._is_current(member_list)}

    async def _lists(self, workspace: str, closed: list[Channel]) -> list[MemberList]:
        stored = await self._db.read.member_lists.by_channel(workspace)
        return [stored.get(channel.id) or MemberList(workspace, channel.id) for channel in closed]

    def _is_current(self, member_list: MemberList, seconds: float = CURRENT_SECONDS) -> bool:
        now = self._clock.now()
        earliest = max(self._gaps.get(member_list.workspace, self._started), now - seconds)
        return not member_list.changed and earliest <= member_list.asked <= now

    async def _try_reading(self, workspace: str, channel_id: str) -> None:
        """Read a list for an answer. A failure is cached like a success, so that one answer asks only once."""
        with suppress(Unavailable):
            await self.read(workspace, channel_id)


async def _unless_slow(reading: Awaitable[None]) -> None:
    with suppress(TimeoutError):
        await reading
