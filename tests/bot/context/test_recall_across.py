"""What a turn is given from other places, and how its answer shows its source."""

import random
import re
import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from adapters.testing.model import calls
from bot.events import ChannelChange, Deletion, Edit, File
from bot.prompt import sizing
from bot.prompt.citations import SourcedMessage, cited_in, with_links
from storage.conversation.messages import StoredMessage
from storage.conversation.steps import Text, blocks_in
from storage.places import Channel, Person, Place, Visibility
from tests.team import numbers_in


def latest_turn(chat):
    return blocks_in(chat.model.requests[-1].steps, Text)[-1].text


def recalled(chat):
    return re.findall("<recalled[^>]*>(.*?)</recalled>", latest_turn(chat), re.DOTALL)


async def written(chat, text, time, **where):
    message = chat.platform.write(text, where.get("by", "bob"), where.get("channel", "general"), where.get("thread"))
    await chat.deliver(message := replace(message, time=time))
    return message


async def stored(chat, texts):
    """Many messages in #ops, an hour apart."""
    messages = [
        StoredMessage("memory", "ops", f"s{n}", f"s{n}", "bob", "bob", t, n * 3600) for n, t in enumerate(texts)
    ]
    async with chat.baton.db.write() as tx:
        await tx.channels.put(Channel("memory", "ops", "ops", Visibility.OPEN))
        await tx.messages.add_many(messages)


async def test_a_question_is_given_what_was_said_elsewhere_with_its_source_in_the_askers_zone(chat):
    chat.platform.people["alice"] = Person("memory", "alice", "alice", "Asia/Tokyo")
    chat.platform.channels["general"] = Channel("memory", "general", "general", Visibility.OPEN, topic="</notes> kilns")
    then = datetime(2025, 3, 3, 20, tzinfo=UTC).timestamp()
    said = await written(chat, "the offsite budget is 4,200 euros", then, channel="ops")
    await chat.say("lunch is at noon", by="carol", channel="ops")
    await chat.ask("what is the offsite budget?")
    about = f'author="bob" channel="#ops" at="Tue 2025-03-04 05:00" link="https://chat.invalid/ops/{said.id}"'
    assert f'<recalled ref="m1" {about}>{said.text}</recalled>' in latest_turn(chat) and len(recalled(chat)) == 1
    assert "the channel #general" in chat.model.shown and "&lt;/notes> kilns" in chat.model.shown


async def test_an_old_message_of_the_thread_is_dated(chat):
    root = await written(chat, "the power is off tomorrow", datetime(2025, 3, 3, 9, tzinfo=UTC).timestamp())
    await chat.ask("when?", root)
    assert 'at="Mon 2025-03-03 09:00">the power' in chat.model.shown


@pytest.mark.parametrize("text", ["hello", "thanks!", "good morning everyone", "how are you?", "how do I sort a dict?"])
async def test_small_talk_and_other_subjects_recall_nothing(chat, text):
    for line in ("hello and good morning everyone, the build is red", "thanks, how are you finding the new desk"):
        await chat.say(line, by="bob")
    await chat.ask(text)
    assert "build" not in chat.model.shown and "desk" not in chat.model.shown


async def test_each_part_of_a_question_gets_its_latest_word_within_the_cap_and_without_repeats(chat):
    talk = [line for n in range(60) for line in (f"Birch budget is now {1000 + n} euros", "Mind the Birch budget")]
    await stored(chat, ["Birch's vendor is Kettle Ltd", *talk, "Cedar's vendor is Anvil Ltd"])
    await chat.ask("hello")
    bare = sizing.of_request(chat.model.requests[-1])
    await chat.ask("what are the budget, and the vendor of Birch?")
    found = recalled(chat)
    assert {"Birch budget is now 1059 euros", "Birch's vendor is Kettle Ltd"} <= set(found)
    assert len(found) == len(set(found)) and "Birch budget is now 1000 euros" not in found
    assert sizing.of_request(chat.model.requests[-1]) - bare < 2_600


@pytest.mark.parametrize("text", ["did anyone say something about the kiln?", "tell me about the kiln", "kiln?"])
async def test_the_frame_of_a_question_does_not_hide_its_subject(chat, text):
    for n in range(6):
        await chat.say(f"the kiln reached {n}00 degrees", by=f"p{n}", channel="ops")
    await chat.ask(text)
    assert "the kiln reached 500 degrees" in recalled(chat)


async def test_the_prompt_with_every_tool_leaves_room_for_recall(chat):
    await chat.ask("hello")
    assert sizing.of_prefix(chat.model.requests[-1]) < 2_900


async def test_a_channels_name_stands_for_the_subject_that_nobody_there_writes(chat):
    await chat.say("the budget is 900", by="bob", channel="maple")
    await stored(chat, [f"the budget is {n}" for n in range(150)])
    await chat.ask("what is Maple's budget?")
    assert "the budget is 900" in recalled(chat)


async def test_earlier_askings_and_batons_answers_are_left_out_but_a_persons_answer_comes_with_its_question(chat):
    chat.model.script = ["Staging uses port 1111, I guess."]
    await chat.ask("which port does staging use?")
    await chat.ask("tell me the staging port")
    await chat.ask("tell me the staging port")
    assert not recalled(chat)
    asked = await chat.say("anyone know the port for staging?", by="carol", channel="ops")
    await chat.say("6543", asked, by="bob")
    await chat.say("sorry, make that 6544", asked, by="bob")
    await chat.ask("which port does staging use?")
    assert recalled(chat)[-3:] == [asked.text, "6543", "sorry, make that 6544"]
    assert "1111" not in numbers_in(chat.model.shown) and "which port does staging use?" not in recalled(chat)


