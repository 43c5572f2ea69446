"""The quarterly review's delivery: one DM, one reminder, and a retry for whoever's DM was refused."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

from bot.clock import Clock
from bot.events import Command
from bot.features.profiles.jobs import ProfileJob
from bot.features.profiles.review import timing
from bot.features.profiles.review.post import compose
from bot.platform import Button, Post
from bot.runtime.directory import Directory
from bot.runtime.inbox import queued
from bot.runtime.jobs import Commit, JobContext
from bot.runtime.outbox import Send, new_key
from bot.text.times import DAY, HOUR, zone
from storage.database import Database
from storage.memory.entries import EntryKind, MemoryScope
from storage.memory.profiles import Profile
from storage.places import Place

MAX_A_TICK = 20
ENROLLED_AT_ONCE = 500
REMINDER = "Your profile's review is still waiting above. It takes two minutes, and I won't ask again."


@dataclass(frozen=True)
class SendReview(ProfileJob):
    """Sends a person their review or its reminder, if it is a good time."""

    kind = "review"
    wake: float
    hour: float  # so that a job that was set aside is not the last


@dataclass(frozen=True)
class ReviewDelivered(ProfileJob):
    """Starts the wait for a reminder."""

    kind = "review delivered"
    key: str


@dataclass(frozen=True)
class ReviewRefused(ProfileJob):
    """Plans another try, for someone whose DMs are closed."""

    kind = "review refused"
    key: str


@dataclass
class QuarterlyReviews:
    """Sends each person their profile to review once a quarter, and admins the review of memory with it."""

    db: Database
    directory: Directory
    clock: Clock
    timezone: str  # for people whose platform tells none
    admins: Collection[str]  # besides the platform's own
    _admins_enrolled: float = -math.inf

    async def due(self) -> list[SendReview]:
        await self._enrol()
        now = self.clock.now()
        if abs(now - self._admins_enrolled) >= DAY:
            await self._enrol_admins()
            self._admins_enrolled = now
        profiles = await self.db.read.profiles.waking(now, await self.directory.served(), MAX_A_TICK)
        return [
            SendReview(Place(profile.workspace, ""), profile.person, profile.wake, now // HOUR) for profile in profiles
        ]

    async def wake(self, job: JobContext, due: SendReview) -> None:
        workspace = due.place.workspace
        person = due.person
        seen = await self.db.read.profiles.of(workspace, person)
        now = job.now()
        if not 0 < seen.wake <= now:
            return await job.finish()
        is_reminder = bool(seen.remind) and now < seen.due
        who = await self.directory.person(workspace, person)
        at = timing.send_at(seen, seen.remind if is_reminder else seen.due, now, zone(who, self.timezone))
        has_entries = await self.db.read.entries.count([MemoryScope(workspace, EntryKind.PROFILE, person)])
        is_wanted = seen.learning and (has_entries or (who.is_admin and not is_reminder))
        direct = await job.direct_place(workspace, person) if is_wanted and at <= now else None
        async with job.commit() as commit:
            profile = await commit.tx.profiles.held(workspace, person)
            if (profile.wake, profile.learning) != (seen.wake, seen.learning):  # they have just acted on it
                return None
            if not is_wanted:
                timing.plan(profile, timing.quarter_after(profile, now))
            elif at > now:
                profile.wake = at
            elif is_reminder:
                timing.plan(profile, profile.due)
                if direct:
                    profile.opened = now
                    buttons = Button("Show it again", "profile review"), Button("Snooze", "profile snooze")
                    commit.post(Post(direct, REMINDER, buttons=buttons))
            elif direct:
                if has_entries:
                    await start(commit, profile, direct)
                else:
                    timing.plan(profile, timing.quarter_after(profile, now))
                if who.is_admin:
                    await commit.enqueue(Command(direct, new_key(), person, "memory review", unasked=True))
            else:
                _back_off(profile, now)
            await commit.tx.profiles.put(profile)
        return None

    async def delivered(self, job: JobContext, due: ReviewDelivered) -> None:
        async with job.commit() as commit:
            profile = await commit.tx.profiles.held(due.place.workspace, due.person)
            profile.refusals = 0
            if profile.remind:  # unless it has been answered already
                timing.plan(profile, profile.due, commit.now + timing.REMIND_AFTER)
            await commit.tx.profiles.put(profile)

    async def refused(self, job: JobContext, due: ReviewRefused) -> None:
        async with job.commit() as commit:
            profile = await commit.tx.profiles.held(due.place.workspace, due.person)
            profile.reviewed = profile.reviewed_before
            profile.opened = 0.0
            profile.shown = []
            _back_off(profile, commit.now)
            await commit.tx.profiles.put(profile)

    async def _enrol_admins(self) -> None:
        """Plan a review for each admin.

        An admin may have no profile. Their first review comes a quarter after the workspace's first entry.
        """
        store = self.db.read
        for workspace in await self.directory.served():
            for first in await store.entries.after(MemoryScope(workspace, EntryKind.MEMORY), 0, 1):
                admins = [
                    person for person in await store.people.of(workspace) if person.is_admin or person.id in self.admins
                ]
                for admin in [person for person in admins if not (await store.profiles.of(workspace, person.id)).due]:
                    async with self.db.write() as tx:
                        profile = await tx.profiles.held(workspace, admin.id)
                        timing.plan(profile, profile.due or timing.quarter_after(profile, first.time))
                        await tx.profiles.put(profile)

    async def _enrol(self) -> None:
        """Plan a review for each person who has got a first entry.

        Entries come from commands, files, imports and learning, so their owners are found by reading on.
        """
        last = (await self.db.read.installation.get()).last_enrolled
        # With several writers, ids do not commit in order, so the newest are left until the gaps have filled.
        settled = self.clock.now() - 60 if self.db.is_shared else math.inf
        while found := await self.db.read.profiles.written_after(last, ENROLLED_AT_ONCE):
            written = list(takewhile(lambda row: row[3] < settled, found))
            if not written:
                return
            last = written[-1][0]
            first = {(workspace, owner): time for _, workspace, owner, time in reversed(written) if owner}
            async with self.db.write() as tx:
                for (workspace, owner), time in first.items():
                    profile = await tx.profiles.held(workspace, owner)
                    if not profile.due:
                        timing.plan(profile, timing.quarter_after(profile, time))
                        await tx.profiles.put(profile)
                await tx.installation.change(last_enrolled=last)


async def start(commit: Commit, profile: Profile, direct: Place) -> None:
    """Send a review to the person's DM."""
    post = await begin(commit, profile, direct)
    workspace = Place(profile.workspace, "")
    key = new_key()
    delivered = queued(ReviewDelivered(workspace, profile.person, key), commit.now)
    refused = queued(ReviewRefused(workspace, profile.person, key), commit.now)
    commit.send(Send(post, delivered=delivered, refused=refused))
    profile.remind = profile.due  # a reminder is owed, and delivery sets its time


async def begin(commit: Commit, profile: Profile, place: Place) -> Post:
    """Open a review, for the caller to post. One that is still open is shown again, with the same changes."""
    if timing.is_open(profile, commit.now):
        profile.reviewed = profile.reviewed_before
    post, profile.shown = await compose(commit.tx, profile, place, commit.now)
    profile.reviewed_before = profile.reviewed
    profile.reviewed = commit.now
    profile.opened = commit.now
    timing.plan(profile, timing.quarter_after(profile, commit.now))
    return post


def snooze(profile: Profile, now: float) -> None:
    if profile.opened:
        profile.reviewed = profile.reviewed_before
        profile.opened = 0.0
        timing.plan(profile, now + timing.SNOOZE)
    else:
        timing.plan(profile, max(profile.due or timing.quarter_after(profile, now), now + timing.SNOOZE))


def _back_off(profile: Profile, now: float) -> None:
    if profile.refusals < len(timing.RETRIES):
        timing.plan(profile, now + timing.RETRIES[profile.refusals])
        profile.refusals += 1
    else:
        timing.plan(profile, timing.quarter_after(profile, now))
        profile.refusals = 0
