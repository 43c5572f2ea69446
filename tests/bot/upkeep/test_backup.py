"""`baton backup`, `restore` and `export`."""

import json
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from filelock import FileLock

from bot.errors import SetupError
from bot.maintenance.backup import pack, unpack
from bot.maintenance.export import as_markdown
from tests.storage.dumps import DUMPS, load, tables


@pytest.fixture
def archive(tmp_path):
    pack(tmp_path / "old", load(DUMPS[-1], tmp_path / "old"), tmp_path / "good.zip", datetime.now(UTC))
    return tmp_path / "good.zip"


async def test_a_backup_of_a_running_baton_brings_the_team_back(slack, baton, tmp_path):
    await slack.slash("remember the port is 6543")
    root = await slack.ask("Plan the lighthouse")
    (slack.home / "AGENTS.md").write_text("Be brief.")
    (slack.home / "config.toml").write_text('anthropic_api_key = "hush"')
    path = Path((await baton("backup", "nightly/")).stdout.strip())
    assert path.parent == tmp_path / "nightly"
    assert path.stat().st_mode & 0o777 == 0o600 and "config.toml" not in zipfile.ZipFile(path).namelist()
    before = tables(slack.home / "baton.db")
    await slack.slash("remember a later thing", channel="leads")
    await slack.stop()
    assert "--force" in (await baton("restore", path)).stderr
    with FileLock(slack.home / "baton.lock"):
        assert "is running" in (await baton("restore", path, "--force")).stderr
    assert "set-aside" in (await baton("restore", "nightly", "--force")).stdout
    restored = tables(slack.home / "baton.db")
    assert {name for name in before if before[name] != restored[name]} <= {"workspace_states", "installation"}
    assert not slack.file(channel="leads")
    assert "a later thing" in str(tables(next(slack.home.glob("set-aside/*/baton.db"))))
    await slack.restart()
    await slack.ask("Go on", root)
    assert all(text in slack.model.prompt for text in ("6543", "lighthouse", "Be brief."))


def repacked(path, more=(), **changes):
    with zipfile.ZipFile(path) as old:
        files = {"baton.db": old.read("baton.db"), **dict(more)}
        manifest = json.loads(old.read("manifest.json")) | {"files": {n: len(d) for n, d in files.items()}} | changes
    with zipfile.ZipFile(path, "w") as new:
        for name, data in (files | {"manifest.json": json.dumps(manifest)}).items():
            new.writestr(name, data)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-900]), "cut short"),
        (lambda path: path.write_bytes((data := path.read_bytes())[:900] + b"junk" + data[904:]), "damaged"),
        (lambda path: zipfile.ZipFile(path, "w").close(), "not made by"),
        (lambda path: repacked(path, {"baton.db": b"text" * 999}), "damaged"),
        (lambda path: repacked(path, format="9999"), "newer"),
        (lambda path: repacked(path, files={}), "manifest lists"),
        (lambda path: repacked(path, {"../MEMORY.md": b"x"}), "no place"),
        (lambda path: repacked(path, {"config.toml": b"x"}), "no place"),
    ],
)
def test_a_bad_archive_is_refused(archive, tmp_path, spoil, cause):
    spoil(archive)
    (tmp_path / "into").mkdir()
    with pytest.raises(SetupError, match=cause):
        unpack(archive, tmp_path / "into")
    assert not (tmp_path / "MEMORY.md").exists()


async def test_a_restored_home_exports_in_both_formats(archive, baton, tmp_path):
    assert "Restored" in (await baton("restore", archive)).stdout
    assert "Exported" in (await baton("export", "out")).stdout
    out = tmp_path / "out"
    for name, text in {
        "messages": "Plan the lighthouse migration",
        "threads": "we use Postgres",
        "entries": "the staging port is 6543",
        "profiles": "prefers metric units",
    }.items():
        assert any(text in json.loads(line).values() for line in (out / f"{name}.jsonl").read_text().splitlines())
        assert any(text in path.read_text() for path in out.rglob(f"{name}.md"))
    assert "not an empty folder" in (await baton("export", "out", "--format", "jsonl")).stderr


async def test_code_keeps_its_shape_in_a_markdown_export(slack, tmp_path):
    slack.model.script = ["# Try\n```python\nif a:\n    f(*b*)\n```"]
    await slack.ask("How?")
    await as_markdown(slack.db.read, tmp_path / "out")
    [page] = (tmp_path / "out").rglob("messages.md")
    assert "> \\# Try  \n> ```python\n> if a:\n>     f(*b*)\n> ```\n" in page.read_text()
