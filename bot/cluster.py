"""Runs lanes as Procrastinate jobs, on any number of processes that share a PostgreSQL database."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from weakref import WeakValueDictionary

import procrastinate
import structlog
from procrastinate.exceptions import AlreadyEnqueued, ConnectorException, ProcrastinateException
from procrastinate.jobs import Status

from bot.draining import Drainer
from bot.inbox import Work
from bot.runner import Runner
from storage.errors import StorageTrouble, Superseded
from storage.places import Place
from storage.postgres import CONNECTION, Driver, Postgres
from storage.queues import Lane
from storage.store import Store

log = structlog.get_logger()
# Seconds. A process gives up its lanes after LEASE without the database, well before others take them at STALLED.
HEARTBEAT, LEASE, STALLED = 2, 10, 20
POLL = 0.5  # a job that waited for its lock is announced to nobody
JOBS_AT_ONCE = 1_000  # most of them wait for a seat or for the model


@dataclass(frozen=True)
class _Lease:
    """One job's hold on its lane."""

    runner: "ClusterRunner"
    epoch: int

    @property
    def is_closing(self) -> bool:
        return self.runner.is_closing

    def wake(self, lane: Lane) -> None:
        """Its job was made in the transaction that gave it work."""

    def check(self) -> None:
        if self.epoch != self.runner.epoch():
            raise Superseded


class ClusterRunner(Runner):
    def __init__(self, drainer: Drainer, db: Postgres) -> None:
        super().__init__(drainer)
        connector = procrastinate.PsycopgConnector(
            conninfo=db.url, min_size=1, max_size=4, timeout=5, kwargs=CONNECTION
        )
        self._app = procrastinate.App(connector=connector)
        self._task = self._app.task(name="drain", pass_context=True)(self._run_job)
        self._arrivals: WeakValueDictionary[Place, asyncio.Lock] = WeakValueDictionary()
        self._background: list[asyncio.Task[None]] = []
        self._epoch, self._in_touch = 0, time.monotonic()
        db.on_queued = self._defer_in

    @asynccontextmanager
    async def running(self, works: bool) -> AsyncIterator[None]:
        async with self._app.open_async():
            self._background = [asyncio.create_task(each()) for each in ([self._serve, self._watch] if works else [])]
            try:
                yield
            finally:
                await self.close(grace=0)

    def epoch(self) -> int:
        """It goes up whenever this process was paused or cut off for so long that others may have its lanes."""
        if time.monotonic() - self._in_touch > LEASE:
            self._epoch += 1
        return self._epoch

    async def submit(self, work: Work, first: Callable[[Store], Awaitable[None]] | None = None) -> None:
        # Several connections write at once, so without this a thread's events could pass one another.
        async with self._arrivals.setdefault(work.place, asyncio.Lock()):
            await super().submit(work, first)

    def wake(self, lane: Lane) -> None:
        """Its job was made in the transaction that gave it work."""

    async def resume(self) -> None:
        """Free the lanes of dead workers, and give a job to every lane that has work and none."""
        jobs = self._app.job_manager
        for job in await jobs.get_stalled_jobs(seconds_since_heartbeat=STALLED):
            # Not a retry: if its worker woke up, it would finish that job under the one who holds it next.
            with suppress(ConnectorException):  # another process was quicker
                await jobs.finish_job(job, Status.FAILED, delete_job=True)
        lanes = await self._unfinished()
        held = {lock["name"] for lock in await jobs.list_locks_async()} if lanes else set()
        for lane in lanes:
            if _name(lane) not in held:
                with suppress(AlreadyEnqueued):
                    await self._defer(lane, queueing_lock=_name(lane))

    async def settled(self) -> None:
        while await self._unfinished() or self._tasks:  # noqa: ASYNC110
            await asyncio.sleep(0.01)

    async def close(self, grace: float) -> None:
        await super().close(grace)
        for task in self._background:
            task.cancel()
        if self._background:
            await asyncio.wait(self._background, timeout=2)

    async def _defer_in(self, lanes: Iterable[Lane], transaction: Driver) -> None:
        try:
            for lane in lanes:
                if self._drainer.directory.serves(lane.place.workspace):
                    await self._defer(lane, connection=transaction)
        except ConnectorException as error:
            raise StorageTrouble(str(error.__cause__)) from error

    async def _defer(self, lane: Lane, queueing_lock: str | None = None, connection: Driver | None = None) -> None:
        queue, name = self._drainer.directory.platform(lane.place.workspace).name, _name(lane)
        job = self._task.configure(queue=queue, lock=name, queueing_lock=queueing_lock, connection=connection)
        await job.defer_async()

    async def _run_job(self, context: procrastinate.JobContext) -> None:
        *place, side = json.loads(context.job.lock or "")
        lane, lease = Lane(Place(*place), side), _Lease(self, self.epoch())
        if stale := self._tasks.get(lane):  # from before a pause
            stale.cancel()
            await asyncio.wait([stale])
        # It may have been fetched just before a pause, and given to another since.
        if self._epoch and await self._app.job_manager.get_job_status_async(context.job.id or 0) != Status.DOING:
            return
        task = self._tasks[lane] = asyncio.create_task(self._drain(lane, lease))
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            if self._tasks.get(lane) is task:
                del self._tasks[lane]

    async def _serve(self) -> None:
        """Procrastinate's worker stops when it loses the database."""
        while not self.is_closing:
            try:
                await self._app.run_worker_async(
                    queues=[platform.name for platform in self._drainer.directory.platforms],
                    concurrency=JOBS_AT_ONCE,
                    delete_jobs="always",
                    install_signal_handlers=False,
                    fetch_job_polling_interval=POLL,
                    update_heartbeat_interval=HEARTBEAT,
                    stalled_worker_timeout=STALLED,
                    shutdown_graceful_timeout=0.01,
                )
            except ProcrastinateException as error:
                log.warning("the worker lost the database, and starts again", cause=type(error).__name__)
            await asyncio.sleep(1)

    async def _watch(self) -> None:
        while True:
            began = time.monotonic()
            try:
                await self.resume()
            except (ProcrastinateException, StorageTrouble) as error:
                log.warning("the database is out of reach", cause=type(error).__name__)
            else:
                self.epoch()
                self._in_touch = began
            await asyncio.sleep(HEARTBEAT)


def _name(lane: Lane) -> str:
    return json.dumps([*lane.place.parts, lane.side])
