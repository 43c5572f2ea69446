"""Fills every table through the product. `python -m tests.storage.make_format` writes the current format's dump."""

import asyncio
import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from adapters.imports.destination import Destination, ImportRequest
from adapters.imports.sources import import_path
from bot.features.insights.experiments import lifecycle
from bot.runtime.outbox import OUTGOING, React
from storage.audiences import AllowedRole, ServedServer
from storage.connections import ProgramToken
from storage.help_channels import HelpChannel
from storage.index.vectors import TextKind
from storage.insights.experiments import ExperimentPlan
from storage.items import ItemChange, OutdatedEntry, StoredItem
from storage.migrations import HEAD
from storage.queues import QueueItem
from storage.schedules import GivenZone, Recipient
from storage.search.vectors import PieceVector
from storage.skills import SkillVersion
from storage.tracking import TrackedChannel, TrackingDebt
from tests.standins.scripted import Calls, Fails
from tests.team import team_on

FORMATS = Path(__file__).with_name("formats")
SERVER = Path(__file__).parents[1] / "standins" / "mcp_server.py"


async def populate(team):
    """All of bob's words, and all that Baton makes of them, hold "zq". Returns a thread that alice opened."""
    notes = team.home.parent / "notes.txt"
    notes.touch()
    await team.restart(mcp={"notes": {"command": sys.executable, "args": [str(SERVER), str(notes)]}})
    team.model.side["Observations"] = Fails(404)  # so plain cues apply, and the helper is to be asked again
    plan = ExperimentPlan("corrections", 0.3, 0.2, 0.8, 1.0, 300, 300, 200, 5, 7)
    await lifecycle.start(team.db, "refresh", plan, team.clock.now())
    await team.slash("remember the staging port is 6543")
    await team.slash("profile add prefers metric units")
    closed = await team.ask("Which database do we use?")
    await team.command("done we use Postgres", closed)
    pinned = await team.say("Deploys are on Tuesday")
    await team.react(pinned, by="bob")
    await team.edit(pinned, "Deploys are on Wednesday")
    await team.slash("remember the staging port is 6543", by="bob")
    await team.slash("remember the staging port is 6543", by="carol")
    shared = await team.ask("Plan the lighthouse migration")
    await _bob_takes_part(team, shared)
    team.model.script = ["The harbour closes at dusk on every second Friday."]
    asked = await team.ask("Confirm that the harbour closes at dusk on every second Friday")
    await team.edit(asked, "Confirm the harbour's hours")
    await team.slash('watch "zqwatched"', by="bob")
    await _bob_alone(team)
    await _items_and_permissions(team, shared)
    await team.tick()
    waiting = await team.db.read.index_queue.latest(TextKind.MESSAGE, 2)
    async with team.db.write() as tx:
        skill = "---\nname: release\ndescription: Cut a release\n---\n\n1. Tag it\n"
        await tx.skills.add(
            SkillVersion(*closed.place.parts, "release", skill, team.world.user("alice"), team.clock.now())
        )
        numbers = await tx.index_queue.finish(waiting)
        await tx.vectors.keep([PieceVector(kind="message", number=n, model=1, vector=b"\1\2\3\4") for n in numbers])
    return shared


async def _bob_takes_part(team, shared):
    await team.say("The zqchatter cluster must stay up during the move", shared, by="bob")
    team.model.script = ["Noted, bob. I will mind zqparaphrase.", "The zqchatter cluster must stay up during the move."]
    await team.ask("Mind zqrule-4471 too", shared, by="bob", files={"zqname.log": b"zqfile is full"})
    await team.react(team.last, "-1", by="bob")
    await team.ask("What must stay up?", shared)
    await team.command("checkpoint zqcheckpoint", shared, by="bob")
    await team.command("handoff", shared)
    await team.ask("And the lighthouse budget?", shared)
    await team.react(await team.say("The zqpinned key rotates monthly", by="bob"))
    team.model.script = [Calls("search_history", {"query": "rotates monthly"}), "It is in memory."]
    await team.ask("How often does it rotate?", channel="ops")


