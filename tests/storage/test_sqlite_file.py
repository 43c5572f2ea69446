"""Scrubbing a SQLite file that another program has open."""

import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from storage.errors import StorageTrouble
from storage.files import sqlite_file

CHECKPOINT = "PRAGMA wal_checkpoint({})"


def connect(path):
    return closing(sqlite3.connect(path, 30, isolation_level=None, check_same_thread=False))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "baton.db"


@pytest.fixture
def reader(path):
    """It is still reading a row that has since been deleted."""
    with connect(path) as writer, connect(path) as reader:
        writer.executescript("PRAGMA journal_mode = WAL; CREATE TABLE said AS SELECT 'quokka' AS text")
        reader.executescript("BEGIN; SELECT * FROM said")
        writer.execute("DELETE FROM said")
        yield reader


def test_a_scrub_waits_for_another_programs_checkpoint(path, reader):
    with connect(path) as baton, connect(path) as watcher, ThreadPoolExecutor() as pool:
        held = pool.submit(baton.execute, CHECKPOINT.format("FULL"))
        while not watcher.execute(CHECKPOINT.format("PASSIVE")).fetchone()[0]:
            if held.done():  # it met the watcher's
                held = pool.submit(baton.execute, CHECKPOINT.format("FULL"))
            time.sleep(0.01)
        threading.Timer(0.2, reader.rollback).start()

        sqlite_file.scrub(path, rewrite=False)

        assert path.with_name("baton.db-wal").read_bytes() == b""


def test_a_scrub_that_a_reader_outlasts_says_that_traces_remain(path, reader, monkeypatch):
    monkeypatch.setattr(sqlite_file, "WAIT_SECONDS", 0.05)
    with pytest.raises(StorageTrouble, match=r"traces may remain .* another program is reading it"):
        sqlite_file.scrub(path, rewrite=False)
