"""What a message asks for. The helper says which kind, and this table says what that means for a turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from bot.model.client import BilledTo, ModelClient
from bot.model.side_calls import example_turn
from bot.prompt.checks.deadline import ask_briefly
from bot.text.prompts import marked, prompt
from bot.text.strings import clip
from bot.tools.tool import Tool
from storage.conversation.steps import Step
from storage.conversation.turns import Turn

READ_LENGTH = 600  # characters of the message, from its start and its end
ANSWER_LENGTH = 160  # characters of the answer before it


@dataclass(frozen=True, kw_only=True)
class Intent:
    """One kind of request."""

    tools: tuple[str, ...] = ()  # all that a small model gets for it
    is_plain: bool = False  # a small model gets only the tools that no kind names, such as a plugin's
    is_about_team: bool = False  # its answer needs a source
    is_change: bool = False
    is_listing: bool = False  # only its tool can answer it. Shown recalled messages, a small model makes do with them
    needs_recall: bool = True  # False if a small model need not read the recalled messages
    command: str = ""  # what people can type instead
    wording: str = ""  # or else, how to ask again

    def among(self, tools: Sequence[Tool]) -> list[Tool]:
        """The tools that a small model is offered. With many, it picks the wrong one, or none."""
        if self.is_plain:
            named = {name for intent in INTENTS.values() for name in intent.tools}
            return [tool for tool in tools if tool.name not in {*named, "search_history"}]
        return [tool for tool in tools if tool.name in self.tools] or list(tools)


def _change(*tools: str, command: str = "", wording: str = "") -> Intent:
    return Intent(tools=tools, is_change=True, needs_recall=False, command=command, wording=wording)


UNKNOWN = Intent()
INTENTS = {
    "none_of_these": UNKNOWN,
    "look_up_answer": Intent(is_plain=True, is_about_team=True),
    "chat": Intent(is_plain=True),
    "catch_up": Intent(tools=("read_messages",), is_listing=True),
    "list_open_tasks": Intent(tools=("list_items",), is_listing=True),
    "explain_abilities": Intent(tools=("about_baton",)),
    "set_reminder": _change("schedule", command="schedule WHEN: TASK"),
    # A small helper often takes one of these two for the other.
    "save_fact": _change("remember", "correct_fact", command="remember TEXT"),
    "update_fact": _change("correct_fact", "remember", command="memory edit NUMBER TEXT"),
    "forget_fact": _change("forget_fact", command="forget WORDS"),
    "add_to_profile": _change("add_to_profile", command="profile add TEXT"),
    "tell_colleague": _change("notify", wording="tell NAME that …"),
    "watch_topic": _change("watch_for", command="watch TOPIC"),
    "create_file": Intent(tools=("write_file",), is_change=True, wording="write a file NAME with …"),
    "run_command": Intent(tools=("command", "post"), is_change=True, command="help"),
    "any_change": Intent(is_change=True, command="help"),
}


class IntentReading(BaseModel):
    """The kind of request."""

    # A small model goes by these names more than by any description, so each says what is to be done.
    action: Literal[
        "none_of_these",
        "look_up_answer",
        "chat",
        "catch_up",
        "list_open_tasks",
        "explain_abilities",
        "set_reminder",
        "save_fact",
        "update_fact",
        "forget_fact",
        "add_to_profile",
        "tell_colleague",
        "watch_topic",
        "create_file",
        "run_command",
    ]


# Made up, for a small helper.
_EXAMPLES = (
    ("who has the van keys?", "look_up_answer"),
    ("ping me at 4 about the bins", "set_reminder"),
    ("tell Raj that the van comes at 5", "tell_colleague"),
    ("what did I miss in #garden?", "catch_up"),
    ("for the record: the shed code is 12", "save_fact"),
    ("what is still on my plate?", "list_open_tasks"),
    ("the shed is blue now, can you update that?", "update_fact"),
    ("I like short answers", "add_to_profile"),
    ("drop what you saved about the shed", "forget_fact"),
    ("alert me whenever frost comes up", "watch_topic"),
    ("Wie teuer war der Zaun?", "look_up_answer"),
    ("put that in a CSV", "create_file"),
    ("thanks!", "chat"),
    ("Dis à Kim que la réunion est annulée", "tell_colleague"),
    ("what does Raj still owe?", "list_open_tasks"),
    ("Quelles décisions a-t-on prises dans #garden ?", "list_open_tasks"),
    ("sum up https://chat.example/1", "look_up_answer"),
    ("what can you do?", "explain_abilities"),
    ("I was on holiday, what happened here?", "catch_up"),
    ("your note on the choir is wrong, it's at 7", "update_fact"),
    ("has Ana promised anything?", "list_open_tasks"),
    ("I need a packing list as a file", "create_file"),
    ("cancel my reminder", "run_command"),
    ("from now on use metric units", "add_to_profile"),
    ("post a digest every day", "set_reminder"),
    ("Olvida cuándo es el coro", "forget_fact"),
    ("draft an email to the landlord", "chat"),
    ("Merk dir, dass das Boot blau ist", "save_fact"),
    ("which paint did we pick, and why?", "look_up_answer"),
)


def intent_of(turn: Turn) -> Intent:
    return INTENTS.get(turn.notes.intent, UNKNOWN)


def intent_examples() -> list[Step]:
    steps = []
    for message, action in _EXAMPLES:
        steps += example_turn(marked("message", message), IntentReading.model_validate({"action": action}))
    return steps


async def read_intent(model: ModelClient, message: str, answer_before: str, billed_to: BilledTo) -> str:
    """The name of a message's intent. "Yes, please" has one only with the answer before it."""
    channel = billed_to.place.channel
    lines = [marked("notes", f"The assistant had said: {answer_before[-ANSWER_LENGTH:]}")] if answer_before else []
    lines.append(marked("message", clip(message, READ_LENGTH)))
    instructions = prompt("bot.prompt", "intent")
    text = "\n".join(lines)
    examples = intent_examples() if model.helper(channel).is_small else []
    if model.main(channel).is_small:  # however slow, this is quicker than the prompt with every tool
        reading = await model.ask_helper(instructions, text, IntentReading, billed_to, examples=examples)
    else:
        reading = await ask_briefly(model, instructions, text, IntentReading, billed_to, examples=examples)
    if not reading:
        return "none_of_these"
    if reading.action == "run_command" and model.helper(channel).is_small:
        return "any_change"  # a small helper gives the widest kind to other changes too
    return reading.action
