"""Tracks the last event received from each workspace, and fetches missed messages after a disconnect."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

import structlog

from bot.clock import Clock
from bot.events import Message
from bot.platform import Refused
from bot.retries import Backoff
from bot.runtime.access import Access
from bot.runtime.backfill import MAX_DAYS, MAX_MESSAGES, Backfill, unheard
from bot.runtime.cancelling import end
from bot.runtime.inbox import Job, as_message, queued
from bot.runtime.jobs import JobContext
from bot.runtime.lanes import LaneRunner, lock_arrivals
from bot.text.times import DAY
from storage.database import Database
from storage.errors import StorageTrouble
from storage.queues import Lane, QueueItem
from storage.store import Store

log = structlog.get_logger()


@dataclass(frozen=True)
class FetchMissedReplies(Job):
    """Runs ahead of a live reply that came during a backfill, and puts what its thread missed in front of it."""

    kind = "catch-up"
    since: float
    gap: float  # when the gap ended, so that each gap has a job of its own


OVERLAP_SECONDS = 300  # a dead connection looks alive for up to a minute, and clocks differ
_UNTIL_WRITABLE = Backoff(first=1, longest=3)
_STEP_SECONDS = 60  # the time moves no more often than this


class BackfillTracker:
    """Knows up to when each workspace's events have arrived, and starts a backfill after a gap."""

    def __init__(self, *, db: Database, access: Access, runner: LaneRunner, clock: Clock) -> None:
        self._db = db
        self._access = access
        self._directory = access.directory
        self._runner = runner
        self._clock = clock
        self._behind: dict[str, float] = {}  # by workspace: when its latest gap ended
        self._served: dict[str, float] = {}  # by workspace: when its first gap ended
        self._thorough: set[str] = set()  # the workspaces that have had more than a brief gap since their last pass
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._closed = False

    async def keep_order(self, tx: Store, message: Message) -> None:
        """Put a thread's missed replies ahead of a live one. Call this just before the live one is stored."""
        place = message.place
        gap = self._behind.get(place.workspace)
        if not gap or message.id == place.thread:
            return
        since = (await tx.workspace_states.of(place.workspace)).heard_until
        if since:
            await tx.inbox.add_new(queued(FetchMissedReplies(place, since, gap), self._clock.now()))

    def fell_behind(self, workspaces: Sequence[str], briefly: bool = False) -> None:
        for workspace in workspaces:
            if not briefly:
                self._thorough.add(workspace)
                self._directory.fell_behind(workspace)
            self._behind[workspace] = self._clock.now()
            self._served.setdefault(workspace, self._behind[workspace])
            self._start(workspace)

    async def tick(self) -> None:
        for workspace in list(self._served):
            if workspace in self._behind:
                self._start(workspace)  # again, if it ended in trouble
            elif await self._heard_until(workspace) > self._clock.now() + _STEP_SECONDS:
                self.fell_behind([workspace])  # the clock was put back, and a pass may have gone by the wrong time
            else:
                await self._advance(workspace)

    async def settled(self) -> None:
        while self._tasks:
            await asyncio.wait(list(self._tasks.values()))

    async def close(self) -> None:
        self._closed = True
        await end(self._tasks.values())
        self._tasks.clear()

    def _start(self, workspace: str) -> None:
        if workspace not in self._tasks and not self._closed:
            self._tasks[workspace] = asyncio.create_task(self._backfill(workspace))

    async def _backfill(self, workspace: str) -> None:
        try:
            while gap := self._behind.get(workspace):
                if not await _UNTIL_WRITABLE.run(partial(self._pass, workspace), StorageTrouble):
                    return
                if self._behind[workspace] == gap:  # or there was another gap meanwhile
                    del self._behind[workspace]
                    self._thorough.discard(workspace)
                    await self._advance(workspace)
        except Exception:
            log.exception("backfill will be tried again", workspace=workspace)
        finally:
            del self._tasks[workspace]

    async def _pass(self, workspace: str) -> bool:
        started = self._served[workspace]
        now = self._clock.now()
        async with self._db.write() as tx:
            stored = await tx.workspace_states.of(workspace)
            first = min(stored.first_start or started, now)
            heard = stored.heard_until or started
            if heard > now + _STEP_SECONDS:  # written by a clock that was ahead, so it says nothing
                heard = max(first, now - MAX_DAYS * DAY + _STEP_SECONDS)
            # Also when nothing changes: a database that takes no writes should fail before the platform is read.
            await tx.workspace_states.change(workspace, first_start=first, heard_until=heard)
        if not (stored.first_start and stored.heard_until) and self._behind[workspace] == started:
            return True  # a first start answers nothing old
        return await Backfill(
            db=self._db,
            access=self._access,
            clock=self._clock,
            submit=self._runner.submit,
            workspace=workspace,
            first_start=first,
            heard_until=heard,
            is_brief=workspace not in self._thorough,
        ).run()

    async def _advance(self, workspace: str) -> None:
        if not self._directory.platform(workspace).is_connected:
            return
        until = self._clock.now() - OVERLAP_SECONDS
        if until >= await self._heard_until(workspace) + _STEP_SECONDS:
            async with self._db.write() as tx:
                await tx.workspace_states.change(workspace, heard_until=until)

    async def _heard_until(self, workspace: str) -> float:
        return (await self._db.read.workspace_states.of(workspace)).heard_until


async def fetch_missed_replies(job: JobContext, due: FetchMissedReplies) -> None:
    since = max(due.since, job.now() - MAX_DAYS * DAY)
    messages: list[Message] = []
    backlog = job.platform.backlog
    if backlog:
        with suppress(Refused):
            messages = (await backlog.read(due.place, since, MAX_MESSAGES)).messages
    missed = await unheard(job.db, [message for message in messages if message.place == due.place], since)
    async with job.commit() as commit:
        await lock_arrivals(commit.tx, due.place)
        inbox = commit.tx.inbox
        own = job.items[0].id
        for message in missed:
            await commit.enqueue(message)
        timed: list[tuple[float, QueueItem]] = []
        latest = 0.0
        while waiting := [item for item in await inbox.waiting(Lane(due.place)) if item.id != own]:
            for item in waiting:
                work = as_message(item)
                if work:
                    latest = max(latest, work.time)
                # Anything else, such as an edit, stays behind the messages that came before it.
                timed.append((work.time if work else latest, item))
                await inbox.remove(item.id)
        for _, item in sorted(timed, key=itemgetter(0)):
            await inbox.add_new(item)
