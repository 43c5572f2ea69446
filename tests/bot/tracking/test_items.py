"""Showing and correcting items, their audiences, and taking them back."""

import json
import random

import pytest

from adapters.testing.model import calls
from bot.events import Command, Deletion, Edit
from bot.features.tracking.brief import BriefPoint, BriefPoints
from bot.maintenance.erasure import erase, personal_data
from bot.maintenance.export import as_jsonl
from bot.transcript.retraction import expire
from storage.conversation.steps import ToolResult, blocks_in
from storage.places import Channel, Place, Visibility
from tests.team import numbers_in


async def shown(chat, line, **where):
    before = len(chat.platform.posts)
    await chat.ask(f"!{line}", **where)
    return "\n".join(post.full_text for post in list(chat.platform.posts.values())[before:])


async def listed(chat, where="general", **arguments):
    chat.model.script = [calls("list_items", **arguments)]
    await chat.ask("have a look", channel=where)
    return blocks_in(chat.model.requests[-1].steps, ToolResult)[-1].text


@pytest.fixture
def leads(chat):
    chat.platform.channels["leads"] = Channel("memory", "leads", "leads", Visibility.PRIVATE)
    chat.platform.members["leads"] = {"alice", "carol"}


@pytest.mark.both_databases
async def test_open_sorts_items_by_what_they_are_to_the_asker_and_its_buttons_work(team, team_helper):
    team_helper.notes("cards only", "question", owner="alice")
    team_helper.notes("the draft", "promise", owed_to="bob", due="tomorrow")
    team_helper.notes("the runbook", "promise", owed_to="alice")
    team_helper.notes("charged twice", "question")
    await team.say("alice, cards only?", by="bob", channel="ops")
    await team.say("you get the draft")
    await team.say("I'll write the runbook", by="bob")
    await team.say("upgrades are charged twice", by="bob")
    listing = await team.command("open", channel="dm")
    order = ["Waiting on you", "cards only", "You owe", "the draft", "Owed to you", "runbook", "Nobody", "twice"]
    assert sorted(order, key=listing.text.index) == order and not listing.pings
    await team.press(listing, "Nudge 3")
    [note] = [post for post in team.posts("Any news") if post.place.channel != listing.place.channel]
    assert "runbook" in note.text and "alice" in note.text
    await team.press(listing, "Done 1")
    await team.press(listing, "Take 4")
    await team.press(listing, "New date 2", fill=["31 March"])
    after = (await team.command("open", channel="dm")).text
    assert "cards only" not in after and "Nobody" not in after and "31 Mar" in after


async def test_a_decision_gives_its_reason_its_objectors_and_what_it_replaced(chat, helper):
    helper.notes("big bang", "decision", "Cut over in one weekend")
    helper.notes("going with", "decision", "Shadow writes", reason="it can be undone", against=["a mistake"])
    helper.changes("going with", "one weekend", "replaced")
    await chat.say("big bang it is")
    await shown(chat, "decisions")
    root = await chat.say("shadow writes would be a mistake", by="bob", channel="ops")
    await chat.say("going with it anyway", root)
    for line in ("decisions", "decisions #ops", "decisions weekend"):
        text = await shown(chat, line)
        assert "Shadow writes" in text and "decided by alice" in text and "Why: it can be undone" in text
        assert "Objected: [bob]" in text and text.count("one weekend") == text.count("Replaced: Cut over") == 1
    assert "no decision has those words" in await shown(chat, "decisions giraffe")


