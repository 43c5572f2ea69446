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
from bot.features.attachments.readers.marks import SCRIPTS, Run, box, in_font, spelled, symbol, written

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
# A fallback repeats its drawing for older versions of Word.
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"}
_CHARACTERS = {
    "tab": "\t",
    "ptab": "\t",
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
_STYLE_DEPTH = 10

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
                    lines.append(f"[{kind} {walker.note_number(kind, note)}] {author}{text}")
    if not any(line.replace("[image]", "").strip() for line in lines):
        raise Unreadable("it is a Word document with no text. If it holds pictures, send them or a PDF")
    check_length(sum(map(len, lines)))
    return Contents(MEDIA_TYPE, "\n".join(lines))


class _Walker:
    """Goes through a document in order, counting its numbered paragraphs as Word does."""

    def __init__(self, main: Part) -> None:
        self._styles = {style.get(qn("w:styleId")): style for style in _defined(main, "styles", "w:style")}
        self._schemes = {each.get(qn("w:abstractNumId")): each for each in _defined(main, "numbering", "w:abstractNum")}
        self._list_styles = {_value(scheme, "w:styleLink"): name for name, scheme in self._schemes.items()}
        self._lists = {each.get(qn("w:numId")): each for each in _defined(main, "numbering", "w:num")}
        self._counts: dict[str, dict[int, int]] = {}  # by scheme and level
        self._begun: set[str] = set()
        self._notes: dict[str, dict[str, int]] = {"footnote": {}, "endnote": {}}

    def note_number(self, kind: str, note: _Element) -> str:
        """Word counts notes in the order of their marks, whatever their ids. A comment shows no number."""
        key = str(note.get(qn("w:id")))
        numbers = self._notes.get(kind)
        return key if numbers is None else str(numbers.setdefault(key, len(numbers) + 1))

    def lines(self, parent: _Element, part: Part) -> Iterator[str]:
        for child in parent:
            name = _name(child)
            if name == "p":
                style = self._styles.get(_value(child, "w:pPr/w:pStyle"))
                text = written(list(self._runs(child, part, self._look(style, Run(""))))).strip()
                if text:
                    yield self._label(child) + text
                elif number := self._bare_number(child):
                    yield number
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
                merge = child.find(f"{qn('w:tcPr')}/{qn('w:vMerge')}")
                is_covered = merge is not None and merge.get(qn("w:val")) != "restart"  # by the cell above
                yield "" if is_covered else "\n".join(self.lines(child, part))
                yield from [""] * (int(_value(child, "w:tcPr/w:gridSpan") or 1) - 1)
            elif _is_placeholder(child):
                yield _not_filled_in(child)
            else:
                yield from self._cells(child, part)

    def _runs(self, parent: _Element, part: Part, look: Run) -> Iterator[Run]:
        for child in parent:
            name = _name(child)
            if name == "t":
                fonts = parent.find(f"{qn('w:rPr')}/{qn('w:rFonts')}")
                yield replace(look, text=in_font(child.text or "", "" if fonts is None else fonts.get(qn("w:ascii"))))
            elif name in ("footnoteReference", "endnoteReference", "commentReference"):
                kind = name.removesuffix("Reference")
                yield Run(f"[{kind} {self.note_number(kind, child)}]", look.is_struck)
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
        return marks + self._number(paragraph)

    def _bare_number(self, paragraph: _Element) -> str:
        """The number of a paragraph with no words, as in a table's first column. Word counts it even when hidden."""
        mark = {_name(each): each for each in paragraph.iterfind(f"{qn('w:pPr')}/{qn('w:rPr')}/*")}
        ends_section = paragraph.find(f"{qn('w:pPr')}/{qn('w:sectPr')}") is not None
        if "del" in mark or "moveFrom" in mark or ends_section:
            return ""
        number = self._number(paragraph).strip()
        return "" if number == "-" or _is_on(mark.get("vanish")) else number

    def _inherited(self, paragraph: _Element, path: str) -> str:
        """A property of a paragraph, or else of its style, or of one that the style is based on."""
        found = _value(paragraph, path)
        style = self._styles.get(_value(paragraph, "w:pPr/w:pStyle"))
        for _ in range(_STYLE_DEPTH):
            if found or style is None:
                break
            found = _value(style, path)
            style = self._styles.get(_value(style, "w:basedOn"))
        return found

    def _scheme(self, listed: str) -> tuple[str, dict[int, _Element]]:
        """The name of a list's scheme, and its levels. It may take them from a list style, and override some."""
        name = _value(self._lists[listed], "w:abstractNumId")
        list_style = _value(self._schemes.get(name), "w:numStyleLink")
        if list_style:
            name = self._list_styles.get(list_style, name)
        holders = [holder for holder in (self._schemes.get(name), self._lists[listed]) if holder is not None]
        return name, {int(level.get(qn("w:ilvl"), 0)): level for each in holders for level in each.iter(qn("w:lvl"))}

    def _number(self, paragraph: _Element) -> str:
        listed = self._inherited(paragraph, "w:pPr/w:numPr/w:numId")
        if listed not in self._lists:
            return ""
        depth = int(self._inherited(paragraph, "w:pPr/w:numPr/w:ilvl") or 0)
        scheme, levels = self._scheme(listed)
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
        is_legal = _is_on(levels[depth].find(qn("w:isLgl")))  # Article II has a Section 2.01

        def part(match: re.Match[str]) -> str:
            level = int(match[1]) - 1
            style = _value(levels.get(level), "w:numFmt")
            if is_legal and style != "decimalZero":
                style = "decimal"
            return spelled(counts.get(level, starts[level]), style)

        return f"{re.sub(r'%([1-9])', part, _value(levels[depth], 'w:lvlText'))} ".lstrip()


def _stand_in(element: _Element) -> str:
    """The text for something in a paragraph that is not typed text, or nothing."""
    name = _name(element)
    match name:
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
            return symbol(int(element.get(qn("w:char"), "0"), 16), element.get(qn("w:font")))
        case "symEx":  # an emoji
            return chr(int(element.get(element.tag.replace("symEx", "char"), "FFFD"), 16))
        case "textpath":  # a watermark, or WordArt
            return str(element.get("string", ""))
    if _is_placeholder(element):
        return _not_filled_in(element)
    return _CHARACTERS.get(name, "")


def _is_placeholder(element: _Element) -> bool:
    return _name(element) == "sdt" and _is_on(element.find(f"{qn('w:sdtPr')}/{qn('w:showingPlcHdr')}"))


def _not_filled_in(control: _Element) -> str:
    return f"[not filled in: {''.join(text.text or '' for text in control.iter(qn('w:t')))}]"


def _is_on(switch: _Element | None) -> bool:
    return switch is not None and switch.get(qn("w:val"), "1") not in _OFF


def _related(main: Part, kind: str) -> list[Part]:
    return [rel.target_part for rel in main.rels.values() if rel.reltype.endswith(f"/{kind}") and not rel.is_external]


def _defined(main: Part, kind: str, tag: str) -> list[_Element]:
    return [element for part in _related(main, kind) for element in parse_xml(part.blob).iterchildren(qn(tag))]


def _name(element: _Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: _Element | None, path: str) -> str:
    found = None if element is None else element.find("/".join(map(qn, path.split("/"))))
    return "" if found is None else str(found.get(qn("w:val"), ""))
