"""Reads a batch with a small model, which can answer one short question at a time but cannot write a list.

An item's text is then its message's own words, and its owner is found by rule.
"""

import json
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from pydantic import BaseModel

from bot.features.tracking.reading import Batch, BatchReading, ItemUpdate, NewItem
from bot.model.client import BilledTo, ModelClient
from bot.retrieval.asking import is_question
from bot.text.prompts import prompt
from bot.text.strings import sentences, shorten, tokens
from bot.text.words import holds_phrase
from storage.conversation.messages import StoredMessage
from storage.index.terms import mentions, terms
from storage.items import ItemKind

S = TypeVar("S", bound=BaseModel)

MESSAGE_LENGTH = 500  # characters
FEWEST_TERMS = 2  # a shorter message, such as "OK, thanks", would say nothing as an item
MAX_COMPARED = 2  # earlier items, for one message
# An item from another thread is worth comparing if it shares this many words, and this much of the shorter text.
SHARED_WORDS = 2
SHARED_PART = 1 / 3
# Given several effects to choose from, it finds one in nearly every pair of messages.
CLOSING_QUESTIONS: dict[str, str] = {
    ItemKind.DECISION: "Does the later message cancel or change the earlier decision?",
    ItemKind.PROMISE: "Does the later message say that the promised task is finished?",
    ItemKind.QUESTION: "Does the later message answer the earlier one?",
}


class MessageKind(BaseModel):
    """What one message is."""

    type: Literal["decision", "promise", "request", "progress", "opinion", "social"]


class YesOrNo(BaseModel):
    """The answer."""

    answer: Literal["no", "yes"]


class Deadline(BaseModel):
    """When a promise is due."""

    words: str
    day: Literal[
        "none", "today", "tomorrow", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
    ]


class _NoAnswer(Exception):
    """The helper failed, so the whole batch waits."""


@dataclass(frozen=True)
class _LiveItem:
    id: str  # as a reading names it
    kind: str
    message: StoredMessage


@dataclass
class SmallSteps:
    """Puts together the reading of one batch."""

    model: ModelClient
    batch: Batch
    billed_to: BilledTo
    spent: int = 0  # input tokens
    _live: list[_LiveItem] = field(default_factory=list)

    async def read(self) -> BatchReading | None:
        self._live = [_LiveItem(f"i{item.number}", item.kind, item.message) for item in self.batch.items]
        reading = BatchReading(items=[], updates=[])
        try:
            for message in self.batch.messages:
                await self._read_message(message, reading)
        except _NoAnswer:
            return None
        return reading

    async def _read_message(self, message: StoredMessage, reading: BatchReading) -> None:
        kind = await self._kind_of(message)
        for earlier in self._candidates(message, kind):
            if await self._closes(earlier, message):
                change: Literal["replaced", "done"] = "replaced" if earlier.kind == ItemKind.DECISION else "done"
                reading.updates.append(ItemUpdate(id=earlier.id, ref=message.ref, change=change))
                self._live.remove(earlier)
        if kind == "none":
            return
        item = NewItem(id=f"n{message.id}", ref=message.ref, kind=kind, text=message.text)
        if kind == "question":
            names = (person.name for person in self.batch.people.values())
            item.owner = next((name for name in names if holds_phrase(message.text, f"@{name}")), "")
        elif kind == "promise":
            item.due = await self._due(message)
        reading.items.append(item)
        self._live.append(_LiveItem(item.id, kind, message))

    async def _kind_of(self, message: StoredMessage) -> Literal["none", "decision", "promise", "question"]:
        if len(set(terms(message.text))) < FEWEST_TERMS:
            return "none"
        label = (await self._ask("small-kind", _line(message), MessageKind)).type
        # It takes many a question for something else, so the mark decides.
        if any(map(is_question, sentences(message.text))):
            return "none" if label == "social" and not mentions(message.text) else "question"
        if label == "request":
            return "question"
        if label == "promise" or label == "decision":
            return label
        return "none"

    async def _due(self, message: StoredMessage) -> str:
        deadline = await self._ask("small-due", _line(message), Deadline)
        if not holds_phrase(message.text, deadline.words):
            return ""
        is_date = any(character.isdigit() for character in deadline.words)  # for which it makes up a weekday
        return deadline.words if is_date else deadline.day

    def _candidates(self, message: StoredMessage, kind: str) -> list[_LiveItem]:
        """The items that a message is most likely to close: those of its thread, and those that share words with it."""
        if kind == ItemKind.QUESTION or any(map(is_question, sentences(message.text))):
            return []
        words = set(terms(message.text))
        scored = []
        for item in self._live:
            is_own = item.message.author == message.author
            if item.kind == ItemKind.DECISION and kind != ItemKind.DECISION:
                continue
            if item.kind == ItemKind.PROMISE and (not is_own or kind == ItemKind.PROMISE):
                continue
            is_in_thread = item.message.place == message.place
            its_words = set(terms(item.message.text))
            shared = len(words & its_words)
            is_alike = shared >= max(SHARED_WORDS, SHARED_PART * min(len(words), len(its_words)))
            if is_in_thread or is_alike or self._follows(message, item):
                scored.append(((is_in_thread, shared, item.message.time), item))
        return [item for _, item in sorted(scored, key=lambda pair: pair[0], reverse=True)[:MAX_COMPARED]]

    def _follows(self, message: StoredMessage, item: _LiveItem) -> bool:
        """Whether someone else has written it right under a question. Not everyone answers in a thread."""
        shown = [*self.batch.earlier, *self.batch.messages]
        above = [other for other in shown if other.channel == message.channel and other.time < message.time]
        is_next = bool(above) and above[-1].id == item.message.id
        return is_next and item.kind == ItemKind.QUESTION and item.message.author != message.author

    async def _closes(self, item: _LiveItem, message: StoredMessage) -> bool:
        text = f"Earlier, {_line(item.message)}\nLater, {_line(message)}\n{CLOSING_QUESTIONS[item.kind]}"
        return (await self._ask("small-effect", text, YesOrNo)).answer == "yes"

    async def _ask(self, name: str, text: str, shape: type[S]) -> S:
        instructions = prompt("bot.features.tracking", name)
        self.spent += tokens(instructions + text + json.dumps(shape.model_json_schema()))
        answer = await self.model.ask_helper(instructions, text, shape, self.billed_to)
        if not answer:
            raise _NoAnswer
        return answer


def _line(message: StoredMessage) -> str:
    return f"{shorten(message.author_name, 40)}: {shorten(message.text, MESSAGE_LENGTH)}"