async def _bob_alone(team):
    team.model.script = [Calls("delegate_task", {"task": "count zqtask", "context": "zqcontext"}), "zqchild", "zqsum"]
    own = await team.ask("I live in Lisbon. Count the zqgoal replicas", by="bob")
    team.model.script = [Calls("notes__write", {"text": "zqargument"})]
    await team.ask("Write it down", own, by="bob")
    await team.press(team.posts("may I run")[-1], "Approve", by="bob")
    await team.command("done zqresult", own, by="bob")
    await team.slash("remember the zqentry vault is in Oslo", by="bob")
    await team.slash("profile add likes zqprofile", by="bob")
    await team.command("schedule in 900 days: check zqschedule", by="bob")
    team.model.script = ["zqdirectanswer"]
    await team.say("A private zqdirect matter", by="bob", channel="dm", files={"a.txt": b"zqdirectfile"})
    await team.command("remember my zqprivate locker is 12", by="bob", channel="dm")
    session = [{"role": "user", "content": "zqimported"}, {"role": "assistant", "content": "zqreply"}]
    (source := team.home.parent / "runs.jsonl").write_text(json.dumps({"id": "s1", "messages": session}))
    request = ImportRequest(source, team.home, team.world.workspace, team.world.user("bob"), False)
    await import_path(Destination(team.db, request))


async def _items_and_permissions(team, shared):
    """Rows that only a helper model, Discord or another program would cause."""
    workspace, channel, _ = shared.place.parts
    alice, bob, now = team.world.user("alice"), team.world.user("bob"), team.clock.now()
    promise = await team.say("I will paint the zqitem tomorrow", by="bob")
    await team.command("schedule in 900 days: feed the gulls")
    async with team.db.write() as tx:
        message = await tx.messages.find(promise.place, promise.id)
        here = {"workspace": workspace, "channel": channel}
        item = StoredItem(**here, message_id=message.id, time=now, kind="promise", text="Paint the zqitem", owner=bob)
        await tx.items.add(item)
        await tx.item_changes.add(
            ItemChange(**here, item_id=item.id, item_message_id=message.id, time=now, person=bob, status="done")
        )
        await tx.outdated_entries.add(
            OutdatedEntry(entry_id=1, fingerprint="", message_id=message.id, text="The zqitem is painted")
        )
        await tx.tracked_channels.put(TrackedChannel(**here, choice="on", is_by_admin=True))
        await tx.tracking_debts.put(TrackingDebt(workspace=workspace, tokens=40))
        [task] = await tx.schedules.set_by(workspace, alice)
        await tx.schedule_recipients.put(Recipient(schedule=task.id, person=bob, workspace=workspace))
        await tx.time_zones.put(GivenZone(workspace=workspace, person=bob, zone="Europe/Lisbon"))
        await tx.connections.put(ProgramToken(workspace=workspace, person=bob, token_hash="0" * 64, time=now))
        await tx.help_channels.put(HelpChannel(workspace=workspace, channel="CHELP", since=now))
        await tx.served_servers.put(ServedServer(platform="discord", workspace="100"))
        await tx.allowed_roles.put(AllowedRole(workspace="100", role="200"))
        await tx.erased_people.note(workspace, "UGONE", now)


def dump(database):
    """Python cannot dump a virtual table in a form that loads again, so the index is written by its own rows."""
    with closing(sqlite3.connect(database)) as connection:
        inner = {row[1] for row in connection.execute("PRAGMA table_list") if row[2] == "shadow"}
        for kind, name, sql in connection.execute("SELECT type, name, sql FROM sqlite_master ORDER BY 1 DESC, 2"):
            if sql and name not in inner and name != "sqlite_sequence":
                yield " ".join(sql.split()) + ";"
                yield from _inserts(connection, name, "VIRTUAL" in sql) if kind == "table" else ()
        yield "DELETE FROM sqlite_sequence;"
        yield from _inserts(connection, "sqlite_sequence", False)


def _inserts(connection, table, with_rowid):
    names = ["rowid"] * with_rowid + [f'"{row[1]}"' for row in connection.execute(f"PRAGMA table_info({table})")]
    target = f"{table} ({', '.join(names)})" if with_rowid else table
    quoted = ", ".join(f"quote({name})" for name in names)
    for row in connection.execute(f"SELECT {quoted} FROM {table}"):
        yield f"INSERT INTO {target} VALUES ({', '.join(row)});"


async def main():
    with TemporaryDirectory() as folder:
        async with team_on("slack", Path(folder, "home")) as team:
            shared = await populate(team)
            delivery = OUTGOING.dump_json(React(shared.place, shared.id, "eyes", True)).decode()
            async with team.db.write() as tx:  # as a crash would leave it
                await tx.outbox.add(QueueItem(*shared.place.parts, "", "waiting", delivery, team.clock.now()))
        (FORMATS / f"{HEAD}.sql").write_text("\n".join(dump(team.home / "baton.db")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
