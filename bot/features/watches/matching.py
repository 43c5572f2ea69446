"""Whether a message matches a watch: by its words as a reader sees them, or as the helper model judges."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from pydantic import BaseModel

from bot.model.client import BilledTo, ModelClient
from bot.text.paging import head
from bot.text.prompts import marked, prompt
from bot.text.strings import tokens
from bot.text.words import holds_phrase
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.places import Place
from storage.watches import Watch

PIECE_TOKENS = 1_000  # of a long message, which is judged in pieces
OVERLAP = 150  # characters, so that no sentence is lost between two pieces
CALL_TOKENS = 12_000

_LINK = re.compile(r"\[([^][\n]++)\]\([^()\s]++\)")
_UNSEEN = re.compile(r"^[ \t]*+>++|\|\||[*~`\\\u00ad\u200b-\u200f\u2060\ufe0f\ufeff]", re.MULTILINE)
_TYPED = str.maketrans("‘’‚ʼ′´“”„«»‐‑‒–—−_", "''''''\"\"\"\"\"------ ")


class Matches(BaseModel):
    """The messages that meet a condition."""

    numbers: list[int]


def may_match(message: StoredMessage, watch: Watch) -> bool:
    """Whether a message has a watch's words, or is one that the helper model should judge for it."""
    return _counts(message, watch) and (not watch.is_literal or has_words(message.text, watch.text))


def _counts(message: StoredMessage, watch: Watch) -> bool:
    """Whether a watch may fire on a message: someone else wrote it, and it stands.

    A post of Baton's that was fetched later is stored like a bot's, and a tool's result has no author.
    """
    is_batons = message.author_kind == AuthorKind.BOT and (message.author_name == "Baton" or not message.author)
    is_written = message.author_kind in (AuthorKind.PERSON, AuthorKind.BOT) and not is_batons
    return is_written and message.author != watch.person and bool(message.text) and not message.withheld


def has_words(text: str, phrase: str) -> bool:
    """Whether a text holds a phrase, as it is typed or as it is read."""
    return holds_phrase(text, phrase) or holds_phrase(_as_read(text), _as_read(phrase))


@lru_cache(maxsize=256)  # the same messages are held against each of a channel's watches
def _as_read(text: str) -> str:
    """A text without its emphasis, its links' addresses and its invisible characters, and with plain punctuation."""
    return unicodedata.normalize("NFKC", _UNSEEN.sub("", _LINK.sub(r"\1", text)).translate(_TYPED))


def room_for(model: ModelClient, watch: Watch) -> int:
    """How many tokens of messages one call to the helper judges."""
    return min(CALL_TOKENS, model.budget(watch.channel) // 2)


async def judge(model: ModelClient, watch: Watch, news: list[StoredMessage]) -> list[StoredMessage] | None:
    """The messages that meet a watch's condition, each judged whole. None if the helper gave no answer."""
    billed_to = BilledTo(Place(watch.workspace, watch.channel), watch.person, "watch")
    matched = set()
    for pieces in _calls(news, room_for(model, watch)):
        lines = [marked("goal", watch.text)]
        for n, (message, text) in enumerate(pieces, 1):
            lines.append(marked("message", text, n=n, author=message.author_name))
        answer = await model.ask_helper(
            prompt("bot.features.watches", "condition"), "\n".join(lines), Matches, billed_to
        )
        if not answer:
            return None
        matched |= {message.id for n, (message, _) in enumerate(pieces, 1) if n in answer.numbers}
    return [message for message in news if message.id in matched]


def _calls(news: list[StoredMessage], room: int) -> Iterator[list[tuple[StoredMessage, str]]]:
    """The pieces of the messages, in groups that each fit one call."""
    group: list[tuple[StoredMessage, str]] = []
    used = 0
    for message in news:
        for piece in _pieces(message.text, min(PIECE_TOKENS, room)):
            if group and used + tokens(piece) > room:
                yield group
                group = []
                used = 0
            group.append((message, piece))
            used += tokens(piece)
    if group:
        yield group


def _pieces(text: str, room: int) -> Iterator[str]:
    start = 0
    while True:
        piece = head(text, room, start)
        yield piece
        if start + len(piece) >= len(text):
            return
        start += max(len(piece) - OVERLAP, len(piece) // 2, 1)
