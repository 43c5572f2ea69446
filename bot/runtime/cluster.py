"""Runs lanes as Procrastinate jobs, on any number of processes that share a PostgreSQL database."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from weakref import WeakValueDictionary

import procrastinate
import structlog
from procrastinate.exceptions import AlreadyEnqueued, ConnectorException, ProcrastinateException
from procrastinate.jobs import Job, Status
from procrastinate.worker import Worker

from bot.runtime.cancelling import cancel, end
from bot.runtime.lanes import LaneRunner, LaneWorker, lock_arrivals
from storage.engines.postgres import CONNECTION, Driver, Postgres
from storage.errors import StorageTrouble, Superseded
from storage.places import Place
from storage.queues import Lane, QueueItem
from storage.store import Store

log = structlog.get_logger()
# Seconds. A process gives up its lanes after LEASE without the database, well before others take them at STALLED.
HEARTBEAT = 2
LEASE = 10
STALLED = 20
POLL = 0.5  # for work that came just as its lane's last job was ending, since a freed lock is announced to nobody
JOBS_AT_ONCE = 1_000  # most of them wait for a free turn or for the model


@dataclass(frozen=True)
class _JobLease:
    """One job's hold on its lane."""

    runner: "ClusterRunner"
    epoch: int

    @property
    def is_closing(self) -> bool:
        return self.runner.is_closing

    def wake(self, lane: Lane) -> None:
        """Do nothing, since the lane's job was made in the transaction that gave it work."""

    def check(self) -> None:
        if self.epoch != self.runner.epoch():
            raise Superseded


