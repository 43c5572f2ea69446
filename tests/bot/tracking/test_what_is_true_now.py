"""Answers, offers, handoffs, results and catch-ups that know what was replaced."""

import re
from dataclasses import replace

from adapters.testing.model import calls
from bot.conversation.closing import LedgerLine
from bot.events import Deletion, Reaction
from bot.features.catchup.digest import CatchUpPoint, CatchUpPoints
from storage.conversation.steps import ToolResult, blocks_in
from storage.places import Channel, Visibility
from tests.standins.scripted import Calls

DAY = 86_400
PUSHED = "my sister's wedding pushes the big day by a week, so the 15th"


async def pinned_then_replaced(chat, helper, channel="ops"):
    helper.notes("8 February", "decision", "Cutover is 8 February")
    helper.notes("big day", "decision", "Cutover is 15 February")
    helper.changes("big day", "8 February", "replaced", text="Cutover is 15 February")
    pinned = await chat.say("Cutover is 8 February")
    await chat.deliver(Reaction(pinned.place, "pin", pinned.id, "alice", "pushpin", True))
    return await chat.say(PUSHED, by="bob", channel=channel)


def offers(chat):
    return [post for post in chat.platform.posts.values() if "Shall I update" in post.text]


async def test_a_stale_pin_comes_with_its_replacement_and_its_owner_is_offered_the_update(chat, helper):
    await pinned_then_replaced(chat, helper)
    for _ in range(3):
        await chat.tick(0.01)
    await chat.ask("when is cutover?", by="carol")
    assert PUSHED in chat.model.shown and "Entry #1 was later replaced by m2" in chat.model.shown
    [offer] = offers(chat)
    assert offer.place.channel == "dm-alice" and "wedding" not in offer.text
    await chat.press(offer, "Update", by="carol")
    assert not await chat.baton.db.read.entries.get(2)
    await chat.press(offer, "Update")
    entries = await chat.baton.db.read.entries.many([1, 2])
    assert [entry.text for entry in entries.values() if entry.active] == ["Cutover is 15 February"]


async def test_every_entry_that_was_saved_from_one_message_is_traced_to_it(chat, helper):
    await pinned_then_replaced(chat, helper)
    await chat.ask("!decisions")
    store = chat.baton.db.read
    pinned = await store.entries.get(1)
    assert await store.items.messages_of_entries([pinned, replace(pinned, id=2)]) == {1: 1, 2: 1}


async def test_a_private_reversal_reaches_neither_an_answer_outside_nor_the_workspaces_entry(chat, helper):
    chat.platform.channels["leads"] = Channel("memory", "leads", "leads", Visibility.PRIVATE)
    await pinned_then_replaced(chat, helper, "leads")
    for _ in range(3):
        await chat.tick(0.01)
    await chat.ask("when is cutover?")
    assert "15th" not in chat.model.shown and "later replaced" not in chat.model.shown and not offers(chat)
    await chat.ask("when is cutover?", channel="leads")
    assert PUSHED in chat.model.shown


async def test_an_entry_that_was_corrected_gets_no_offer(chat, helper):
    await pinned_then_replaced(chat, helper)
    await chat.ask("!memory edit 1 Cutover is the 15th, not 8 February")
    for _ in range(3):
        await chat.tick(0.01)
    assert not offers(chat)


async def test_an_offer_goes_with_its_message(chat, helper):
    said = await pinned_then_replaced(chat, helper)
    for _ in range(2):
        await chat.tick(0.01)
    await chat.deliver(Deletion(said.place, said.id))
    await chat.press(offers(chat)[0], "Update")
    assert "Nothing with that number" in chat.last.text


async def test_a_recalled_message_comes_with_the_end_of_its_chain(chat, helper):
    for new, old in (("Tuesdays", ""), ("a day later", "Tuesdays"), ("no, Fridays", "a day later")):
        helper.notes(new, "decision")
        helper.changes(new, old or "nothing", "replaced")
    await chat.say("we fire the kiln on Tuesdays")
    await chat.say("a day later", by="bob", channel="ops")
    await chat.say("no, Fridays", by="carol", channel="lab")
    await chat.tick(0.01)
    await chat.ask("when do we fire the kiln?")
    assert "no, Fridays" in chat.model.shown and "m2 was later replaced by m3" in chat.model.shown


async def test_a_handoff_of_peoples_talk_has_the_items_that_still_stand(chat, helper):
    helper.notes("use Redis", "decision")
    helper.notes("port 9187", "decision")
    helper.notes("who pays", "question")
    helper.changes("Redis is out", "use Redis", "replaced")
    root = await chat.say("how do we queue jobs?")
    for text in ("use Redis", "port 9187", "who pays?"):
        await chat.say(text, root, by="bob")
    await chat.say("Redis is out", channel="ops")
    await chat.tick(0.01)
    await chat.ask("!handoff", root)
    decisions, questions = (re.search(f"{label}:.*", chat.last.text)[0] for label in ("Decisions", "Open questions"))
    assert "port 9187" in decisions and "Redis" not in decisions and "who pays" in questions


async def test_continuing_in_a_new_thread_first_writes_a_handoff(chat):
    root = await chat.ask("the kiln listens on port 9187")
    chat.model.script = [calls("command", line="handoff continue")]
    await chat.ask("continue this in a new thread", root)
    assert any("**Handoff**" in post.text for post in chat.platform.posts.values())
    assert chat.last.place != root.place and "9187" in chat.model.shown


