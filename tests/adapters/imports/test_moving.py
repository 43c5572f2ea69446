"""Moving tried history to the real workspace, and whose an imported MEMORY.md is."""

import json
import zipfile

from adapters.imports.moving import move_channels, tried_channels
from storage.database import open_database
from storage.memory.entries import EntryKind, MemoryScope
from storage.places import Channel, Place, Visibility
from tests.adapters.imports.conftest import Importer
from tests.adapters.imports.samples import discord_export, encoded, openai_session, slack_export
from tests.standins.scripted import scripted_model

MEMORY = {"MEMORY.md": b"- Alice is interviewing at Brambleworks\n"}


def contents(messages):
    return sorted((m.workspace, m.channel, m.thread, m.platform_id, m.author_name, m.text, m.time) for m in messages)


async def test_a_move_gives_what_an_import_there_would_have(db, tmp_path):
    tried = Importer(db, tmp_path)
    await tried(slack_export(), workspace="terminal")
    await tried({"ops.json": encoded(discord_export())}, folder="discord", workspace="terminal")
    for channel in await tried_channels(db):
        await move_channels(db, tried.home, [channel], channel.origin)
    async with open_database(tmp_path / "other.db") as other:
        direct = Importer(other, tmp_path)
        await direct({})
        await direct({}, folder="discord")
        assert contents(await tried.messages()) == contents(await direct.messages())
        for workspace in ("T1", "900"):
            assert await tried.audiences(workspace) == await direct.audiences(workspace)
    assert not await tried.audiences("terminal") and not await db.read.people.of("terminal")


async def test_what_the_workspace_knows_stands_and_transcripts_stay(importer):
    await importer(slack_export() | {"runs.jsonl": json.dumps(openai_session()).encode()}, workspace="terminal")
    async with importer.db.write() as tx:
        await tx.channels.put(Channel("T1", "C1", "général", Visibility.PRIVATE))
        erased = await tx.messages.find(Place("terminal", "import-G1"), "1700000006.000100")
        erased.text = ""
        await tx.messages.save(erased)
    await move_channels(importer.db, importer.home, await tried_channels(importer.db), "T1")
    await importer(slack_export(), folder="again")
    messages = await importer.messages()
    assert (await importer.audiences("T1"))["C1"] == (Visibility.PRIVATE, "")
    assert "salaries" not in [message.text for message in messages]
    assert {message.text for message in messages if message.workspace == "terminal"} >= {"Book the café"}


async def test_the_way_from_trying_an_export_to_searching_the_workspace(baton, tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for name, content in slack_export().items():
            archive.writestr(name, content)
    env = {"BATON_SEMANTIC": "false"}
    assert "baton move" in (await baton("import", "export.zip", "--workspace", "terminal", **env)).stdout
    async with scripted_model() as model:
        await baton(stdin="When does the café open?\n", ANTHROPIC_API_KEY="key", ANTHROPIC_BASE_URL=model.url, **env)
    assert "not the id of a workspace" in (await baton("move", "--to", "acme", **env)).stderr
    assert "to the workspace T1" in (await baton("move", **env)).stdout
    found = await baton("search", "café", **env)
    assert found.returncode == 0 and "archives/C1/" in found.stdout and "--workspace terminal" in found.stderr
    assert "no imported history" in (await baton("move", **env)).stderr


async def test_a_stray_line_before_a_dump_is_named(importer):
    dump = encoded({"channel_id": "C1", "name": "general", "messages": []})
    report = await importer({"C1.json": b"2027/01/01 dumping C1\n" + dump})
    assert report.faults == ["export/C1.json: line 1: not valid JSON"]


async def test_a_memory_file_needs_an_owner_or_shared(importer):
    report = await importer(MEMORY, workspace="T1")
    assert "--user NAME" in "\n".join(report.lines())
    assert not await importer.db.read.entries.on(MemoryScope("T1", EntryKind.MEMORY))


async def test_a_memory_file_reaches_only_its_owners_dm(slack, tmp_path):
    importer = Importer(slack.db, tmp_path)
    await slack.say("Morning")
    for _ in range(2):  # before Alice has a DM, and after
        await importer(MEMORY, workspace="T1", user="UALICE")
        assert (await slack.command("memory", channel="dm")).text.count("Brambleworks") == 1
    assert "Brambleworks" not in (await slack.command("memory")).text
    assert "Brambleworks" not in (await slack.command("memory", by="bob", channel="dm")).text
