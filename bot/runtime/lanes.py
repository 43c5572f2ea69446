"""Works through each lane's outbox and inbox in order, with the lanes side by side."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Literal

import structlog

from bot.clock import Clock
from bot.platform import Unavailable
from bot.retries import Backoff
from bot.runtime.cancelling import end
from bot.runtime.directory import Directory
from bot.runtime.inbox import kind_of
from bot.runtime.jobs import Commit, Handlers, JobContext, Lease
from bot.runtime.outbox import OutboxSender
from storage.database import Database, check_writable
from storage.errors import StorageTrouble, Superseded
from storage.places import Place
from storage.queues import Lane, QueueItem
from storage.store import Store

log = structlog.get_logger()
MAX_FAILURES = 3
APOLOGY = "Something went wrong on my side, and I had to set that aside. The cause is in the operator's log."


@dataclass(frozen=True, kw_only=True)
class LaneWorker:
    """Hands a lane's items to their handlers, and has what those commit delivered."""

    db: Database
    directory: Directory
    sender: OutboxSender
    handlers: Handlers
    after_commit: Sequence[Callable[[Commit], Awaitable[None]]]
    clock: Clock

    async def drain(self, lane: Lane, lease: Lease) -> None:
        """Work through a lane until it is empty. Safe to call at any time, and again after a crash at any point."""
        while left := await self.db.read.outbox.waiting(lane):
            await self._deliver(lease, left, is_retry=True)
        previous = 0
        while not lease.is_closing and (items := await self.db.read.inbox.waiting(lane)):
            first = items[0]
            handler = self.handlers.of(first)
            work = handler.parser.validate_json(first.payload or "")
            # Messages that waited together get one answer. After a failure each is tried by itself, so that only the
            # one at fault is set aside.
            together = list(takewhile(lambda item: not item.failures and kind_of(item) == "message", items))
            job = JobContext(
                lane=lane,
                items=together or [first],
                is_retry=first.id != previous,  # the same item is a job's next step
                platform=self.directory.platform(lane.place.workspace),
                directory=self.directory,
                db=self.db,
                clock=self.clock,
                lease=lease,
                after_commit=partial(self._after_commit, lease),
            )
            previous = first.id
            if first.failures >= MAX_FAILURES:
                await (handler.give_up(job, work) if handler.give_up else job.finish())
                continue
            async with self._counting_failure(first, "inbox"):
                await handler.run(job, work)

    async def _after_commit(self, lease: Lease, commit: Commit) -> None:
        for listener in self.after_commit:
            await listener(commit)
        for lane in commit.tx.inbox.added:
            lease.wake(lane)
        await self._deliver(lease, commit.queued, is_retry=False)

    async def _deliver(self, lease: Lease, items: list[QueueItem], is_retry: bool) -> None:
        for item in items:
            if item.failures >= MAX_FAILURES:
                log.error("a post was set aside", channel=item.channel)
                async with self.db.write() as tx:
                    await tx.outbox.remove(item.id)
                continue
            async with self._counting_failure(item, "outbox"):
                for lane in await self.sender.deliver(item, is_retry, lease.check):
                    lease.wake(lane)

    @asynccontextmanager
    async def _counting_failure(self, item: QueueItem, queue: Literal["inbox", "outbox"]) -> AsyncIterator[None]:
        """Count a failure against an item. Trouble that passes by itself does not count."""
        try:
            yield
        except (Unavailable, StorageTrouble, Superseded):
            raise
        except Exception:
            async with self.db.write() as tx:
                await (tx.inbox if queue == "inbox" else tx.outbox).count_failure(item)
            raise


UNTIL_DRAINED = Backoff(first=2, longest=2)


async def lock_arrivals(tx: Store, place: Place) -> None:
    """Hold back new events. Until this transaction ends, no process stores another event for the place."""
    await tx.lock("arrivals", *place.parts)


class LaneRunner:
    """Runs each lane that has work as a task of this process."""

    def __init__(self, worker: LaneWorker) -> None:
        self._lane_worker = worker
        self._db = worker.db
        self._clock = worker.clock
        self._tasks: dict[Lane, asyncio.Task[None]] = {}
        self._woken: set[Lane] = set()
        self.is_closing = False
        worker.directory.wake = self.wake

    async def submit(self, item: QueueItem, first: Callable[[Store], Awaitable[None]] | None = None) -> None:
        """Put an item in the inbox. `first` runs before that, in the same transaction."""
        async with self._db.write() as tx:
            if first:
                await first(tx)
            await tx.inbox.add_new(item)
        for lane in tx.inbox.added:
            self.wake(lane)

    async def resume(self) -> None:
        """Take up whatever was left unfinished."""
        for lane in await self._unfinished():
            self.wake(lane)

    def wake(self, lane: Lane) -> None:
        if self.is_closing or not self._lane_worker.directory.serves(lane.place.workspace):
            return
        self._woken.add(lane)
        if lane not in self._tasks:
            self._tasks[lane] = asyncio.create_task(self._work(lane))

    def check(self) -> None:
        """Do nothing, since nobody can take a lane from the only process."""

    async def settled(self) -> None:
        while self._tasks:
            await asyncio.wait(list(self._tasks.values()))

    async def close(self, grace: float) -> None:
        """Stop working, after at most `grace` seconds.

        What does not finish in time stays in the inbox for the next start.
        """
        self.is_closing = True
        if self._tasks:
            await asyncio.wait(list(self._tasks.values()), timeout=grace)
        await end(self._tasks.values())

    async def _unfinished(self) -> list[Lane]:
        lanes = dict.fromkeys([*await self._db.read.inbox.lanes(), *await self._db.read.outbox.lanes()])
        return [lane for lane in lanes if self._lane_worker.directory.serves(lane.place.workspace)]

    async def _work(self, lane: Lane) -> None:
        try:
            while lane in self._woken and not self.is_closing:
                self._woken.remove(lane)
                await self._drain(lane, self)
        finally:
            del self._tasks[lane]

    async def _drain(self, lane: Lane, lease: Lease) -> None:
        was_unwritable = False

        async def attempt() -> None:
            nonlocal was_unwritable
            if self.is_closing or not _holds(lease):
                return
            try:
                if was_unwritable:  # or the job would buy its calls to the model again, and lose them again
                    await check_writable(self._db)
                async with self._lane_worker.directory.attending(lane.place):
                    await self._lane_worker.drain(lane, lease)
            except Exception as error:
                was_unwritable = isinstance(error, StorageTrouble)
                expected = isinstance(error, Unavailable | StorageTrouble | Superseded)
                log.warning("work will be tried again", cause=type(error).__name__, exc_info=not expected)
                raise

        await UNTIL_DRAINED.run(attempt, Exception, self._clock.sleep)


def _holds(lease: Lease) -> bool:
    with suppress(Superseded):
        lease.check()
        return True
    return False
