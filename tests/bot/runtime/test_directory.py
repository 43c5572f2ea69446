"""Audiences come from a listing and from events, so an answer waits for no look-up."""

import asyncio

from bot.runtime import known_channels

LOOK_UPS = "conversations.info", "conversations.members", "users.info"


async def with_facts(slack, count):
    """Open channels that have each saved one."""
    standin = slack.world.slack
    for n in range(count):
        standin.channels[f"CT{n}"] = {"name": f"team{n}", "is_channel": True}
        standin.members[f"CT{n}"] = ["UALICE", "UBOT"]
        await slack.world.deliver(standin.write(f"!remember team{n} meets in room{n}x", channel=f"CT{n}"))
    await slack.settled()
    return standin


async def listed(slack):
    await slack.baton.backfill.settled()
    await slack.baton.backfill._directory.settled()


async def test_after_a_listing_an_answer_looks_nothing_up(slack):
    standin = await with_facts(slack, 8)
    await slack.restart()
    await listed(slack)
    standin.calls.clear()
    await slack.ask("hello", channel="dm")
    await slack.ask("hello", by="bob", channel="ops")
    assert all(f"room{n}x" in slack.model.prompt for n in range(8))
    assert [call["method"] for call in standin.calls if call["method"] in LOOK_UPS] == []


async def test_what_changed_during_a_gap_is_found_by_asking_only_of_private_channels_and_where_a_guest_is(slack):
    standin = await with_facts(slack, 4)
    await slack.stop()
    standin.members["C1"] = standin.members["C2"] = list(standin.users)
    standin.users[guest := slack.world.user("gus")]["is_restricted"] = True
    standin.members["CT0"].append(guest)
    standin.channels["CT1"]["is_private"] = True
    standin.calls.clear()
    await slack.restart()
    await listed(slack)
    await slack.ask("hello")
    assert [f"room{n}x" in slack.model.prompt for n in range(4)] == [False, False, True, True]
    assert sorted(call["channel"] for call in standin.called("conversations.members")) == ["CPRIV", "CT0", "CT1"]


async def test_a_place_that_stays_unchecked_counts_as_private_and_loses_nothing(slack, monkeypatch):
    monkeypatch.setattr(known_channels, "WAIT_SECONDS", 0.5)
    standin = await with_facts(slack, 1)
    await slack.ask("hello")
    standin.faults["conversations.list"] = [503] * 10_000
    await slack.restart()
    await slack.ask("hello")
    assert slack.last.text.startswith("Answer") and "room0x" not in slack.model.prompt
    standin.faults["conversations.info"] = [503] * 10_000
    slack.path().write_text(slack.file() + "- the office is on Quay Street\n")
    await slack.tick()
    await slack.ask("hello", channel="ops")
    assert "Quay Street" not in slack.model.prompt  # a guest may have joined this one
    standin.faults.clear()
    await listed(slack)
    await slack.ask("hello", channel="ops")
    assert "room0x" in slack.model.prompt and "Quay Street" in slack.model.prompt


async def held_look_ups(slack, **settings):
    """Until the returned event is set, no channel is listed and no look-up of one ends."""
    slack.world.slack.faults["conversations.list"] = [503] * 10_000
    await slack.restart(**settings)
    look_up, go = slack.world.platform.channel, asyncio.Event()

    async def slow(*arguments):
        await go.wait()
        return await look_up(*arguments)

    slack.world.platform.channel = slow
    return go


async def test_a_first_question_does_not_wait_for_a_new_channels_audience(slack, monkeypatch):
    monkeypatch.setattr(known_channels, "WAIT_SECONDS", 0.2)
    await slack.command("remember the office is on Quay Street")
    go, standin = await held_look_ups(slack), slack.world.slack
    standin.channels["CNEW"], standin.members["CNEW"] = {"name": "new", "is_channel": True}, ["UALICE", "UBOT"]
    async with asyncio.timeout(20):
        await slack.world.deliver(standin.write("hello", channel="CNEW"))
        await slack.settled()
    assert slack.last.text.startswith("Answer") and "Quay Street" not in slack.model.prompt
    go.set()
    standin.faults.clear()
    await listed(slack)
    await slack.world.deliver(standin.write("hello again", channel="CNEW"))
    await slack.settled()
    assert "Quay Street" in slack.model.prompt


async def test_a_first_dm_is_not_turned_away_because_its_look_up_is_slow(slack, monkeypatch):
    monkeypatch.setattr(known_channels, "WAIT_SECONDS", 0.05)
    go, standin = await held_look_ups(slack, allow_channels=["C2"]), slack.world.slack
    asyncio.get_running_loop().call_later(0.5, go.set)
    await slack.world.deliver(standin.write("hello", "UBOB", standin.direct("UBOB"), mention=False))
    await slack.settled()
    assert slack.last.text.startswith("Answer")


async def test_a_listing_does_not_undo_an_event_that_overtook_it(slack):
    standin = await with_facts(slack, 1)
    await listed(slack)
    platform, taken, go = slack.world.platform, asyncio.Event(), asyncio.Event()
    roster = platform.roster

    async def slow(*arguments):
        async for batch in roster(*arguments):
            taken.set()
            await go.wait()
            yield batch

    platform.roster = slow
    await slack.tick(days=0.01)
    await taken.wait()
    standin.channels["CT0"]["is_private"] = True
    await slack.world.deliver([standin.wrap({"type": "channel_shared", "channel": "CT0"})])
    await slack.settled()
    go.set()
    await listed(slack)
    await slack.ask("hello")
    assert "room0x" not in slack.model.prompt


async def test_a_colleague_from_a_sister_workspace_may_ask_but_that_place_reads_only_its_own(slack):
    standin = slack.world.slack
    standin.enterprise = "E1"
    standin.channels["C2"] |= {"is_shared": True, "is_org_shared": True}
    standin.users["UBOB"] |= {"team_id": "T2", "enterprise_user": {"enterprise_id": "E1", "teams": ["T2"]}}
    standin.members["C1"] = ["UALICE", "UBOT"]
    await slack.restart()
    await slack.command("remember the depot is on Mill Lane")
    for place in ("ops", "dm"):
        await slack.ask("where is the depot?", by="bob", channel=place)
        assert "Mill Lane" not in slack.model.prompt and slack.last.text.startswith("Answer")
    await slack.ask("where is the depot?", channel="leads")
    assert "Mill Lane" in slack.model.prompt
