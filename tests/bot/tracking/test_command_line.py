"""`baton track`, run as a process against the loopback model."""

import json

from storage.conversation.messages import StoredMessage
from storage.database import open_database
from storage.places import Channel, Visibility
from tests.bot.tracking.conftest import Helper
from tests.standins.scripted import scripted_model


async def test_track_reads_imported_history_once_and_goes_on_after_a_failure(baton, tmp_path):
    (tmp_path / "home").mkdir(mode=0o700)
    texts = "we launch in May", "I'll write the runbook", "no, June"
    async with open_database(tmp_path / "home" / "baton.db") as db, db.write() as tx:
        await tx.channels.put(Channel("T1", "C1", "ops", Visibility.OPEN))
        await tx.messages.add_many(
            [
                StoredMessage("T1", "C1", f"s{n}", f"s{n}", "U1", "Kofi", text, 1_791_551_700 + n)
                for n, text in enumerate(texts)
            ]
        )
    helper = Helper()
    helper.notes("in May", "decision")
    helper.notes("runbook", "promise", "Write the runbook", due="wednesday")
    helper.changes("June", "in May", "replaced")
    async with scripted_model() as model:
        env = {"ANTHROPIC_API_KEY": "made-up", "ANTHROPIC_BASE_URL": model.url}
        model.side["BatchReading"] = "no JSON"
        failed = await baton("track", "--json", **env)
        assert failed.returncode == 1 and "Run this again" in failed.stderr and "3 messages to read" in failed.stderr
        model.side["BatchReading"] = lambda body: helper.read(body["messages"][0]["content"][0]["text"]).model_dump()
        first = await baton("track", "--json", **env)
        calls = len(model.side_calls)
        again = await baton("track", "--json", **env)
        assert again.stdout == first.stdout and len(model.side_calls) == calls
    decision, promise = map(json.loads, first.stdout.splitlines())
    assert (decision["status"], decision["closed_by"]) == ("replaced", "s2")
    assert promise == {
        "number": 2,
        "kind": "promise",
        "status": "open",
        "text": "Write the runbook",
        "channel": "ops",
        "message": "s1",
        "owner": "Kofi",
        "due": "2026-10-14",
        "closed_by": None,
    }
