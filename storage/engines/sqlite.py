"""The SQLite database: one writer, a few readers, and commits that are shared when writers queue up."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

import aiosqlite
import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from storage.errors import StorageTrouble
from storage.files.sqlite_file import MERGE_INDEX
from storage.migrations import migrate
from storage.prepared import Prepared, Row
from storage.store import Store

READERS = 3
MAX_SHARED = 50  # transactions in one commit, so that the first of them is not kept waiting
LOCK_SECONDS = 2  # for another process's transaction, of the three that Slack waits
PRAGMAS = (f"busy_timeout = {LOCK_SECONDS * 1000}", "journal_mode = WAL", "synchronous = FULL", "secure_delete = ON")
ONE_LOOK = "busy_timeout = 8"
BRIEFLY_BUSY = "busy_timeout = 100"


@contextmanager
def _trouble_named() -> Iterator[None]:
    try:
        yield
    except (sa.exc.OperationalError, sqlite3.OperationalError) as error:
        cause = getattr(error, "orig", error)
        if getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR:  # a fault in the statement itself
            raise
        raise StorageTrouble(str(cause)) from error


class _Connection:
    def __init__(self, connection: AsyncConnection, driver: aiosqlite.Connection) -> None:
        self.connection = connection
        self.driver = driver
        self._dialect = connection.dialect

    async def run(self, statement: sa.Executable, values: Any = None) -> sa.CursorResult[Any]:
        """A statement finishes even if its task is cancelled: SQLAlchemy would drop the connection, which is shared."""
        task = asyncio.ensure_future(self.connection.execute(statement, values))
        try:
            with _trouble_named():
                return await asyncio.shield(task)
        except asyncio.CancelledError:
            await asyncio.gather(task, return_exceptions=True)
            raise

    async def rows(self, prepared: Prepared, values: Row) -> list[Row]:
        compiled = prepared.compiled_for(self._dialect)
        with _trouble_named():
            return compiled.read(await self.driver.execute_fetchall(*compiled.bound(values)))

    async def repeat(self, prepared: Prepared, rows: Sequence[Row]) -> None:
        with _trouble_named():
            await self.driver.executemany(*prepared.compiled_for(self._dialect).bound_each(rows))


class _Readers:
    """A turn's quick look-ups have connections of their own, so that they never wait behind a search."""

    is_postgres = False

    def __init__(self, quick: _Connection, others: list[_Connection]) -> None:
        self._quick = quick
        self.repeat = quick.repeat
        self._idle = others
        self._free = asyncio.Semaphore(len(others))

    async def run(self, statement: sa.Executable, values: Any = None) -> sa.CursorResult[Any]:
        async with self._other() as connection:
            return await connection.run(statement, values)

    async def rows(self, prepared: Prepared, values: Row) -> list[Row]:
        if not prepared.is_search:
            return await self._quick.rows(prepared, values)
        async with self._other() as connection:
            return await connection.rows(prepared, values)

    @asynccontextmanager
    async def _other(self) -> AsyncIterator[_Connection]:
        async with self._free:
            connection = self._idle.pop()
            try:
                yield connection
            finally:
                self._idle.append(connection)


