import asyncio
import sqlite3

import pytest
import sqlalchemy as sa

from storage.database import open_database
from storage.directory import Mark
from storage.errors import StorageTrouble
from storage.migrations import migrate, upgrade


@pytest.fixture
async def db(tmp_path):
    async with open_database(tmp_path / "baton.db") as opened:
        yield opened


async def increment(db, fail=False):
    async with db.write() as tx:
        await tx.marks.put(Mark("n", str(int(await tx.marks.get("n") or 0) + 1)))
        if fail:
            raise ValueError


async def test_writers_that_share_a_commit_lose_nothing_and_fail_alone(db):
    outcomes = await asyncio.gather(*(increment(db, fail=n % 4 == 0) for n in range(200)), return_exceptions=True)
    assert [bool(outcome) for outcome in outcomes] == [n % 4 == 0 for n in range(200)]
    assert await db.read.marks.get("n") == "150"


async def test_cancelled_writers_harm_no_others(db):
    tasks = [asyncio.create_task(increment(db)) for _ in range(100)]
    for task in tasks[::2]:
        await asyncio.sleep(0.0005)
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    assert all(task.result() is None for task in tasks[1::2])
    assert int(await db.read.marks.get("n")) >= 50


def shape(build):
    with sa.create_engine("sqlite://", isolation_level="AUTOCOMMIT").connect() as connection:
        build(connection)
        found = connection.exec_driver_sql("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL").all()
        return {
            name: sorted(row[1:] for row in connection.exec_driver_sql(f"PRAGMA table_info({name})"))
            if kind == "table"
            else sql
            for kind, name, sql in found
        }


def test_the_migrations_end_in_the_schema_that_a_new_database_gets():
    assert shape(upgrade) == shape(migrate)


async def test_a_newer_database_is_refused(db, tmp_path):
    with sqlite3.connect(tmp_path / "baton.db") as other:
        other.execute("UPDATE alembic_version SET version_num = '9999'")
    other.close()
    with pytest.raises(StorageTrouble, match="Upgrade Baton"):
        async with open_database(tmp_path / "baton.db"):
            pass
