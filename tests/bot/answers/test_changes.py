"""Only code says that something was done."""

import asyncio
import random
from dataclasses import replace

import pytest

from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider, calls
from bot.agent import MAX_CALLS
from bot.conversation.draft import OPENING
from bot.model.provider import Model, ModelFailure, Models
from bot.settings import Settings
from bot.tools.outcomes import MAX_CHANGES
from bot.tools.tool import Tool
from bot.transcript.pairing import with_every_result
from storage.conversation.steps import Step, Text, ToolCall, ToolResult, blocks_in
from tests.bot.answers.conftest import Helper
from tests.standins.scripted import Calls

CLAIM = "Done, I will remind you about the ferns."
NOTHING = "**Nothing was changed.** If you wanted that, type `!schedule WHEN: TASK`."


def reminder(when="tomorrow 9:00", task="water the ferns"):
    return calls("schedule", when=when, task=task)


def texts(chat):
    return [post.full_text for post in chat.platform.posts.values()]


async def test_a_claim_with_no_call_is_not_posted_or_kept(chat, helper):
    helper.takes_it_for("set_reminder")
    chat.model.script = [CLAIM, CLAIM]
    asked = await chat.ask("remind me about the ferns")
    assert (texts(chat), len(chat.model.requests)) == ([NOTHING], 2)
    await chat.ask("hm", asked)
    assert CLAIM not in chat.model.shown


async def test_the_model_is_told_once_and_may_then_act(chat, helper):
    helper.takes_it_for("set_reminder")
    chat.model.script = [CLAIM, reminder(), "Mind the pots."]
    await chat.ask("remind me about the ferns")
    receipt, reply = texts(chat)
    assert "water the ferns" in receipt and reply == "Mind the pots."
    assert "called no tool" in chat.model.requests[1].steps[-1].text


@pytest.mark.parametrize(("reply", "posted"), [("At what time?", "At what time?"), ("Done! Anything else?", NOTHING)])
async def test_a_question_to_the_asker_is_posted_but_hides_no_claim(chat, helper, reply, posted):
    helper.takes_it_for("set_reminder")
    chat.model.script = [reply, reply]
    await chat.ask("remind me about the ferns")
    assert texts(chat) == [posted]


async def test_a_question_that_is_taken_for_a_request_still_gets_its_sourced_answer(chat, helper):
    await chat.say("the ferns need 2 litres", by="bob", channel="ops")
    helper.takes_it_for("set_reminder")
    chat.model.script = [helper.citing("They need 2 litres [{}]. I have noted it.", "litres")] * 2
    await chat.ask("what do the ferns need?")
    assert chat.last.text == f"{NOTHING}\n\nThey need 2 litres ([bob](https://chat.invalid/ops/1))."


async def test_a_promise_that_nobody_asked_for_is_taken_out(chat, helper):
    helper.reads(unbacked=[2])
    chat.model.script = ["- The build is red.\n- I'll keep an eye on it."]
    await chat.ask("how is the build")
    assert chat.last.text == "- The build is red."


async def test_a_failed_change_is_shown_without_a_helper_unless_it_was_mended(chat):
    chat.model.script = [reminder("soonish"), CLAIM]
    await chat.ask("remind me")
    assert chat.last.text.startswith("⚠️ **Not done** (`schedule`):") and CLAIM not in chat.last.text
    chat.model.script = [reminder("soonish"), reminder(task="feed the cat"), CLAIM]
    await chat.ask("remind me")
    assert chat.last.text.startswith("⚠️ **Not done** (`schedule`):")
    chat.model.script = [reminder("soonish"), reminder(), "Enjoy."]
    await chat.ask("remind me")
    assert chat.last.text == "Enjoy."


@pytest.mark.parametrize("reply", ["", "Water the ferns."])
async def test_the_receipt_is_the_answer_when_the_model_adds_nothing(chat, reply):
    chat.model.script = [reminder(), reply]
    await chat.ask("remind me")
    [receipt] = chat.platform.posts.values()
    assert "water the ferns" in receipt.text and receipt.buttons


async def test_a_forgotten_fact_is_not_repeated_as_the_answer(chat):
    await chat.ask("!remember The office wifi is called Harbour.")
    chat.model.script = [
        calls("command", line="forget 1"),
        "As far as anyone knows, the office wifi is called Harbour.",
    ]
    await chat.ask("forget the wifi")
    assert "Forgot #1" in chat.last.text


@pytest.mark.parametrize("ending", [ModelFailure("the key was refused"), RuntimeError("a bug")])
async def test_a_turn_that_breaks_posts_its_receipts_and_its_thread_goes_on(chat, ending):
    chat.model.script = [reminder(), *[ending] * 3]
    asked = await chat.ask("remind me")
    receipt, _ = texts(chat)
    assert "water the ferns" in receipt
    chat.model.script = ["Here."]
    await chat.ask("are you there", asked)
    steps = chat.model.requests[-1].steps
    assert len(blocks_in(steps, ToolCall)) == len(blocks_in(steps, ToolResult)) == 1
    assert chat.last.text == "Here."


