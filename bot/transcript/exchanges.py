"""Turns with their messages, as they stand now."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.text.prompts import marked
from bot.text.strings import clip
from storage.conversation.messages import CITATION, StoredMessage
from storage.conversation.steps import without_credentials
from storage.conversation.turns import Turn
from storage.store import Store


@dataclass(frozen=True, slots=True)
class Exchange:
    """One turn: what people asked, and what Baton answered."""

    turn: Turn
    messages: list[StoredMessage]  # without the deleted ones

    @property
    def answer(self) -> str:
        """The turn's answer without its references to messages, which mean nothing outside a request."""
        return CITATION.sub("", answer_of(self.turn))

    @property
    def asked(self) -> str:
        return "\n".join(message.text for message in self.messages if message.id in self.turn.asked)


def answer_of(turn: Turn) -> str:
    texts = (step.text.strip() for step in turn.steps if step.role == "assistant")
    return "\n\n".join(filter(None, texts))


async def load_exchanges(store: Store, turn_ids: Sequence[int], current: Turn | None = None) -> list[Exchange]:
    """Load turns with their messages. `current` stands in for the stored turn with its id."""
    turns = await store.turns.many([number for number in turn_ids if not current or number != current.id])
    for turn in turns.values():
        turn.steps = without_credentials(turn.steps)
    if current:
        turns[current.id] = current
    messages = await store.messages.many([number for turn in turns.values() for number in turn.messages])
    return [
        Exchange(turns[number], [messages[m] for m in turns[number].messages if m in messages and messages[m].text])
        for number in turn_ids
        if number in turns
    ]


def still_standing(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """The exchanges without what was forgotten, and without answers to what was forgotten or deleted."""
    kept = []
    for exchange in exchanges:
        messages = [message for message in exchange.messages if not message.withheld]
        whole = set(exchange.turn.asked) <= {message.id for message in messages} and not exchange.turn.retracted
        kept.append(Exchange(exchange.turn if whole else replace(exchange.turn, steps=[]), messages))
    return kept


def for_helper(exchanges: Sequence[Exchange], earlier: str = "") -> str:
    """The text that a side call reads. It leaves out the notes, so that no profile reaches a summary."""
    lines = [marked("summary", earlier)] if earlier else []
    for exchange in exchanges:
        lines += [marked("message", clip(s.text, 8_000), n=s.id, author=s.author_name) for s in exchange.messages]
        if exchange.answer:
            lines.append(marked("message", clip(exchange.answer, 8_000), n=exchange.turn.asked[-1], author="Baton"))
    return clip("\n".join(lines), 300_000)
