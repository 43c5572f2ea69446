"""Drafts a skill from a thread."""

import asyncio
import unicodedata
from collections.abc import Collection

from pydantic import BaseModel

from bot.commands.call import CommandCall
from bot.commands.parsing import typed_command
from bot.errors import UsageError
from bot.features.skills.library import Skill
from bot.features.skills.skill_file import render
from bot.model.client import BilledTo, ModelClient
from bot.text.prompts import marked, prompt
from bot.text.strings import clip, within
from bot.transcript.exchanges import load_exchanges, still_standing
from bot.transcript.repeats import repeated
from storage.conversation.messages import StoredMessage
from storage.conversation.steps import ToolCall, blocks_in
from storage.credentials import credential_in
from storage.skills import SkillVersion
from storage.sources import Source
from storage.store import Store

MESSAGES = 200  # the latest
MESSAGE_LENGTH = 6_000


class SkillDraft(BaseModel):
    """The helper model's answer."""

    description: str
    instructions: str


async def draft(model: ModelClient, call: CommandCall, name: str, current: Skill | None) -> SkillVersion:
    place = call.place
    store = call.job.db.read
    if not (place.thread or call.channel.partner):
        raise UsageError(
            f"That works inside a thread: type `{call.job.platform.command_prefix}skill save {name}` there."
        )
    stored = await store.messages.after(place, 0)
    messages = [message for message in stored if not message.withheld and not typed_command(message.text)][-MESSAGES:]
    if not messages:
        raise UsageError("I have nothing from this thread to make a skill of. Do the task with me here first.")
    text = within(await _transcript(call, messages), model.budget(place.channel))
    text = f"{marked('reference', clip(current.says.body, 12_000))}\n{text}" if current else text
    text = f"The skill's name: {name}\n{text}"
    billed_to = BilledTo(place, call.person.id, "skill")
    written = await model.ask_helper(prompt("bot.features.skills", "draft"), text, SkillDraft, billed_to)
    if not written:
        raise UsageError(
            "I could not draft it: the model gave no answer, or a spending cap is reached. Try again later."
        )
    description = _visible(written.description)
    body = _visible(written.instructions)
    if not description or not body:
        raise UsageError("I found no procedure in this thread to save.")
    kind = credential_in(f"{description}\n{body}")
    if kind:
        raise UsageError(f"The draft held {kind}, so I dropped it. Delete the message that has it, and try again.")
    own = [message.id for message in messages]
    repeats = await repeated_in(store, f"{description}\n{body}", [*own, *await _drawn_on(call, current)])
    link = call.job.platform.link(place, place.thread or messages[-1].platform_id)
    return SkillVersion(
        *place.parts,
        name=name,
        text=render(
            name, description, body, place.channel, link, is_for_people=bool(current and current.says.is_for_people)
        ),
        person=call.person.id,
        time=call.job.now(),
        sources=sorted({*own, *repeats}),
        repeats=repeats,
    )


async def repeated_in(store: Store, text: str, candidates: Collection[int]) -> list[int]:
    """Those of these messages whose words a skill's text holds."""
    messages = await store.messages.many(candidates)
    texts = {Source("message", message.id): message.text for message in messages.values() if message.text}
    return sorted(source.number for source in await asyncio.to_thread(repeated, texts, text))


async def _drawn_on(call: CommandCall, current: Skill | None) -> set[int]:
    """The messages from elsewhere that may reach a draft: by the skill that it improves, or by Baton's answers."""
    store = call.job.db.read
    numbers: set[int] = set()
    if current and current.owner is not None:
        for version in await store.skills.history(call.place.workspace, current.owner, current.folder):
            numbers.update(version.repeats)
    thread = await store.threads.at(call.place)
    for turn in (await store.turns.since(thread.id, 0))[-MESSAGES:] if thread else ():
        numbers.update(turn.notes.recalled, turn.notes.replies_to, turn.notes.above, turn.sources.messages)
    return numbers


async def _transcript(call: CommandCall, messages: list[StoredMessage]) -> str:
    """The thread as text, with what people wrote after Baton's last answer, where a correction often is."""
    store = call.job.db.read
    lines = [(message.id, 0, message.author_name, message.text) for message in messages]
    thread = await store.threads.at(call.place)
    turns = await store.turns.since(thread.id, messages[0].time - 60) if thread else []
    for exchange in still_standing(await load_exchanges(store, [turn.id for turn in turns])):
        if exchange.answer:
            calls = blocks_in(exchange.turn.steps, ToolCall)
            used = dict.fromkeys(str(c.arguments.get("name")) if c.name == "call_tool" else c.name for c in calls)
            tools = f"[Used the tools {', '.join(used)}]\n" if used else ""
            lines.append((max(exchange.turn.messages), 1, "Baton", tools + exchange.answer))
    return "\n".join(marked("message", clip(text, MESSAGE_LENGTH), author=author) for *_, author, text in sorted(lines))


def _visible(text: str) -> str:
    """What is approved must be what was seen: nothing invisible, and nothing that ends the code block around it."""
    kept = (each for each in text if each in "\n\t\u200c\u200d" or unicodedata.category(each) not in ("Cc", "Cf", "Cs"))
    return "".join(kept).replace("```", "~~~").strip()
