"""Work on a SQLite file as a whole. Each call has a connection of its own, so Baton may be running."""

import math
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from storage.errors import StorageTrouble

SET_ASIDE = "set-aside"  # the folder beside the database for what an upgrade or a restore replaced
WAIT_SECONDS = 20
SMALL = 50 << 20  # bytes
# The search index only marks a deleted message, and keeps the checksums of its words until it is merged.
MERGE_INDEX = "INSERT INTO message_index (message_index) VALUES ('optimize')"


@contextmanager
def _opened(path: Path, failure: str) -> Iterator[sqlite3.Connection]:
    try:
        address = f"{path.resolve().as_uri()}?mode=rw"
        with closing(sqlite3.connect(address, WAIT_SECONDS, uri=True, isolation_level=None)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise StorageTrouble(f"{failure}: {error}.") from error


def take(database: Path, copy: Path) -> None:
    """Copy the database as it stands at one moment. Writers are not held up."""
    copy.touch(mode=0o600, exist_ok=False)
    try:
        with _opened(database, f"{database} cannot be copied to {copy.parent}") as connection:
            connection.execute("VACUUM INTO ?", [str(copy)])
    except BaseException:
        copy.unlink()
        raise


def sound_format(database: Path) -> str:
    """The format of a file that is whole, and is Baton's."""
    with _opened(database, "the database cannot be read") as connection:
        if connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("it is damaged")
        row = connection.execute("SELECT version_num FROM alembic_version").fetchone()
        if not row:
            raise sqlite3.DatabaseError("it names no format")
        return str(row[0])


def has_data(database: Path) -> bool:
    """A file that cannot be read may hold some."""
    try:
        with _opened(database, "") as connection:
            tables = "messages", "entries", "schedules"
            return any(connection.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone() for table in tables)
    except StorageTrouble:
        return database.exists()


def is_small(database: Path) -> bool:
    """Whether it can be rewritten without keeping a running Baton's events waiting."""
    return database.stat().st_size <= SMALL


def scrub(database: Path, rewrite: bool) -> None:
    """Leave no deleted bytes in the write-ahead log and, with `rewrite`, none in the file's slack."""
    with _opened(database, f"The rows are erased, but traces may remain in {database}") as connection:
        if rewrite:
            connection.execute(MERGE_INDEX)
            connection.execute("VACUUM")
        deadline = time.monotonic() + WAIT_SECONDS
        # SQLite waits for readers and writers, but not for a checkpoint, which a running Baton starts after a rewrite.
        while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if time.monotonic() > deadline:
                raise sqlite3.OperationalError("another program is reading it")
            time.sleep(0.05)


def drop_set_aside(folder: Path, before: float = math.inf) -> None:
    """Delete the copies in a folder's `set-aside` that were made before a time. They may hold text that is deleted."""
    for path in (folder / SET_ASIDE).glob("*"):
        if path.lstat().st_mtime >= before:
            continue
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