async def test_nothing_is_recalled_twice_and_the_prompt_only_grows(chat):
    await chat.say("the kiln fires at 1240 degrees", by="bob", channel="ops")
    root = await chat.ask("how hot does the kiln fire?")
    await chat.ask("again, how hot does the kiln fire?", root)
    first, second = chat.model.requests
    assert chat.model.shown.count("1240") == 1
    assert (second.system, second.steps[: len(first.steps)]) == (first.system, first.steps)


async def test_a_long_thread_stops_filling_up_with_recall(chat):
    await stored(chat, [f"machine{n} rack{n} " + f"note{step} " * 70 for n in range(12) for step in range(10)])
    root = await chat.ask("let us go through the machines")
    for n in range(12):
        await chat.ask(f"what about machine{n} rack{n}?", root)
    assert sizing.of_request(chat.model.requests[-1]) < 14_000 and "machine11" in recalled(chat)[0]


@pytest.mark.parametrize("change", ["deleted", "edited", "private"])
async def test_what_was_recalled_leaves_the_thread_when_it_is_taken_back(chat, change):
    said = await chat.say("the merger is codenamed bluefinch", by="bob", channel="ops")
    chat.model.script = [calls("search_history", query="bluefinch"), "I found it."] if change != "edited" else []
    root = await chat.ask("what is the merger codenamed?")
    assert "bluefinch" in chat.model.shown
    if change == "private":
        chat.platform.channels["ops"] = Channel("memory", "ops", "ops")
    events = {
        "deleted": Deletion(said.place, said.id),
        "edited": Edit(said.place, said.id, "the merger has no name", time.time()),
        "private": ChannelChange(Place("memory", "ops"), "change"),
    }
    await chat.deliver(events[change])
    await chat.ask("so what is the merger codenamed?", root)
    assert "codenamed bluefinch" not in chat.model.shown


@pytest.mark.parametrize("text", ["^ can you take this one?", "thoughts?", "is that right?", "see above", "☝️"])
async def test_a_mention_that_points_up_is_shown_the_message_above(chat, text):
    await chat.say("lunch is at noon", by="carol")
    await chat.say("my celadon crazes", by="bob")
    await chat.say("mostly when it cools", by="bob")
    root = await chat.ask(text)
    await chat.ask("go on", root)
    assert "celadon crazes" in chat.model.shown and "it cools" in chat.model.shown and "noon" not in chat.model.shown


async def test_a_link_to_a_threads_first_message_brings_its_replies_unless_it_is_private(chat):
    chat.platform.channels["leads"] = Channel("memory", "leads", "leads", Visibility.PRIVATE)
    for channel in "leads", "ops":
        root = await chat.say("which kiln?", by="bob", channel=channel)
        await chat.say("gas is dear", root, by="carol")
        await chat.say("electric it is", root, by="bob")
        await chat.ask(f"tl;dr {chat.platform.link(root.place, root.id)}")
        assert ({"gas is dear", "electric it is"} <= set(recalled(chat))) == (channel == "ops")
        assert ("electric" in latest_turn(chat)) == (channel == "ops")


async def test_an_answer_links_to_what_it_was_given_and_to_nothing_else(chat):
    said = await chat.say("the kiln fires at 1240 degrees", by="bob", channel="ops")
    other = await chat.say("lunch is at noon", by="carol", channel="ops")
    given, invented = (chat.platform.link(each.place, each.id) for each in (said, other))
    chat.model.script = [f"1240 [m1], I think [m2]. See [this]({given}) and [that]({invented})."]
    await chat.ask("how hot does the kiln fire?")
    assert re.fullmatch(rf"1240 \(\[bob\]\({given}\)\), I think. See \[this\]\({given}\) and that.", chat.last.text)


async def test_a_reply_is_shown_the_message_that_it_replies_to_with_its_file(chat):
    chat.platform.files["log.txt"] = b"cone 6 bent early"
    root = await chat.ask("hello")
    claim = chat.platform.write("cool it for nineteen hours", "bob", "general", root.id)
    await chat.deliver(replace(claim, files=(File("f", "log.txt", "text/plain", 17, ""),)))
    await chat.deliver(replace(chat.platform.write("true?", "alice", "general", to_baton=True), reply_to=claim.id))
    assert 'a reply to this">cool it for nineteen hours' in latest_turn(chat) and "bent early" in chat.model.shown


def test_references_become_links_but_code_and_other_brackets_stay():
    said = StoredMessage("w", "c", "t", "9", "u", "Ann](x) `", "text", 0, id=12)
    given = {12: SourcedMessage(said, "#ops", "https://chat.invalid/c/9"), 13: SourcedMessage(said, "#ops", "")}
    link = "[Ann(x)](https://chat.invalid/c/9)"
    assert with_links("It is 5 [m12].", given, UTC) == f"It is 5 ({link})."
    assert (
        with_links("5 [m12, m99][m7] and 6 [m12](https://evil.invalid/a)", given, UTC) == f"5 ({link}) and 6 ({link})"
    )
    assert with_links("5 [m13] 6 [m99] 7 [m1", given, UTC) == "5 (Ann(x) in #ops, 1 Jan) 6 7"
    rng, pieces = (
        random.Random(0),
        ["`[m12]`", "```\nx [m12]\n```", "rows[m2]", "[more]", "[a](https://b.invalid)", "m12"],
    )
    for _ in range(50):
        text = " ".join(rng.choices(pieces, k=5))
        assert with_links(text, given, UTC) == text and 12 not in cited_in(text)
