"""Decides when a batch is read with nobody waiting for it."""

from collections import defaultdict
from dataclasses import dataclass, replace

from bot.features.tracking.tracker import OVERDRAFT, TOKENS_A_MESSAGE, ChannelGroup, Tracker
from bot.model.budget import WARNING_SHARE, cap_usage
from bot.runtime.inbox import Job
from bot.runtime.jobs import JobContext
from storage.places import Channel, Place

PAUSE_SECONDS = 120
LANE = "tracking"


@dataclass(frozen=True)
class ReadBatches(Job):
    """Reads a workspace's batches for as long as one is due."""

    kind = "track"
    time: float  # of the tick, so that each try is another job

    @property
    def lane_key(self) -> str:
        return LANE


@dataclass(frozen=True)
class BackgroundReader:
    """Reads once talk has paused or a batch is full, and gives way to people's questions."""

    tracker: Tracker

    async def tick(self) -> list[ReadBatches]:
        tracker = self.tracker
        jobs = []
        for workspace, channels in (await self._waiting()).items():
            if tracker.directory.serves(workspace) and await self._next_due(workspace, channels):
                lanes = await tracker.db.read.inbox.lanes()
                if not any(lane.key == LANE and lane.place.workspace == workspace for lane in lanes):
                    jobs.append(ReadBatches(Place(workspace, min(channels)), tracker.clock.now()))
        return jobs

    async def run(self, job: JobContext, due: ReadBatches) -> None:
        workspace = due.place.workspace
        while group := await self._next_due(workspace, (await self._waiting())[workspace]):
            job.check_lease()
            if not await self.tracker.read_next(group):
                break
        await job.finish()

    async def _waiting(self) -> defaultdict[str, set[str]]:
        """Each workspace's channels that have unread messages."""
        waiting = defaultdict(set)
        for place in await self.tracker.db.read.tracked_messages.unread_counts():
            waiting[place.workspace].add(place.channel)
        return waiting

    async def _next_due(self, workspace: str, channels: set[str]) -> ChannelGroup | None:
        for group in await self.tracker.groups(workspace, channels):
            affordable = replace(group, channels=[each for each in group.channels if await self._has_budget(each)])
            if affordable.channels and await self._is_due(affordable) and not await self._would_delay_answers(group):
                return affordable
        return None

    async def _is_due(self, group: ChannelGroup) -> bool:
        tracker = self.tracker
        store = tracker.db.read
        now = tracker.clock.now()
        messages = await tracker.unread(group)
        rows = await store.tracked_messages.of([message.id for message in messages])
        if not messages or rows[messages[0].id].retry_at > now:
            return False
        if len(messages) == tracker.batch_size(group):
            return True
        # Talk with Baton is mostly questions for it, which are not worth a call of their own.
        if all(row.is_to_baton for row in rows.values()):
            return False
        latest = {message.channel: message.time for message in messages}
        has_paused = min(latest.values()) <= now - PAUSE_SECONDS
        debt = await store.tracking_debts.of(group.workspace)
        return has_paused and debt - TOKENS_A_MESSAGE * len(messages) < OVERDRAFT

    async def _has_budget(self, channel: Channel) -> bool:
        """The last part of each cap is left to people's questions."""
        tracker = self.tracker
        place = Place(channel.workspace, channel.id)
        caps = await cap_usage(tracker.db.read, tracker.model.settings, place, "", tracker.clock.now())
        return not any(usage.spent and usage.spent >= WARNING_SHARE * usage.cap for usage in caps)

    async def _would_delay_answers(self, group: ChannelGroup) -> bool:
        """A model on the team's own machine takes one request at a time, so it is left to whoever is waiting."""
        if not self.tracker.model.helper(group.channels[0].id).is_local:
            return False
        lanes = await self.tracker.db.read.inbox.lanes()
        return any(not lane.key and self.tracker.directory.serves(lane.place.workspace) for lane in lanes)