async def test_a_private_message_changes_nothing_for_people_outside(chat, helper, leads):
    helper.notes("launch in May", "decision")
    helper.notes("the runbook", "promise")
    helper.notes("launch is off", "decision")
    helper.changes("launch is off", "launch in May", "replaced")
    helper.changes("launch is off", "the runbook", "dropped")
    await chat.say("launch in May, and I'll write the runbook")
    before = await shown(chat, "decisions"), await shown(chat, "open"), await listed(chat, words="launch runbook")
    await chat.say("launch is off", channel="leads")
    assert "Replaced: launch in May" in await shown(chat, "decisions", channel="leads")
    await shown(chat, "item 2 edit the secret runbook", channel="leads")
    await shown(chat, "item 2 owner carol", channel="leads")
    await shown(chat, "item 1 edit secret launch", channel="dm-alice")
    after = await shown(chat, "decisions"), await shown(chat, "open"), await listed(chat, words="launch runbook")
    assert after == before and "no such item" in await shown(chat, "item 3")
    assert "launch is off" in await shown(chat, "decisions", channel="dm-alice")
    assert "launch is off" not in await shown(chat, "decisions", channel="dm-bob", by="bob")
    await chat.say("anything else?")
    await shown(chat, "open")
    assert "launch is off" not in helper.requests[-1] and "secret" not in helper.requests[-1]


async def test_a_nudge_obeys_the_audience(chat, helper, leads):
    helper.notes("bob must", "promise", owner="bob")
    await chat.say("hello", by="bob")
    await chat.say("bob must hand over tax", channel="leads")
    await shown(chat, "open", channel="leads")
    assert "Not sent" in await shown(chat, "item 1 nudge", channel="leads")


async def test_a_correction_stands_and_can_be_undone(chat, helper):
    helper.notes("the runbook", "promise")
    helper.changes("it slips", "runbook", "changed", due="tomorrow")
    said = await chat.say("I'll write the runbook")
    await shown(chat, "open")
    await shown(chat, "item 1 due 31 March")
    receipt = chat.last
    await chat.say("it slips")
    await chat.deliver(Edit(said.place, said.id, "I'll write the runbook, honest", said.time + 1))
    assert "**1** the runbook · due 31 Mar" in await shown(chat, "open")
    await chat.press(receipt, "Undo")
    assert "31 Mar" not in await shown(chat, "open")
    chat.model.script = [calls("command", line="item 1 done")]
    await chat.ask("that is finished")
    assert "nothing is open" in await shown(chat, "open")


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        ("item 1 due whenever", "no due date"),
        ("item 1 due", "needs more"),
        ("item 1 owner @nemo", "I know nobody"),
        ("item 1 edit " + "x" * 400, "under 300"),
        ("item 7 done", "no such item"),
        ("open #nowhere", "No channel called"),
    ],
)
async def test_bad_input_is_refused_with_its_cause(chat, helper, line, reply):
    helper.notes("the runbook", "promise")
    await chat.say("I'll write the runbook")
    await shown(chat, "open")
    assert reply in await shown(chat, line)


async def test_items_go_with_their_messages_and_with_those_that_they_drew_on(chat, helper):
    helper.notes("that one", "decision", "Buy the Norvale kiln")
    helper.notes("the runbook", "promise")
    helper.changes("written", "runbook", "done")
    proposal = await chat.say("we could buy the Norvale kiln", by="bob")
    await chat.say("that one", proposal)
    promise = await chat.say("I'll do the runbook")
    closing = await chat.say("written")
    assert "nothing is open" in await shown(chat, "open")
    await chat.deliver(Deletion(closing.place, closing.id))
    assert "runbook" in await shown(chat, "open")
    await chat.deliver(Deletion(promise.place, promise.id))
    await chat.deliver(Deletion(proposal.place, proposal.id))
    stored = await chat.baton.db.read.items.many([1, 2])
    assert [item.text for item in stored.values()] == [""]


@pytest.mark.parametrize("how", ["expiry", "erasure"])
async def test_items_are_exported_until_they_expire_or_are_erased(chat, helper, tmp_path, how):
    helper.notes("the runbook", "promise")
    await chat.say("I'll do the runbook", by="bob")
    await shown(chat, "open")
    await shown(chat, "item 1 edit the long runbook")
    db = chat.baton.db
    await as_jsonl(db.read, tmp_path)
    assert json.loads((tmp_path / "items.jsonl").read_text())["text"] == "the long runbook"
    if how == "expiry":
        async with db.write() as tx:
            await expire(tx, chat.clock.now() + 1, 100, 100)
    else:
        await erase(db, tmp_path / "home", chat.clock, await personal_data(db.read, "memory", "bob"))
    assert not await db.read.items.get(1) and not await db.read.item_changes.get(1)