async def test_receipts_are_one_post_in_which_each_can_be_undone(team):
    team.model.script = [Calls("remember", {"text": "The kiln is blue"}), Calls("remember", {"text": "We glaze daily"})]
    await team.ask("note these")
    [receipts] = team.posts("kiln is blue")
    assert team.posts("glaze daily") == [receipts]
    await team.press(receipts, "Undo #2")
    assert "kiln" in team.file(channel="general") and "glaze" not in team.file(channel="general")


async def test_a_flood_of_calls_stops_at_the_limits_and_people_are_told(slack):
    first, *more = [("remember", {"text": f"Shelf {n} holds glaze {n * 7}"}) for n in range(MAX_CALLS + 5)]
    slack.model.script = [Calls(*first, *more)]
    await slack.ask("note the shelves")
    assert slack.file(channel="general").count("Shelf") == MAX_CHANGES
    assert f"{MAX_CHANGES} changes. ({MAX_CALLS - MAX_CHANGES} calls)" in slack.last.text
    assert f"{MAX_CALLS} tool calls. (5 calls)" in slack.last.text


async def test_a_repeated_call_of_any_tool_has_one_effect(tmp_path):
    orders = []

    def order(item: str) -> str:
        """Order something."""
        orders.append(item)
        return "Ordered."

    provider = ScriptedProvider([calls("order", item=item) for item in ("clay", "clay", "glaze")])
    settings = Settings(home=tmp_path, semantic=False)
    async with open_chat(settings, provider.models, tools=[Tool.from_function(order)]) as chat:
        await chat.ask("order")
    assert orders == ["clay", "glaze"]


async def test_unchecked_words_come_only_as_an_edit_and_without_links(chat, monkeypatch):
    await chat.say("the kiln costs 90", by="bob", channel="ops")
    sent = []
    edited = asyncio.Queue()
    send = chat.platform.send
    edit = chat.platform.edit

    async def sending(post):
        sent.append(post.text)
        return await send(post)

    async def editing(post, message):
        edited.put_nowait(post.text)
        await edit(post, message)

    complete = chat.model.complete

    async def streaming(model, request, stream):
        if not request.shape and not sent:
            stream.add("It costs 70 [m1].")
            assert await edited.get() == "It costs 70."
        return await complete(model, request, stream)

    monkeypatch.setattr(chat.platform, "send", sending)
    monkeypatch.setattr(chat.platform, "edit", editing)
    monkeypatch.setattr(chat.model, "complete", streaming)
    await chat.ask("what does the kiln cost?")
    assert (sent, texts(chat)) == ([OPENING], ["OK"])


@pytest.mark.parametrize(
    ("intent", "tools"),
    [("set_reminder", ["schedule"]), ("forget_fact", ["forget_fact"]), ("look_up_answer", []), ("chat", [])],
)
async def test_a_small_model_gets_only_the_tool_for_the_request(tmp_path, intent, tools):
    provider = ScriptedProvider()
    Helper(provider).takes_it_for(intent)
    async with small_chat(tmp_path, provider) as chat:
        await chat.ask("Please")
    request = provider.requests[0]
    assert [tool.name for tool in request.tools] == tools
    assert {call.name for call in blocks_in(request.steps, ToolCall)} == set(tools)
    assert request.estimate < 900


def test_whatever_is_stored_each_call_has_its_result_in_the_next_step():
    rng = random.Random(0)
    for _ in range(300):
        steps = []
        for _ in range(rng.randrange(6)):
            ids = rng.sample("abc", rng.randrange(3))
            if rng.random() < 0.5:
                steps.append(Step("assistant", [Text("Hm."), *(ToolCall(key, "tool", {}) for key in ids)]))
            else:
                steps.append(Step("user", [ToolResult(key, "Fine.") for key in ids]))
        paired = with_every_result(steps)
        empty = Step("user", [])
        for before, step in zip([empty, *paired], [*paired, empty], strict=True):
            asked = [call.id for call in blocks_in([before], ToolCall)]
            assert [result.call_id for result in blocks_in([step], ToolResult)] == asked
        assert with_every_result(paired) == paired


def small_chat(home, provider):
    model = replace(Model(provider, "small", 8_192), size=3, cannot=frozenset(["web", "code", "pdfs"]))
    return open_chat(Settings(home=home, semantic=False), Models(model, model))


async def test_a_small_model_is_sent_to_the_tool_for_a_catch_up_with_no_recalled_messages(tmp_path):
    provider = ScriptedProvider()
    Helper(provider).takes_it_for("catch_up")
    async with small_chat(tmp_path, provider) as chat:
        await chat.say("the kiln is cracked", by="bob", channel="ops")
        await chat.ask("what happened to the kiln in #ops?")
    asked = provider.requests[0].steps[-1].text
    assert asked.endswith("(First call read_messages.)") and "cracked" not in asked


async def test_a_small_model_that_did_not_act_is_told_which_tool_to_call(tmp_path):
    provider = ScriptedProvider()
    Helper(provider).takes_it_for("set_reminder")
    async with small_chat(tmp_path, provider) as chat:
        await chat.ask("remind me at five")
    assert provider.requests[1].steps[-1].text == "<notes>First call schedule.</notes>"
