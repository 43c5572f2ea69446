"""PostgreSQL: pooled connections at READ COMMITTED. Claims and advisory locks stand in for SQLite's single writer."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import psycopg
import sqlalchemy as sa
from procrastinate.schema import SchemaManager
from psycopg.pq import TransactionStatus
from psycopg.types.string import StrDumperUnknown
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from storage.engines.passwords import without_password
from storage.errors import StorageTrouble
from storage.migrations import migrate
from storage.prepared import Prepared, Row
from storage.queues import Lane
from storage.store import Store

# Connections of one process.
READERS = 4
WRITERS = 6
# A process that is paused inside a transaction must not keep its locks, and one that is cut off must notice.
IDLE_IN_TRANSACTION = "SET idle_in_transaction_session_timeout = '15s'"
CONNECTION = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 20_000}
MIGRATION_LOCK = 0x6261746F6E
Driver = psycopg.AsyncConnection[Any]
_PASSING = (
    psycopg.OperationalError,
    psycopg.InterfaceError,
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.ReadOnlySqlTransaction,  # as in a failover
    sa.exc.TimeoutError,  # the pool is full
)


# The repositories write upserts in SQLite's form, which PostgreSQL shares but for the class.
@compiles(sqlite.dml.OnConflictDoNothing, "postgresql")
def _do_nothing(clause: Any, compiler: SQLCompiler, **options: Any) -> str:
    same = postgresql.dml.OnConflictDoNothing(index_elements=clause.inferred_target_elements)
    return compiler.process(same, **options)


@compiles(sqlite.dml.OnConflictDoUpdate, "postgresql")
def _do_update(clause: Any, compiler: SQLCompiler, **options: Any) -> str:
    target = clause.inferred_target_elements
    changes = clause.update_values_to_set
    return compiler.process(postgresql.dml.OnConflictDoUpdate(index_elements=target, set_=changes), **options)


class _WithoutNul(StrDumperUnknown):
    """PostgreSQL's text cannot hold one."""

    def dump(self, obj: str) -> Any:
        return super().dump(obj.replace("\0", ""))


class _Connection:
    is_postgres = True

    def __init__(self, connection: AsyncConnection, driver: Driver) -> None:
        self.connection = connection
        self.driver = driver

    async def run(self, statement: sa.Executable, values: Any = None) -> sa.CursorResult[Any]:
        return await self.connection.execute(statement, values)

    async def rows(self, prepared: Prepared, values: Row) -> list[Row]:
        compiled = prepared.compiled_for(self.connection.dialect)
        cursor = await self.driver.execute(*compiled.bound(values))
        if cursor.pgresult and cursor.pgresult.nfields:
            return compiled.read(await cursor.fetchall())
        return []

    async def repeat(self, prepared: Prepared, rows: Sequence[Row]) -> None:
        if rows:
            await self.driver.cursor().executemany(*prepared.compiled_for(self.connection.dialect).bound_each(rows))


@asynccontextmanager
async def _borrowed(engine: AsyncEngine) -> AsyncIterator[_Connection]:
    try:
        async with engine.connect() as connection:
            assert connection.sync_connection
            driver: Any = connection.sync_connection.connection.driver_connection
            try:
                yield _Connection(connection, driver)
            finally:
                if driver.info.transaction_status != TransactionStatus.IDLE and not connection.invalidated:
                    await connection.invalidate()
                    if driver.broken:  # after a restart, so are all the others
                        await engine.dispose()
    except (sa.exc.SQLAlchemyError, psycopg.Error) as error:
        cause = getattr(error, "orig", error)
        if not isinstance(cause, _PASSING):
            raise
        raise StorageTrouble(" ".join(str(cause).split())) from error


class _Readers:
    is_postgres = True

    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine

    async def run(self, statement: sa.Executable, values: Any = None) -> sa.CursorResult[Any]:
        async with _borrowed(self._engine) as connection:
            return await connection.run(statement, values)

    async def rows(self, prepared: Prepared, values: Row) -> list[Row]:
        async with _borrowed(self._engine) as connection:
            return await connection.rows(prepared, values)

    async def repeat(self, prepared: Prepared, rows: Sequence[Row]) -> None:
        raise TypeError("a reader cannot write")


class Postgres:
    """The database on a PostgreSQL server."""

    is_shared = True

    def __init__(self, url: str, readers: AsyncEngine, writers: AsyncEngine) -> None:
        self.url = url
        self.read = Store(_Readers(readers))
        self._writers = writers
        # Called inside each transaction that adds to the inbox, so that the work and its job commit together.
        self.on_queued: Callable[[set[Lane], Driver], Awaitable[None]] | None = None

    async def scrub(self, rewrite: bool = False) -> bool:
        """Do nothing, since the server's files are its own to look after."""
        return True

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Store]:
        async with _borrowed(self._writers) as connection:
            await connection.driver.execute("BEGIN")
            tx = Store(connection)
            try:
                yield tx
                if self.on_queued and tx.inbox.added:
                    await self.on_queued(tx.inbox.added, connection.driver)
            except Exception:
                with suppress(psycopg.Error):
                    await connection.driver.execute("ROLLBACK")
                raise
            await connection.driver.execute("COMMIT")


def _engine(url: str, size: int) -> AsyncEngine:
    async def connect() -> Driver:
        driver = await psycopg.AsyncConnection.connect(url, autocommit=True, **CONNECTION)  # type: ignore[arg-type]
        driver.adapters.register_dumper(str, _WithoutNul)
        await driver.execute(IDLE_IN_TRANSACTION)
        return driver

    pooling = {"pool_size": size, "max_overflow": 0, "pool_reset_on_return": None}
    return create_async_engine(
        "postgresql+psycopg://", async_creator=connect, isolation_level="AUTOCOMMIT", hide_parameters=True, **pooling
    )


async def _bring_up_to_date(connection: _Connection) -> None:
    """Create or migrate the tables. Processes that start together on an empty database take turns."""
    await connection.driver.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    try:
        await connection.connection.run_sync(migrate)
        jobs_table = await connection.driver.execute("SELECT to_regclass('procrastinate_jobs')")
        if await jobs_table.fetchone() == (None,):
            await connection.driver.execute(SchemaManager.get_schema())
    finally:
        await connection.connection.invalidate()  # which gives up the lock, whatever state it is in


@asynccontextmanager
async def open_postgres(url: str) -> AsyncIterator[Postgres]:
    readers = _engine(url, READERS)
    writers = _engine(url, WRITERS)
    try:
        try:
            async with _borrowed(writers) as connection:
                await _bring_up_to_date(connection)
        except (StorageTrouble, sa.exc.ProgrammingError, psycopg.ProgrammingError) as error:
            cause = without_password(str(getattr(error, "orig", error)), url)
            raise StorageTrouble(f"BATON_DATABASE_URL cannot be used: {cause}") from None
        yield Postgres(url, readers, writers)
    finally:
        await asyncio.gather(readers.dispose(), writers.dispose())