class _Writer:
    """One commit serves all the transactions that queued up, as savepoints, so a burst needs few disk flushes."""

    is_postgres = False

    def __init__(self, connection: _Connection) -> None:
        self.run = connection.run
        self.rows = connection.rows
        self.repeat = connection.repeat
        self._driver = connection.driver
        self._lock = asyncio.Lock()
        self._uncommitted: list[asyncio.Future[None]] = []
        self._committer: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        committed = asyncio.get_running_loop().create_future()
        async with self._lock:
            try:
                is_first = not self._driver.in_transaction
                await (self._begin() if is_first else self._control("SAVEPOINT work"))
                try:
                    yield
                except BaseException:
                    await self._undo("ROLLBACK" if is_first else "ROLLBACK TO work")
                    raise
                self._uncommitted.append(committed)
                if len(self._uncommitted) >= MAX_SHARED:
                    await asyncio.shield(self._commit())
            finally:
                # The lock is first come, first served, so the commit takes in everyone who is waiting now.
                self._committer = self._committer or asyncio.create_task(self._commit_in_turn())
        await committed

    async def settle(self) -> None:
        if self._committer:
            await self._committer

    async def scrub(self, rewrite: bool) -> bool:
        async with self._lock:
            await self._commit()
            await self._control(f"PRAGMA {BRIEFLY_BUSY}")  # a backup may read for minutes
            try:
                if rewrite:
                    await self._control(MERGE_INDEX)
                    await self._control("VACUUM")
                with _trouble_named():
                    [(is_busy, *_)] = await self._driver.execute_fetchall("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                await self._control(f"PRAGMA {ONE_LOOK}")
        return not is_busy

    async def _begin(self) -> None:
        """Begin a write, and wait for other processes.

        SQLite's own wait soon looks only every 100 ms, and would miss the short gaps that an erasure leaves.
        """
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                return await self._control("BEGIN IMMEDIATE")
            except StorageTrouble as trouble:
                is_busy = getattr(trouble.__cause__, "sqlite_errorname", "").startswith("SQLITE_BUSY")
                if not is_busy or time.monotonic() > deadline:
                    raise

    async def _undo(self, statement: str) -> None:
        if self._driver.in_transaction:
            await self._control(statement)
        else:  # after a full disk or an I/O error, SQLite rolls back the whole transaction by itself
            self._report(StorageTrouble("the transaction was rolled back"))

    async def _commit_in_turn(self) -> None:
        async with self._lock:
            try:
                await self._commit()
            finally:  # or after one failed rollback, no later transaction would get a commit
                self._committer = None

    async def _commit(self) -> None:
        try:
            await self._driver.commit()
        except sqlite3.Error as error:
            self._report(StorageTrouble(str(error)))
            await self._driver.rollback()
        else:
            self._report(None)

    def _report(self, error: Exception | None) -> None:
        waiting = self._uncommitted
        self._uncommitted = []
        for future in waiting:
            if future.done():
                continue
            if error:
                future.set_exception(error)
            else:
                future.set_result(None)

    async def _control(self, statement: str) -> None:
        try:
            with _trouble_named():
                await self._driver.execute_fetchall(statement)
        except asyncio.CancelledError:
            await self._driver.execute_fetchall("SELECT 1")  # it runs all the same, and the next writer must see that
            raise


class Sqlite:
    """The database in one SQLite file."""

    is_shared = False

    def __init__(self, readers: _Readers, writer: _Writer) -> None:
        self.read = Store(readers)
        self._writer = writer

    async def scrub(self, rewrite: bool = False) -> bool:
        """Remove deleted text from the files.

        `secure_delete` zeroes a row, but not its copies in the log, nor one left on a page that it was moved from.
        """
        return await self._writer.scrub(rewrite)

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Store]:
        async with self._writer.transaction():
            yield Store(self._writer)


@asynccontextmanager
async def open_sqlite(path: Path) -> AsyncIterator[Sqlite]:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    url = sa.URL.create("sqlite+aiosqlite", database=str(path))
    engine = create_async_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool, hide_parameters=True)
    async with AsyncExitStack() as stack:

        async def connect(*pragmas: str) -> _Connection:
            connection = await stack.enter_async_context(engine.connect())
            for pragma in pragmas:
                await connection.exec_driver_sql(f"PRAGMA {pragma}")
            driver = (await connection.get_raw_connection()).driver_connection
            assert driver
            return _Connection(connection, driver)

        try:
            writing = await connect(*PRAGMAS)
            await writing.connection.run_sync(migrate)
            await writing.connection.exec_driver_sql(f"PRAGMA {ONE_LOOK}")
        except sa.exc.DatabaseError as error:
            raise StorageTrouble(f"{path} cannot be opened: {error.orig}") from error
        writer = _Writer(writing)
        stack.push_async_callback(writer.settle)
        quick, *others = [await connect("query_only = ON") for _ in range(READERS)]
        yield Sqlite(_Readers(quick, others), writer)
