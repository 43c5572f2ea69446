"""Reads a channel or a thread in order, within the audience rule."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

from bot.audience import may_use
from bot.clock import Clock
from bot.commands.registry import CommandRegistry
from bot.errors import UsageError
from bot.events import Message
from bot.platform import HasHistory, Refused, Unavailable
from bot.prompt.citations import SourcedMessage, sourced
from bot.prompt.items import readable_channels
from bot.retrieval.query import channels_called
from bot.runtime.access import Access
from bot.runtime.directory import Directory
from bot.text.strings import plain, shorten
from bot.text.times import DAY, HOUR
from bot.transcript.messages import as_stored, was_erased
from storage.conversation.messages import StoredMessage
from storage.database import Database
from storage.index.scope import Period
from storage.places import IMPORTED, Channel, Place

# One answer for what is unknown and what is forbidden, so that it reveals neither.
NO_THREAD = "That is no link to a message that can be read from here."
AWAY_AT_MOST = 7 * DAY  # how far back a catch-up starts for someone who has never written there
LONG_ABSENCE = 4 * HOUR
RECENT_MESSAGES = 200  # of one person, in which their absence is looked for
THREADS_FOR = 30 * DAY  # how much older than a period a thread may be, and still be fetched for its new replies
THREADS_AMONG = 200  # of a channel's latest messages
MAX_THREADS = 20  # fetched for one reading, since each is a call to the platform
MAX_CHANNELS = 25  # in one catch-up


@dataclass(frozen=True, slots=True)
class ReadMessages:
    """The latest messages of a place, oldest first."""

    messages: list[SourcedMessage]
    is_cut: bool  # there are earlier ones
    may_lack: bool  # not everything could be fetched from the platform
    subjects: dict[Place, SourcedMessage]  # the first message of each thread


@dataclass(frozen=True, slots=True)
class Missed:
    """The places that someone is to be caught up on, each with what they missed there."""

    periods: dict[Place, Period]
    left_out: int = 0  # other channels that have news


@dataclass(frozen=True, kw_only=True)
class MessageReader:
    """Reads stored messages, and fetches from the platform those that were written before Baton came."""

    db: Database
    directory: Directory
    access: Access
    commands: CommandRegistry
    clock: Clock

    async def channel(self, name: str, here: Channel) -> Place:
        """Find a channel by name or id. With none, this one."""
        if not name.strip():
            return Place(here.workspace, here.id)
        readable = [
            channel for channel in [here, *await self.directory.channels(here.workspace)] if may_use(channel, here)
        ]
        for other in channels_called(name, readable):
            place = Place(here.workspace, other.id)
            if await self._may_read(place, here):
                return place
        raise UsageError(f"No channel called “{plain(shorten(name, 80))}” can be read from here.")

    async def thread(self, link: str, here: Channel) -> Place:
        """The thread of a message, given as a link or as a reference such as `m12`."""
        link = link.strip(" <>[]")
        platform = self.directory.platform(here.workspace)
        place = None
        if link[:1] == "m" and link[1:].isdecimal() and len(link) <= 16:
            stored = await self.db.read.messages.get(int(link[1:]))
            place = stored.place if stored else None
        elif located := platform.locate(link):
            claimed = replace(located[0], workspace=located[0].workspace or here.workspace)
            stored = await self.db.read.messages.find(claimed, located[1])
            if stored:
                place = stored.place
            elif await self._may_read(claimed, here):
                try:
                    message = await platform.message(claimed, located[1])
                    place = message.place if message else None
                except Refused:
                    place = None
        if not place or not await self._may_read(place, here):  # a link can claim any channel
            raise UsageError(NO_THREAD)
        return place

    async def last_seen(self, place: Place, person: str, before: float) -> float:
        """When the person's last long absence from a place began, so that a greeting on their return hides nothing.

        For someone who has not been away yet, it is the time just after their last message.
        """
        history = self.db.read.history
        theirs = await history.times_of(place, person, before, RECENT_MESSAGES)
        for later, earlier in pairwise([before, *theirs]):
            if later - earlier >= LONG_ABSENCE:
                return math.nextafter(earlier, math.inf)
        if not theirs:
            return before - AWAY_AT_MOST
        before_they_came = Period(theirs[-1] - AWAY_AT_MOST, theirs[-1] - LONG_ABSENCE)
        if len(theirs) < RECENT_MESSAGES and await history.latest(place, before_they_came, 1):
            return before - AWAY_AT_MOST
        return math.nextafter(theirs[0], math.inf)

    async def latest(
        self, place: Place, here: Channel, period: Period, limit: int, fetches: bool = True
    ) -> ReadMessages:
        """A channel's messages come with the replies in its threads, and each reply with its thread's first message."""
        history = self.db.read.history
        may_lack = False
        if fetches and await self._can_fetch(place):
            try:
                may_lack = not await self._fetch(place, period, limit + 1)
            except (Refused, Unavailable):
                may_lack = True
        messages = await history.latest(place, period, limit + 1)
        shown = await sourced(self.directory, reversed(messages[:limit]), here)
        roots = await history.roots(place, {source.message.thread for source in shown.values()})
        subjects = {source.message.place: source for source in (await sourced(self.directory, roots, here)).values()}
        return ReadMessages(list(shown.values()), len(messages) > limit, may_lack, subjects)

    async def missed_everywhere(self, here: Channel, person: str, start: float | None, until: float) -> Missed:
        """The channels that someone's DM may read and that have news, those in which they take part first."""
        history = self.db.read.history
        periods = {}
        theirs = set()
        for channel in (await readable_channels(self.directory, here)).values():
            place = Place(here.workspace, channel.id)
            if channel.partner or channel.id.startswith(IMPORTED):
                continue
            period = Period(await self.last_seen(place, person, until) if start is None else start, until)
            if await history.latest(place, period, 1):
                periods[place] = period
                if channel.id in here.also_reads or await history.times_of(place, person, until, 1):
                    theirs.add(place)
        ranked = sorted(periods, key=lambda place: place not in theirs)
        return Missed({place: periods[place] for place in ranked[:MAX_CHANNELS]}, len(ranked[MAX_CHANNELS:]))

    async def _may_read(self, place: Place, here: Channel) -> bool:
        if place.workspace != here.workspace:
            return False
        source = here if place.channel == here.id else await self.directory.channel(place.workspace, place.channel)
        return may_use(source, here)

    async def _can_fetch(self, place: Place) -> bool:
        has_history = isinstance(self.directory.platform(place.workspace), HasHistory)
        return has_history and not place.channel.startswith(IMPORTED) and await self.access.covers(place)

    async def _fetch(self, place: Place, period: Period, limit: int) -> bool:
        """Fetch a place's history from the platform, replies included, and return whether no thread was left out."""
        platform = self.directory.platform(place.workspace)
        assert isinstance(platform, HasHistory)
        fetched = await platform.history(place, period.end, limit)
        await self._store(place, [each for each in fetched if each.time >= period.start or each.id == place.thread])
        if place.thread or not platform.backlog:
            return True
        # An old thread can have new replies, so the listing starts earlier than the period.
        listed = await platform.backlog.read(place, max(0, period.start - THREADS_FOR), max(limit, THREADS_AMONG))
        history = self.db.read.history
        active = {thread: time for thread, time in listed.threads.items() if time >= period.start}
        stored = await self.db.read.recent.replies(place, [thread.thread for thread in active])
        rooted = await history.stored(place, [thread.thread for thread in active])
        lacking = [
            thread
            for thread in sorted(active, key=lambda thread: -active[thread])
            if stored.get(thread.thread, 0) < listed.replies.get(thread, math.inf) or thread.thread not in rooted
        ]
        for thread in lacking[:MAX_THREADS]:
            await self._store(place, await platform.history(thread, period.end, limit))
        return len(lacking) <= MAX_THREADS

    async def _store(self, place: Place, fetched: list[Message]) -> None:
        """Store what was fetched, so that it can be cited, and so that an edit or a deletion reaches it."""
        store = self.db.read
        days = self.access.settings.retention_days
        oldest = self.clock.now() - days * DAY if days else 0
        # Baton's posts are stored as they are sent, if at all: a listing may hold what has since been forgotten.
        fetched = [each for each in fetched if each.time >= oldest and not each.from_baton]
        known = await store.history.stored(place, [message.id for message in fetched])
        new: list[StoredMessage] = []
        for message in fetched:
            # The next turn of a thread that Baton follows would take an old message for news.
            is_new = message.id not in known and not await store.threads.at(message.place)
            if is_new and not self.commands.line_in(message) and not await was_erased(message, store):
                new.append(await as_stored(message, self.directory))
        new = [message for message in new if message.text]
        if new:
            async with self.db.write() as tx:
                await tx.messages.add_many(new, is_imported=False)
