"""Tables, code that looks like a mention, and the agent view."""

import asyncio
import json
import random
import re

import pytest
import yaml
from slack_sdk.models.blocks import Block

from adapters.slack.manifest import AGENT_SCOPE, AGENT_STOPPED, bot_scopes, manifest_text
from adapters.slack.outgoing.markdown_blocks import markdown_blocks
from adapters.slack.outgoing.rendering import formats, read_button
from adapters.slack.translation import SlackTranslator
from bot.events import Command
from bot.platform import Button, Post
from storage.places import Place
from tests.standins.slack import words
from tests.worlds.base import until
from tests.worlds.slack import PING

GENERAL = Place("T1", "C1")
TABLE = "| Clay | Kilos |\n|---|--:|\n| [stoneware](https://a.example/s) | **4** |\n| porcelain | |"


async def test_a_table_goes_as_a_table_and_reads_back(world, slack):
    sent = await world.platform.send(Post(GENERAL, f"In stock:\n\n{TABLE}\n\nOn order:\n\n{TABLE}"))
    before, table, after = slack.posts()[0]["blocks"]
    Block.parse(table).validate_json()
    assert (before["text"], after["text"]) == ("In stock:", f"On order:\n\n{TABLE}")  # a message takes one table
    assert [column["align"] for column in table["column_settings"]] == ["left", "right"]
    assert "| [stoneware](https://a.example/s) | **4** |" in (await world.platform.message(GENERAL, sent)).text


@pytest.mark.parametrize("code", ["@channel.listener", "say('<!here>')", "<@U1> & **x**"])
@pytest.mark.parametrize("frame", ["So:\n```python\n{}\n```", "1. Run\n   ```\n   {}\n   ```", "- Use `{}` now"])
def test_code_arrives_as_written_in_every_format(code, frame):
    best, *plainer = formats(Post(GENERAL, frame.format(code)))
    assert code in words(best["blocks"])
    for body in plainer:
        shown = words(body["blocks"] or body["text"])
        assert code in shown.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


@pytest.mark.parametrize("seed", range(3))
def test_whatever_stays_markdown_pings_nobody_and_no_word_is_lost(seed):
    chance = random.Random(seed)
    pieces = [
        "`",
        "```\n",
        "\n",
        "\n\n",
        "- ",
        "> ",
        "    ",
        "**",
        "<!here>",
        " @channel ",
        "<@U1>",
        f"\n\n{TABLE}\n\n",
    ]
    for _ in range(150):
        text = "".join(f"{chance.choice(pieces)}\n w{n}w " for n in range(chance.randint(1, 12)))
        blocks = markdown_blocks(text)
        assert not PING.search(words([block for block in blocks if block["type"] == "markdown"])), text
        assert re.findall(r"w\d+w", words(blocks)) == re.findall(r"w\d+w", text), text
        assert not re.search(r'"type": "(user|broadcast|usergroup)"', json.dumps(blocks))


async def test_feedback_buttons_run_commands_and_their_refusal_costs_no_markdown(world, slack):
    post = Post(GENERAL, "**Yes**", feedback=(Button("Good answer", "right 1"), Button("Wrong", "wrong 1")))
    await world.platform.send(post)
    block = slack.posts()[0]["blocks"][-1]
    Block.parse(block).validate_json()
    [element] = block["elements"]
    pressed, _ = read_button(element | element["negative_button"] | {"block_id": block["block_id"]})
    assert (pressed.command, pressed.opens_form) == ("wrong 1", False)
    slack.refused_blocks = {"context_actions"}
    await world.platform.send(post)
    assert slack.called("chat.postMessage")[-1]["markdown_text"] == "**Yes**"


async def test_the_agent_view_is_an_option_of_the_manifest(baton):
    assert "agent_view" not in manifest_text() and AGENT_SCOPE not in bot_scopes()
    manifest = yaml.safe_load((await baton("manifest", "--agent-view")).stdout)
    view = manifest["features"]["agent_view"]
    assert len(view["agent_description"]) <= 300 and 1 <= len(view["suggested_prompts"]) <= 4
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == {AGENT_SCOPE, *bot_scopes()}
    assert AGENT_STOPPED in manifest["settings"]["event_subscriptions"]["bot_events"]


@pytest.mark.parametrize(("fault", "working", "done"), [(None, "processing", "active"), ("no", "is thinking…", "")])
async def test_an_agent_shows_its_session_or_else_the_status_line(world, slack, fault, working, done):
    slack.scopes = ",".join([AGENT_SCOPE, *bot_scopes()])
    slack.faults["agents.sessions.setStatus"] = [fault]
    await world.restart()
    said = await world.say("hello")
    showing = asyncio.create_task(world.platform.show_working(said.place, said.id))
    await until(lambda: slack.statuses.get(("C1", said.id)) == working)
    showing.cancel()
    await until(lambda: slack.statuses["C1", said.id] == done)


def test_an_agents_dm_is_threads_and_its_stop_button_stops():
    translator = SlackTranslator("T1", "UBOT", "B1", is_agent=True)
    thread = Place("T1", "D1", "1.5")
    assert translator.place("D1", {"ts": "1.5", "user": "U1"}) == thread
    stopped = {"type": AGENT_STOPPED, "channel": "D1", "thread_ts": "1.5", "user": "U1"}
    assert translator.event(stopped, "Ev1") == Command(thread, "Ev1", "U1", "stop")
