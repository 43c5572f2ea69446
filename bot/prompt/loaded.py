"""A thread's messages and memory as loaded for a request, filtered by audience and trimmed to the token budget."""

from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from functools import lru_cache
from pathlib import Path
from zoneinfo import ZoneInfo

import structlog

from bot.prompt.citations import SourcedMessage
from bot.prompt.refresh import quotes
from bot.text.excerpts import excerpt
from bot.text.strings import tokens, within
from bot.transcript.exchanges import Exchange
from storage.conversation.messages import StoredMessage
from storage.conversation.steps import Block, Step, Thinking, ToolResult
from storage.conversation.threads import Thread, ThreadContext
from storage.conversation.turns import Turn
from storage.files.decoding import decode
from storage.files.layout import folder, stamp
from storage.files.listfile import normalise
from storage.memory.entries import Entry, EntryKind
from storage.places import Channel
from storage.sources import Source

# Shares of the context budget.
INSTRUCTIONS_SHARE = 0.15
MEMORY_SHARE = 0.15
SUMMARY_SHARE = 0.2
TURN_SHARE = 0.3  # everything that people wrote in one turn
CHATTER_SHARE = 0.15  # the part of that which was not addressed to Baton
FILES_SHARE = 0.25  # one message's files
REFERENCES_SHARE = 0.15

RECALLED_FROM = 4_000  # characters
RECALLED_LENGTH = 600  # characters
LINKS_FROM = 16_000  # tokens of budget. Below it, a link is not worth its room: the reference becomes one anyway
SHORT_RESULT = 300  # characters; a reference would save nothing
UNREADABLE = "This does not exist, or may not be read from here. Say so."
_LINKED = {"message": "message", "memory": "entry", "thread": "result"}  # kinds of reference, as kinds of source

_excerpt = lru_cache(maxsize=512)(excerpt)  # every request lays out all earlier turns again


