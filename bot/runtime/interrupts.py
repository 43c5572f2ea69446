"""`stop`: the way from a command's lane to the job that is running in another, in this process or any."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from bot.clock import Clock
from bot.runtime.cancelling import WIND_UP_SECONDS, cancel
from bot.runtime.jobs import JobContext
from bot.text.times import HOUR
from storage.database import Database
from storage.errors import StorageTrouble
from storage.lapsing import Stop
from storage.queues import QueueItem

T = TypeVar("T")
POLL_SECONDS = 0.3
STANDS_SECONDS = HOUR  # so that it also reaches a turn that is resumed after a crash


class Stopped(Exception):
    """The running job was ended by `stop`."""


class Interrupts:
    """Lets `stop` cancel the job that is running in a thread."""

    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock
        self._running: dict[int, asyncio.Task[Any]] = {}  # by inbox item
        self._watcher: asyncio.Task[None] | None = None

    async def run(self, job: JobContext, work: Coroutine[Any, Any, T]) -> T:
        item_id = job.items[0].id
        task = asyncio.create_task(work)
        self._running[item_id] = task
        self._watcher = self._watcher or asyncio.create_task(self._watch())
        try:
            return await task
        except asyncio.CancelledError:
            own = asyncio.current_task()
            if own and own.cancelling():  # Baton is shutting down
                raise
            raise Stopped from None
        finally:
            self._running.pop(item_id, None)
            if self._watcher and not self._running:
                self._watcher.cancel()
                self._watcher = None

    async def stop(self, item: QueueItem) -> None:
        async with self._db.write() as tx:
            await tx.stops.put(Stop(item.id, self._clock.now() + STANDS_SECONDS))
        self._cancel(item.id)

    def _cancel(self, item_id: int) -> None:
        task = self._running.pop(item_id, None)
        if task:
            cancel(task, WIND_UP_SECONDS)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            with suppress(StorageTrouble):
                for item_id in await self._db.read.stops.among(list(self._running), self._clock.now()):
                    self._cancel(item_id)
