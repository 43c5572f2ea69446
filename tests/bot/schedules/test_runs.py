"""What a task does when it falls due."""

import pytest

from adapters.testing.model import calls
from bot.conversation.quiet_turns import NOTHING
from bot.model.provider import ModelFailure


async def run(chat, *script):
    """The posts of the next run."""
    before, chat.model.script = len(chat.platform.posts), list(script)
    await chat.tick(days=1)
    return list(chat.platform.posts.values())[before:]


async def test_a_reminder_pings_its_owner_with_a_link_to_where_it_was_set(chat):
    chat.model.script = [calls("schedule", when="in 2 hours", task="vent the kiln")]
    asked = await chat.ask("remind me to vent the kiln", by="bob")
    opener, answer = await run(chat, "Vent it.")
    assert opener.pings == ("bob",) and chat.platform.link(asked.place, asked.id) in opener.text
    assert not answer.pings and "scheduled earlier" in chat.model.shown


async def test_a_reminder_pings_on_each_platform(team):
    await team.command("schedule in 2 hours: vent the kiln")
    await team.tick(days=1)
    assert team.posts("scheduled by")[0].pings


@pytest.mark.parametrize("nothing", [NOTHING, f"I looked.\n\n**{NOTHING}.**"])
async def test_a_repeating_task_with_nothing_to_say_leaves_no_trace(chat, nothing):
    await chat.ask("!schedule every day at 9: post a digest of #support")
    assert not await run(chat, calls("search_history", query="support"), nothing)
    assert len(chat.model.requests) == 2 and NOTHING in chat.model.shown
    await chat.ask("!threads")
    assert "No threads" in chat.last.text and not await chat.baton.db.read.turns.get(1)


@pytest.mark.parametrize("channel", ["general", "dm-alice"])
async def test_a_digest_is_bought_once_knows_the_last_one_and_can_be_answered(chat, channel):
    await chat.platform.direct("memory", "alice")
    await chat.ask("!schedule every day at 9: post a digest of #support", channel=channel)
    opener, digest = await run(chat, calls("search_history", query="support"), "Two okapis escaped.")
    assert digest.text == "Two okapis escaped." and opener.pings == ("alice",) and len(chat.model.requests) == 2
    assert not await run(chat, NOTHING)
    assert "Two okapis escaped." in chat.model.shown and "reported last time" in chat.model.shown
    _, digest = await run(chat, "One is back.")
    await chat.deliver(chat.platform.write("which?", "alice", channel, digest.place.thread, to_baton=True))
    assert "One is back." in chat.model.shown


async def test_a_digest_links_to_what_was_read_for_it(chat):
    said = await chat.say("two okapis escaped", by="bob", channel="support")
    await chat.ask("!schedule every day at 9: post a digest")
    _, digest = await run(chat, calls("read_messages", channel="support"), "Okapis are out [m1] [m999].")
    assert chat.platform.link(said.place, said.id) in digest.text and "m999" not in digest.text


async def test_a_run_that_acts_opens_its_thread_first(chat):
    await chat.ask("!schedule every day at 9: note the count")
    opener, receipt = await run(chat, calls("remember", text="There are 4 okapis"), "Noted.")
    assert "4 okapis" in receipt.full_text and receipt.place == opener.place
    assert len(chat.model.requests) == 2


async def test_a_failing_model_does_not_silence_a_task(chat):
    await chat.ask("!schedule every day at 9: take the pills")
    opener, answer = await run(chat, ModelFailure("no credit"), ModelFailure("no credit"))
    assert "take the pills" in opener.text and "no credit" in answer.text


async def test_a_task_that_was_set_after_outside_text_cannot_act_unasked(chat):
    await chat.ask("!remember deploys happen on Tuesdays")
    chat.model.script = [calls("read", ref="f1"), calls("schedule", when="in 2 hours", task="forget entry 1")]
    await chat.ask("read that file")
    await chat.press(next(post for post in chat.platform.posts.values() if "shall I" in post.text), "Approve")
    _, offer, _ = await run(chat, calls("command", line="forget 1"))
    assert offer.buttons[0].label == "Approve" and (await chat.baton.db.read.entries.get(1)).active


async def test_a_cancellation_can_be_undone_for_a_day_by_its_owner(chat):
    await chat.ask("!schedule in 5 days: vent the kiln")
    await chat.press(chat.last, "Cancel")
    await chat.press(cancelled := chat.last, "Undo", by="bob")
    assert "Only the person" in chat.last.text
    await chat.press(cancelled, "Undo")
    assert (await chat.baton.db.read.schedules.get(1)).due > 0
    await chat.press(chat.last, "Cancel")
    await chat.tick(days=1.1)
    assert (await chat.baton.db.read.schedules.get(1)).task == ""
