"""Finds what was written, changed or pinned while Baton was away, and puts it in the inbox, which drops repeats."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter
from typing import Protocol, Self, TypeVar, runtime_checkable

import structlog

from bot.clock import Clock
from bot.events import Deletion, Edit, Event, Message, Reaction
from bot.platform import Backlog, Refused, Stretch, Unavailable
from bot.retries import Backoff
from bot.runtime.access import Access
from bot.runtime.cancelling import end
from bot.runtime.inbox import queued
from bot.text.times import DAY, HOUR
from storage.database import Database
from storage.memory.entries import Entry, EntryOrigin
from storage.memory.extra_sources import ExtraSource
from storage.places import IMPORTED, Place
from storage.queues import QueueItem
from storage.state import ReadUntil

log = structlog.get_logger()
T = TypeVar("T")
_Threads = asyncio.Queue[tuple[Place, float] | None]  # each with the time of its latest reply. None ends it

MAX_DAYS = 7  # for messages, for pins, and for the roots of threads that Baton has not joined
MAX_CHANNELS = 1_000
MAX_MESSAGES = 1_000  # the latest of each channel and thread
MAX_OWN_THREADS = 100  # Baton's latest, which are read whether they show new replies or not
MAX_OTHER_THREADS = 30  # the latest with stored replies, which may have been edited or deleted
MAX_MISSING = 200  # stored messages that history lacks, each of which is fetched to be sure that it was deleted
PATIENCE = Backoff(first=1, attempts=6)


@runtime_checkable
class PacedBacklog(Protocol):
    """A backlog whose rate limit is shared with the look-ups that answers wait for."""

    async def wait_for_room(self, place: Place) -> None: ...


def missed_pin(place: Place, message: str, user: str, emoji: str) -> Reaction:
    """The event for a pin that was found in history.

    History gives a reaction no id, so it is known by what it is on and who put it there.
    """
    return Reaction(
        place=Place(place.workspace, place.channel),
        id=f"{message}/{user}/{emoji}",
        message=message,
        user=user,
        emoji=emoji,
        added=True,
    )


async def unheard(db: Database, messages: Iterable[Message], since: float) -> list[Message]:
    """The messages that never reached the inbox, oldest first."""
    fresh = sorted((m for m in messages if m.time > since and not m.from_baton), key=lambda message: message.time)
    if not fresh:
        return []
    # A Discord DM moves between servers, so its messages may have been heard under another one.
    here = fresh[0].place
    homes = {here.workspace, *(() if here.thread else await db.read.history.workspaces_with(here.channel))}
    keys = {m.id: {queued(replace(m, place=replace(m.place, workspace=home)), 0).key for home in homes} for m in fresh}
    known = await db.read.history.received([key for each in keys.values() for key in each])
    return [replace(message, reactions=()) for message in fresh if not keys[message.id] & known]


@dataclass
class BackfillPosition:
    """Up to when each channel and thread of one workspace has been read."""

    _db: Database
    _workspace: str
    _times: dict[Place, float]

    @classmethod
    async def load(cls, db: Database, workspace: str) -> Self:
        return cls(db, workspace, await db.read.backfill_progress.of(workspace))

    def read_until(self, place: Place) -> float:
        return self._times.get(replace(place, workspace=self._workspace), 0)

    async def note(self, place: Place, time: float) -> None:
        async with self._db.write() as tx:
            await tx.backfill_progress.put(ReadUntil(self._workspace, place.channel, place.thread, time))

    async def clear(self) -> None:
        async with self._db.write() as tx:
            await tx.backfill_progress.clear(self._workspace)


@dataclass(kw_only=True)
class Backfill:
    """One pass over one workspace. It can be cut off anywhere, repeated, or run by two processes at once."""

    db: Database
    access: Access
    clock: Clock
    submit: Callable[[QueueItem], Awaitable[None]]
    workspace: str
    first_start: float
    heard_until: float
    is_brief: bool = False  # the gap was a moment, so nothing from before `heard_until` is read
    _seen: set[tuple[str, str]] = field(default_factory=set)  # by channel and id
    _missing: list[tuple[Place, str]] = field(default_factory=list)
    _found: int = 0
    _complete: bool = True

    async def run(self) -> bool:
        """Whether everything within the bounds was read."""
        backlog = self.access.directory.platform(self.workspace).backlog
        if not backlog:
            return True
        horizon = self.clock.now() - MAX_DAYS * DAY
        if self.heard_until < horizon:
            log.warning("backfill was cut short", workspace=self.workspace, bound="days", limit=MAX_DAYS)
        horizon = max(horizon, self.heard_until) if self.is_brief else horizon
        known = [
            channel for channel in await self.db.read.channels.of(self.workspace) if not channel.id.startswith(IMPORTED)
        ]
        channels = await self._patiently(partial(backlog.channels, self.workspace, known), "") or []
        progress = await BackfillPosition.load(self.db, self.workspace)
        places = [Place(self.workspace, channel) for channel in self._bounded(channels, MAX_CHANNELS, "channels")]
        threads: _Threads = asyncio.Queue()
        # Side by side, since channels and threads each have a rate limit of their own.
        reader = asyncio.create_task(self._read_threads(backlog, threads, progress, horizon))
        try:
            await self._read_channels(backlog, places, threads, progress, horizon)
            done = await reader
        finally:
            await end([reader])
        active = self.heard_until - HOUR if self.is_brief else horizon
        own = await self.db.read.history.active_threads(self.workspace, active, MAX_OWN_THREADS + 1)
        others = await self.db.read.recent.threads(self.workspace, horizon, MAX_OTHER_THREADS)
        for place in dict.fromkeys([*self._bounded(own, MAX_OWN_THREADS, "own threads"), *others]):
            if place not in done and self._is_real(place, place.thread):
                await self._read(backlog, place, horizon)
        await self._deletions(backlog)
        if self._complete:
            await progress.clear()
        log.info("caught up", workspace=self.workspace, found=self._found, complete=self._complete)
        return self._complete

    async def _read_channels(
        self, backlog: Backlog, places: list[Place], threads: _Threads, progress: BackfillPosition, horizon: float
    ) -> None:
        """Fetch what each channel missed.

        A thread whose replies all seem to be stored was most likely heard live, so it waits for the others.
        """
        heard_live: list[tuple[Place, float]] = []
        for place in sorted(places, key=progress.read_until):
            stretch = await self._read(backlog, place, horizon)
            if not stretch:
                continue
            new = {t: at for t, at in stretch.threads.items() if at > max(self.heard_until, progress.read_until(t))}
            counted = {thread.thread: count for thread, count in stretch.replies.items() if thread in new}
            stored = await self.db.read.recent.replies(place, list(counted)) if counted else {}
            for thread, latest in sorted(new.items(), key=itemgetter(1), reverse=True):
                if thread.thread in stored and stored[thread.thread] == counted[thread.thread]:
                    heard_live.append((thread, latest))
                else:
                    threads.put_nowait((thread, latest))
            await progress.note(place, self.clock.now())
        for each in [*heard_live, None]:
            threads.put_nowait(each)

    async def _read_threads(
        self, backlog: Backlog, threads: _Threads, progress: BackfillPosition, horizon: float
    ) -> set[Place]:
        """Fetch every thread that has new replies, since any may hold a question."""
        done: set[Place] = set()
        while waiting := await threads.get():
            place, latest = waiting
            done.add(place)
            stretch = await self._read(backlog, place, horizon)
            # Deletions are confirmed at the end of a pass, so a thread that lacks a message is not finished.
            if stretch and self._complete and not any(home == place for home, _ in self._unseen()):
                await progress.note(place, latest)
        return done

    async def _read(self, backlog: Backlog, place: Place, horizon: float) -> Stretch | None:
        if not await self.access.covers(place):
            return None
        # Listed first, so that whatever is stored during the read is not taken for missing.
        stored = await self.db.read.recent.listed(place, horizon)
        await _wait_for_room(backlog, place)
        stretch = await self._patiently(partial(backlog.read, place, horizon, MAX_MESSAGES), place.channel)
        if not stretch:
            return None
        if stretch.cut_at:
            say = log.warning if stretch.cut_at > self.heard_until else log.info  # or only pins and old roots were cut
            say("backfill was cut short", channel=place.channel, bound="messages", limit=MAX_MESSAGES)
        self._seen.update((place.channel, message.id) for message in stretch.messages)
        self._missing += [(home, message) for home, message, time in stored if time > stretch.cut_at]
        # A reply that was also sent to the channel waits for its thread, where earlier ones may be missing.
        here = [m for m in stretch.messages if place.thread or m.place.thread in ("", m.id) or m.reply_to]
        for message in await unheard(self.db, here, max(self.heard_until, horizon)):
            await self._submit(message)
        for message in here:
            if message.edited > self.heard_until and not message.from_baton:
                mentioning = replace(message, reactions=()) if message.to_baton else None
                await self._submit(Edit(message.place, message.id, message.text, message.edited, mentioning=mentioning))
        await self._pins(backlog, here, self.access.settings.of(place.channel).pin_emoji)
        handled = {message.id for message in here}
        broadcast = {m.place: m.time for m in stretch.messages if m.id not in handled}
        return replace(stretch, threads=broadcast | stretch.threads)

    async def _deletions(self, backlog: Backlog) -> None:
        platform = self.access.directory.platform(self.workspace)

        async def is_gone(place: Place, message: str) -> bool:
            await _wait_for_room(backlog, replace(place, thread=message))
            return await platform.message(place, message) is None

        for place, message in self._bounded(self._unseen(), MAX_MISSING, "deletions"):
            if await self._patiently(partial(is_gone, place, message), place.channel):
                await self._submit(Deletion(place, message))

    def _unseen(self) -> list[tuple[Place, str]]:
        """The stored messages that history has not shown so far."""
        self._missing = [
            (place, message)
            for place, message in dict.fromkeys(self._missing)
            if (place.channel, message) not in self._seen and self._is_real(place, message)
        ]
        return self._missing

    def _is_real(self, place: Place, message: str) -> bool:
        """What was never on the platform, such as a tool's result, has an id that no link can lead to."""
        platform = self.access.directory.platform(self.workspace)
        return bool(platform.locate(platform.link(place, message)))

    async def _pins(self, backlog: Backlog, messages: list[Message], emoji: str) -> None:
        """Take in the pins that were missed.

        A reaction has no date, so one on a message from before the first start may be as old as that.
        """
        for message in messages:
            if emoji in message.reactions and message.time > self.first_start and not await self._was_saved(message):
                users = await self._patiently(partial(backlog.reactors, message, emoji), message.place.channel)
                for user in users or []:
                    await self._submit(missed_pin(message.place, message.id, user, emoji))

    async def _was_saved(self, message: Message) -> bool:
        """Whether a message was ever saved to memory. Entries that were forgotten since count too."""
        read = self.db.read
        source = (message.place, message.id)
        saved: list[Entry | ExtraSource] = [
            *await read.entries.from_message(*source),
            *await read.extra_sources.from_message(*source),
        ]
        return any(each.origin in (EntryOrigin.PIN, EntryOrigin.COMMAND) for each in saved)

    async def _submit(self, event: Event) -> None:
        await self.submit(queued(event, self.clock.now()))
        self._found += 1

    async def _patiently(self, call: Callable[[], Awaitable[T]], channel: str) -> T | None:
        """Call the platform, with retries.

        None if the platform refuses, or keeps failing. Neither holds up the other channels.
        """
        try:
            return await PATIENCE.run(call, Unavailable, self.clock.sleep)
        except Refused as refusal:
            log.info("backfill skipped a place", workspace=self.workspace, channel=channel, cause=str(refusal))
        except Unavailable:
            self._complete = False
        return None

    def _bounded(self, found: Sequence[T], limit: int, bound: str) -> Sequence[T]:
        if len(found) > limit:
            log.warning("backfill was cut short", workspace=self.workspace, bound=bound, limit=limit)
        return found[:limit]


async def _wait_for_room(backlog: Backlog, place: Place) -> None:
    if isinstance(backlog, PacedBacklog):
        await backlog.wait_for_room(place)
