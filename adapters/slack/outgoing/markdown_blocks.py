"""Markdown as Slack's blocks: a table as a table, code as it was written, and nothing that could ping."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from adapters.slack.text import Json

MAX_ROWS = 100
MAX_COLUMNS = 20

_PINGED = r"(?=!(?:here|channel|everyone|group|subteam)\b|@\w)"
# Each branch starts with a plain character, which lets the search skip ahead.
_PING = re.compile(rf"<{_PINGED}|\]\({_PINGED}|@(?<![\w/]@)(?=(?:here|channel|everyone)\b)", re.IGNORECASE)
_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}
_ALIGNMENTS = {"text-align:center": "center", "text-align:right": "right"}
_LIST_MARKER = re.compile(r"[ >]*(?:(?:[-+*]|[0-9]{1,9}[.)]) +)?")


def defuse(text: str) -> str:
    """Break every mention with an invisible word joiner."""
    return _PING.sub("\\g<0>\u2060", text)


def markdown_blocks(text: str) -> list[Json]:
    """The blocks that show a Markdown text.

    Code that looks like a mention goes as rich text, which Slack shows literally. All that stays Markdown is defused,
    so nothing depends on agreeing with Slack about where code ends.
    """
    if "|" not in text and not _PING.search(text):
        return [{"type": "markdown", "text": text}]
    lines = re.split(r"\r\n?|\n", text)
    blocks: list[Json] = []
    done = 0
    for node in SyntaxTreeNode(_parser().parse(text)).walk(include_self=False):
        start, end = node.map or (0, 0)
        if not node.map or start < done:
            continue
        has_table = any(block["type"] == "table" for block in blocks)  # a message takes only one
        block = _table(node) if node.type == "table" and not has_table else _literal_code(node, lines[start])
        if block:
            blocks += [*_prose(lines[done:start]), block]
            done = end
    if not blocks:
        return [{"type": "markdown", "text": defuse(text)}]
    return blocks + _prose(lines[done:])


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def _prose(lines: Sequence[str]) -> list[Json]:
    text = "\n".join(lines).strip("\n")
    return [{"type": "markdown", "text": defuse(text)}] if text.strip() else []


def _literal_code(node: SyntaxTreeNode, first_line: str) -> Json | None:
    """A code block, or a paragraph with inline code, as rich text. None unless defusing would change the code."""
    if node.type in ("fence", "code_block") and _PING.search(node.content):
        return _rich_text("rich_text_preformatted", [{"type": "text", "text": node.content.removesuffix("\n")}])
    if node.type not in ("paragraph", "heading"):
        return None
    if not any(part.type == "code_inline" and _PING.search(part.content) for part in node.walk()):
        return None
    elements = list(_elements(node, {"bold": True} if node.type == "heading" else {}))
    marker = _LIST_MARKER.match(first_line)
    if marker and marker[0]:
        elements.insert(0, {"type": "text", "text": re.sub(r"[-+*]", "•", marker[0])})
    return _rich_text("rich_text_section", elements)


def _table(node: SyntaxTreeNode) -> Json | None:
    rows = [row.children for section in node.children for row in section.children]
    if len(rows) > MAX_ROWS or len(rows[0]) > MAX_COLUMNS:
        return None
    alignments = [_ALIGNMENTS.get(str(cell.attrs.get("style")), "left") for cell in rows[0]]
    return {
        "type": "table",
        "rows": [[_cell(cell) for cell in row] for row in rows],
        "column_settings": [{"align": alignment, "is_wrapped": True} for alignment in alignments],
    }


def _cell(cell: SyntaxTreeNode) -> Json:
    elements = list(_elements(cell, {}))
    if all(element["type"] == "text" and "style" not in element for element in elements):
        return {"type": "raw_text", "text": "".join(element["text"] for element in elements) or " "}  # never empty
    return _rich_text("rich_text_section", elements)


def _rich_text(kind: str, elements: list[Json]) -> Json:
    return {"type": "rich_text", "elements": [{"type": kind, "elements": elements}]}


def _elements(node: SyntaxTreeNode, style: Json) -> Iterator[Json]:
    """Inline Markdown as rich text. Only elements of other types, which are never made here, can ping."""
    if node.type == "code_inline":
        style = style | {"code": True}
    styled = {"style": style} if style else {}
    address = str(node.attrs.get("href") or node.attrs.get("src") or "")
    if address.startswith(("https://", "http://", "mailto:")):
        label = "".join(element["text"] for child in node.children for element in _elements(child, {}))
        yield {"type": "link", "url": address, "text": label or address} | styled
    elif node.type in ("softbreak", "hardbreak"):
        yield {"type": "text", "text": "\n"}
    elif node.type == "code_inline" and node.content:
        yield {"type": "text", "text": node.content} | styled
    elif node.type == "text" and node.content:
        yield {"type": "text", "text": defuse(node.content)} | styled
    else:
        inner = style | {_STYLES[node.type]: True} if node.type in _STYLES else style
        for child in node.children:
            yield from _elements(child, inner)
