"""A workspace's channels, and whether what is stored of their audiences still holds.

Where a platform can list them, that happens in the background and events correct the result, so an answer waits for no
look-up. After a gap in events every channel is unchecked until it has been listed again.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial

import structlog

from bot.audience import is_shared
from bot.clock import Clock
from bot.model.routing import ModelRouter
from bot.platform import Refused, Unavailable
from bot.retries import Backoff
from bot.runtime.cancelling import cancel, end
from bot.runtime.hosting import with_hosting
from bot.runtime.look_ups import WAIT_SECONDS, LookUpCache
from bot.runtime.platforms import Platforms
from storage.database import Database
from storage.errors import StorageTrouble
from storage.places import IMPORTED, Channel, Place, Visibility
from storage.queues import Lane
from storage.store import Store

log = structlog.get_logger()
CHANNEL_SECONDS = 60  # where channels cannot be listed; not every change of audience comes as an event
LOOK_UP_RETRIES = Backoff(attempts=3)
LISTING_RETRIES = Backoff(first=1, longest=60)
UNLISTED_PAUSE = 2  # between single look-ups in the background, which leaves most of a rate limit to answers
STORED_AT_ONCE = 100

ChannelListener = Callable[[Store, Channel, float], Awaitable[None]]


@dataclass(kw_only=True)
class _Listing:
    """One pass over a workspace's channels."""

    began: float
    deadline: float  # by the monotonic clock: no answer waits for it beyond this
    known: set[str] = field(default_factory=set)  # the channels that were stored when it began
    changed: set[str] = field(default_factory=set)  # by an event since it began, so what it says of them may be stale
    done: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[None] = field(init=False)


