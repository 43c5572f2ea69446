"""The tick. What is due is worked out from the database each time, so downtime skips and doubles nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from datetime import UTC
from functools import partial

import structlog
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.clock import Clock
from bot.runtime.cancelling import end
from bot.runtime.inbox import Job, queued
from bot.runtime.lanes import LaneRunner
from storage.database import Database
from storage.errors import StorageTrouble

log = structlog.get_logger()

TickTask = Callable[[], Awaitable[Sequence[Job] | None]]  # does a chore, or says which jobs have fallen due
POSTPONED_A_TICK = 50


class Ticker:
    """Runs every tick task at an interval, and puts the jobs that they name in the inbox."""

    def __init__(
        self, runner: LaneRunner, tasks: Sequence[TickTask], db: Database, clock: Clock, *, seconds: float
    ) -> None:
        self._runner = runner
        self._db = db
        self._clock = clock
        self._seconds = seconds
        self._tasks: list[TickTask] = [*tasks, self._release_postponed]
        self._scheduler = AsyncIOScheduler(timezone=UTC)
        self._timer: asyncio.TimerHandle | None = None
        self._latest: list[asyncio.Task[None]] = []  # the tick that may be running

    def start(self) -> None:
        self._scheduler.start()
        self._beat()

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
            self._scheduler.shutdown(wait=False)

    async def close(self) -> None:
        """Stop, and wait until a tick in progress has let go of the database."""
        self.stop()
        await end(self._latest)

    async def tick(self) -> None:
        for task in self._tasks:
            try:
                for job in await task() or ():
                    await self._runner.submit(queued(job, self._clock.now()))
            except StorageTrouble as trouble:
                log.warning("a tick task waits for the database", task=_name(task), cause=str(trouble))
            except Exception:
                log.exception("a tick task failed", task=_name(task))

    def _beat(self) -> None:
        """Run a tick, unless the last one still runs, and set the timer for the next.

        An interval trigger would stall when the time is put back, so the event loop's monotonic clock sets the pace.
        """
        self._scheduler.add_job(self._start_tick, id="tick", replace_existing=True, misfire_grace_time=None)
        self._timer = asyncio.get_running_loop().call_later(self._seconds, self._beat)

    async def _start_tick(self) -> None:
        if self._timer and all(task.done() for task in self._latest):
            self._latest = [asyncio.create_task(self.tick())]

    async def _release_postponed(self) -> None:
        for item in await self._db.read.postponed.due_by(self._clock.now(), POSTPONED_A_TICK):
            await self._runner.submit(replace(item))
            async with self._db.write() as tx:
                await tx.postponed.remove(item.id)


def _name(task: TickTask) -> str:
    function = task.func if isinstance(task, partial) else task
    return function.__qualname__
