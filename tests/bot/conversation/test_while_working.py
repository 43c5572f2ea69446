"""What people see of a turn that uses tools, and what a reply points at."""

from dataclasses import replace

import pytest

from adapters.testing.model import calls
from bot.events import Deletion, File
from bot.model.provider import Completion, ModelFailure, StopReason
from storage.conversation.steps import Text
from storage.places import Channel, Visibility


@pytest.mark.parametrize(("last", "shown"), [("It is 9187.", "It is 9187."), (ModelFailure("no credit"), "no credit")])
async def test_what_is_written_before_a_tool_call_is_shown(chat, monkeypatch, last, shown):
    complete = chat.model.complete

    async def with_words(*arguments):
        done = await complete(*arguments)
        is_call = done.stop is StopReason.WANTS_TOOLS
        return Completion([Text("9100 is taken."), *done.content], done.stop) if is_call else done

    monkeypatch.setattr(chat.model, "complete", with_words)
    chat.model.script = [calls("search_history", query="port"), last]
    await chat.ask("which port?")
    assert chat.last.text.startswith("9100 is taken.\n\n") and shown in chat.last.text


@pytest.mark.parametrize(
    ("channel", "line"), [("#incidents", "is reading #incidents…"), ("board", "is reading messages…")]
)
async def test_the_status_line_names_only_a_channel_that_may_be_read_here(chat, channel, line):
    chat.platform.channels["board"] = Channel("memory", "board", "board", Visibility.PRIVATE)
    for name in "board", "incidents":
        await chat.say("hello", channel=name)
    chat.model.script = [calls("read_messages", channel=channel)]
    await chat.ask("what happened?")
    assert chat.platform.statuses[-2:] == [line, "is thinking…"]


@pytest.mark.parametrize("was_heard", [True, False])
async def test_the_message_and_the_file_that_a_reply_points_at_reach_the_model(chat, was_heard):
    chat.platform.files["cone.txt"] = b"Fire to cone 6."
    target = chat.platform.write("my celadon crazes", "bob", "general")
    chat.platform.messages[target.id] = target = replace(target, files=(File("F1", "cone.txt", "text/plain", 15, ""),))
    if was_heard:
        await chat.deliver(target)
    await chat.deliver(replace(chat.platform.write("why?", "alice", "general", to_baton=True), reply_to=target.id))
    assert "celadon crazes" in chat.model.shown and "cone 6" in chat.model.shown


@pytest.mark.parametrize("why", ["deleted", "private"])
async def test_a_reply_does_not_fetch_what_may_not_be_read(chat, why):
    chat.platform.channels["board"] = Channel("memory", "board", "board", Visibility.PRIVATE)
    target = chat.platform.write("we sell for 4M", "bob", "board" if why == "private" else "general")
    if why == "deleted":
        await chat.deliver(Deletion(target.place, target.id))
    await chat.deliver(replace(chat.platform.write("why?", "alice", "general", to_baton=True), reply_to=target.id))
    assert "4M" not in chat.model.shown and not (await chat.baton.db.read.turns.get(1)).notes.replies_to
