"""The database, whichever engine holds it."""

import os
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Protocol

from storage.directory import Mark
from storage.errors import StorageTrouble
from storage.store import Store

PROBE_BYTES = 64_000


class Database(Protocol):
    """Reads at any time, and writes in transactions."""

    read: Store
    is_shared: bool  # by processes that may be on other machines

    def write(self) -> AbstractAsyncContextManager[Store]:
        """A transaction that is on disk when the block ends. It may block others: wait for nothing else in it."""

    async def scrub(self, rewrite: bool = False) -> bool:
        """Drop the copies of deleted rows that the engine keeps in its files. False if a reader was in the way.

        Only a `rewrite` reaches them all, and other writers wait for it.
        """


async def check_writable(db: Database) -> None:
    """Raises `StorageTrouble` unless there is room for an answer. An empty transaction would pass on a full disk."""
    async with db.write() as tx:
        await tx.marks.put(Mark("probe", os.urandom(PROBE_BYTES // 2).hex()))
        await tx.marks.remove("probe")


def open_database(where: Path | str) -> AbstractAsyncContextManager[Database]:
    """A SQLite file, or a PostgreSQL URL."""
    if isinstance(where, Path):
        from storage.engines.sqlite import open_sqlite

        return open_sqlite(where)
    try:
        from storage.engines.postgres import open_postgres
    except ImportError as error:
        raise StorageTrouble(
            f"PostgreSQL needs {error.name}. Install Baton with the extra, as in `pip install '.[postgres]'`."
        ) from None
    return open_postgres(where)
