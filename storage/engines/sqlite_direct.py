"""Small SQLite reads, made on the event loop. Handing one to a thread and back takes longer than the read does."""

import asyncio
import sqlite3
import time
from pathlib import Path

import sqlalchemy as sa

from storage.prepared import Prepared, Row

MOST_SECONDS = 0.002
MOST_BYTES = 64_000  # in one value
STEPS_BETWEEN_LOOKS = 2_000  # at the time. Reading the schema takes fewer, so that is never broken off


class DirectReader:
    """A connection that gives up on whatever would hold the loop: a long query, a large value or a lock."""

    def __init__(self, path: Path, dialect: sa.Dialect) -> None:
        self._dialect, self._deadline = dialect, 0.0
        self._connection = sqlite3.connect(path, timeout=0, isolation_level=None)
        self._connection.execute("PRAGMA query_only = ON")
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MOST_BYTES)
        self._connection.set_progress_handler(lambda: time.monotonic() > self._deadline, STEPS_BETWEEN_LOOKS)

    async def rows(self, prepared: Prepared, values: Row) -> list[Row] | None:
        """None if the read belongs on a thread, which will also name any trouble."""
        await asyncio.sleep(0)  # a long run of reads must let other work in
        compiled = prepared.compiled_for(self._dialect)
        statement, parameters = compiled.bound(values)
        self._deadline = time.monotonic() + MOST_SECONDS
        try:
            rows = self._connection.execute(statement, parameters).fetchall()
        except sqlite3.DatabaseError:
            return None
        return compiled.read(rows)

    def close(self) -> None:
        self._connection.close()
