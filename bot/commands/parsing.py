"""Reading a command line."""

import re
from collections.abc import Collection

from bot.text.strings import nearest

_TYPED = re.compile(r"\s*!([A-Za-z]+(?::?\s.*|[.!?]?))\Z", re.DOTALL)
# A slash command that arrives as text, as it does in a Slack thread.
_SLASHED = re.compile(r"\s*/(?:baton\s+)?(([a-z]+)(?:\s.*)?)\Z", re.DOTALL)
# Baton shows commands as code, which pasting keeps. Anything after it would be talk about the command.
_COPIED = re.compile(r"\s*`([!/]([a-z]+)\b[^`]*)`\s*\Z")
_OTHER_WORDS = {
    "pin": "remember",
    "save": "remember",
    "undo": "rollback",
    "unmute": "mute off",
    "close": "done",
    "find": "search",
    "remind": "schedule",
}


def typed_command(text: str, names: Collection[str] = ()) -> str | None:
    """The command line in a message such as `!status`. With a slash or as code, only these `names` count."""
    copied = _COPIED.match(text)
    if copied and (copied[2] == "baton" or copied[2] in names):
        text = copied[1]
    slashed = _SLASHED.match(text)
    if slashed and slashed[2] in names:
        return slashed[1]
    typed = _TYPED.match(text)
    return typed[1] if typed else None


def split(line: str) -> tuple[str, str]:
    """The first word, as people type it, and the rest."""
    first, *rest = line.split(maxsplit=1) or [""]
    return first.lower().strip("!/.:?,;？！。"), "".join(rest).strip()


def meant(word: str, names: Collection[str]) -> str:
    """The command line for a word that is no command's name, or nothing."""
    return _OTHER_WORDS.get(word) or nearest(word, names)


def number(text: str) -> int | None:
    """An entry's or a page's number, written as `12` or `#12`."""
    match = re.fullmatch(r"#?([0-9]{1,15})[.:]?", text.strip())
    return int(match[1]) if match else None