@dataclass(slots=True, kw_only=True)
class LoadedContext:
    """Everything that goes into one request, read from the database."""

    here: Channel
    context: ThreadContext
    budget: int
    instructions: list[str]
    entries: dict[int, Entry]
    ledger: list[Thread]
    summary: str
    exchanges: list[Exchange]
    files: dict[int, list[Block]]  # by message
    references: dict[str, str]
    # Referenced threads with a result. An empty one passes for deleted.
    concluded: set[int] = field(default_factory=set)
    sources: dict[int, SourcedMessage]  # messages that are recalled, pointed at, restated or found by a tool
    reach: str = ""  # which channels may be read from here
    laid_out: dict[int, list[Step]] = field(default_factory=dict)  # finished turns, until a reset

    def held(self, ids: list[int]) -> list[Entry]:
        return [self.entries[number] for number in ids if number in self.entries]

    @property
    def quoted(self) -> dict[Source, str]:
        """The texts from outside the thread's own turns that an answer may repeat."""
        entries = {Source("entry", e.id): e.text for e in self.entries.values() if e.kind == EntryKind.MEMORY}
        results = {Source("result", other.id): other.result for other in self.ledger}
        texts = {}
        for key, text in self.references.items():
            kind, number = key.split(":")
            if kind in _LINKED and (kind != "thread" or int(number) in self.concluded):
                texts[Source(_LINKED[kind], int(number))] = text
        return entries | results | texts | {Source("message", message.id): message.text for message in self.brought_in}

    @property
    def brought_in(self) -> list[StoredMessage]:
        """The messages from outside the thread's turns that are shown unasked."""
        live = [
            number for exchange in self.exchanges if self.has_notes(exchange) for number in exchange.turn.notes.recalled
        ]
        live += [number for exchange in self.exchanges for number in pointed_at_by(exchange.turn)]
        return [self.sources[number].message for number in live if number in self.sources]

    def zone_of(self, exchange: Exchange) -> tzinfo:
        name = exchange.turn.notes.zone
        return ZoneInfo(name) if name else UTC

    def recalled_for(self, exchange: Exchange) -> list[tuple[StoredMessage, str]]:
        messages = [self.sources[number].message for number in exchange.turn.notes.recalled if number in self.sources]
        return [(message, _recalled_text(message, exchange)) for message in messages]

    def as_recalled(self, source: SourcedMessage, exchange: Exchange) -> str:
        message = source.message
        cut = f"read ref {message.ref} for all of it" if len(message.text) > RECALLED_LENGTH else ""
        left_out = {} if self.budget >= LINKS_FROM else {"link": ""}
        if exchange.messages and exchange.messages[0].place == message.place:  # this thread needs no address
            left_out = {"channel": "", "link": ""}
        files = " ".join(f"f{number}" for number in message.files)  # it may have been recalled for what they hold
        text = _recalled_text(message, exchange)
        return source.quoted("recalled", text, self.zone_of(exchange), cut=cut, files=files, **left_out)

    def pointed_at(self, exchange: Exchange) -> list[tuple[StoredMessage, str]]:
        """What a turn's askers replied to, or wrote right under."""
        messages = [self.sources[number].message for number in pointed_at_by(exchange.turn) if number in self.sources]
        room = int(self.budget * REFERENCES_SHARE / max(len(messages), 1))
        return [(message, within(message.text, room, f"; read ref {message.ref} for them")) for message in messages]

    def referenced(self, exchange: Exchange) -> dict[str, str]:
        """What a turn's links and references lead to, by key."""
        keys = exchange.turn.notes.references
        room = int(self.budget * REFERENCES_SHARE / max(len(keys), 1))
        return {key: within(self.references.get(key, UNREADABLE), room) for key in keys}

    def attached(self, exchange: Exchange) -> list[Block]:
        messages = dict.fromkeys([*pointed_at_by(exchange.turn), *(message.id for message in exchange.messages)])
        return [block for number in messages for block in self.files.get(number, ())]

    def restated_for(self, exchange: Exchange) -> list[tuple[str, StoredMessage, str]]:
        restated = exchange.turn.notes.restated
        if not restated:
            return []
        return list(quotes(restated, {n: self.sources[n].message for n in restated.messages if n in self.sources}))

    def has_notes(self, exchange: Exchange) -> bool:
        return exchange.turn.id >= self.context.reset_at[0]

    def clipped_texts(self, exchange: Exchange) -> dict[int, str]:
        """Each message's text. Short ones stay whole, and long ones share what room is left."""
        room = int(self.budget * TURN_SHARE)
        texts = {}
        for index, message in enumerate(sorted(exchange.messages, key=lambda stored: len(stored.text))):
            fair = max(40, room // (len(exchange.messages) - index))
            texts[message.id] = within(message.text, fair, f"; read ref m{message.id} for them")
            room -= tokens(texts[message.id]) if index + 1 < len(exchange.messages) else 0
        return texts

    def steps(self, exchange: Exchange) -> list[Step]:
        """A turn's steps as the model sees them again.

        A thinking block is bound to everything before it, so a reset drops those that there are.
        """
        turn = exchange.turn
        steps = []
        results = 0
        for index, step in enumerate(turn.steps):
            content = []
            for block in step.content:
                if isinstance(block, ToolResult):
                    if (turn.id, index) < self.context.cleared and len(block.text) > SHORT_RESULT:
                        block = replace(block, text=f"[Cleared to save room. Read ref t{turn.id}.{results} for it.]")
                    results += 1
                if not isinstance(block, Thinking) or (turn.id, index) >= self.context.reset_at:
                    content.append(block)
            if content:
                steps.append(Step(step.role, content))
        return steps


def pointed_at_by(turn: Turn) -> list[int]:
    return [*turn.notes.above, *turn.notes.replies_to]


def _recalled_text(message: StoredMessage, exchange: Exchange) -> str:
    if len(message.text) <= RECALLED_LENGTH:
        return message.text
    return _excerpt(message.text[:RECALLED_FROM], exchange.asked[-RECALLED_FROM:], RECALLED_LENGTH)


log = structlog.get_logger()


def instructions(home: Path, here: Channel) -> list[str]:
    paths = home / "AGENTS.md", folder(home, here.workspace, here.id) / "AGENTS.md"
    texts = [_read(path, stamp(path)) for path in paths]
    return [text for text in texts if text]


@lru_cache(maxsize=1024)
def _read(path: Path, version: str) -> str:
    try:
        return normalise(decode(path.read_bytes())) if version else ""
    except OSError as error:
        log.warning("cannot read a file", path=str(path), reason=error.strerror)
        return ""
