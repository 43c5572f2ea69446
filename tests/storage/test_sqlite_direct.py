import asyncio
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from storage.database import open_database
from storage.directory import Mark
from storage.engines import sqlite_direct
from storage.engines.sqlite_direct import MOST_BYTES, DirectReader
from storage.prepared import Prepared

COUNT = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < :last) SELECT max(n) AS n FROM c"
COUNTING = Prepared(sa.text(COUNT).columns(sa.column("n")))
VALUE = Prepared(sa.text("SELECT value FROM marks WHERE name = :name").columns(sa.column("value")))


@pytest.fixture
async def both(tmp_path):
    async with open_database(path := tmp_path / "baton.db") as db:
        async with db.write() as tx:
            await tx.marks.put(Mark("small", "x"))
            await tx.marks.put(Mark("large", "x" * (MOST_BYTES + 1)))
        with closing(DirectReader(path, sqlite.dialect())) as direct:
            yield db, direct


async def test_a_large_value_is_left_to_a_thread(both):
    db, direct = both
    assert await direct.rows(VALUE, {"name": "small"}) == [{"value": "x"}]
    assert await direct.rows(VALUE, {"name": "none"}) == []
    assert await direct.rows(VALUE, {"name": "large"}) is None
    assert await db.read.marks.get("large") == "x" * (MOST_BYTES + 1)


async def test_a_long_query_is_left_to_a_thread_and_keeps_no_deleted_text_in_the_log(both, monkeypatch):
    db, direct = both
    monkeypatch.setattr(sqlite_direct, "MOST_SECONDS", 0)
    from_a_table = Prepared(sa.text(f"{COUNT}, marks").columns(sa.column("n")))
    assert await direct.rows(from_a_table, {"last": 10**12}) is None
    assert await db.read._sql.rows(COUNTING, {"last": 10_000}) == [{"n": 10_000}]
    assert await db.scrub()


async def test_however_slow_the_machine_it_reads_the_schema_of_a_rewritten_file(both, monkeypatch):
    db, direct = both
    monkeypatch.setattr(sqlite_direct, "MOST_SECONDS", 0)
    for _ in range(2):
        assert await direct.rows(VALUE, {"name": "small"}) == [{"value": "x"}]
        assert await db.scrub(thoroughly=True)


async def test_it_waits_for_no_lock(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "locked.db", isolation_level=None)) as other:
        other.executescript("CREATE TABLE marks (name, value); BEGIN EXCLUSIVE")
        with closing(DirectReader(path, sqlite.dialect())) as direct:
            assert await direct.rows(VALUE, {"name": "small"}) is None


async def test_a_run_of_reads_lets_other_work_in(both):
    db, _ = both
    other = asyncio.create_task(asyncio.sleep(0))
    for _ in range(3):
        await db.read.marks.get("small")
    assert other.done()
