import json

from storage.database import open_database
from storage.places import Channel


async def test_memory_on_the_command_line(baton, tmp_path):
    async with open_database(tmp_path / "home" / "baton.db") as db, db.write() as tx:
        await tx.channels.put(Channel("T1", "C9", "leads"))
    file = tmp_path / "home" / "T1" / "MEMORY.md"
    await baton("memory", "add", "the port is 6543")
    await baton("memory", "add", "layoffs in May", "--channel", "#leads")
    assert "Saved as #3" in (await baton("memory", "add", "the port is 7000")).stdout
    await baton("memory", "edit", "3", "the port is 8000")
    assert "8000" in file.read_text() and "layoffs" not in file.read_text()
    assert "7000" in (await baton("memory", "history", "3")).stdout
    refused = await baton("memory", "forget", "2")
    assert refused.returncode and "--channel" in refused.stderr
    file.write_text("")
    await baton("memory", "undo")
    listed = (await baton("memory", "--json", "--channel", "leads")).stdout.splitlines()
    assert [json.loads(line)["text"] for line in listed] == ["the port is 8000", "layoffs in May", "the port is 6543"]
    assert "command memory edit 3" in (await baton("audit")).stdout


async def test_reading_creates_nothing_and_adding_works_in_an_empty_home(baton, tmp_path):
    assert "Nothing is stored" in (await baton("memory")).stderr and not (tmp_path / "home").exists()
    await baton("memory", "add", "the port is 6543")
    assert "the port is 6543" in (tmp_path / "home" / "terminal" / "MEMORY.md").read_text()
