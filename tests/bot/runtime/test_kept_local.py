"""A hosted model is an audience: it gets nothing from a channel whose model is local."""

from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider, calls
from bot.audience import may_use
from bot.model.provider import Models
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