async def test_no_order_of_private_and_public_changes_shows_the_private_ones_outside(chat, helper, leads):
    helper.notes("the runbook", "promise")
    await chat.say("I'll do the runbook")
    await shown(chat, "open")
    chance = random.Random(27)
    status = "open"
    for number in range(25):
        channel = chance.choice(["general", "leads"])
        verb, after = chance.choice([("done", "done"), ("drop", "dropped"), ("reopen", "open")])
        await chat.deliver(Command(Place("memory", channel), str(number), "alice", f"item 1 {verb}"))
        status = after if channel == "general" else status
        items = chat.baton.db.read.items
        assert (await items.one("memory", 1, ["general"])).status == status
        assert (await items.one("memory", 1, ["general", "leads"])).status == after
        assert bool(await items.listed("memory", ["general"], only_live=True)) == (status == "open")


async def test_list_items_filters_and_records_its_sources(chat, helper):
    helper.notes("the runbook", "promise")
    helper.notes("launch in May", "decision")
    said = await chat.say("I'll do the runbook", by="bob", channel="ops")
    await chat.say("launch in May")
    assert "runbook" not in await listed(chat, kind="decisions")
    assert "runbook" not in await listed(chat, channel="general")
    chat.model.script = [calls("list_items", person="bob")]
    root = await chat.ask("what does he owe?")
    assert 'owner="bob"' in chat.model.shown and "in May" not in chat.model.shown
    await chat.deliver(Deletion(said.place, said.id))
    await chat.ask("go on", root)
    assert "runbook" not in chat.model.shown


async def test_list_items_cites_what_a_bare_reply_agreed_to_and_the_latest_change(chat, helper):
    helper.notes("will do", "promise", "Write the rollback runbook")
    helper.changes("it slips", "runbook", "changed", due="tomorrow")
    root = await chat.say("we need a rollback runbook", by="bob")
    await chat.say("will do", root)
    await chat.say("it slips")
    assert 'refs="m2, m1, m3"' in await listed(chat)


async def test_list_items_cites_no_message_that_shares_a_word_by_chance(chat, helper):
    helper.notes("Thursdays then", "decision", "The weekly team meeting is now on Thursdays")
    await chat.say("which day suits the weekly team meeting?", by="bob")
    await chat.say("the microscope is free now", by="bob")
    await chat.say("Thursdays then")
    assert 'refs="m3, m1"' in await listed(chat)


async def test_a_brief_has_every_part_and_no_point_that_its_message_does_not_bear_out(chat, helper):
    helper.notes("to Paygrove", "decision", "Move to Paygrove")
    helper.notes("the runbook", "promise")
    helper.notes("charged twice", "question")
    await chat.say("we move billing to Paygrove in 12 weeks")
    await chat.say("I'll do the runbook", by="bob")
    await chat.say("upgrades are charged twice")
    chat.model.side[BriefPoints] = lambda _: BriefPoints(
        goal=[BriefPoint(text="Move billing in 99 weeks.", refs=["m1"])],
        owners=[],
        risks=[BriefPoint(text="Invented.", refs=["m999"])],
    )
    page = await shown(chat, "brief")
    order = ["Goal", "12 weeks", "Decisions", "Move to Paygrove", "Owners", "bob has 2", "Open", "Risks", "Nobody's"]
    assert sorted(order, key=page.index) == order and "99" not in numbers_in(page) and "Invented" not in page


async def test_the_home_tab_opens_with_the_persons_own_and_is_emptied_for_a_guest(slack):
    await slack.command("remember Our margin is 61 percent")
    await slack.command("watch kiln", by="bob")
    await slack.say(f"<@{slack.world.user('bob')}> can you sign the lease?")
    await slack.world.open_home(by="bob")
    await slack.settled()
    page = str(slack.world.home(by="bob"))
    order = ["Waiting on you", "sign the lease", "Watches", "kiln", "Memory", "61 percent"]
    assert sorted(order, key=page.index) == order
    await slack.restart(allow_people=[slack.world.user("alice")])
    await slack.world.open_home(by="bob")
    await slack.settled()
    assert "61 percent" not in str(slack.world.home(by="bob"))
