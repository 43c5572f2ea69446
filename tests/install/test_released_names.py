"""A program that follows the last release's docs still runs."""

import dataclasses
from importlib import import_module

import pytest

from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider, calls
from bot.commands.registry import ChatCommand
from bot.errors import UsageError
from bot.platform import Post
from bot.settings import Settings
from bot.tools.tool import Tool, strings

# A record's fields are listed in their order, since programs pass them by position.
RELEASED = {
    "bot.platform": {
        "MAX_ITEMS": "",
        "Unavailable": "",
        "Refused": "",
        "TooLarge": "",
        "Button": "label command opens_form",
        "Item": "text buttons",
        "Post": "place text key items buttons only_for reply_token title draft urgent time",
        "Field": "label initial",
        "Form": "title fields",
        "Intake": "",
        "Stretch": "messages threads cut_at",
        "Backlog": "",
        "HasHome": "",
        "Platform": "",
    },
    "bot.tools.tool": {
        "ToolContext": "job thread turn channel asker budget progress depth call_id",
        "Tool": "name description schema run seconds switch read_only",
        "strings": "",
    },
    "bot.events": {
        "File": "id name media_type size url",
        "Message": "place id author text time author_name from_bot from_baton to_baton to_others "
        "reactions relayed files kind",
        "Edit": "place id text time kind",
        "Deletion": "place id kind",
        "ThreadDeletion": "place id kind",
        "Reaction": "place id message user emoji added kind",
        "Command": "place id user line values message reply_token unasked kind",
        "ChannelChange": "place id joined kind",
        "Event": "",
    },
    "bot.errors": {"SetupError": "", "UsageError": ""},
    "storage.places": {
        "IMPORTED": "",
        "Place": "workspace channel thread",
        "Visibility": "",
        "Channel": "workspace id name visibility partner",
        "Person": "workspace id name timezone is_admin is_outsider roles",
        "Placed": "workspace channel thread",
    },
    "bot.model.provider": {
        "Model": "provider name window capable provider_name cannot is_local",
        "Models": "main helper fallback choices channels",
    },
    "bot.commands.registry": {"ChatCommand": "name usage summary run form jumps_queue"},
    "bot.commands.call": {"CommandCall": "job command text person channel typed"},
    "bot.clock": {"Clock": ""},
}


@pytest.mark.parametrize("module", RELEASED)
def test_every_released_name_is_there_with_its_fields_in_order(module):
    for name, fields in RELEASED[module].items():
        found = getattr(import_module(module), name)
        if fields:
            now = dataclasses.fields(found)
            assert [field.name for field in now[: len(fields.split())]] == fields.split(), name
            added = now[len(fields.split()) :]
            assert all((field.default, field.default_factory) != (dataclasses.MISSING,) * 2 for field in added), name


async def test_a_tool_and_a_command_that_are_built_from_their_fields(tmp_path):
    async def run(ctx, arguments):
        async with ctx.job.commit(last=False) as commit:
            commit.post(Post(ctx.thread.place, f"{ctx.asker.name} asked in {ctx.channel.name}, turn {ctx.turn.id}"))
        raise UsageError("Name a city.")

    async def ping(call):
        await call.answer(f"pong {call.text}")

    tool = Tool("weather", "The forecast.", strings("city", city="A city"), run, 5, "", True)
    command = ChatCommand("ping", "WORD", "Answers", ping)
    model = ScriptedProvider([calls("weather", city="")])
    async with open_chat(
        Settings(home=tmp_path, semantic=False), model.models, tools=[tool], commands=[command]
    ) as chat:
        await chat.ask("Will it rain?")
        assert any(post.text == "alice asked in general, turn 1" for post in chat.platform.posts.values())
        assert "Name a city." in model.shown
        await chat.ask("!ping back")
        assert chat.last.text == "pong back"
