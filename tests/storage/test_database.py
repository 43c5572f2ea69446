import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest
import sqlalchemy as sa

from storage.database import open_database
from storage.directory import Mark
from storage.errors import StorageTrouble, Superseded
from storage.migrations import migrate, upgrade
from storage.places import Place
from storage.queues import Lane, QueueItem

LANE = Lane(Place("T", "ops", "1"))


async def increment(db, fail=False):
    async with db.write() as tx:
        await tx.lock("n")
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


async def enqueue(db, key, lane=""):
    async with db.write() as tx:
        return await tx.inbox.add_new(QueueItem("T", "ops", "1", lane, key, "{}", 1.0))


async def test_a_transaction_is_seen_whole_or_not_at_all(db):
    with pytest.raises(ValueError):
        async with db.write() as tx:
            await tx.marks.put(Mark("n", "1"))
            await tx.inbox.add_new(QueueItem("T", "ops", "1", "", "a", "{}", 1.0))
            assert await tx.marks.get("n") == "1" and not await db.read.marks.get("n")
            raise ValueError
    assert not await db.read.marks.get("n") and not await db.read.inbox.lanes()


async def test_a_lane_keeps_its_order_and_takes_each_key_once(db):
    assert sum(await asyncio.gather(*(enqueue(db, "c") for _ in range(8)))) == 1
    for key, lane in (("a", ""), ("stop", "urgent"), ("b", "")):
        await enqueue(db, key, lane)
    waiting = await db.read.inbox.waiting(LANE)
    assert [item.key for item in waiting] == ["c", "a", "b"]
    async with db.write() as tx:
        await tx.inbox.rewrite(waiting, None)
    assert not await enqueue(db, "a")
    assert await db.read.inbox.lanes() == [Lane(LANE.place, "urgent")]


async def test_of_those_who_finish_one_item_only_one_commits(db):
    await enqueue(db, "a")
    items = await db.read.inbox.waiting(LANE)

    async def finish(name):
        async with db.write() as tx:
            await tx.marks.put(Mark(name, "done"))
            await tx.inbox.rewrite(items, None)

    outcomes = await asyncio.gather(*map(finish, "abcde"), return_exceptions=True)
    assert sum(isinstance(outcome, Superseded) for outcome in outcomes) == 4
    assert [bool(await db.read.marks.get(name)) for name in "abcde"] == [outcome is None for outcome in outcomes]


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


async def test_a_newer_database_is_refused(db, database):
    async with db.write() as tx:
        await tx.marks._sql.run(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StorageTrouble, match="Upgrade Baton"):
        async with open_database(database):
            pass


async def test_a_writer_finds_the_short_gaps_that_another_process_leaves(tmp_path):
    holding, over = threading.Event(), threading.Event()

    def erase():
        with closing(sqlite3.connect(tmp_path / "baton.db", isolation_level=None)) as other:
            while not over.wait(0.015):
                other.execute("BEGIN IMMEDIATE")
                holding.set()
                over.wait(0.285)
                other.execute("COMMIT")

    async with open_database(tmp_path / "baton.db") as db:
        erasing = asyncio.create_task(asyncio.to_thread(erase))
        try:
            for _ in range(6):
                holding.clear()
                await asyncio.to_thread(holding.wait)
                await increment(db)
        finally:
            over.set()
            await erasing
        assert await db.read.marks.get("n") == "6"
