"""What must hold however the work falls among processes."""

import asyncio
import sys
import time

from bot.runtime.outbox import RateLimitPauses
from tests.bot.integrations.test_mcp import SERVER
from tests.standins.scripted import Calls, Stalls
from tests.worlds.base import until


async def test_processes_start_together_and_workers_answer_what_another_took(fleet, world):
    starts = fleet.start("door", works=False, listens=True), fleet.start("a"), fleet.start("b")
    door, *_ = await asyncio.gather(*starts)
    asked = [await world.say(f"question {number}", mention=True) for number in range(6)]
    await door.runner.settled()
    assert sorted(post.place.thread for post in world.posts("Answer")) == [said.id for said in asked]


async def test_a_spending_cap_counts_what_another_worker_spent(fleet, world, door):
    await world.say("first", mention=True)
    await asyncio.sleep(0.3)
    assert not fleet.model.asked
    for name in "ab":
        await fleet.start(name, person_daily_cap=0.000_5)  # more than a check costs, and less than an answer
        await door.runner.settled()
        await fleet.stop(name)
        await world.say("more", mention=True)
    assert len(fleet.model.asked) == 1 and len(world.posts("your daily spending cap")) >= 1


async def test_stop_reaches_a_turn_in_another_process(fleet, world, door, monkeypatch):
    fleet.model.script = [stalls := Stalls("Counting", " to the end")]
    busy = await fleet.start("busy")
    root = await world.say("count", mention=True)
    await until(lambda: world.posts("Counting"))
    monkeypatch.setattr(busy.runner._worker, "queues", ["none"])
    await fleet.start("other")
    await world.say("!stop", thread=root.place, mention=True)
    await asyncio.wait_for(door.runner.settled(), 30)
    stalls.go.set()
    assert not world.posts("to the end") and any("stopped" in post.text.lower() for post in world.posts())


async def test_one_worker_asks_for_approval_and_others_run_the_tool_once(fleet, world, door, tmp_path, monkeypatch):
    monkeypatch.setattr("bot.features.integrations.mcp.START_SECONDS", 60)
    (notes := tmp_path / "notes.txt").touch()
    fleet.settings["mcp"] = {"notes": {"command": sys.executable, "args": [SERVER, str(notes)]}}
    fleet.model.script = [Calls("notes__write", {"text": "hello"})]
    await fleet.start("a")
    await world.say("write it down", mention=True)
    await door.runner.settled()
    await fleet.stop("a")
    await fleet.start("b")
    for _ in range(2):
        await world.press(world.posts("may I run")[0], "Approve")
    await door.runner.settled()
    assert notes.read_text() == "hello\n"


async def test_a_rate_limit_that_one_process_met_holds_back_another(fleet, world, door, monkeypatch):
    waits = []

    async def note(seconds):
        waits.append(seconds)

    await fleet.start("a")
    world.slack.limited_until = time.monotonic() + 50
    root = await world.say("!help", mention=True)
    monkeypatch.setattr(clock := type(fleet.clock)(), "sleep", note)
    async with asyncio.timeout(30):
        while not waits:
            await RateLimitPauses(door.db, clock).wait(root.place)
    assert waits[0] > 10


async def test_a_scheduled_post_fires_once(fleet, world, door):
    batons = [door, await fleet.start("a"), await fleet.start("b")]
    await world.slash("schedule in 2 hours: check the build")
    await door.runner.settled()
    fleet.clock.ahead = 7_300
    for _ in range(2):
        await asyncio.gather(*(baton.scheduler.tick() for baton in batons))
        await door.runner.settled()
    assert len(fleet.model.asked) == len(world.posts("Answer")) == 1
