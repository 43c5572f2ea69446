"""A heading is part of what the lines under it say."""

import io
import random

import pytest

from adapters.imports.files import ImportFile
from adapters.imports.memories import lines_in
from bot.events import ChannelChange
from bot.features.memory.files import sync
from storage.files import layout
from storage.files.listfile import ListFile, ListItem
from storage.memory.entries import Entry, EntryKind, EntryOrigin
from storage.places import Channel, Person, Place, Visibility


def entries_in(data):
    return [line.whole for line in lines_in(ImportFile("", "MEMORY.md", len(data), lambda: io.BytesIO(data)))]


FILE = """# MEMORY.md

## Project Heron
- Status: on hold

## Project Osprey
- Status: on hold

## Never do these
- Deploy on Fridays
"""
READ = ["Project Heron: Status: on hold", "Project Osprey: Status: on hold", "Never do these: Deploy on Fridays"]
OLD_REVISION = "<!-- revision 9: keep this line, and what Baton saves while you edit is not lost -->\n"


@pytest.fixture
def path(tmp_path):
    (folder := tmp_path / "home/memory").mkdir(parents=True, exist_ok=True)
    return folder / "MEMORY.md"


async def texts(chat):
    await chat.tick()
    return {n: entry.text for n, entry in (await chat.baton.db.read.entries.many(range(1, 20))).items() if entry.active}


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        (FILE, READ),
        ("# Never do these\n- a\n", ["Never do these: a"]),
        ("# Team memory\n- a\n## Heron ##\n### Risks\n- b\n## Osprey\nc\n", ["a", "Heron / Risks: b", "Osprey: c"]),
        ("Heron\n=====\n- a\n\nRisks\n-----\n- b\n", ["Heron: a", "Heron / Risks: b"]),
        ("**Never:**\n- a\n\nProse.\n\nAlways:\n\n- b\n", ["Never: a", "Prose.", "Always: b"]),
        ("**Never deploy on Fridays**\n\nProse.\n", ["**Never deploy on Fridays**", "Prose."]),
        ("```\n# a comment\n```\n\n- a\n", ["```\n# a comment\n```", "a"]),
    ],
)
def test_reading(text, entries):
    assert entries_in(text.encode()) == entries_in(text.replace("\n", "\r\n").encode("utf-16")) == entries


def test_an_added_line_never_gains_a_heading_nor_changes_another():
    rng = random.Random(0)
    rows = [
        "# Memory",
        "## Never",
        "# Heron",
        "- a",
        "  - b",
        "prose",
        "Always:",
        "**Bold**",
        "",
        "",
        "---",
        "<!-- x -->",
    ]
    for _ in range(500):
        file = ListFile("\n".join(rng.choices(rows, k=rng.randint(0, 8))).encode(), "Memory")
        file.append(ListItem("new", 7))
        file.set_revision(1)
        read = [line.whole for line in ListFile(file.to_bytes(), "Memory").lines]
        assert read == [*(line.whole for line in file.lines), "new"], file.to_bytes()


@pytest.mark.parametrize("database_url", [None, "postgres"], indirect=True)
async def test_a_line_stays_under_its_heading_while_it_says_it_and_batons_own_get_none(chat, path):
    path.write_text(FILE)
    chat.platform.people["alice"] = Person("memory", "alice", "alice", is_admin=True)
    assert list((await texts(chat)).values()) == READ
    for line in ("remember lunch is at noon", "memory edit 1 Project Heron: Status: live", "memory edit 3 Ship daily"):
        await chat.ask(f"!{line}")
    assert await texts(chat) == {1: "Project Heron: Status: live", 2: READ[1], 3: "Ship daily", 4: "lunch is at noon"}
    heron, own = path.read_text().split("## Project Osprey")[0], path.read_text().split("# Saved by Baton")[1]
    assert "- Status: live" in heron and "lunch" in own and "Ship daily" in own


async def test_entries_stored_without_headings_get_them_and_keep_their_numbers(chat, path):
    def stored(text, how):
        return Entry("memory", "", "", EntryKind.MEMORY, "", text, how, 0)

    async with chat.baton.db.write() as tx:
        by_hand = [stored(text, EntryOrigin.FILE) for text in ("Status: on hold", "Deploy on Fridays")]
        await tx.entries.write_all(by_hand, "added", EntryOrigin.FILE, 0)
        await tx.entries.write(stored("lunch is at noon", EntryOrigin.PIN), "added", "bob", 0)
    path.write_text(OLD_REVISION + FILE + "- lunch is at noon <!-- 3 -->\n")
    (path.parents[1] / ".mirror.json").write_text("{}")  # as an earlier release left it
    for _ in range(2):
        assert await texts(chat) == {1: READ[0], 2: READ[2], 3: "lunch is at noon", 4: READ[1]}
    assert [change.action for change in await chat.baton.db.read.changes.of(2)] == ["added", "given its heading"]


async def test_a_file_past_the_size_limit_is_named_in_replies(chat, path, tmp_path, monkeypatch):
    path.write_text(FILE)
    assert not sync.size_notices(tmp_path / "home")
    for module in (sync, layout):
        monkeypatch.setattr(module, "MAX_BYTES", 10)
    for line in ("!remember lunch is at noon", "!memory"):
        await chat.ask(line)
        assert "`memory/MEMORY.md` is over" in chat.last.text
    assert len(sync.size_notices(tmp_path / "home")) == 1 and path.read_text() == FILE


async def test_a_guests_visit_takes_a_channels_entries_out_of_the_workspace_and_back(chat, path):
    await chat.ask("!remember staging listens on 6543")
    for visibility, told in ((Visibility.EXTERNAL, "from outside"), (Visibility.OPEN, "open to all members again")):
        chat.platform.channels["general"] = Channel("memory", "general", "general", visibility)
        await chat.deliver(ChannelChange(Place("memory", "general"), told))
        await chat.tick()
        assert told in chat.last.text and ("6543" in path.read_text()) == (visibility is Visibility.OPEN)
        await chat.ask(f"!remember saved while {visibility}")
    assert "external" not in path.read_text() and len(await texts(chat)) == 3


async def test_a_channels_own_memory_follows_its_new_id(chat, path):
    for name in ("leads", "leads2"):
        chat.platform.channels[name] = Channel("memory", name, "leads", Visibility.PRIVATE)
    await chat.ask("!remember layoffs in May", channel="leads")
    former, new = (path.parent / "channels" / name for name in ("leads", "leads2"))
    with (former / "MEMORY.md").open("a") as file:
        file.write("- by hand\n")
    (former / "AGENTS.md").write_text("Be brief.")
    await chat.tick()
    await chat.deliver(ChannelChange(Place("memory", "leads2"), "1", former_id="leads"))
    assert await texts(chat) == {1: "layoffs in May", 2: "by hand"} and not list(former.iterdir())
    await chat.ask("hello", channel="leads2")
    assert all(text in chat.model.shown for text in ("layoffs", "by hand", "Be brief."))
    assert "layoffs" in (new / "MEMORY.md").read_text()
