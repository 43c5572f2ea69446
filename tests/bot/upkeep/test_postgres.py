"""The care of stored data on PostgreSQL."""

import time
from datetime import UTC, datetime

import pytest

from adapters.cli.doctor import home as doctor_home
from bot.errors import SetupError
from bot.features.admin.retention import Retention
from bot.maintenance import erasure
from bot.maintenance.backup import move_in, move_out, pack, unpack
from storage.copying import LEFT_OUT
from storage.database import open_database
from storage.directory import Mark
from storage.dump import TableDump
from storage.engines.health import health_of
from storage.memory.entries import Entry, EntryKind, EntryOrigin
from storage.sql import metadata
from tests.storage.dumps import DUMPS, load
from tests.team import DAY, FastClock


@pytest.fixture
def old(tmp_path):
    load(DUMPS[-1], tmp_path / "old")
    (tmp_path / "old" / "AGENTS.md").write_text("Be brief.")
    return tmp_path / "old"


async def contents(db):
    tables = [table for table in metadata.sorted_tables if table not in LEFT_OUT]
    return {t.name: sorted([repr(row) async for page in db.read.dump.pages(t) for row in page]) for t in tables}


async def test_a_team_moves_to_postgres_and_back(old, postgres, baton, tmp_path):
    async with open_database(old / "baton.db") as db:
        async with db.write() as tx:
            await tx.workspace_states.change("T", heard_until=1)
            await tx.dump.count_on_from(tx.entries.table, 9_000)
        before = await contents(db)
    pack(old, old / "baton.db", tmp_path / "old.zip", datetime.now(UTC))
    there = {"BATON_DATABASE_URL": (url := postgres.new_database()), "BATON_SEMANTIC": "0"}
    assert "into PostgreSQL" in (done := await baton("restore", "old.zip", **there)).stdout, done.stderr
    assert (tmp_path / "home" / "AGENTS.md").read_text() == "Be brief."
    assert "6543" in next((tmp_path / "home").glob("*/MEMORY.md")).read_text()
    assert "Plan the lighthouse migration" in (await baton("search", "lighthouse", **there)).stdout
    assert "Exported" in (await baton("export", "out", **there)).stdout
    assert "new.zip" in (done := await baton("backup", "new.zip", **there)).stdout, done.stderr
    (back := tmp_path / "back").mkdir()
    assert {"AGENTS.md", "MEMORY.md", "USER.md"} <= {n.split("/")[-1] for n in unpack(tmp_path / "new.zip", back).files}
    for where in (url, back / "baton.db"):
        async with open_database(where) as db:
            after = await contents(db)
            assert {name for name in before if before[name] != after[name]} <= {
                "workspace_states",
                "installation",
                "shelf_files",
            }
            assert not (await db.read.workspace_states.of("T")).heard_until
            async with db.write() as tx:
                await tx.entries.write(
                    new := Entry("T", "", "", EntryKind.MEMORY, "", "x", EntryOrigin.PIN, 0), "added", "U", 0
                )
            assert new.id == 9_001
    async with open_database(url) as db:
        with pytest.raises(SetupError, match="holds data"):
            await move_in(back, db)


async def test_a_failed_restore_leaves_nothing_and_a_backup_is_of_one_moment(old, postgres, tmp_path, monkeypatch):
    insert = TableDump.insert

    async def failing(self, table, rows):
        if table.name == "turns":
            raise OSError("the disk is full")
        await insert(self, table, rows)

    async def with_a_writer(self, table, rows):
        async with db.write() as tx:
            await tx.marks.put(Mark("late", "1"))
        await insert(self, table, rows)

    async with open_database(postgres.new_database()) as db:
        with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
            patch.setattr(TableDump, "insert", failing)
            await move_in(old, db)
        assert not any((await contents(db)).values())
        await move_in(old, db)
        monkeypatch.setattr(TableDump, "insert", with_a_writer)
        await move_out(db, tmp_path / "copy")
        async with open_database(tmp_path / "copy" / "baton.db") as copy:
            assert await db.read.marks.get("late") and not await copy.read.marks.get("late")


async def test_vitals_erasure_and_retention(old, postgres, tmp_path):
    url, clock = postgres.new_database(), FastClock()
    assert "is empty" in doctor_home.database(url).text
    async with open_database(url) as db:
        await move_in(old, db)
        assert "1 in the outbox" in doctor_home.database(url).text
        with health_of(url, 30) as vitals:
            assert vitals.outcomes(0) and {type(n) for each in vitals.usage(0) for n in each.tokens.values()} == {int}
        [workspace] = await db.read.channels.workspaces()
        assert "zq" in str(await contents(db))
        await erasure.erase(db, tmp_path / "home", clock, await erasure.personal_data(db.read, workspace, "bob"))
        assert not [name for name, rows in (await contents(db)).items() if "zq" in str(rows)]
        latest = max([said.time async for said in db.read.dump.records(db.read.messages)])
        clock.ahead = latest - time.time() + 100 * DAY
        await Retention(db, clock, 30).sweep()
        left = await contents(db)
        assert left["entries"] and not left["messages"] + left["turns"] + left["threads"]


@pytest.mark.parametrize("password", ["hunter2", "hunter%zz2", "hunter 2"])
def test_the_doctor_shows_no_password(password, tmp_path):
    finding = doctor_home.database(f"postgresql://baton:{password}@/baton?host={tmp_path}")
    assert finding.verdict == "FAILED" and "hunter" not in finding.text
