"""The database's state, for `baton doctor` and monitoring. It is read on a connection that no turn waits for."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from storage.conversation.messages import Messages
from storage.conversation.turns import Turns
from storage.credentials import masked
from storage.engines.passwords import without_password
from storage.errors import StorageTrouble
from storage.migrations import format_of
from storage.queues import Inbox, Outbox
from storage.usage import ModelCalls

MAX_CALLS = 50_000  # summed in one reading; the next takes up the rest
MAX_TURNS = 10_000  # the newest
TOKEN_KINDS = ("fresh_tokens", "cache_writes", "cache_reads", "output_tokens")


class TookTooLong(StorageTrouble):
    """A check of the database did not end in its time."""


@dataclass(frozen=True, slots=True)
class QueueDepth:
    """How much waits in a queue, and for how long."""

    queue: str
    depth: int
    age: float  # of the oldest item, in seconds


@dataclass(frozen=True, slots=True)
class ModelUsage:
    """The totals for one model and one kind of call."""

    model: str
    purpose: str
    last_call: int
    calls: int
    dollars: float
    tokens: dict[str, int]


class DatabaseHealth:
    """What the doctor and the metrics report about the database."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def format(self) -> str | None:
        return format_of(self._connection)

    def is_intact(self) -> bool:
        return self._connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok"

    def backlogs(self, now: float) -> list[QueueDepth]:
        depths = []
        for table in (Inbox.table, Outbox.table):
            query = sa.select(sa.func.count(), sa.func.min(table.c.time)).where(table.c.payload.is_not(None))
            depth, oldest = self._connection.execute(query).one()
            depths.append(QueueDepth(table.name, depth, max(0.0, now - oldest) if depth else 0.0))
        return depths

    def messages_with_credentials(self) -> int:
        texts = self._connection.execute(sa.select(Messages.table.c.text).execution_options(yield_per=1_000)).scalars()
        return sum(masked(text) != text for text in texts)

    def last_call(self) -> int:
        return self._connection.scalar(sa.select(sa.func.max(ModelCalls.table.c.id))) or 0

    def usage(self, after_call: int) -> list[ModelUsage]:
        table = ModelCalls.table
        c = table.select().where(table.c.id > after_call).order_by(table.c.id).limit(MAX_CALLS).subquery().c
        sums = (sa.func.sum(c[name]) for name in ("dollars", *TOKEN_KINDS))
        query = sa.select(c.model, c.purpose, sa.func.max(c.id), sa.func.count(), *sums).group_by(c.model, c.purpose)
        return [
            ModelUsage(
                model=model,
                purpose=purpose,
                last_call=last,
                calls=calls,
                dollars=dollars,
                tokens=dict(zip(TOKEN_KINDS, map(int, tokens), strict=True)),
            )
            for model, purpose, last, calls, dollars, *tokens in self._connection.execute(query)
        ]

    def outcomes(self, since: float) -> dict[str, int]:
        turns = Turns.table.c
        c = sa.select(turns.outcome, turns.time).order_by(turns.id.desc()).limit(MAX_TURNS).subquery().c
        query = sa.select(c.outcome, sa.func.count()).where(c.time >= since).group_by(c.outcome)
        return {row[0]: row[1] for row in self._connection.execute(query)}


def health_of(where: Path | str, seconds: float) -> AbstractContextManager[DatabaseHealth]:
    """Open a database for the doctor's checks.

    It blocks, creates nothing and migrates nothing. After `seconds`, a query ends in `TookTooLong`.
    """
    if isinstance(where, Path):
        return _of_sqlite(where, seconds)
    return _of_postgres(where, seconds)


@contextmanager
def _of_postgres(url: str, seconds: float) -> Iterator[DatabaseHealth]:
    try:
        import psycopg
    except ImportError:
        raise StorageTrouble("the `postgres` extra is not installed") from None

    def connect() -> object:
        limit = int(seconds * 1_000)
        connection = psycopg.connect(url, autocommit=True, connect_timeout=max(2, int(seconds)), tcp_user_timeout=limit)
        connection.execute("SELECT set_config('statement_timeout', %s, false)", [str(limit)])
        return connection

    engine = sa.create_engine(
        "postgresql+psycopg://", creator=connect, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT"
    )
    try:
        with engine.connect() as connection:
            yield DatabaseHealth(connection)
    except sa.exc.DBAPIError as error:
        kind = TookTooLong if isinstance(error.orig, psycopg.errors.QueryCanceled) else StorageTrouble
        raise kind(without_password(str(error.orig), url)) from None


@contextmanager
def _of_sqlite(path: Path, seconds: float) -> Iterator[DatabaseHealth]:
    deadline = time.monotonic() + seconds

    def connect() -> sqlite3.Connection:
        # A connection opened with mode=ro would leave the WAL's files behind.
        connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True, timeout=min(seconds, 2))
        connection.execute("PRAGMA query_only = ON")
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 1_000)
        return connection

    try:
        with sa.create_engine("sqlite://", creator=connect, poolclass=sa.NullPool).connect() as connection:
            yield DatabaseHealth(connection)
    except sa.exc.DBAPIError as error:
        interrupted = getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT
        raise (TookTooLong if interrupted else StorageTrouble)(str(error.orig)) from error
