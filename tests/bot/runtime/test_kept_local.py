"""A hosted model is an audience: it gets nothing from a channel whose model is local."""

import time
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider, calls
from bot.audience import may_use
from bot.events import Reaction
from bot.model.provider import Models
from bot.platform import Refused
from bot.settings import Settings
from storage.places import Person


@asynccontextmanager
async def two_models(home, is_usual_local):
    """Yields a chat with its hosted and its local model. `!model other/` picks the one that is not the usual."""
    hosted, local = ScriptedProvider(), ScriptedProvider()
    usual, other = replace(hosted.models.main, is_local=False), replace(local.models.main, is_local=True)
    if is_usual_local:
        usual, other = other, usual
    other = replace(other, provider_name="other")
    choices = {model.full_name: Models(model, model) for model in (usual, other)}
    async with open_chat(Settings(home=home, semantic=False), Models(usual, usual, choices=choices)) as chat:
        chat.platform.people["alice"] = Person("memory", "alice", "Alice", is_admin=True)
        yield chat, hosted, local


async def asks_of_the_trial(chat, model, channel):
    model.script = [calls("search_history", query="heron trial")]
    await chat.ask("any news on the heron trial?", channel=channel)
    return str(model.requests[-1])


@pytest.mark.parametrize("is_usual_local", [False, True])
async def test_a_local_channels_messages_pins_and_profile_lines_reach_no_hosted_model(tmp_path, is_usual_local):
    async with two_models(tmp_path, is_usual_local) as (chat, hosted, local):
        direct = (await chat.platform.direct("memory", "alice")).channel
        for channel in ("general", direct) if is_usual_local else ("clinic", "ward"):
            await chat.ask("!model other/", channel=channel)
        await chat.say("the heron trial has a case of sarcoidosis", channel="clinic")
        await chat.ask("!remember the heron trial uses prednisone", channel="clinic")
        await chat.ask("!profile add enrolled with pemphigus", channel="clinic")
        await chat.say("the heron trial has a new car park", channel="general")
        for channel in ("general", direct):
            shown = await asks_of_the_trial(chat, hosted, channel)
            assert "car park" in shown
        assert not any(word in str(hosted.requests) for word in ("sarcoidosis", "prednisone", "pemphigus"))
        shown = await asks_of_the_trial(chat, local, "ward")
        assert "sarcoidosis" in shown and "car park" in shown


async def test_pins_leave_the_workspaces_memory_while_their_channel_is_local(tmp_path):
    async with two_models(tmp_path, is_usual_local=False) as (chat, hosted, _):
        await chat.ask("!remember the heron trial uses prednisone", channel="clinic")
        await chat.ask("!model other/", channel="clinic")
        assert "prednisone" not in await asks_of_the_trial(chat, hosted, "general")
        directory = chat.baton.commands.access.directory
        clinic = await directory.channel("memory", "clinic")
        assert not may_use(clinic, await directory.reader("memory", "bob"))
        assert may_use(clinic, await directory.reader("memory", "bob", with_local=True))
        await chat.ask("!model default", channel="clinic")
        assert "prednisone" in await asks_of_the_trial(chat, hosted, "general")


@pytest.fixture(params=[False, True], ids=["usually hosted", "usually local"])
async def clinic(tmp_path, request):
    """A chat in which #clinic has a local model, and Alice's DM a hosted one. Yields it with both models."""
    async with two_models(tmp_path, is_usual_local=request.param) as (chat, hosted, local):
        await chat.platform.direct("memory", "alice")
        await chat.ask("!model other/", channel="dm-alice" if request.param else "clinic")
        yield chat, hosted, local


async def tick(chat):
    await chat.baton.scheduler.tick()
    await chat.baton.runner.settled()


async def by_a_typed_note(chat, local):
    await chat.ask("!note <@alice> the heron trial has sarcoidosis", by="bob", channel="clinic")


async def by_the_notify_tool(chat, local):
    local.script = [calls("notify", person="Alice", text="the heron trial has sarcoidosis")]
    await chat.ask("tell <@alice> the heron trial has sarcoidosis", by="bob", channel="clinic")


async def by_a_watch(chat, local):
    await chat.ask('!watch "sarcoidosis"', channel="clinic")
    await chat.say("the heron trial has sarcoidosis", by="bob", channel="clinic")
    await tick(chat)


