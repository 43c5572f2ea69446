"""Works through the inbox: in order within a lane, side by side across lanes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import takewhile
from typing import Literal, Protocol

import structlog

from bot.clock import Clock
from bot.commands.parsing import typed_command
from bot.directory import Directory
from bot.events import Command, Message
from bot.inbox import Due, Work, decode, queued
from bot.jobs import Commit, Job
from bot.memory.files import MarkdownFiles
from bot.outbox import Courier
from bot.platform import Post, Unavailable
from bot.sessions.addressing import is_for_baton
from storage.database import Database
from storage.errors import StorageTrouble, Superseded
from storage.queues import Lane, Queued
from storage.threads import Thread

log = structlog.get_logger()
MAX_FAILURES = 3
RETRY_SECONDS = 2


class Handler(Protocol):
    async def __call__(self, job: Job, works: list[Work]) -> None: ...


class Runner:
    def __init__(
        self, db: Database, directory: Directory, courier: Courier, files: MarkdownFiles, handle: Handler, clock: Clock
    ) -> None:
        self._db, self._directory, self._courier, self._files = db, directory, courier, files
        self._handle, self._clock = handle, clock
        self._tasks: dict[Lane, asyncio.Task[None]] = {}
        self._woken: set[Lane] = set()
        self._closed = False

    async def submit(self, work: Work) -> None:
        item = queued(work, self._clock.now())
        async with self._db.write() as tx:
            is_new = await tx.inbox.add_new(item)
        if is_new:
            self.wake(Lane(item.place, item.side))

    async def resume(self) -> None:
        """Take up whatever was left unfinished."""
        for lane in [*await self._db.read.outbox.lanes(), *await self._db.read.inbox.lanes()]:
            self.wake(lane)

    def wake(self, lane: Lane) -> None:
        if self._closed or not self._directory.serves(lane.place.workspace):
            return
        self._woken.add(lane)
        if lane not in self._tasks:
            self._tasks[lane] = asyncio.create_task(self._work(lane))

    async def settled(self) -> None:
        while self._tasks:
            await asyncio.wait(list(self._tasks.values()))

    async def close(self, grace: float) -> None:
        """What does not finish in time stays in the inbox for the next start."""
        self._closed = True
        if self._tasks:
            await asyncio.wait(list(self._tasks.values()), timeout=grace)
        for task in (tasks := list(self._tasks.values())):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def drain(self, lane: Lane) -> None:
        """Safe to call at any time, and again after a crash at any point."""
        while left := await self._db.read.outbox.waiting(lane):
            await self._deliver(left, again=True)
        previous = 0
        while not self._closed and (items := await self._db.read.inbox.waiting(lane)):
            # After a failure each message is tried by itself, so that only the one at fault is set aside.
            batch = list(takewhile(lambda item: not item.failures and _is_talk(decode(item)), items)) or items[:1]
            works = [decode(item) for item in batch]
            platform = self._directory.platform(lane.place.workspace)
            again, previous = batch[0].id != previous, batch[0].id  # the same item is a job's next step
            job = Job(lane, batch, again, platform, self._db, self._clock.now, self._aftermath)
            if batch[0].failures >= MAX_FAILURES:
                await job.finish(_apology(works[0], await self._db.read.threads.at(lane.place)))
                continue
            async with self._counting_failure(batch[0], "inbox"):
                await self._handle(job, works)

    async def _work(self, lane: Lane) -> None:
        try:
            while lane in self._woken and not self._closed:
                self._woken.remove(lane)
                try:
                    await self.drain(lane)
                except Exception as error:
                    expected = isinstance(error, Unavailable | StorageTrouble | Superseded)
                    log.warning("work will be tried again", cause=type(error).__name__, exc_info=not expected)
                    self._woken.add(lane)
                    await self._clock.sleep(getattr(error, "retry_after", None) or RETRY_SECONDS)
        finally:
            del self._tasks[lane]

    async def _aftermath(self, commit: Commit, outgoing: list[Queued]) -> None:
        for shelf in commit.tx.entries.touched:
            await self._files.sync(shelf)
        for lane in commit.woken:
            self.wake(lane)
        await self._deliver(outgoing, again=False)

    async def _deliver(self, items: list[Queued], again: bool) -> None:
        for item in items:
            if item.failures >= MAX_FAILURES:
                log.error("a post was set aside", channel=item.channel)
                async with self._db.write() as tx:
                    await tx.outbox.remove(item.id)
                continue
            async with self._counting_failure(item, "outbox"):
                for lane in await self._courier.deliver(item, again):
                    self.wake(lane)

    @asynccontextmanager
    async def _counting_failure(self, item: Queued, queue: Literal["inbox", "outbox"]) -> AsyncIterator[None]:
        """Trouble that passes by itself does not count."""
        try:
            yield
        except (Unavailable, StorageTrouble, Superseded):
            raise
        except Exception:
            async with self._db.write() as tx:
                await (tx.inbox if queue == "inbox" else tx.outbox).count_failure(item)
            raise


def _is_talk(work: Work) -> bool:
    return isinstance(work, Message) and typed_command(work.text) is None


def _apology(work: Work, thread: Thread | None) -> Post | None:
    text = "Something went wrong on my side, and I had to set that aside. The cause is in the operator's log."
    match work:
        case Command():
            return Post(work.place, text, only_for=work.user, reply_token=work.reply_token)
        case Message() if is_for_baton(work, thread):
            return Post(work.place, text)
        case Due(job="answer"):
            return Post(work.place, text)
    return None
