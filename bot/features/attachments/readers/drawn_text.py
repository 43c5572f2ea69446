"""The text of a shape, which PowerPoint and Excel write in the same markup."""

import re
from collections.abc import Iterator
from typing import Any

from bot.features.attachments.readers.equations import MATH, equation
from bot.features.attachments.readers.marks import Run, Script, in_font, spelled, symbol, written

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_STYLES = {"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"}
_DEEPEST = 8


def paragraphs(element: Any) -> Iterator[str]:
    """The paragraphs that have words, each indented by its level and with its number."""
    counts: dict[int, int] = {}  # of the numbered paragraphs in a row, by level
    for paragraph in element.iter(f"{_DRAWING}p"):
        pieces = paragraph.iter(f"{_DRAWING}t", f"{_DRAWING}br", f"{MATH}oMath")
        text = written([_run(piece) for piece in pieces]).strip()
        if not text:
            continue
        depth = min(int(_attributes(paragraph, "pPr").get("lvl", 0)), _DEEPEST)
        numbering = _attributes(paragraph, "pPr", "buAutoNum")
        before = counts.get(depth, 0)
        counts = {level: count for level, count in counts.items() if level < depth}
        if numbering:
            counts[depth] = before + 1
            text = f"{_number(int(numbering.get('startAt', 1)) + before, numbering.get('type', ''))} {text}"
        yield "  " * depth + text


def _number(count: int, kind: str) -> str:
    """A list's number, by a name such as alphaLcParenR."""
    text = spelled(count, _STYLES.get(kind[:7], "decimal"))
    if kind.endswith("ParenBoth"):
        return f"({text})"
    return f"{text})" if kind.endswith("ParenR") else f"{text}."


def _run(piece: Any) -> Run:
    if piece.tag == f"{_DRAWING}br":
        return Run("\n")
    if piece.tag != f"{_DRAWING}t":
        return Run(equation(piece))
    run = piece.getparent()
    look = _attributes(run, "rPr")
    height = float(look.get("baseline", "0").rstrip("%"))
    script: Script = ""
    if height:
        script = "raised" if height > 0 else "lowered"
    font, symbol_font = (_attributes(run, "rPr", name).get("typeface", "") for name in ("latin", "sym"))
    # A run's symbol font draws only the characters of this range.
    text = re.sub("[\uf020-\uf0ff]", lambda match: symbol(ord(match[0]), symbol_font), in_font(piece.text or "", font))
    return Run(text, look.get("strike", "noStrike") != "noStrike", script)


def _attributes(element: Any, *path: str) -> dict[str, str]:
    found = element.find("/".join(_DRAWING + name for name in path))
    return {} if found is None else dict(found.attrib)