async def test_a_search_that_found_nothing_files_no_result(chat):
    chat.model.script = [calls("search_history", query="lease"), "I found nothing about the lease."]
    by_rule = await chat.ask("when does the lease end?")
    await chat.ask("!done", by_rule)
    chat.model.side[LedgerLine] = lambda _: LedgerLine(title="Rent", result="Nothing was found.", found_nothing=True)
    by_helper = await chat.ask("what is the rent?")
    await chat.ask("!done", by_helper)
    assert [(await chat.baton.db.read.threads.at(root.place)).result for root in (by_rule, by_helper)] == ["", ""]


async def test_a_result_with_a_number_that_its_source_lacks_gives_way(chat):
    chat.model.side[LedgerLine] = lambda _: LedgerLine(title="Rent", result="The rent is 9,700 euros.", sources=[1])
    chat.model.script = ["It is 4,200 euros."]
    root = await chat.ask("what is the rent?")
    await chat.ask("!done", root)
    assert (await chat.baton.db.read.threads.at(root.place)).result == "It is 4,200 euros."


async def test_a_catch_up_in_a_dm_covers_all_the_askers_channels_with_their_own_first(chat, helper):
    for name, members in (("leads", {"alice", "bob"}), ("plot", {"bob"})):
        chat.platform.channels[name] = Channel("memory", name, name, Visibility.PRIVATE)
        chat.platform.members[name] = members
    helper.notes("in May", "decision")
    helper.notes("in June", "decision")
    helper.changes("in June", "in May", "replaced")
    helper.notes("sign the lease", "question", owner="alice")
    news = {"general": "launch in May", "ops": "launch in June", "leads": "alice, sign the lease", "plot": "a secret"}
    for channel, text in news.items():
        await chat.say(text, by="bob", channel=channel)
    read = []
    decided = [CatchUpPoint(text="launch in May", refs=["m1"]), CatchUpPoint(text="launch in June", refs=["m2"])]
    chat.model.side[CatchUpPoints] = lambda request: (
        read.append(request.steps[0].text) or CatchUpPoints(decided=decided, open=[], for_you=[])
    )
    await chat.ask("!catchup", channel="dm-alice")
    text = chat.last.text
    assert text.startswith("3 messages in #general, #ops, #leads") and "secret" not in read[0]
    assert text.index("sign the lease") < text.index("in June") and "in May" not in text
    chat.model.script = [calls("read_messages", after="me")]
    await chat.ask("catch me up", channel="dm-alice")
    assert "3 messages in" in chat.model.shown


async def test_a_greeting_hides_nothing_and_a_late_reply_has_its_subject(chat):
    async def earlier(days, text, by, thread=None):
        message = chat.platform.write(text, by, "general", thread)
        chat.platform.messages[message.id] = replace(message, time=message.time - days * DAY)
        await chat.deliver(chat.platform.messages[message.id])
        return message

    root = await earlier(9, "upgrades are charged twice", "bob")
    await earlier(8, "old news", "bob")
    await earlier(3, "away until Thursday", "alice")
    await earlier(2, "this is still happening", "bob", root.id)
    await chat.say("morning all")
    chat.model.script = [calls("read_messages", after="me")]
    await chat.ask("what did I miss?")
    result = blocks_in(chat.model.requests[-1].steps, ToolResult)[-1].text
    assert "still happening" in result and "charged twice" in result and "old news" not in result


async def test_a_catch_up_fetches_replies_from_before_baton_came(team):
    root = await team.say("which kiln do we buy?", by="bob", channel="ops")
    reply = await team.say("Decided: the Norvale 90", to=root, by="bob")
    async with team.db.write() as tx:
        for said in (root, reply):
            await tx.messages.remove((await tx.messages.find(said.place, said.id)).id)
    await team.command("catchup ops")
    assert "Norvale" in str(team.model.side_calls_for("CatchUpPoints"))


async def test_channels_that_are_read_at_once_keep_their_newest_messages(slack):
    await slack.restart(context_budget=16_000)
    for number in range(30):
        await slack.say(f"note{number:02} " + "word " * 25, by="bob", channel="ops")
    slack.model.script = [
        Calls("read_messages", {"channel": "ops"}, *[("read_messages", {"channel": c}) for c in "abc"])
    ]
    await slack.ask("have a look")
    assert "note29" in slack.model.prompt and "oldest of this page did not fit" in slack.model.prompt


async def test_a_message_that_is_pinned_after_its_reversal_still_comes_with_that(chat, helper):
    helper.notes("8 February", "decision")
    helper.changes("big day", "8 February", "replaced")
    stale = await chat.say("Cutover is 8 February")
    await chat.say(PUSHED, by="bob", channel="ops")
    await chat.tick(0.01)
    await chat.deliver(Reaction(stale.place, "pin", stale.id, "alice", "pushpin", True))
    await chat.ask("anything to know?")
    assert PUSHED in chat.model.shown


async def test_a_repeating_task_can_list_what_is_open(chat, helper):
    helper.notes("the runbook", "promise", "Write the runbook", owner="alice")
    await chat.say("I'll do the runbook")
    await chat.ask("!schedule every day at 9: tell me what is open for me", channel="dm-alice")
    chat.model.script = [calls("list_items", person="me"), "You owe the runbook."]
    await chat.tick(1)
    assert "Write the runbook" in chat.model.shown and "You owe the runbook" in chat.last.text