class KnownChannels:
    """Lists and looks up channels, and stores them. One that cannot be checked in time comes as the strictest kind."""

    def __init__(
        self,
        *,
        db: Database,
        platforms: Platforms,
        router: ModelRouter | None,
        wake: Callable[[Lane], None],
        clock: Clock,
    ) -> None:
        self._db = db
        self._platforms = platforms
        self._router = router
        self._wake = wake
        self._clock = clock
        self._channels = LookUpCache(self._fetch, CHANNEL_SECONDS, clock)
        self._listings: dict[str, _Listing] = {}  # each workspace's latest
        self._tasks: set[asyncio.Task[None]] = set()
        self._gaps: dict[str, float] = {}  # each workspace's latest that this process knows of
        self._attended: Counter[tuple[str, str]] = Counter()
        self._is_closed = False
        self.on_not_open: list[ChannelListener] = []
        self.on_open: list[ChannelListener] = []
        # These get the workspace.
        self.on_gap: list[Callable[[str], None]] = []
        self.after_listing: list[Callable[[str], Awaitable[None]]] = []  # in the background, in this order

    async def close(self) -> None:
        self._is_closed = True
        await end(self._tasks)
        await self._channels.close()

    async def get(self, workspace: str, channel_id: str, fresh: bool = False) -> Channel:
        if fresh:
            self._channels.drop(workspace, channel_id)
            listing = self._listings.get(workspace)
            if listing:
                listing.changed.add(channel_id)
        channel = self._channels.peek(workspace, channel_id)
        if not channel:
            stored = None if fresh else await self._db.read.channels.get(workspace, channel_id)
            if fresh or not self._platforms.roster(workspace) or channel_id.startswith(IMPORTED):
                channel = await self._look_up(workspace, channel_id)
            elif stored:
                channel = await self._check(stored)
            else:
                channel = await self._check_new(workspace, channel_id)
            if not channel:
                return _unchecked(stored or Channel(workspace, channel_id))
        # Only one process hears of a change, and stores it.
        return (await self._db.read.channels.get(workspace, channel_id) if self._db.is_shared else None) or channel

    async def all(self, workspace: str) -> list[Channel]:
        stored = await self._db.read.channels.of(workspace)
        if not self._platforms.roster(workspace):
            return [await self.get(workspace, each.id) if each.is_for_all else each for each in stored]
        doubtful = [channel for channel in stored if not self._is_checked(channel)]
        if not doubtful:
            return stored
        listing = self._listing(workspace)
        if listing.done.is_set() and any(channel.id not in listing.known for channel in doubtful):  # as after an import
            listing = self._list(workspace)
        if not listing.done.is_set():
            await self._wait_for(listing)
            stored = await self._db.read.channels.of(workspace)
        return [
            _unchecked(channel) if channel.is_for_all and not self._is_checked(channel) else channel
            for channel in stored
        ]

    async def is_direct(self, workspace: str, channel_id: str) -> bool:
        """Whether a place is a DM.

        This never changes, so what is stored needs no check. A new channel is waited for, however long it takes.
        """
        known = self._channels.peek(workspace, channel_id) or await self._db.read.channels.get(workspace, channel_id)
        return bool((known or await self._look_up(workspace, channel_id)).partner)

    @asynccontextmanager
    async def attending(self, place: Place) -> AsyncIterator[None]:
        """Mark a channel as having work.

        While there is work in a channel, it is looked up by itself rather than left to a listing.
        """
        workspace = place.workspace
        key = (place.workspace, place.channel)
        if self._db.is_shared and self._platforms.roster(workspace):  # the gap may have been another process's
            gap = (await self._db.read.workspace_states.of(workspace)).last_gap
            if self._gaps.setdefault(workspace, gap) != gap:
                self._gaps[workspace] = gap
                self._distrust(workspace)
                self._list(workspace, after_gap=True)
        self._attended[key] += 1
        try:
            yield
        finally:
            self._attended[key] -= 1
            if not self._attended[key]:
                del self._attended[key]

    def fell_behind(self, workspace: str) -> None:
        """Distrust what is known of a workspace's channels. Events were missed, so any audience may have changed."""
        self._distrust(workspace)
        if self._platforms.roster(workspace):
            self._list(workspace, after_gap=True, tell_others=self._db.is_shared)

    async def tick(self) -> None:
        for workspace in list(self._listings):
            self._listing(workspace)

    async def settled(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    def _trusted_seconds(self, workspace: str) -> float:
        """How long a listing is trusted: long enough for the next to end."""
        roster = self._platforms.roster(workspace)
        return 2 * roster.roster_seconds if roster else CHANNEL_SECONDS

    def _distrust(self, workspace: str) -> None:
        self._channels.drop_all(workspace)
        for listener in self.on_gap:
            listener(workspace)

    def _is_checked(self, stored: Channel) -> bool:
        checked = self._channels.peek(stored.workspace, stored.id)
        return stored.id.startswith(IMPORTED) or bool(checked and (self._db.is_shared or checked == stored))

    async def _check(self, stored: Channel) -> Channel | None:
        key = (stored.workspace, stored.id)
        listing = self._listing(stored.workspace)
        if key not in self._attended and not await self._wait_for(listing):
            return self._channels.peek(*key)
        with suppress(TimeoutError, Unavailable):
            return await self._look_up(*key, patience=WAIT_SECONDS)
        return None

    async def _check_new(self, workspace: str, channel_id: str) -> Channel | None:
        """Judge a channel that is not stored yet.

        Judging a large channel takes the list of all people, which takes minutes after a start.
        """
        with suppress(TimeoutError):
            return await self._look_up(workspace, channel_id, patience=WAIT_SECONDS)
        return None

    async def _look_up(self, workspace: str, channel_id: str, patience: float | None = None) -> Channel:
        if self._platforms.roster(workspace):
            self._listing(workspace)
        seconds = self._trusted_seconds(workspace)
        return await self._channels.get(workspace, channel_id, seconds=seconds, patience=patience)

    async def _wait_for(self, listing: _Listing) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(listing.deadline - self._clock.monotonic()):
                await listing.done.wait()
        return listing.done.is_set()

    def _listing(self, workspace: str) -> _Listing:
        """The latest, or a new one if that is due."""
        listing = self._listings.get(workspace)
        roster = self._platforms.roster(workspace)
        assert roster
        if listing and (not listing.done.is_set() or 0 <= self._clock.now() - listing.began < roster.roster_seconds):
            return listing
        return self._list(workspace)

    def _list(self, workspace: str, after_gap: bool = False, tell_others: bool = False) -> _Listing:
        listing = _Listing(began=self._clock.now(), deadline=self._clock.monotonic() + WAIT_SECONDS)
        earlier = self._listings.get(workspace)
        if earlier:
            cancel(earlier.task)
            if not earlier.done.is_set():
                listing.done = earlier.done  # someone may be waiting for it
        self._listings[workspace] = listing
        listing.task = asyncio.create_task(self._run(workspace, listing, after_gap, tell_others))
        self._tasks.add(listing.task)
        listing.task.add_done_callback(self._tasks.discard)
        if self._is_closed:
            cancel(listing.task)
        return listing

    async def _run(self, workspace: str, listing: _Listing, after_gap: bool, tell_others: bool) -> None:
        roster = self._platforms.roster(workspace)
        assert roster

        async def attempt() -> None:
            nonlocal after_gap, tell_others
            if tell_others:
                async with self._db.write() as tx:
                    await tx.workspace_states.change(workspace, last_gap=listing.began)
                self._gaps[workspace] = listing.began
                tell_others = False
            before = {channel.id: channel for channel in await self._db.read.channels.of(workspace)}
            listing.known = set(before)
            batches = roster.roster(workspace, listing.known, after_gap)
            after_gap = False
            async for batch in batches:
                for start in range(0, len(batch), STORED_AT_ONCE):
                    await self._take(listing, batch[start : start + STORED_AT_ONCE], before)

        try:
            await LISTING_RETRIES.run(attempt, lambda e: isinstance(e, Unavailable | StorageTrouble), self._clock.sleep)
        except Exception as error:
            log.warning("channels cannot be listed, so each is looked up", workspace=workspace, cause=repr(error))
        listing.done.set()
        with suppress(Unavailable, StorageTrouble):  # the next listing takes up what is left
            for stored in await self._db.read.channels.of(workspace):
                if stored.is_for_all and not self._is_checked(stored):
                    self._channels.drop(workspace, stored.id)
                    await self._look_up(workspace, stored.id)
                    await self._clock.sleep(UNLISTED_PAUSE)
            for follow_up in self.after_listing:
                await follow_up(workspace)

    async def _take(self, listing: _Listing, batch: Sequence[Channel], before: Mapping[str, Channel]) -> None:
        batch = await self._completed(batch, before)
        stale = await self._store([channel for channel in batch if channel.id not in listing.changed], before)
        for channel in batch:
            if channel.id not in stale and channel.id not in listing.changed:
                self._channels.put(channel.workspace, channel.id, channel, self._trusted_seconds(channel.workspace))

    async def _completed(self, channels: Sequence[Channel], before: Mapping[str, Channel]) -> list[Channel]:
        """What the platform said of these channels, with what it cannot know."""
        return [
            replace(channel, was_heard=channel.is_heard or (channel.id in before and before[channel.id].was_heard))
            for channel in await with_hosting(self._router, channels)
        ]

    async def _store(self, channels: Sequence[Channel], before: Mapping[str, Channel]) -> set[str]:
        """Store what the platform said of these channels.

        `before` is what was stored when the platform was asked. Returns those that a later answer has overtaken.
        """
        stale = set()
        changed = [channel for channel in channels if channel != before.get(channel.id)]
        if changed:
            async with self._db.write() as tx:
                for channel in changed:
                    await tx.lock("channel", channel.workspace, channel.id)
                    stored = await tx.channels.get(channel.workspace, channel.id)
                    if stored == channel:
                        continue
                    if stored != before.get(channel.id) and channel.visibility is not Visibility.EXTERNAL:
                        stale.add(channel.id)
                        continue
                    await tx.channels.put(channel)
                    opened = self.on_open if stored and not is_shared(stored) else []
                    for listener in opened if is_shared(channel) else self.on_not_open:
                        await listener(tx, channel, self._clock.now())
            for lane in tx.inbox.added:
                self._wake(lane)
        return stale

    async def _fetch(self, workspace: str, channel_id: str) -> Channel:
        while True:
            stored = await self._db.read.channels.get(workspace, channel_id)
            if channel_id.startswith(IMPORTED):
                return stored or Channel(workspace, channel_id)
            before = {channel_id: stored} if stored else {}
            try:
                ask = partial(self._platforms.of(workspace).channel, workspace, channel_id)
                told = await LOOK_UP_RETRIES.run(ask, Unavailable, self._clock.sleep)
                [channel] = await self._completed([told], before)
            except Refused:
                channel = stored or Channel(workspace, channel_id)
                if self._platforms.serve(workspace):
                    channel = _out_of_reach(channel)
            if not await self._store([channel], before):
                return channel


def _out_of_reach(stored: Channel) -> Channel:
    """A channel that the platform will not describe. It may have turned private, and Baton is not in it."""
    visibility = Visibility.PRIVATE if stored.visibility is Visibility.OPEN else stored.visibility
    return replace(stored, visibility=visibility, is_public=False, is_heard=False)


def _unchecked(stored: Channel) -> Channel:
    """The channel as it counts until it has been checked.

    Stricter than private: a guest may have joined, who must not be shown the workspace's memory.
    """
    return replace(stored, visibility=Visibility.EXTERNAL, is_public=False)
