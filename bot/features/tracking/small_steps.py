"""Reads a batch with a small model, which can answer one short question at a time but cannot write a list.

An item's text is then its message's own words, and its owner is found by rule.
"""

from dataclasses import dataclass, field
from typing import Literal, TypeVar

from pydantic import BaseModel

from bot.features.tracking.reading import Batch, BatchReading, ItemUpdate, NewItem
from bot.model.client import BilledTo, ModelClient
from bot.text.prompts import prompt
from bot.text.strings import shorten, tokens
from bot.text.words import holds_phrase
from storage.conversation.messages import StoredMessage
from storage.index.terms import terms
from storage.items import ItemKind

S = TypeVar("S", bound=BaseModel)

MESSAGE_LENGTH = 500  # characters
MAX_COMPARED = 2  # earlier items, for one message
SHARED_WORDS = 2  # that make an item from another thread worth comparing


class MessageKind(BaseModel):
    """What one message is."""

    label: Literal["chat", "news", "opinion", "decision", "promise", "question"]


class MessageEffect(BaseModel):
    """What a later message does to an earlier one."""

    effect: Literal["unrelated", "comments", "answers", "replaces"]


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
        label = (await self._ask("small-kind", _line(message), MessageKind)).label
        mentioned = [each for each in self.batch.people.values() if holds_phrase(message.text, f"@{each.name}")]
        # It often takes a question for an opinion, and a mention that has been read no longer stands in for one.
        if mentioned and label not in ("decision", "promise") and any(mark in message.text for mark in "?？؟"):
            label = "question"
        for earlier in self._candidates(message, label):
            pair = f"Earlier {earlier.kind}, {_line(earlier.message)}\nLater, {_line(message)}"
            effect = (await self._ask("small-effect", pair, MessageEffect)).effect
            if effect == "replaces" or (effect == "answers" and earlier.kind != ItemKind.DECISION):
                change: Literal["replaced", "done"] = "replaced" if earlier.kind == ItemKind.DECISION else "done"
                reading.updates.append(ItemUpdate(id=earlier.id, ref=message.ref, change=change))
                self._live.remove(earlier)
        if label != "decision" and label != "promise" and label != "question":
            return
        item = NewItem(id=f"n{message.id}", ref=message.ref, kind=label, text=message.text)
        if label == "question":
            item.owner = mentioned[0].name if mentioned else ""
        elif label == "promise":
            deadline = await self._ask("small-due", _line(message), Deadline)
            item.due = deadline.day if holds_phrase(message.text, deadline.words) else ""
        reading.items.append(item)
        self._live.append(_LiveItem(item.id, label, message))

    def _candidates(self, message: StoredMessage, label: str) -> list[_LiveItem]:
        """The items that a message is most likely to close: those of its thread, and those that share words with it."""
        if label == "question":
            return []
        words = set(terms(message.text))
        scored = []
        for item in self._live:
            if item.kind == ItemKind.DECISION and label != "decision":
                continue
            if item.kind == ItemKind.PROMISE and item.message.author != message.author:
                continue
            is_in_thread = item.message.place == message.place
            shared = len(words.intersection(terms(item.message.text)))
            if is_in_thread or shared >= SHARED_WORDS:
                scored.append(((is_in_thread, shared, item.message.time), item))
        return [item for _, item in sorted(scored, key=lambda pair: pair[0], reverse=True)[:MAX_COMPARED]]

    async def _ask(self, name: str, text: str, shape: type[S]) -> S:
        instructions = prompt("bot.features.tracking", name)
        self.spent += tokens(instructions + text)
        answer = await self.model.ask_helper(instructions, text, shape, self.billed_to)
        if not answer:
            raise _NoAnswer
        return answer


def _line(message: StoredMessage) -> str:
    return f"{shorten(message.author_name, 40)}: {shorten(message.text, MESSAGE_LENGTH)}"
