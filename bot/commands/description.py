"""What an action would do, in words for the person who must approve it."""

import json
from dataclasses import dataclass

from bot.text.strings import plain
from storage.places import Channel


@dataclass(frozen=True)
class Description:
    """What will happen, and who will read the words that it holds."""

    text: str  # Markdown
    readers: Channel | None = None  # None if the words stay where they were asked for


def as_quote(text: str) -> str:
    """A text as a quotation in which nothing is invisible, and nothing is formatting or a mention."""
    return "\n".join(f"> {plain(line)}" for line in visible(text).split("\n"))


def visible(text: str) -> str:
    """The text with an escape in place of each character that cannot be seen, apart from line breaks."""
    return "".join(
        character if character.isprintable() or character == "\n" else json.dumps(character)[1:-1] for character in text
    )
