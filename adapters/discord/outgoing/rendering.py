"""Markdown, as Discord can show it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bot.platform import Post

CURSOR = " ▍"  # ends a draft, which is how one is recognised after a crash
_MESSAGE_LENGTH = 2000
_TABLE_WIDTH = 80  # a wider code block wraps, and its columns are lost


def content(post: Post) -> str:
    """A post's text as Discord gets it. It starts with the post's mentions, unless they leave no room for its text."""
    text = (render(post.full_text) or "…") + (CURSOR if post.draft else "")
    whole = f"{mentions(post)}\n{text}".lstrip()
    return whole if _is_short(whole) else text


def mentions(post: Post) -> str:
    return " ".join(f"<@{user}>" for user in post.pings if user.isdecimal())


def fits(text: str) -> bool:
    return _is_short(render(text) + CURSOR)


def _is_short(text: str) -> bool:
    # Counted in UTF-16 units, the stricter of the two ways to count characters.
    return len(text.encode("utf-16-le", "replace")) <= 2 * _MESSAGE_LENGTH


def shorten(text: str, length: int) -> str:
    """One line of at most this many UTF-16 units, for a name or a label."""
    units = " ".join(text.split()).encode("utf-16-le", "replace")
    if len(units) <= 2 * length:
        return units.decode("utf-16-le")
    return units[: 2 * (length - 1)].decode("utf-16-le", "ignore") + "…"


def render(text: str) -> str:
    """Turn Markdown into Discord's form.

    Discord has no tables and three levels of heading. It also trims a message, which `find` must allow for.
    """
    if "|" not in text and "####" not in text:
        return text.strip()
    lines = re.split(r"\r\n?|\n", text)
    tree = SyntaxTreeNode(MarkdownIt("commonmark", {"html": False}).enable("table").parse(text))
    for node in reversed([node for node in tree.walk(include_self=False) if node.type in ("table", "heading")]):
        start, end = node.map or (0, 0)
        if node.type == "table":
            lines[start:end] = _table([row.children for section in node.children for row in section.children])
        else:
            lines[start] = re.sub(r"^#{4,}", "###", lines[start])
    return "\n".join(lines).strip()


def _table(rows: Sequence[Sequence[SyntaxTreeNode]]) -> list[str]:
    cells = [["".join(_plain(cell)).replace("```", "'''") for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    if sum(widths) + 2 * (len(widths) - 1) > _TABLE_WIDTH and len(rows) > 1:
        return [line for row in rows[1:] for line in _record(cells[0], row)]
    cells.insert(1, ["-" * width for width in widths])
    padded = ([cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)] for row in cells)
    return ["```", *("  ".join(row).rstrip() for row in padded), "```"]


def _record(headers: Sequence[str], row: Sequence[SyntaxTreeNode]) -> Iterator[str]:
    for index, (header, cell) in enumerate(zip(headers, row, strict=True)):
        label = f"**{header}:** " if header else ""
        yield f"{'  ' if index else ''}- {label}{cell.children[0].content}"


def _plain(node: SyntaxTreeNode) -> Iterator[str]:
    if node.type in ("text", "code_inline"):
        yield node.content
    for child in node.children:
        yield from _plain(child)
    address = node.attrs.get("href") or node.attrs.get("src")
    if address and node.markup != "autolink":
        yield f" ({address})"


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in text)
