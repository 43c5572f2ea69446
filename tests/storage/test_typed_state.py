"""Format 0004 gives columns to what earlier formats held in strings."""

import json
import sqlite3
from contextlib import closing

from storage.database import open_database
from storage.migrations import memory_files
from storage.places import Person, Place
from storage.queues import URGENT, Lane
from tests.storage.dumps import DUMPS, load

[FORMAT_3] = [dump for dump in DUMPS if dump.stem == "0003"]
FAR = 4e9
MARKS = {
    "muted.W.ops": "yes",
    "muted.W.sales": "",
    "greeted.W.ops": "yes",
    "memory.partial.W.ops": "told",
    "imported open W ops": "yes",
    "first_start.W": "1.5",
    "heard_until.W": "2.5",
    "heard_until.W/ops/17.01": "3.5",
    "gap.W": "4.5",
    "fallback.W.ops.17.01": "openai/spare",
    "bound.person.j.doe": "U7",
    "workspace of import-1": "W",
    "memory.compared.2": "5 6",
    "models.chosen": '{"ops": "openai/qwen3:8b"}',
    "warned.2027-01/W/person/U7.0.5": "yes",
    "warned.2027-01-02/W/workspace/W.100.admins.1": "yes",
    "database.identity": "abc",
    "discord.server.7": "W",
}


async def test_every_mark_flag_and_waiting_job_is_carried_over(tmp_path):
    review = json.dumps({"kind": "review delivered", "place": {"workspace": "W", "channel": "", "thread": "U7"}})
    send = json.dumps({"kind": "send", "delivered": {"side": False, "payload": review}, "refused": None})
    with closing(sqlite3.connect(database := load(FORMAT_3, tmp_path))) as old, old:
        old.executemany("INSERT OR REPLACE INTO marks VALUES (?, ?)", MARKS.items())
        old.executemany("INSERT INTO board VALUES (?, ?)", [(name, FAR) for name in ("stop/9", "note/W/U7/U8/0")])
        old.execute(
            "INSERT INTO outbox (workspace, channel, thread, key, side, time, failures, payload) "
            "VALUES ('W', 'ops', '', 'k', 1, 0, 0, ?)",
            [send],
        )
    async with open_database(database) as db:
        store, thread = db.read, Place("W", "ops", "17.01")
        ops = await store.channel_states.of(thread)
        assert ops.is_muted and ops.was_greeted and ops.knows_memory_is_full and ops.is_open_by_import
        assert not (await store.channel_states.of(Place("W", "sales"))).is_muted
        workspace = await store.workspace_states.of("W")
        assert (workspace.first_start, workspace.heard_until, workspace.last_gap) == (1.5, 2.5, 4.5)
        assert await store.backfill_progress.of("W") == {thread: 3.5}
        assert await store.fallback_notices.model_in(thread) == "openai/spare"
        assert await store.bound_names.id_of("person", "j.doe") == "U7"
        assert await store.bound_names.id_of("import", "import-1") == "W"
        assert await store.model_choices.by_channel() == {"ops": "openai/qwen3:8b"}
        assert await store.cap_warnings.was_given("2027-01/W/person/U7", 0.5, "asker")
        assert await store.cap_warnings.was_given("2027-01-02/W/workspace/W", 100, "admins reached")
        assert (await store.installation.get()).identity == "abc"
        assert [mark.name async for mark in store.dump.records(store.marks)] == ["discord.server.7"]
        assert await store.stops.among([9], 0) == [9]
        assert await store.sent_notes.recipients(Person("W", "U7", ""), 0) == ["U8"]
        [waiting] = await store.outbox.waiting(Lane(Place("W", "ops"), URGENT))
        follow_up = json.loads(waiting.payload)["delivered"]
        assert follow_up["lane_key"] == "" and json.loads(follow_up["payload"])["person"] == "U7"
        flagged = [turn async for turn in store.dump.records(store.turns) if turn.notes.has_read_outside]
        assert any("notes__write" in str(turn.steps) for turn in flagged)


async def test_a_line_that_baton_put_under_a_heading_by_chance_moves_out_of_it(chat, tmp_path):
    await chat.ask("!remember Standup is at nine")
    path = tmp_path / "home" / "memory" / "MEMORY.md"
    path.write_text(
        "<!-- revision 1: keep this line, and the numbers -->\n\n"
        "## Never do these\n\n- Deploy on Fridays\n- Standup is at nine <!-- 1 -->\n"
    )
    await memory_files.upgrade(tmp_path / "home", chat.baton.db.read)
    await chat.tick()
    entries = await chat.baton.db.read.entries.many([1, 2])
    assert [entry.text for entry in entries.values()] == ["Standup is at nine", "Never do these: Deploy on Fridays"]
