"""Every format that Baton has written still opens, whole."""

import pytest

from storage import migrations
from storage.copying import LEFT_OUT, copy_tables
from storage.database import open_database
from storage.errors import StorageTrouble
from storage.sql import metadata
from storage.upkeep import upkeep_of
from tests.storage.dumps import DUMPS, load, tables


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
async def test_a_database_of_each_format_is_read_whole(dump, tmp_path, baton):
    async with open_database(load(dump, tmp_path / "home")) as db:
        threads = [thread async for thread in db.read.dump.records(db.read.threads)]
        turns = [turn for thread in threads for turn in await db.read.turns.since(thread.id, 0)]
        entries = {entry.text async for entry in db.read.dump.records(db.read.entries)}
    assert "we use Postgres" in {thread.result for thread in threads}
    assert len(turns) == dump.read_text(encoding="utf-8").count("INSERT INTO turns ") > 5
    assert {"the staging port is 6543", "prefers metric units"} <= entries
    assert "Plan the lighthouse migration" in (await baton("search", "lighthouse", BATON_SEMANTIC="0")).stdout


def test_the_current_format_has_a_dump_with_rows_in_every_table(tmp_path):
    assert DUMPS[-1].stem == migrations.HEAD
    empty = {name for name, rows in tables(load(DUMPS[-1], tmp_path)).items() if not rows}
    # A shared database uses the first. The others hold no more than a few values, and `test_typed_state.py` fills them.
    state = {"backfill_progress", "bound_names", "channel_states", "model_choices", "marks"}
    assert empty <= {"documents", *state, *(table.name for table in metadata.sorted_tables if upkeep_of(table).lapses)}


async def test_copied_tables_are_the_same_and_can_be_searched(tmp_path, baton, monkeypatch):
    monkeypatch.setattr("storage.dump.PAGE", 7)
    old, new = load(DUMPS[-1], tmp_path / "old"), tmp_path / "home" / "baton.db"
    async with open_database(old) as source, open_database(new) as target:
        async with target.write() as tx:
            await copy_tables(source.read, tx)
        for table in set(metadata.sorted_tables) - set(LEFT_OUT):
            assert [p async for p in source.read.dump.pages(table)] == [p async for p in target.read.dump.pages(table)]
    assert len(tables(old)["messages"]) == len(tables(new)["messages"]) > 7
    assert "Plan the lighthouse migration" in (await baton("search", "lighthouse", BATON_SEMANTIC="0")).stdout


async def test_an_upgrade_copies_the_database_first_or_does_not_begin(tmp_path, monkeypatch):
    before = tables(database := load(DUMPS[-1], tmp_path))
    monkeypatch.setattr(migrations, "HEAD", "9999")
    monkeypatch.setattr(migrations, "upgrade", lambda connection: connection.exec_driver_sql("DELETE FROM entries"))
    (tmp_path / "set-aside").touch()
    with pytest.raises(StorageTrouble, match="first copies"):
        async with open_database(database):
            pass
    (tmp_path / "set-aside").unlink()
    async with open_database(database):
        [copy] = (tmp_path / "set-aside").iterdir()
    assert tables(copy) == before != tables(database)
