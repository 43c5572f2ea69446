"""An action is the same by whichever way it comes."""

import math
import random
from dataclasses import replace
from typing import Literal

import pytest

from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider, calls
from bot.commands.arguments import arguments_of, read_arguments
from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import action
from bot.errors import UsageError
from bot.events import Deletion, File, Reaction
from bot.settings import Settings


async def ask_about_a_file(chat, call):
    chat.platform.files["notes.txt"] = b"Glaze notes."
    message = chat.platform.write("what is in this?", "alice", "general", to_baton=True)
    chat.model.script = [call]
    await chat.deliver(replace(message, files=(File("F1", "notes.txt", "text/plain", 12, ""),)))


@pytest.mark.parametrize(
    ("call", "receipt"),
    [
        (calls("command", line="remember The clay is red"), "I noted this"),
        (calls("remember", text="The clay is red"), "I noted this"),
        (calls("command", line="schedule in 2 hours: check the clay"), "Scheduled #1"),
        (calls("schedule", when="in 2 hours", task="check the clay"), "Scheduled #1"),
        (calls("command", line='watch "clay"'), "Watch #1"),
    ],
    ids=["remember line", "remember tool", "schedule line", "schedule tool", "watch line"],
)
async def test_after_a_file_the_same_change_needs_the_same_approval(chat, posted, call, receipt):
    await ask_about_a_file(chat, call)
    assert not posted(receipt)
    [offer] = posted("text from outside")
    await chat.press(offer, "Approve")
    await chat.press(offer, "Approve")
    [done] = posted(receipt)
    assert done.buttons[0].label.startswith("Undo")


@pytest.mark.parametrize(
    "call", [calls("remember", text="The clay is red"), calls("command", line="remember The clay is red")]
)
async def test_what_the_model_saves_stays_in_its_channel_by_either_tool(chat, call):
    chat.model.script = [call]
    await chat.ask("The clay is red")
    entry = await chat.baton.db.read.entries.get(1)
    assert (entry.owner, entry.is_instruction) == ("general", False)


async def test_a_ticket_number_in_a_fact_is_not_taken_for_an_entry(chat, act):
    pinned = await chat.say("The kiln is fired on Tuesdays")
    await chat.deliver(Reaction(pinned.place, "r", pinned.id, "alice", "pushpin", True))
    await chat.deliver(Deletion(pinned.place, pinned.id))
    await chat.ask("!remember Ticket #1 blocks the glaze order")
    for line in "memory", "memory history 1":
        _, result = await act("what do you remember?", "command", {"line": line})
        assert not result.is_error and chat.last.text == "OK"
    assert (await chat.baton.db.read.turns.get(1)).sources.entries == {2}


@pytest.mark.parametrize("ending", ["?", ".", "!", ":", "？"])
@pytest.mark.parametrize(
    ("line", "reply"),
    [
        ("watch list", "You have no watch"),
        ("schedule list", "Nothing is scheduled"),
        ("skill list", "no skills here"),
        ("memory list", "Nothing is saved"),
        ("profile show", "profile is empty"),
    ],
)
async def test_punctuation_after_a_verb_changes_nothing(chat, line, reply, ending):
    await chat.ask(f"!{line}{ending}")
    assert reply in chat.last.text


async def test_a_condition_may_begin_with_a_verb_of_watch(chat):
    await chat.ask("!watch stop orders from customers")
    assert "meets this: stop orders from customers" in chat.last.text


async def test_a_switch_holds_for_the_command_the_line_and_the_tool(tmp_path):
    model = ScriptedProvider([calls("command", line="schedule in 1 hour: rest")])
    async with open_chat(Settings(home=tmp_path, semantic=False, tools_off="schedule"), model.models) as chat:
        await chat.ask("remind me")
        assert "switched off" in model.shown and "schedule" not in {tool.name for tool in model.requests[0].tools}
        await chat.ask("!schedule in 1 hour: rest")
        assert "switched off" in chat.last.text


async def test_a_scheduled_run_sets_no_watch(chat):
    await chat.ask("!schedule in 1 hour: look at the kiln")
    chat.model.script = [calls("command", line='watch "kiln"')]
    await chat.tick(days=1)
    assert "cannot schedule another" in chat.model.shown


async def test_help_and_the_audit_read_the_declarations(chat):
    await chat.ask("!help memory")
    assert "`!memory edit NUMBER TEXT`: Change an entry's text." in chat.last.text and "accept" not in chat.last.text
    await chat.ask("!remember 4711 opens the shed")
    await chat.ask("!memory remove #1")
    events = await chat.baton.db.read.audit.commands("memory", 0, math.inf)
    assert [event.action for event in events] == ["command help", "command remember", "command forget 1"]


async def test_a_refusal_inside_the_commit_takes_the_change_back(tmp_path):
    @action("rename")
    async def rename(call: CommandCall, name: str) -> Receipt:
        """Rename this channel."""
        commit = await call.begin()
        await commit.tx.channels.put(replace(call.channel, name=name))
        raise UsageError("Not today.")

    async with open_chat(Settings(home=tmp_path, semantic=False), ScriptedProvider().models, commands=[rename]) as chat:
        await chat.ask("!rename lobby")
        assert chat.last.text == "Not today."
        assert (await chat.baton.db.read.channels.get("memory", "general")).name == "general"


@pytest.mark.parametrize("seed", range(5))
def test_typed_values_are_read_back(seed):
    async def handler(call, number: int, numbers: list[int], state: Literal["on", "off"], text: str): ...

    rng = random.Random(seed)
    for _ in range(200):
        values = {
            "number": rng.randrange(10**15),
            "numbers": [rng.randrange(100) for _ in range(rng.randint(1, 4))],
            "state": rng.choice(["on", "off"]),
            "text": "".join(rng.choices("a#1 :\n,é", k=rng.randint(0, 12))).join("xy"),
        }
        numbers = rng.choice([", ", " and ", " #"]).join(map(str, values["numbers"]))
        typed = f"{rng.choice(['', '#'])}{values['number']} {numbers} {values['state'].upper()} {values['text']}"
        assert read_arguments(arguments_of(handler), typed) == values
