"""Personal exports, slackdump, daily notes and renamed files, and where each goes."""

import json

import pytest

from adapters.links import stored_link
from bot.audience import may_use
from bot.errors import SetupError
from storage.memory.entries import EntryKind, MemoryScope
from storage.places import Channel, Person, Visibility


def node(parent, role, *parts, **more):
    return {"parent": parent, "message": {"author": {"role": role}, "content": {"parts": list(parts)}, **more}}


CHATGPT = {
    "id": "c1",
    "create_time": 1741083300.5,
    "current_node": "last",
    "mapping": {
        "root": {"parent": None, "message": None},
        "hidden": node("root", "user", "About me", metadata={"is_visually_hidden_from_conversation": True}),
        "asked": node("hidden", "user", {"asset_pointer": "file-1"}, "Where is the offsite?"),
        "abandoned": node("asked", "assistant", "Oslo."),
        "search": node("asked", "assistant", "offsite", recipient="web"),
        "last": node("search", "assistant", "Porto."),
    },
}
CLAUDE = {
    "uuid": "c1",
    "created_at": "2025-03-04T10:15:00.000000Z",
    "chat_messages": [
        {"sender": "human", "text": "Where is the offsite?", "content": []},
        {
            "sender": "assistant",
            "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Porto."}],
        },
    ],
}


def as_json(value):
    return json.dumps(value).encode()


@pytest.fixture
async def team_t1(importer):
    async with importer.db.write() as tx:
        await tx.channels.put(Channel("T1", "C1", "general", Visibility.OPEN))
        await tx.channels.put(Channel("terminal", "chat", "chat", Visibility.OPEN))
        for number, name in (("U1", "Marta Okafor"), ("U2", "Jon Berg"), ("U3", "Jon Berg")):
            await tx.people.put(Person("T1", number, name))


async def texts(importer, *scope):
    return [entry.text for entry in await importer.db.read.entries.on(MemoryScope(*scope))]


@pytest.mark.parametrize("conversation", [CHATGPT, CLAUDE], ids=["ChatGPT", "Claude"])
async def test_a_personal_export_is_read_as_it_was_shown_and_only_its_owner_can_use_it(importer, team_t1, conversation):
    with pytest.raises(SetupError, match="stays private"):
        await importer({"conversations.json": as_json([conversation])}, shared=True)
    for _ in range(2):
        await importer({}, user="marta okafor")
    asked, answer = await importer.messages()
    assert (asked.author, asked.text, answer.text) == ("U1", "Where is the offsite?", "Porto.")
    source = await importer.db.read.channels.get("T1", asked.channel)
    places = [Channel("T1", f"D{n}", "", Visibility.DIRECT, f"U{n}") for n in (1, 2)]
    assert [may_use(source, here) for here in (*places, Channel("T1", "C1", "", Visibility.OPEN))] == [
        True,
        False,
        False,
    ]


async def test_a_slackdump_dump_has_its_replies_and_stays_private(importer):
    root = {"user": "U1", "text": "We ship on Thursday", "ts": "1741083300.000100", "team": "T1"}
    reply = {"user": "U1", "text": "At noon", "ts": "1741083301.000100", "thread_ts": root["ts"]}
    dump = {"channel_id": "C1", "name": "general", "messages": [root | {"slackdump_thread_replies": [reply]}]}
    await importer({"C1.json": as_json(dump), "users.json": as_json([{"id": "U1", "name": "marta", "team_id": "T1"}])})
    found = [(each.thread, each.author_name, each.text) for each in await importer.messages()]
    assert found == [(root["ts"], "marta", "We ship on Thursday"), (root["ts"], "marta", "At noon")]
    assert await importer.audiences("T1") == {"C1": (Visibility.PRIVATE, "")}


async def test_daily_notes_become_messages_in_the_one_team_that_is_stored(importer, team_t1):
    for _ in range(2):
        await importer(
            {"MEMORY.md": b"- We deploy on Tuesdays", "memory/2025-03-04.md": b"- Chose Porto\r\n"}, shared=True
        )
    [note] = await importer.messages()
    assert (note.workspace, note.text, note.time) == ("T1", "Chose Porto", 1741089600)
    assert await texts(importer, "T1", EntryKind.MEMORY) == ["We deploy on Tuesdays"]


@pytest.mark.parametrize(
    ("name", "is_memory"),
    [
        ("MEMORY (1).md", True),
        ("memory copy 2.md", True),
        ("MEMORY.md.txt", True),
        ("team_memory.md", True),
        ("README.md", False),
    ],
)
async def test_a_renamed_memory_file(importer, name, is_memory):
    await importer({name: b"- We deploy on Tuesdays"})
    assert await texts(importer, "terminal", EntryKind.MEMORY) == ["We deploy on Tuesdays"] * is_memory


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        ({"workspace": "Harbour"}, "No workspace .* T1"),
        ({"user": "Marta"}, r"No person .* Marta Okafor \(U1\)"),
        ({"user": "Jon Berg"}, "More than one .*U2.*U3"),
    ],
)
async def test_an_unknown_or_ambiguous_name_makes_nothing(importer, team_t1, options, refusal):
    with pytest.raises(SetupError, match=refusal):
        await importer({"USER.md": b"- Likes tea"}, **options)
    assert not [entry async for entry in importer.db.read.dump.records(importer.db.read.entries)]


async def test_with_two_teams_stored_the_operator_must_choose(importer, team_t1):
    async with importer.db.write() as tx:
        await tx.channels.put(Channel("T2", "C1"))
    with pytest.raises(SetupError, match="--workspace: T1, T2, terminal"):
        await importer({"MEMORY.md": b"- We deploy on Tuesdays"})


async def test_a_dump_closes_no_channel_that_an_export_showed_to_be_open(importer):
    said = {"user": "U1", "text": "We ship on Thursday", "ts": "1741083300.000100"}
    export = {"channels.json": as_json([{"id": "C1", "name": "general"}]), "general/2025-03-04.json": as_json([said])}
    await importer(export, workspace="terminal")
    await importer({"C1.json": as_json({"channel_id": "C1", "messages": [said]})}, folder="dump", workspace="terminal")
    assert await importer.audiences("terminal") == {"import-C1": (Visibility.OPEN, "")}
    [stored] = await importer.messages()
    assert stored_link(stored.place, stored.platform_id) == "https://slack.com/archives/C1/p1741083300000100"