async def by_a_task_that_cannot_be_posted(chat, local):
    await chat.ask("!schedule every day 9:00 Europe/Lisbon: check the heron trial for sarcoidosis", channel="clinic")
    async with chat.baton.db.write() as tx:
        await tx.schedules.save(replace(await tx.schedules.get(1), due=time.time() - 1))
    chat.platform.open_thread = refuse
    await tick(chat)
    await chat.baton.runner.settled()


async def refuse(post, again):
    raise Refused("the channel is archived")


async def by_a_profile_review(chat, local):
    await chat.ask("!profile add in the heron trial for sarcoidosis", channel="clinic")
    await chat.ask("!profile review", channel="clinic")


@pytest.mark.parametrize(
    "send", [by_a_typed_note, by_the_notify_tool, by_a_watch, by_a_task_that_cannot_be_posted, by_a_profile_review]
)
async def test_a_local_channels_words_reach_a_person_by_dm_and_not_its_hosted_model(clinic, send):
    chat, hosted, local = clinic
    await send(chat, local)
    [(number, post)] = [(n, post) for n, post in chat.platform.posts.items() if is_for_alice(post)]
    notice = replace(chat.platform.messages[number], text=post.full_text)
    chat.platform.messages[number] = notice

    await asks_of_the_trial(chat, hosted, "dm-alice")
    await chat.deliver(replace(chat.platform.write("what is this?", "alice", "dm-alice", "", True), reply_to=number))
    await chat.ask(f"explain {chat.platform.link(post.place, number)}", channel="dm-alice")
    await chat.deliver(Reaction(post.place, "pin", number, "alice", "pushpin", added=True))
    hosted.script = [calls("who_responded", link=chat.platform.link(post.place, number))]
    await chat.ask("who saw it?", channel="dm-alice")
    for line in ("watch list", "profile", "schedule list", "schedule resume 1", "schedule cancel 1"):
        hosted.script = [calls("command", line=line)]
        await chat.ask("see to it", channel="dm-alice")
    chat.platform.messages[number] = replace(notice, place=replace(post.place, thread=number))
    await chat.ask("!handoff", chat.platform.messages[number])
    await chat.ask("and in a thread under it?", chat.platform.messages[number])
    await asks_of_the_trial(chat, hosted, "dm-alice")
    assert "sarcoidosis" not in str(hosted.requests)


def is_for_alice(post):
    return post.place.channel == "dm-alice" and "sarcoidosis" in post.full_text


async def test_a_hosted_dm_still_has_its_own_answers_and_notes_from_hosted_places(tmp_path):
    async with two_models(tmp_path, is_usual_local=False) as (chat, hosted, _):
        await chat.ask("!model other/", channel="clinic")
        await chat.ask("!note <@alice> the car park is shut", by="bob")
        hosted.script = ["Use the lay-by."]
        await chat.ask("where do I park?", channel="dm-alice")
        assert "car park is shut" in str(hosted.requests[-1])
        answer = list(chat.platform.posts)[-1]
        await chat.deliver(Reaction(chat.last.place, "pin", answer, "alice", "pushpin", added=True))
        assert (answer, "floppy_disk") in chat.platform.reactions


async def test_a_post_out_of_a_local_channel_warns_of_the_hosted_model(tmp_path):
    async with two_models(tmp_path, is_usual_local=False) as (chat, _, _):
        await chat.ask("!model other/", channel="clinic")
        await chat.say("hello")
        await chat.ask("!post #general the trial has begun", channel="clinic")
        assert "hosted model" in chat.last.text
        await chat.ask("!post #clinic the car park is shut")
        assert "Shall I post" in chat.last.text and "hosted model" not in chat.last.text


async def test_a_subtasks_trail_closes_when_a_channel_that_it_read_turns_local(tmp_path):
    async with two_models(tmp_path, is_usual_local=False) as (chat, hosted, _):
        await chat.say("the heron trial has sarcoidosis", channel="clinic")
        hosted.script = [calls("delegate_task", task="look"), calls("search_history", query="heron trial")]
        asked = await chat.ask("have a look")
        await chat.ask("!subtask 1", asked)
        assert "sarcoidosis" in chat.last.text
        await chat.ask("!model other/", channel="clinic")
        await chat.ask("!subtask 1", asked)
        assert "its trail is closed" in chat.last.text
