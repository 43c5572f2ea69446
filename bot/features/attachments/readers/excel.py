"""An Excel workbook as text: each sheet's name and rows, with values as Excel shows them."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import chain, islice, repeat
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.cell.rich_text import CellRichText
from openpyxl.cell.text import InlineFont
from openpyxl.comments.comment_sheet import CommentSheet
from openpyxl.packaging.relationship import get_dependents
from openpyxl.styles import DEFAULT_FONT
from openpyxl.utils.datetime import from_excel
from openpyxl.xml.functions import fromstring

from bot.features.attachments.readers import contents
from bot.features.attachments.readers.cell_formats import LAST_DAY, shown
from bot.features.attachments.readers.contents import Contents, Unreadable, check_length, table_row
from bot.features.attachments.readers.drawn_text import paragraphs
from bot.features.attachments.readers.marks import SCRIPTS, Run, in_font, written

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
SHEET_ROWS = 1_048_576  # as many as Excel has
_VALUE = re.compile(rb"</(?:\w+:)?(?:v|is)>")
_UNCALCULATED = re.compile(rb"</f>\s*(?:<v\s*/>|<v></v>|</c>)")  # a script wrote it, and Excel has not opened it since
# Other scripts save a 0 for each formula, and ask Excel to calculate when it opens the file.
_ZERO = b"</f><v>0</v>"
_TO_CALCULATE = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")
_ESCAPED = re.compile(r"_x(00[01][0-9A-F])_")  # how the format writes a control character
_HIDDEN = re.compile(rb"""<(?:\w+:)?(?:row|col)\s[^<>]*?\bhidden=["'](?:1|true)""")
_EAST_ASIAN_DATES = {*range(27, 37), *range(50, 59)}  # built-in formats that openpyxl takes for plain numbers
_NOT_SHOWN = {"xl/charts/chart": "chart(s)", "xl/media/": "picture(s)", "xl/ctrlProps/": "form control(s)"}


def read_excel(data: bytes, archive: ZipFile) -> Contents:
    cells = 0
    has_bare_formulas = False
    has_hidden = False
    settings = (archive.read(name) for name in archive.namelist() if name.startswith("xl/workbook"))
    has_false_zeros = any(map(_TO_CALCULATE.search, settings))
    for xml in (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/")):
        cells += sum(1 for _ in islice(_VALUE.finditer(xml), contents.MAX_CELLS + 1))
        has_bare_formulas = has_bare_formulas or bool(_UNCALCULATED.search(xml)) or (has_false_zeros and _ZERO in xml)
        has_hidden = has_hidden or bool(_HIDDEN.search(xml))
    if cells > contents.MAX_CELLS:
        raise Unreadable(f"it has more than {contents.MAX_CELLS:,} cells. Send the part that matters, or a CSV")
    book = load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False, rich_text=True)
    formulas = load_workbook(BytesIO(data), read_only=True, keep_links=False) if has_bare_formulas else None
    lines: list[str] = []
    length = 0
    for sheet in book.worksheets:
        lines += ["", f"[Sheet {sheet.title}{'' if sheet.sheet_state == 'visible' else ', hidden'}]"]
        rows = _lines(sheet, formulas[sheet.title] if formulas else None, has_false_zeros)
        for line in chain(rows, _beside_cells(sheet, archive)):
            length += len(line)
            check_length(length)  # a few cells far apart, or one long text in many, add up
            lines.append(line)
    if has_hidden:
        lines.append("[Some of these rows or columns are hidden or filtered out in Excel.]")
    for folder, what in _NOT_SHOWN.items():
        count = sum(name.startswith(folder) for name in archive.namelist())
        if count:
            lines.append(f"[{count} {what}, not shown]")
    return Contents(MEDIA_TYPE, "\n".join(lines[1:]))


def _beside_cells(sheet: Any, archive: ZipFile) -> Iterator[str]:
    """A sheet's text boxes and comments, which openpyxl does not load when it only reads."""
    names = archive.namelist()
    folder, _, name = sheet._worksheet_path.rpartition("/")
    listing = f"{folder}/_rels/{name}.rels"
    related: Any = get_dependents(archive, listing) if listing in names else []
    for part in (part for part in related if part.target in names):
        if part.Type.endswith("/drawing"):
            yield from _text_boxes(fromstring(archive.read(part.target)))
        elif part.Type.endswith("/comments"):
            tree: Any = fromstring(archive.read(part.target))
            notes: Any = CommentSheet.from_tree(tree)
            for cell, comment in notes.comments:
                yield f"[Comment on {cell}] {' '.join(comment.text.split())}"


def _text_boxes(element: Any) -> Iterator[str]:
    name = str(element.tag).rpartition("}")[2]
    if name == "txBody":
        text = " / ".join(paragraphs(element))
        if text:
            yield f"[Text box] {text}"
    elif name != "Fallback":  # that is for older versions of Excel
        for child in element:
            yield from _text_boxes(child)


def _lines(sheet: Any, formulas: Any, has_false_zeros: bool) -> Iterator[str]:
    """A sheet's rows as text. A row's number is given wherever it does not follow from the one before."""
    last = 0
    typed_rows = _rows(formulas) if formulas else repeat(())
    for number, (row, as_typed) in enumerate(zip(_rows(sheet), typed_rows, strict=False), 1):
        texts = {n: _text(cell) for n, cell in enumerate(row) if cell.value is not None}
        for n, cell in enumerate(as_typed):
            if cell.data_type != "f" or row[n].data_type != "n":
                continue
            if row[n].value is None or (has_false_zeros and row[n].value == 0):
                texts[n] = str(getattr(cell.value, "text", cell.value))
        filled = [n for n, text in texts.items() if text.strip()]
        if filled:
            if number != last + 1:
                yield f"[Row {number}]"
            yield table_row(texts.get(n, "") for n in range(max(filled) + 1))
            last = number
    if not last:
        yield "(empty)"


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # many programs state a wrong size, and only that much would be read
    return islice(sheet.iter_rows(), SHEET_ROWS)


def _text(cell: Any) -> str:
    try:
        font = cell.font
    except IndexError:  # some programs write no fonts
        font = DEFAULT_FONT
    if isinstance(cell.value, CellRichText):
        runs = [_run(str(part), getattr(part, "font", font)) for part in cell.value]
    elif isinstance(cell.value, str):
        runs = [_run(cell.value, font)]
    elif cell.data_type == "n" and cell.style_array.numFmtId in _EAST_ASIAN_DATES and 0 <= cell.value < LAST_DAY:
        runs = [_run(shown(from_excel(cell.value, cell.parent.parent.epoch), "General"), font)]
    else:
        runs = [_run(shown(cell.value, cell.number_format), font)]
    return written(runs) if any(run.is_struck or run.script for run in runs) else "".join(run.text for run in runs)


def _run(text: str, font: Any) -> Run:
    text = _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text)
    name = font.rFont if isinstance(font, InlineFont) else font.name
    return Run(in_font(text, name or ""), bool(font.strike), SCRIPTS.get(font.vertAlign, ""))