class ClusterRunner(LaneRunner):
    """Runs lanes on PostgreSQL, shared among several processes."""

    def __init__(self, worker: LaneWorker) -> None:
        super().__init__(worker)
        db = worker.db
        assert isinstance(db, Postgres)
        # Without `reconnect_timeout`, the pool's pauses between attempts grow as long as the outage was.
        connector = procrastinate.PsycopgConnector(
            conninfo=db.url, min_size=1, max_size=4, timeout=5, reconnect_timeout=3, kwargs=CONNECTION
        )
        self._app = procrastinate.App(connector=connector)
        self._task = self._app.task(name="drain", pass_context=True)(self._run_job)
        self._arrivals: WeakValueDictionary[Place, asyncio.Lock] = WeakValueDictionary()
        self._background: list[asyncio.Task[None]] = []
        self._worker: Worker | None = None
        self._ended: set[int | None] = set()  # jobs since the last round
        self._epoch = 0
        self._in_touch = time.monotonic()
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
        """The number of this process's current hold on its lanes.

        It goes up whenever this process was paused or cut off for so long that others may have its lanes.
        """
        if time.monotonic() - self._in_touch > LEASE:
            self._epoch += 1
            for task in self._tasks.values():  # one may be past its last check, and about to post
                if task is not asyncio.current_task() and not task.cancelling():
                    cancel(task)
        return self._epoch

    async def submit(self, item: QueueItem, first: Callable[[Store], Awaitable[None]] | None = None) -> None:
        async def in_turn(tx: Store) -> None:
            await lock_arrivals(tx, item.place)
            if first:
                await first(tx)

        # Several connections write at once, so without this a thread's events could pass one another.
        async with self._arrivals.setdefault(item.place, asyncio.Lock()):
            await super().submit(item, in_turn)

    def wake(self, lane: Lane) -> None:
        """Do nothing, since the lane's job was made in the transaction that gave it work."""

    async def resume(self) -> None:
        """Free the lanes of dead workers, and give a job to every lane that has work and none."""
        jobs = self._app.job_manager
        for job in await jobs.get_stalled_jobs(seconds_since_heartbeat=STALLED):
            # Not a retry: if its worker woke up, it would finish that job under the one who holds it next.
            await self._drop(job)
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
        if self._worker:  # it takes no more jobs, which others can do better
            self._worker.shutdown_graceful_timeout = grace
            self._worker.stop()  # type: ignore[no-untyped-call]
        await super().close(grace)
        for task in self._background:
            cancel(task)
        if self._background:
            await asyncio.wait(self._background, timeout=2)

    async def _drop(self, job: Job) -> None:
        with suppress(ConnectorException):  # another process was quicker
            await self._app.job_manager.finish_job(job, Status.FAILED, delete_job=True)

    async def _drop_ended(self) -> None:
        """Free the lanes of jobs that have ended.

        A job that ended while the database was away is still `doing`, and would hold its lane for good.
        """
        ended = set(self._ended)
        if ended:
            for job in await self._app.job_manager.list_jobs_async(status=Status.DOING.value):
                if job.id in ended:
                    await self._drop(job)
            self._ended -= ended

    async def _defer_in(self, lanes: Iterable[Lane], transaction: Driver) -> None:
        try:
            for lane in lanes:
                if self._lane_worker.directory.serves(lane.place.workspace):
                    await self._defer(lane, connection=transaction)
        except ConnectorException as error:
            raise StorageTrouble(str(error.__cause__)) from error

    async def _defer(self, lane: Lane, queueing_lock: str | None = None, connection: Driver | None = None) -> None:
        queue = self._lane_worker.directory.platform(lane.place.workspace).name
        name = _name(lane)
        job = self._task.configure(queue=queue, lock=name, queueing_lock=queueing_lock, connection=connection)
        await job.defer_async()

    async def _run_job(self, context: procrastinate.JobContext) -> None:
        try:
            await self._hold_lane(context.job)
        finally:
            self._ended.add(context.job.id)

    async def _hold_lane(self, job: Job) -> None:
        *place, key = json.loads(job.lock or "")
        lane = Lane(Place(*place), key)
        lease = _JobLease(self, self.epoch())
        stale = self._tasks.get(lane)
        if stale:  # from before a pause
            await end([stale])
        # It may have been fetched just before a pause, and given to another since.
        if self._epoch and await self._app.job_manager.get_job_status_async(job.id or 0) != Status.DOING:
            return
        task = self._tasks[lane] = asyncio.create_task(self._drain(lane, lease))
        try:
            await asyncio.wait([task])
        finally:
            await end([task])
            if self._tasks.get(lane) is task:
                del self._tasks[lane]

    async def _serve(self) -> None:
        """Run the worker, and start it again when it stops. Procrastinate's worker stops when it loses the database."""
        while not self.is_closing:
            self._worker = Worker(
                self._app,
                queues=[platform.name for platform in self._lane_worker.directory.platforms],
                concurrency=JOBS_AT_ONCE,
                delete_jobs="always",
                install_signal_handlers=False,
                fetch_job_polling_interval=POLL,
                update_heartbeat_interval=STALLED,  # the heartbeat that counts is `_watch`'s
                stalled_worker_timeout=STALLED,
                shutdown_graceful_timeout=0.01,
            )
            with _surviving("the worker lost the database, and starts again"):
                await self._worker.run()  # type: ignore[no-untyped-call]
            await asyncio.sleep(1)

    async def _watch(self) -> None:
        """Send heartbeats, and take up the lanes of dead workers.

        The lease is renewed only by a heartbeat that others have seen.
        """
        while True:
            self.epoch()
            began = time.monotonic()
            with _surviving("the database is out of reach"):
                if self._worker and self._worker.worker_id:
                    await self._app.job_manager.update_heartbeat(self._worker.worker_id)
                self.epoch()
                self._in_touch = began
                await self._drop_ended()
                await self.resume()
            await asyncio.sleep(HEARTBEAT)


@contextmanager
def _surviving(message: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        expected = isinstance(error, ProcrastinateException | StorageTrouble)
        log.warning(message, cause=type(error).__name__, exc_info=not expected)


def _name(lane: Lane) -> str:
    return json.dumps([*lane.place.parts, lane.key])
