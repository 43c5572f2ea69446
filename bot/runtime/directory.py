"""Which platform serves a workspace, and its channels and people.

Where a platform can list them, that happens in the background and events correct the result, so an answer waits for no
look-up. After a gap in events every channel is unchecked until it has been listed again.
"""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial

import structlog

from bot.clock import Clock
from bot.platform import HasNames, HasRoster, Platform, Refused, Unavailable
from bot.retries import Backoff
from bot.runtime.cancelling import cancel, end
from bot.runtime.look_ups import LookUpCache as LookUpCache
from storage.database import Database
from storage.directory import Mark
from storage.errors import StorageTrouble
from storage.places import IMPORTED, Channel, Person, Place, Visibility
from storage.queues.lanes import Lane
from storage.store import Store

log = structlog.get_logger()
MENTION = re.compile(r"<@!?(\w+)>")
CHANNEL_SECONDS = 60  # where channels cannot be listed; not every change of audience comes as an event
PERSON_SECONDS = 600
WAIT_SECONDS = 3  # the longest that an answer waits for a listing, or for something stored to be checked
MAX_NAMES = 50  # looked up for one message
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


class Directory:
    """Answers which platform, channel or person an id stands for."""

    def __init__(self, db: Database, platforms: Sequence[Platform], clock: Clock, admins: Collection[str] = ()) -> None:
        self._db, self.platforms, self._clock, self._admins = db, platforms, clock, admins
        self._rosters = [(platform, platform) for platform in platforms if isinstance(platform, HasRoster)]
        self._channels = LookUpCache(self._fetch_channel, CHANNEL_SECONDS, clock)
        # Called in the transaction that stores a channel which not every member can read, or which they can again.
        self.on_not_open: list[ChannelListener] = []
        self.on_open: list[ChannelListener] = []
        self.wake: Callable[[Lane], None] = lambda lane: None  # for the jobs that those queue
        self._people = LookUpCache(self._fetch_person, PERSON_SECONDS, clock)
        self._listings: dict[str, _Listing] = {}  # each workspace's latest
        self._tasks: set[asyncio.Task[None]] = set()
        self._gaps: dict[str, str | None] = {}  # each workspace's latest that this process knows of
        self._attended: Counter[tuple[str, str]] = Counter()
        self._is_closed = False

    async def close(self) -> None:
        """A look-up outlives a caller that is cancelled, and must not outlive the database."""
        self._is_closed = True
        await end(self._tasks)
        await self._channels.close()
        await self._people.close()

    async def served(self) -> list[str]:
        """The stored workspaces that this process works for. Others' due work must not fill its ticks."""
        # A profile can come from a file, before any channel is known.
        known = {*await self._db.read.channels.workspaces(), *await self._db.read.scope_versions.workspaces()}
        return sorted(filter(self.serves, known))

    def serves(self, workspace: str) -> bool:
        return any(platform.owns(workspace) for platform in self.platforms)

    def platform(self, workspace: str) -> Platform:
        for platform in self.platforms:
            if platform.owns(workspace):
                return platform
        raise Refused(f"no platform here serves {workspace}")

    async def channel(self, workspace: str, channel_id: str, fresh: bool = False) -> Channel:
        """A channel that cannot be checked in time shares nothing, and is given nothing from elsewhere."""
        if fresh:
            self._channels.drop(workspace, channel_id)
            if listing := self._listings.get(workspace):
                listing.changed.add(channel_id)
        if not (channel := self._channels.peek(workspace, channel_id)):
            stored = None if fresh else await self._db.read.channels.get(workspace, channel_id)
            if fresh or not self._roster(workspace) or channel_id.startswith(IMPORTED):
                channel = await self._look_up(workspace, channel_id)
            elif not (channel := await (self._check(stored) if stored else self._check_new(workspace, channel_id))):
                return _unchecked(stored or Channel(workspace, channel_id))
        # Only one process hears of a change, and stores it.
        return (await self._db.read.channels.get(workspace, channel_id) if self._db.is_shared else None) or channel

    async def is_direct(self, workspace: str, channel_id: str) -> bool:
        """This never changes, so what is stored needs no check. A new channel is waited for, however long it takes."""
        known = self._channels.peek(workspace, channel_id) or await self._db.read.channels.get(workspace, channel_id)
        return bool((known or await self._look_up(workspace, channel_id)).partner)

    async def channels(self, workspace: str) -> list[Channel]:
        """Every stored channel, to be judged as a source. Only those that are known to be open now come as open."""
        stored = await self._db.read.channels.of(workspace)
        if not self._roster(workspace):
            return [await self.channel(workspace, each.id) if _is_open(each) else each for each in stored]
        if not (doubtful := [each for each in stored if not self._is_checked(each)]):
            return stored
        listing = self._listing(workspace)
        if listing.done.is_set() and any(each.id not in listing.known for each in doubtful):  # as after an import
            listing = self._list(workspace)
        if not listing.done.is_set():
            await self._wait_for(listing)
            stored = await self._db.read.channels.of(workspace)
        return [_unchecked(each) if _is_open(each) and not self._is_checked(each) else each for each in stored]

    async def person(self, workspace: str, user_id: str) -> Person:
        person, current = self._people.peek(workspace, user_id), self._described(workspace).get(user_id)
        if person and current and person != current:
            self._people.drop(workspace, user_id)
        person = person if person and current in (None, person) else await self._people.get(workspace, user_id)
        return replace(person, is_admin=True) if user_id in self._admins else person

    async def people(self, workspace: str) -> list[Person]:
        """Everyone who is known, for their names. Ask `person` for someone's rights."""
        stored = {person.id: person for person in await self._db.read.people.of(workspace)}
        return list({**stored, **self._described(workspace)}.values())

    async def with_names(self, workspace: str, text: str) -> str:
        if "<" in text and self.serves(workspace) and isinstance(platform := self.platform(workspace), HasNames):
            text = await platform.with_names(workspace, text)
        users = list(dict.fromkeys(MENTION.findall(text)))[:MAX_NAMES]
        people = await asyncio.gather(*(self.person(workspace, user) for user in users))
        names = {user: person.name for user, person in zip(users, people, strict=True)}
        return MENTION.sub(lambda mention: f"@{names.get(mention[1], mention[1])}", text)

    @asynccontextmanager
    async def attending(self, place: Place) -> AsyncIterator[None]:
        """While there is work in a channel, it is looked up by itself rather than left to a listing."""
        workspace, key = place.workspace, (place.workspace, place.channel)
        if self._db.is_shared and self._roster(workspace):  # the gap may have been another process's
            gap = await self._db.read.marks.get(_gap(workspace))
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
        """Events were missed, so any audience may have changed."""
        self._distrust(workspace)
        if self._roster(workspace):
            self._list(workspace, after_gap=True, tell_others=self._db.is_shared)

    async def tick(self) -> None:
        for workspace in list(self._listings):
            self._listing(workspace)

    async def settled(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    def _roster(self, workspace: str) -> HasRoster | None:
        return next((roster for platform, roster in self._rosters if platform.owns(workspace)), None)

    def _described(self, workspace: str) -> Mapping[str, Person]:
        return roster.people(workspace) if (roster := self._roster(workspace)) else {}

    def _trusted_seconds(self, workspace: str) -> float:
        """Long enough for the next listing to end."""
        return 2 * roster.roster_seconds if (roster := self._roster(workspace)) else CHANNEL_SECONDS

    def _distrust(self, workspace: str) -> None:
        self._channels.drop_all(workspace)
        self._people.drop_all(workspace)

    def _is_checked(self, stored: Channel) -> bool:
        checked = self._channels.peek(stored.workspace, stored.id)
        return stored.id.startswith(IMPORTED) or bool(checked and (self._db.is_shared or checked == stored))

    async def _check(self, stored: Channel) -> Channel | None:
        key, listing = (stored.workspace, stored.id), self._listing(stored.workspace)
        if key not in self._attended and not await self._wait_for(listing):
            return self._channels.peek(*key)
        with suppress(TimeoutError, Unavailable):
            return await self._look_up(*key, patience=WAIT_SECONDS)
        return None

    async def _check_new(self, workspace: str, channel_id: str) -> Channel | None:
        """Judging a large channel takes the list of all people, which takes minutes after a start."""
        with suppress(TimeoutError):
            return await self._look_up(workspace, channel_id, patience=WAIT_SECONDS)
        return None

    async def _look_up(self, workspace: str, channel_id: str, patience: float | None = None) -> Channel:
        if self._roster(workspace):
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
        listing, roster = self._listings.get(workspace), self._roster(workspace)
        assert roster
        if listing and (not listing.done.is_set() or 0 <= self._clock.now() - listing.began < roster.roster_seconds):
            return listing
        return self._list(workspace)

    def _list(self, workspace: str, after_gap: bool = False, tell_others: bool = False) -> _Listing:
        listing = _Listing(began=self._clock.now(), deadline=self._clock.monotonic() + WAIT_SECONDS)
        if earlier := self._listings.get(workspace):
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
        roster = self._roster(workspace)
        assert roster

        async def attempt() -> None:
            nonlocal after_gap, tell_others
            if tell_others:
                async with self._db.write() as tx:
                    await tx.marks.put(Mark(_gap(workspace), str(listing.began)))
                self._gaps[workspace], tell_others = str(listing.began), False
            before = {each.id: each for each in await self._db.read.channels.of(workspace)}
            listing.known = set(before)
            batches, after_gap = roster.roster(workspace, listing.known, after_gap), False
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
                if _is_open(stored) and not self._is_checked(stored):
                    self._channels.drop(workspace, stored.id)
                    await self._look_up(workspace, stored.id)
                    await self._clock.sleep(UNLISTED_PAUSE)

    async def _take(self, listing: _Listing, batch: Sequence[Channel], before: Mapping[str, Channel]) -> None:
        stale = await self._store([each for each in batch if each.id not in listing.changed], before)
        for channel in batch:
            if channel.id not in stale and channel.id not in listing.changed:
                self._channels.put(channel.workspace, channel.id, channel, self._trusted_seconds(channel.workspace))

    async def _store(self, channels: Sequence[Channel], before: Mapping[str, Channel]) -> set[str]:
        """`before` is what was stored when the platform was asked. Returns those that a later answer has overtaken."""
        stale = set()
        if changed := [channel for channel in channels if channel != before.get(channel.id)]:
            async with self._db.write() as tx:
                for channel in changed:
                    await tx.lock("channel", channel.workspace, channel.id)
                    if (stored := await tx.channels.get(channel.workspace, channel.id)) == channel:
                        continue
                    if stored != before.get(channel.id) and channel.visibility is not Visibility.EXTERNAL:
                        stale.add(channel.id)
                        continue
                    await tx.channels.put(channel)
                    opened = self.on_open if stored and not _is_open(stored) else []
                    for listener in opened if _is_open(channel) else self.on_not_open:
                        await listener(tx, channel, self._clock.now())
            for lane in tx.inbox.added:
                self.wake(lane)
        return stale

    async def _fetch_channel(self, workspace: str, channel_id: str) -> Channel:
        while True:
            stored = await self._db.read.channels.get(workspace, channel_id)
            if channel_id.startswith(IMPORTED):
                return stored or Channel(workspace, channel_id)
            try:
                ask = partial(self.platform(workspace).channel, workspace, channel_id)
                channel = await LOOK_UP_RETRIES.run(ask, Unavailable, self._clock.sleep)
            except Refused:
                channel = stored or Channel(workspace, channel_id)
                if _is_open(channel) and self.serves(workspace):  # it may have turned private
                    channel = replace(channel, visibility=Visibility.PRIVATE)
            if not await self._store([channel], {channel_id: stored} if stored else {}):
                return channel

    async def _fetch_person(self, workspace: str, user_id: str) -> Person:
        stored = await self._db.read.people.get(workspace, user_id)
        try:
            async with asyncio.timeout(WAIT_SECONDS if stored else None):
                described = self._described(workspace).get(user_id)
                person = described or await self.platform(workspace).person(workspace, user_id)
        except Refused:
            return Person(workspace, user_id, stored.name if stored else user_id, is_outsider=True)
        except (Unavailable, TimeoutError):
            if not stored:
                raise
            return stored
        if person != stored:
            async with self._db.write() as tx:
                await tx.people.put(person)
        return person


def _is_open(channel: Channel) -> bool:
    return channel.visibility is Visibility.OPEN


def _unchecked(stored: Channel) -> Channel:
    """Stricter than private: a guest may have joined, who must not be shown the workspace's memory."""
    return replace(stored, visibility=Visibility.EXTERNAL)


def _gap(workspace: str) -> str:
    return f"gap.{workspace}"
