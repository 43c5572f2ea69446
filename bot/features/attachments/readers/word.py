"""A Word document as text, with its tracked changes accepted.

python-docx opens it, but its paragraphs leave out insertions, content controls and text boxes, so the XML is walked.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from typing import Any

from docx.opc.part import Part
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml
from docx.package import Package

from bot.features.attachments.readers.contents import Contents, Unreadable, check_length, table_row
from bot.features.attachments.readers.equations import equation
from bot.features.attachments.readers.marks import SCRIPTS, Run, box, written

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
# A fallback repeats its drawing for older versions of Word.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"}
_CHARACTERS = {
    "tab": "\t",
    "br": "\n",
    "cr": "\n",
    "noBreakHyphen": "-",
    "pic": "[image]",
    "imagedata": "[image]",
    "chart": "[chart, not shown]",
    "relIds": "[diagram, not shown]",
    "OLEObject": "[embedded object, not shown]",
    "control": "[form control, not shown]",
}
_OFF = "0", "false", "off"
# What people pick from Word's symbol fonts, by the last byte of its code.
_SYMBOLS = {
    "Wingdings": {0x6F: "☐", 0xA8: "☐", 0x71: "☐", 0x78: "☒", 0xFD: "☒", 0xFE: "☑", 0xFC: "✓", 0xFB: "✗", 0xE0: "→"},
    "Wingdings 2": {0xA3: "☐", 0x52: "☑", 0x53: "☒", 0x54: "☒", 0x50: "✓", 0x4F: "✗"},
    "Symbol": {0x6D: "µ", 0xB0: "°", 0xB1: "±", 0xA3: "≤", 0xB3: "≥", 0xB4: "×", 0x2D: "−", 0x44: "Δ", 0x57: "Ω"},
}
_STYLE_DEPTH = 10
_ROMAN = [
    tens + ones
    for tens in ("", "x", "xx", "xxx")
    for ones in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
]

_Element = Any  # lxml has no types


def read_word(data: bytes) -> Contents:
    main = Package.open(BytesIO(data)).main_document_part
    walker = _Walker(main)
    lines = list(walker.lines(parse_xml(main.blob), main))
    for kind in ("header", "footer"):
        texts = (" ".join(walker.lines(parse_xml(part.blob), part)) for part in _related(main, kind))
        lines += [f"[Page {kind}] {text}" for text in dict.fromkeys(texts) if text]
    for kind in ("footnote", "endnote", "comment"):
        for part in _related(main, f"{kind}s"):
            for note in parse_xml(part.blob):
                text = " ".join(walker.lines(note, part))
                if text:
                    author = f"{note.get(qn('w:author'))}: " if note.get(qn("w:author")) else ""
                    lines.append(f"[{kind} {note.get(qn('w:id'))}] {author}{text}")
    if not any(line.replace("[image]", "").strip() for line in lines):
        raise Unreadable("it is a Word document with no text. If it holds pictures, send them or a PDF")
    check_length(sum(map(len, lines)))
    return Contents(MEDIA_TYPE, "\n".join(lines))


class _Walker:
    """Goes through a document in order, counting its numbered paragraphs as Word does."""

    def __init__(self, main: Part) -> None:
        self._styles = {style.get(qn("w:styleId")): style for style in _defined(main, "styles", "w:style")}
        schemes = {each.get(qn("w:abstractNumId")): each for each in _defined(main, "numbering", "w:abstractNum")}
        self._lists = {each.get(qn("w:numId")): each for each in _defined(main, "numbering", "w:num")}
        self._levels = {
            name: {int(level.get(qn("w:ilvl"))): level for level in scheme.iterchildren(qn("w:lvl"))}
            for name, scheme in schemes.items()
        }
        self._counts: dict[str, dict[int, int]] = {}  # by scheme and level
        self._begun: set[str] = set()

    def lines(self, parent: _Element, part: Part) -> Iterator[str]:
        for child in parent:
            name = _name(child)
            if name == "p":
                style = self._styles.get(_value(child, "w:pPr/w:pStyle"))
                text = written(list(self._runs(child, part, self._look(style, Run(""))))).strip()
                if text:
                    yield self._label(child) + text
            elif name == "tr":
                if child.find(f"{qn('w:trPr')}/{qn('w:del')}") is None:
                    skipped = [""] * int(_value(child, "w:trPr/w:gridBefore") or 0)
                    yield table_row([*skipped, *self._cells(child, part)])
            elif name == "altChunk":
                yield "[embedded document, not shown]"
            elif _is_placeholder(child):
                yield _not_filled_in(child)
            elif name not in _UNSEEN:
                yield from self.lines(child, part)

    def _cells(self, row: _Element, part: Part) -> Iterator[str]:
        for child in row:
            if _name(child) == "tc":
                yield "\n".join(self.lines(child, part))
                yield from [""] * (int(_value(child, "w:tcPr/w:gridSpan") or 1) - 1)
            elif _is_placeholder(child):
                yield _not_filled_in(child)
            else:
                yield from self._cells(child, part)

    def _runs(self, parent: _Element, part: Part, look: Run) -> Iterator[Run]:
        for child in parent:
            name = _name(child)
            if name == "t":
                yield replace(look, text=child.text or "")
            elif name == "r":
                if not _is_on(child.find(f"{qn('w:rPr')}/{qn('w:vanish')}")):
                    style = self._styles.get(_value(child, "w:rPr/w:rStyle"))
                    yield from self._runs(child, part, self._look(child, self._look(style, look)))
            elif name == "txbxContent":
                yield Run("\n".join(["", *self.lines(child, part), ""]))
            elif text := _stand_in(child):
                yield Run(text, look.is_struck)
            elif name not in _UNSEEN:
                runs = list(self._runs(child, part, look))
                yield from runs
                link = part.rels.get(child.get(qn("r:id"))) if name == "hyperlink" else None
                if link and link.target_ref not in written(runs):
                    yield Run(f" ({link.target_ref})")

    def _look(self, holder: _Element | None, look: Run, depth: int = 0) -> Run:
        """How text looks under the properties of a run or a style."""
        if holder is None or depth > _STYLE_DEPTH:
            return look
        look = self._look(self._styles.get(_value(holder, "w:basedOn")), look, depth + 1)
        strikes = [found for tag in ("w:strike", "w:dstrike") for found in holder.iterfind(f"{qn('w:rPr')}/{qn(tag)}")]
        if strikes:
            look = replace(look, is_struck=any(map(_is_on, strikes)))
        alignment = _value(holder, "w:rPr/w:vertAlign")
        if alignment:
            look = replace(look, script=SCRIPTS.get(alignment, ""))
        return look

    def _label(self, paragraph: _Element) -> str:
        """A heading's marks, and a list's bullet or number. People refer to clauses by these."""
        style = self._styles.get(_value(paragraph, "w:pPr/w:pStyle"))
        heading = re.fullmatch(r"heading (\d)|title", _value(style, "w:name"), re.IGNORECASE)
        marks = "#" * int(heading[1] or 1) + " " if heading else ""
        listed, depth = (
            _value(paragraph, f"w:pPr/w:numPr/{name}") or _value(style, f"w:pPr/w:numPr/{name}")
            for name in ("w:numId", "w:ilvl")
        )
        return marks + self._number(listed, int(depth or 0))

    def _number(self, listed: str, depth: int) -> str:
        scheme = _value(self._lists.get(listed), "w:abstractNumId")
        levels = self._levels.get(scheme, {})
        if depth not in levels:
            return ""
        if _value(levels[depth], "w:numFmt") == "bullet":
            return "  " * depth + "- "
        counts = {level: count for level, count in self._counts.get(scheme, {}).items() if level <= depth}
        starts = {level: int(_value(levels.get(level), "w:start") or 1) for level in range(9)}
        restart = "" if listed in self._begun else _value(self._lists[listed], "w:lvlOverride/w:startOverride")
        counts[depth] = int(restart) if restart else counts.get(depth, starts[depth] - 1) + 1
        self._counts[scheme] = counts
        self._begun.add(listed)

        def spelled(match: re.Match[str]) -> str:
            level = int(match[1]) - 1
            return _spelled(counts.get(level, starts[level]), _value(levels.get(level), "w:numFmt"))

        return f"{re.sub(r'%([1-9])', spelled, _value(levels[depth], 'w:lvlText'))} ".lstrip()


def _stand_in(element: _Element) -> str:
    """The text for something in a paragraph that is not typed text, or nothing."""
    name = _name(element)
    match name:
        case "footnoteReference" | "endnoteReference" | "commentReference":
            return f"[{name.removesuffix('Reference')} {element.get(qn('w:id'))}]"
        case "oMath" | "oMathPara":
            return equation(element)
        case "checkBox":
            state = element.find(qn("w:checked"))
            return box(_is_on(element.find(qn("w:default")) if state is None else state))
        case "ddList":
            entries = [entry.get(qn("w:val"), "") for entry in element.iterchildren(qn("w:listEntry"))]
            chosen = int(_value(element, "w:result") or _value(element, "w:default") or 0)
            return "".join(entries[chosen : chosen + 1])
        case "sym":
            code = int(element.get(qn("w:char"), "0"), 16) & 0xFF
            return _SYMBOLS.get(element.get(qn("w:font")), {}).get(code, "[symbol]")
    if _is_placeholder(element):
        return _not_filled_in(element)
    return _CHARACTERS.get(name, "")


def _is_placeholder(element: _Element) -> bool:
    return _name(element) == "sdt" and _is_on(element.find(f"{qn('w:sdtPr')}/{qn('w:showingPlcHdr')}"))


def _not_filled_in(control: _Element) -> str:
    return f"[not filled in: {''.join(text.text or '' for text in control.iter(qn('w:t')))}]"


def _is_on(switch: _Element | None) -> bool:
    return switch is not None and switch.get(qn("w:val"), "1") not in _OFF


def _spelled(count: int, style: str) -> str:
    if style.endswith("Letter") and 0 < count <= 26:
        text = chr(ord("a") + count - 1)
    else:
        text = _ROMAN[count] if style.endswith("Roman") and 0 < count < len(_ROMAN) else str(count)
    return text.upper() if style.startswith("upper") else text


def _related(main: Part, kind: str) -> list[Part]:
    return [rel.target_part for rel in main.rels.values() if rel.reltype.endswith(f"/{kind}") and not rel.is_external]


def _defined(main: Part, kind: str, tag: str) -> list[_Element]:
    return [element for part in _related(main, kind) for element in parse_xml(part.blob).iterchildren(qn(tag))]


def _name(element: _Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: _Element | None, path: str) -> str:
    found = None if element is None else element.find("/".join(map(qn, path.split("/"))))
    return "" if found is None else str(found.get(qn("w:val"), ""))
