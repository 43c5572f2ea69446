"""The messages that are shown while a slow model reads."""

from dataclasses import replace

import pytest

from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider
from bot.model.provider import Models
from bot.settings import Settings
from storage.places import Channel
from tests.team import with_database


@pytest.mark.parametrize(("is_local", "times"), [(True, 2), (False, 1)])
async def test_what_may_be_read_here_is_shown_and_for_a_slow_model_before_the_turn_too(tmp_path, is_local, times):
    model = replace(ScriptedProvider().models.main, is_local=is_local)
    shown = []
    async with open_chat(with_database(Settings(home=tmp_path, semantic=False)), Models(model, model)) as chat:
        chat.platform.channels["board"] = Channel(chat.platform.workspace, "board", "board")
        await chat.say("Staging uses port 6543", by="bob")
        await chat.say("Staging uses the secret port 7777", by="bob", channel="board")
        chat.platform.show_found = shown.append
        await chat.ask("Which port does staging use?")
    assert len(shown) >= times
    for [line] in shown:
        assert line.lower().startswith("bob in #general, ") and line.endswith("port 6543")
