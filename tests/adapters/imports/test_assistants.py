from bot.audience import may_use_profile
from storage.memory.entries import EntryKind, MemoryScope
from storage.places import Channel, Visibility
from tests.adapters.imports.samples import anthropic_session, jsonl, openai_session, slack_export


async def outlines(importer):
    return [each.steps for each in await importer.db.read.analysis.transcripts(None, range(100), 100)]


async def texts_on(importer, *scope):
    return [entry.text for entry in await importer.db.read.entries.on(MemoryScope(*scope))]


async def test_both_forms_give_text_and_an_outline(importer):
    await importer({"runs.jsonl": jsonl(openai_session(), anthropic_session())})
    assert [said.text for said in await importer.messages()] == ["Book the café", "It is full.", "Try all three"]
    assert await outlines(importer) == [
        [("user", 1, ()), ("assistant", 0, ()), ("tool", 0, (("book", True),)), ("assistant", 2, ())],
        [("user", 3, ()), ("assistant", 0, ()), ("tool", 0, (("tool0", True), ("tool1", True), ("tool2", False)))],
    ]
    second = await importer.db.read.transcripts.get(2)
    assert (second.session, int(second.time)) == ("a1", 1700000000)


async def test_a_grown_session_replaces_its_row_and_an_older_copy_changes_nothing(importer):
    grown = openai_session()
    grown["messages"].append({"role": "user", "content": "Tomorrow then"})
    for number, session in enumerate([openai_session(), grown, openai_session(), grown]):
        await importer({"runs.jsonl": jsonl(session)}, f"copy{number}")
    assert [[row for _, row, _ in steps] for steps in await outlines(importer)] == [[1, 0, 0, 2, 3]]
    assert len(await importer.messages()) == 3


async def test_different_sessions_with_one_id_are_both_kept_once(importer):
    other = openai_session()
    other["messages"][-1]["content"] = "Booked."
    for _ in range(2):
        await importer({"a.jsonl": jsonl(openai_session()), "b.jsonl": jsonl(other, openai_session())})
    assert len(await outlines(importer)) == 2
    assert len(await importer.messages()) == 4


async def test_a_bad_line_is_named_and_the_others_are_kept(importer):
    data = b"{oops\n" + jsonl({"id": 1}) + b"[" * 100_000 + b"\n" + jsonl(openai_session())
    report = await importer({"runs.jsonl": data})
    assert [fault.split(": ")[1] for fault in report.faults] == ["line 1", "line 2", "line 3"]
    assert report.taken["session"] == 1


async def test_transcripts_are_private_until_the_operator_shares_them(importer):
    for shared, visibility in ((False, "private"), (True, "open"), (False, "private")):
        await importer({"runs.jsonl": jsonl(openai_session())}, shared=shared)
        assert list((await importer.audiences("terminal")).values()) == [(visibility, "")]


async def test_sources_with_no_workspace_join_the_stored_one_and_stay_there(importer):
    await importer(
        slack_export() | {"runs.jsonl": jsonl(openai_session()), "MEMORY.md": b"- Ship on Fridays"}, shared=True
    )
    async with importer.db.write() as tx:
        await tx.channels.put(Channel("terminal", "chat"))
    assert not +(await importer({}, shared=True)).taken
    assert await texts_on(importer, "T1", EntryKind.MEMORY) == ["Ship on Fridays"]


async def test_hermes_entries_reach_the_file_but_credentials_do_not(importer):
    text = f"Deploys need § 4\r\n§\r\nTwo lines\r\nof text\r\n§\r\nThe token is ghp_{'aB3dE6gH9' * 4}\r\n§\r\n"
    report = await importer({"memories/MEMORY.md": text.encode("utf-16")})
    assert await texts_on(importer, "terminal", EntryKind.MEMORY) == ["Deploys need § 4", "Two lines\nof text"]
    assert "Deploys need § 4" in (importer.home / "terminal/MEMORY.md").read_text()
    assert "credential" in "\n".join(report.lines())


async def test_an_entry_that_was_removed_or_edited_does_not_come_back(importer):
    await importer({"MEMORY.md": b"# Notes\n\n- Alpha\n- Beta\n- Gamma\n- **Pronouns:** _(optional)_\n"})
    file = importer.home / "terminal/MEMORY.md"
    kept = [line for line in file.read_text().splitlines() if "Alpha" not in line]
    file.write_text("\n".join(kept).replace("Beta", "Better"))
    await importer({})
    assert await texts_on(importer, "terminal", EntryKind.MEMORY) == ["Better", "Gamma"]


async def test_a_profile_needs_its_person_and_stays_in_their_dm(importer):
    report = await importer({"USER.md": b"- Is vegan"}, workspace="T1")
    assert "--user NAME" in "\n".join(report.lines())
    await importer({}, workspace="T1", user="U1")
    [entry] = await importer.db.read.entries.on(MemoryScope("T1", EntryKind.PROFILE, "U1"))
    assert may_use_profile(entry, None, Channel("T1", "D1", "", Visibility.DIRECT, "U1"))
    assert not may_use_profile(entry, None, Channel("T1", "C1", "", Visibility.OPEN))
