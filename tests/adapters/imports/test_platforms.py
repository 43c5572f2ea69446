import pytest

from adapters.imports.report import ALREADY
from storage.conversation.messages import StoredMessage
from storage.conversation.threads import Thread
from storage.places import Channel, Person, Visibility
from tests.adapters.imports.samples import discord_export, encoded, post, slack_export, zipped

ROOT = "1700000001.000100"


async def test_slack_messages_are_stored_as_the_live_side_would(importer):
    report = await importer(slack_export())
    said = [(m.workspace, m.channel, m.thread, m.author_name, m.author_kind, m.text) for m in await importer.messages()]
    assert said[:3] == [
        ("T1", "C1", ROOT, "Ann", "person", "@Bob Ré the café opens at **nine**"),
        ("T1", "C1", ROOT, "Bob Ré", "person", "thanks 🎉"),
        ("T1", "C1", "1700000004.000100", "CI", "bot", "build 7 red"),
    ]
    assert said[-1] == ("T1", "D1", "", "Bob Ré", "person", "my own question")
    assert "  1 message: a notice, such as someone joining" in report.lines()
    assert not (await importer.db.read.people.get("T1", "U1")).is_admin


async def test_only_a_public_channel_of_full_members_is_open(importer):
    await importer(slack_export())
    assert await importer.audiences("T1") == {
        "C1": ("open", ""),
        "C2": ("external", ""),
        "C3": ("external", ""),
        "G1": ("private", ""),
        "G2": ("private", ""),
        "D1": ("direct", "U2"),
        "D2": ("private", ""),
    }


async def test_what_the_live_side_knows_stands(importer):
    channel, person = Channel("T1", "C1", "renamed", Visibility.PRIVATE), Person("T1", "U2", "Robert")
    async with importer.db.write() as tx:
        await tx.channels.put(channel)
        await tx.people.put(person)
        await tx.messages.add(StoredMessage("T1", "C1", ROOT, "1700000002.000100", "U2", "Robert", "", 1700000002))
        await tx.threads.add(Thread("T1", "D1", "", "", "", 0, 0))
    await importer(slack_export())
    assert await importer.db.read.channels.get("T1", "C1") == channel
    assert await importer.db.read.people.get("T1", "U2") == person
    texts = [said.text for said in await importer.messages()]
    assert texts == ["", "@Robert the café opens at **nine**", "build 7 red", "hello from outside", "salaries"]


async def test_a_later_export_can_close_a_channel_but_not_open_one(importer):
    await importer(slack_export())
    swapped = {"channels.json": [{"id": "G1", "name": "board"}], "groups.json": [{"id": "C1", "name": "général"}]}
    await importer(slack_export(**swapped))
    audiences = await importer.audiences("T1")
    assert audiences["C1"] == audiences["G1"] == ("private", "")


async def test_a_wrapped_zip_with_unflagged_names_doubles_nothing(importer):
    await importer(slack_export())
    files = {name.replace("général", "g__n__ral"): content for name, content in slack_export().items()}
    data = zipped(files | {"__MACOSX/._users.json": b"\0"}, "a/b/").replace(b"g__n__ral", "général".encode())
    report = await importer({"slack.zip": data}, "zipped")
    assert (report.skipped["message", ALREADY], +report.taken, report.faults, report.unknown) == (6, {}, [], [])


async def test_the_workspace_can_be_named_without_making_everyone_an_outsider(importer):
    await importer(slack_export(), workspace="T7")
    assert (await importer.audiences("T7"))["C1"] == ("open", "")


async def test_a_broken_day_is_named_with_its_line_and_the_rest_is_kept(importer):
    day = b'[\n{"ts": "1700000009.1", "user": "U1", "text": "kept"},\n{"text": "no ts"},\n{"ts": oops}\n]'
    report = await importer(slack_export(**{"board/2023-11-13.json": day, "lost/2023-11-13.json": [post(9, "x")]}))
    assert report.faults == [
        "export/board/2023-11-13.json: message 2: not in the export's format",
        "export/board/2023-11-13.json: line 4: not valid JSON",
        "export/lost: no list such as channels.json gives the id of lost",
    ]
    assert {"kept", "salaries"} <= {said.text for said in await importer.messages()}


async def test_discord_history_is_private_and_has_the_live_ids(importer):
    await importer({"ops.json": encoded(discord_export())})
    said = [(m.place.parts, m.author_kind, m.text, int(m.time)) for m in await importer.messages()]
    assert said == [
        (("900", "800", "1"), "person", "@Ann café\n[file: a.png]", 1709280000),
        (("900", "800", "3"), "bot", "Build 7\nstate: red", 1709280000),
    ]
    assert await importer.audiences("900") == {"800": ("private", "")}


@pytest.mark.parametrize(
    ("kind", "place"),
    [("GuildPublicThread", ("700", "800")), ("GuildPrivateThread", ("800", "800")), ("DirectTextChat", ("800", ""))],
)
async def test_discord_threads_and_dms(importer, kind, place):
    await importer({"ops.json": encoded(discord_export(type=kind))})
    assert {(said.channel, said.thread) for said in await importer.messages()} == {place}


async def test_the_command_reports_and_refuses(baton, tmp_path):
    (tmp_path / "slack.zip").write_bytes(zipped(slack_export()))
    (tmp_path / "cut.zip").write_bytes(zipped(slack_export())[:300])
    done, refused = await baton("import", "slack.zip"), await baton("import", "cut.zip")
    assert (done.returncode, refused.returncode) == (0, 1)
    assert "6 messages" in done.stdout
    assert "Importing" in done.stderr
    assert "Found nothing to import" in refused.stderr
    assert "cut.zip: the zip is damaged" in refused.stderr


async def test_an_export_that_gave_no_message_is_not_called_imported(baton, tmp_path):
    lists = {name: data for name, data in slack_export().items() if "/" not in name}
    (tmp_path / "slack.zip").write_bytes(zipped(lists | {"board/2023-11-14.json": b"[{"}))
    ran = await baton("import", "slack.zip")
    assert ran.returncode == 1 and ran.stderr.endswith("baton: No message could be imported.\n")
    assert "4 people" in ran.stdout and "Could not read:" in ran.stdout and "now in" not in ran.stdout


async def test_one_broken_day_leaves_the_import_a_success_and_so_does_repeating_it(importer):
    for _ in range(2):
        report = await importer(slack_export() | {"board/2023-11-14.json": b"[{"})
        assert not report.lost_all_messages
        assert report.notes == ["Messages from the Slack export export are now in the workspace T1."]


async def test_a_discord_export_with_no_message_claims_none(importer):
    report = await importer({"ops.json": encoded(discord_export() | {"messages": []})})
    assert (report.notes, report.lost_all_messages) == ([], False)


@pytest.mark.parametrize("option", [{"shared": True}, {"user": "Ann"}])
async def test_options_that_do_nothing_for_a_platforms_export_are_named(importer, option):
    report = await importer({"ops.json": encoded(discord_export())}, **option)
    assert "--user and --shared change nothing for history from Slack or Discord." in report.notes
    assert await importer.audiences("900") == {"800": ("private", "")}
