"""Two machines with their own homes, on one PostgreSQL database."""

import re
import shutil

import pytest

from bot.features.memory.files.sync import MarkdownFiles
from bot.maintenance import erasure
from storage.database import open_database
from storage.memory.entries import EntryKind, MemoryScope
from tests.team import Team

pytestmark = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)


@pytest.fixture
async def other(slack, tmp_path, database_url):
    """It takes no work, since it would answer in a world of its own."""
    async with open_database(database_url) as db:
        made = Team(slack.world, slack.model, tmp_path / "other")
        made.db = db
        await tick(made)
        yield made


async def tick(*machines):
    for each in machines:
        await MarkdownFiles(each.home, each.db, each.clock).sync_changed()


async def remembered(team):
    return {entry.text for entry in await team.db.read.entries.on(MemoryScope(team.world.workspace, EntryKind.MEMORY))}


def holding(home, word):
    files = [path for path in home.rglob("*") if path.is_file()]
    return [path for path in files if word in str(path.relative_to(home)) or word in path.read_text()]


async def test_edits_on_both_machines_are_merged(slack, other):
    await slack.slash("remember the port is 6543")
    await slack.slash("remember lunch is at noon")
    await tick(other)
    slack.path().write_text(slack.file().replace("6543", "7000") + "- tea is free\n- tea is free\n")
    other.path().write_text(re.sub(r".*lunch.*\n", "", other.file()) + "- dogs are welcome\n")
    await tick(slack, other, slack, other)
    assert await remembered(slack) == {"the port is 7000", "tea is free", "dogs are welcome"}
    assert sorted(slack.file().splitlines()) == sorted(other.file().splitlines())
    other.path().write_text(re.sub(r".*tea.*\n", "", other.file()))
    await tick(other, slack, other)
    assert "tea" not in slack.file() + other.file()
    other.path().write_text(other.file() + "- tea is free\n")
    await tick(other)
    slack.path().write_text("- a file with no revision\n")
    await tick(slack)
    shutil.rmtree(other.home)
    await tick(other)
    assert len(texts := await remembered(slack)) == 4 and all(text in other.file() for text in texts)


async def test_documents_follow_edits_and_no_text_is_lost(slack, other, tmp_path):
    here, there = slack.home / "AGENTS.md", other.home / "AGENTS.md"
    here.write_text("Be brief.", encoding="utf-16")
    there.write_text("Came with the machine.")
    (slack.home / "guides").mkdir()
    (slack.home / "guides" / "bug.md").write_text("{{Goal}}")
    await tick(slack, other)
    assert there.read_bytes() == here.read_bytes() and (other.home / "guides" / "bug.md").exists()
    (other.home / "guides" / "bug.md").unlink()
    here.write_text("First.")
    there.write_text("Second.")
    await tick(slack, other, slack)
    assert here.read_text() == "Second." and not (slack.home / "guides" / "bug.md").exists()
    assert {p.read_text() for p in other.home.glob("set-aside/*/AGENTS.md")} == {"Came with the machine.", "First."}
    await slack.slash("remember the port is 6543")
    await MarkdownFiles(lean := tmp_path / "lean", slack.db, slack.clock, mirror_files=False).sync_changed()
    assert [path.name for path in lean.rglob("*.md")] == ["AGENTS.md"]


async def test_erasing_reaches_a_copy_that_was_away(slack, other):
    await slack.slash("profile add likes zqalice")
    await slack.slash("profile add likes zqbob", by="bob")
    await slack.slash("remember the zqvault is in Oslo", by="bob")
    await tick(other)
    assert len(holding(other.home, "zq")) == 3
    await slack.slash("profile erase")
    held = await erasure.personal_data(slack.db.read, slack.world.workspace, bob := slack.world.user("bob"))
    await erasure.erase(slack.db, slack.home, slack.clock, held)
    await tick(other, slack)
    assert not [path for each in (slack, other) for word in ("zq", bob) for path in holding(each.home, word)]
    assert not [entry async for entry in slack.db.read.dump.records(slack.db.read.entries) if entry.text]


async def test_copies_from_another_database_are_set_aside(slack, postgres):
    await slack.slash("remember the port is 6543")
    await slack.stop()
    async with open_database(postgres.new_database()) as db:
        await MarkdownFiles(slack.home, db, slack.clock).sync_changed()
    assert not slack.file() and holding(slack.home / "set-aside", "6543")
