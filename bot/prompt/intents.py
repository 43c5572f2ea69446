"""What a message asks for. The helper says which kind, and this table says what that means for a turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from bot.model.client import BilledTo, ModelClient
from bot.prompt.checks.deadline import ask_briefly
from bot.text.prompts import marked, prompt
from bot.text.strings import clip
from bot.tools.tool import Tool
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
    "unsure": UNKNOWN,
    "question": Intent(is_plain=True, is_about_team=True),
    "chat": Intent(is_plain=True),
    "catchup": Intent(tools=("read_messages",), needs_recall=False),
    "open_items": Intent(tools=("list_items",)),
    "about_you": Intent(tools=("about_baton",)),
    "reminder": _change("schedule", command="schedule WHEN: TASK"),
    # A small helper often takes one of these two for the other.
    "remember": _change("remember", "correct_fact", command="remember TEXT"),
    "correct": _change("correct_fact", "remember", command="memory edit NUMBER TEXT"),
    "forget": _change("forget_fact", command="forget WORDS"),
    "preference": _change("add_to_profile", command="profile add TEXT"),
    "note": _change("notify", wording="tell NAME that …"),
    "watch": _change("watch_for", command="watch TOPIC"),
    "file": Intent(tools=("write_file",), is_change=True, wording="write a file NAME with …"),
    "manage": Intent(tools=("command", "post"), is_change=True, command="help"),
    "any_change": Intent(is_change=True, command="help"),
}


class IntentReading(BaseModel):
    """The kind of request."""

    asks_for: Literal[
        "unsure",
        "question",
        "chat",
        "catchup",
        "open_items",
        "about_you",
        "reminder",
        "remember",
        "correct",
        "forget",
        "preference",
        "note",
        "watch",
        "file",
        "manage",
    ]


def intent_of(turn: Turn) -> Intent:
    return INTENTS.get(turn.notes.intent, UNKNOWN)


async def read_intent(model: ModelClient, message: str, answer_before: str, billed_to: BilledTo) -> str:
    """The name of a message's intent. "Yes, please" has one only with the answer before it."""
    lines = [marked("notes", f"The assistant had said: {answer_before[-ANSWER_LENGTH:]}")] if answer_before else []
    lines.append(marked("message", clip(message, READ_LENGTH)))
    instructions = prompt("bot.prompt", "intent")
    text = "\n".join(lines)
    if model.main(billed_to.place.channel).is_small:  # however slow, this is quicker than the prompt with every tool
        reading = await model.ask_helper(instructions, text, IntentReading, billed_to)
    else:
        reading = await ask_briefly(model, instructions, text, IntentReading, billed_to)
    if not reading:
        return "unsure"
    if reading.asks_for == "manage" and model.helper(billed_to.place.channel).is_small:
        return "any_change"  # a small helper gives the widest kind to other changes too
    return reading.asks_for
