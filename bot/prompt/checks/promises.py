"""A strong helper reads a reply for deeds and promises that no tool call stands behind."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from bot.model.client import BilledTo, ModelClient
from bot.prompt.checks.claims import claims_in
from bot.prompt.checks.deadline import ask_briefly
from bot.text.prompts import marked, prompt
from bot.text.strings import shorten
from bot.tools.outcomes import ANSWERED, calls_that
from storage.conversation.turns import Turn

READ_AT_EACH_END = 6  # sentences. Promises open or close a reply
SENTENCE_LENGTH = 240  # characters
CALL_LENGTH = 160
LISTED_CALLS = 20


class ReplyReading(BaseModel):
    """What the helper found in a reply."""

    unbacked: list[int]
    declines_or_asks: bool
    only_confirms: bool


@dataclass(frozen=True, kw_only=True)
class Promises:
    """What the helper found in a reply. By default, nothing."""

    was_read: bool = False
    unbacked: frozenset[str] = frozenset()  # sentences
    declines_or_asks: bool = False
    only_confirms: bool = False


async def read_promises(model: ModelClient, reply: str, turns: Sequence[Turn], billed_to: BilledTo) -> Promises:
    """Have the helper read the reply of the last of a thread's turns. A small one would miss half, and is not asked."""
    sentences = [claim.sentence for claim in claims_in(reply)]
    if not sentences or model.helper(billed_to.place.channel).is_small:
        return Promises()
    sentences = sentences[:READ_AT_EACH_END] + sentences[READ_AT_EACH_END:][-READ_AT_EACH_END:]
    calls = [
        f"{turn.notes.outcomes[call.id]}: {call.name} {json.dumps(call.arguments, ensure_ascii=False)[:CALL_LENGTH]}"
        for turn in turns
        for call in calls_that(turn, ANSWERED)
    ]
    numbered = [f"{number}. {shorten(sentence, SENTENCE_LENGTH)}" for number, sentence in enumerate(sentences, 1)]
    text = marked("notes", "\n".join(calls[-LISTED_CALLS:]) or "No call changed anything.")
    text += marked("message", "\n".join(numbered))
    reading = await ask_briefly(model, prompt("bot.prompt", "promises"), text, ReplyReading, billed_to)
    if not reading:
        return Promises()
    return Promises(
        was_read=True,
        unbacked=frozenset(sentence for number, sentence in enumerate(sentences, 1) if number in reading.unbacked),
        declines_or_asks=reading.declines_or_asks,
        only_confirms=reading.only_confirms,
    )
