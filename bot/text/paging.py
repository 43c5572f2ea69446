"""Cutting a long text into pieces of so many tokens."""

import re
from bisect import bisect_right

from bot.text.prompts import marked
from bot.text.strings import tokens

CHARACTERS_PER_TOKEN = 4  # no text is estimated as cheaper than this
AROUND = 100  # characters shown on each side of a hit in a long line


def clean(text: str) -> str:
    """A text without NULs and lone surrogates, which databases and the API refuse."""
    return text.replace("\0", "").encode(errors="replace").decode()


def cost(text: str) -> int:
    """A text's tokens once it is marked as data, where escaping can add some."""
    return tokens(marked("file", text))


def head(text: str, room: int, start: int = 0) -> str:
    """As much from `start` as fits, ending with a whole line where that loses little."""
    piece = text[start : start + max(room, 0) * CHARACTERS_PER_TOKEN]
    while piece:
        spent = cost(piece)
        if spent <= room:
            break
        piece = piece[: int(len(piece) * room / spent * 0.98)]
    line_end = piece.rfind("\n", len(piece) // 2)
    if start + len(piece) < len(text) and line_end > 0:
        return piece[: line_end + 1]
    return piece


def page_starts(text: str, room: int) -> list[int]:
    starts = [0]
    while True:
        page = head(text, room, starts[-1])
        end = starts[-1] + max(len(page), 1)
        if end >= len(text):
            return starts
        starts.append(end)


def hits(text: str, wanted: str, starts: list[int], page: int, room: int) -> tuple[list[str], int]:
    """The lines from this page on that hold `wanted`, and the page of the first that did not fit, or 0."""
    pattern = re.compile(re.escape(wanted), re.IGNORECASE)
    position = starts[page - 1]
    lines: list[str] = []
    while match := pattern.search(text, position):
        before = text[max(match.start() - AROUND, 0) : match.start()].rpartition("\n")[2]
        after = text[match.end() : match.end() + AROUND].partition("\n")[0]
        page = bisect_right(starts, match.start())
        first = match.start() - len(before)
        last = match.end() + len(after)
        shown = text[first:last]
        if first > 0 and text[first - 1] != "\n":
            shown = f"[cut]…{shown}"
        if last < len(text) and text[last] != "\n":
            shown = f"{shown}…[cut]"
        line = f"page {page}: {shown}".rstrip()
        if cost(line) > room:
            return lines or [head(line, room - 5) + "…[cut]"], page
        lines.append(line)
        room -= cost(line)
        position = last
    return lines, 0
