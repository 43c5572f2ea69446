"""Reading a command line."""

import difflib
import re
from collections.abc import Iterable

from bot.commands.table import COMMANDS

_TYPED = re.compile(r"\s*!([A-Za-z]+(?:\s.*|[.!?]?))\Z", re.DOTALL)


def typed_command(text: str) -> str | None:
    """The command line in a message such as `!status`."""
    found = _TYPED.match(text)
    return found[1] if found else None


def split(line: str) -> tuple[str, str]:
    """The first word, as people type it, and the rest."""
    first, *rest = line.split(maxsplit=1) or [""]
    return first.lower().strip("!/.:?"), "".join(rest).strip()


def jumps_queue(text: str, prefixed: bool) -> bool:
    line = typed_command(text) if prefixed else text
    spec = COMMANDS.get(split(line or "")[0])
    return bool(spec and spec.jumps_queue)


def nearest(word: str, known: Iterable[str]) -> str:
    return difflib.get_close_matches(word[:40], list(known), n=1, cutoff=0)[0]


def number(text: str) -> int | None:
    """An entry's or a page's number, written as `12` or `#12`."""
    found = re.fullmatch(r"#?([0-9]{1,15})[.:]?", text.strip())
    return int(found[1]) if found else None
