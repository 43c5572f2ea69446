"""A PDF's text, with what was filled in, noted or struck out on each page."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from pypdf import PageObject, PdfReader
from pypdf.generic import NameObject, NullObject, PdfObject, StreamObject

from bot.features.attachments.readers.contents import MAX_CHARACTERS, PATIENCE_SECONDS, Contents, Unreadable
from bot.features.attachments.readers.marks import Run, Script, box, written
from storage.files.decoding import decode

_UNSEEN = 0b100010  # an annotation's flags: hidden, or not shown on screen
_PUSH_BUTTON = 1 << 16
_PASSWORD = 1 << 13
_MARKINGS = {"/StrikeOut": "Struck out", "/Highlight": "Highlighted", "/Redact": "Marked for redaction"}
_NOTES = {
    "/FreeText": "Written on the page",
    "/Stamp": "Stamp",
    "/Ink": "Drawn by hand, not shown",
    "/FileAttachment": "Attached file, not read",
}
_MAX_DEPTH = 20  # of a form's fields


@dataclass(frozen=True, slots=True)
class _Piece:
    """Some text of a page, and where it starts."""

    text: str
    y: float
    size: float


def read_pdf(data: bytes) -> Contents:
    reader = PdfReader(BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unreadable("it is an encrypted PDF that needs a password")
    if not reader.pages:
        raise Unreadable("it is a PDF with no pages")
    parts = []
    length = 0
    deadline = time.monotonic() + PATIENCE_SECONDS
    for number, page in enumerate(reader.pages, 1):
        if length > MAX_CHARACTERS or time.monotonic() > deadline:
            parts.append(f"[The text from PDF page {number} on was not extracted.]")
            break
        parts.append("\n".join([f"[PDF page {number}]", *_lines(page)]))
        length += len(parts[-1])
    if _get(_get(reader.root_object, "/AcroForm"), "/XFA"):
        parts.append("[This PDF holds an XFA form. What was filled in there may be missing from this text.]")
    parts += [
        f"[Attached file, not read: {_text(file.alternative_name or file.name)}]" for file in reader.attachment_list
    ]
    if reader.is_encrypted:  # anyone may open it, but the API takes no encrypted PDF
        return Contents("text/plain", "\n".join(parts), note="only the text of this encrypted PDF")
    return Contents("application/pdf", "\n".join(parts), pages=len(reader.pages))


def _lines(page: PageObject) -> Iterator[str]:
    pieces: list[_Piece] = []

    def note(text: str, matrix: list[float], text_matrix: list[float], font: Any, size: float) -> None:
        y = text_matrix[4] * matrix[1] + text_matrix[5] * matrix[3] + matrix[5]
        scale = math.hypot(text_matrix[2], text_matrix[3]) * math.hypot(matrix[2], matrix[3])
        pieces.append(_Piece(text, y, size * scale))

    text = page.extract_text(visitor_text=note)
    if "".join(piece.text for piece in pieces) == text:  # pypdf reports the text of a nested drawing twice
        text = written(list(_runs(pieces)))
    yield text.strip() or "(no text)"
    objects = _get(_get(page, "/Resources"), "/XObject") or {}
    pictures = sum(_get(_get(objects, name), "/Subtype") == "/Image" for name in objects)
    if pictures:
        yield f"[{pictures} picture(s) on this page, which this text does not hold]"
    for annotation in _get(page, "/Annots") or ():
        try:
            line = _annotation(annotation.get_object(), pieces)
        except (TypeError, ValueError, AttributeError, IndexError):
            line = "A damaged note or form field, not shown"
        if line:
            yield f"[{line}]"


def _runs(pieces: list[_Piece]) -> Iterator[Run]:
    """The pieces of a page, of which a smaller one a little off its line is raised or lowered."""
    line = None
    for piece in pieces:
        script: Script = ""
        if line and piece.size < 0.85 * line.size and 0.1 * line.size < abs(piece.y - line.y) < 0.6 * line.size:
            script = "raised" if piece.y > line.y else "lowered"
        elif piece.text.strip():
            line = piece
        yield Run(piece.text, script=script)


def _annotation(annotation: Any, pieces: list[_Piece]) -> str:
    kind = _get(annotation, "/Subtype")
    if int(_get(annotation, "/F") or 0) & _UNSEEN or kind in ("/Popup", "/Link", None):
        return ""
    if kind == "/Widget":
        return _field(annotation)
    words = _text(_get(annotation, "/Contents"))
    if kind in _MARKINGS:
        low, high = sorted(float(y) for y in annotation["/Rect"][1::2])
        marked = " ".join(" ".join(piece.text for piece in pieces if low - 1 <= piece.y <= high).split())
        where = f"some or all of “{marked}”" if marked else "some words of this page"
        return f"{_MARKINGS[kind]}: {where}" + (f". Comment: {words}" if words else "")
    if kind in _NOTES:
        words = words or _text(_get(annotation, "/Name"))
        return f"{_NOTES[kind]}: {words}" if words else _NOTES[kind]
    author = _text(_get(annotation, "/T"))
    return f"Comment{f' by {author}' if author else ''}: {words}" if words else ""


def _field(widget: Any) -> str:
    """One input of a form, with what was entered."""
    label = _text(_inherited(widget, "/TU") or _inherited(widget, "/T")) or "unnamed"
    value = _inherited(widget, "/V")
    flags = int(_inherited(widget, "/Ff") or 0)
    match _inherited(widget, "/FT"):
        case "/Btn" if flags & _PUSH_BUTTON:
            return ""
        case "/Btn":
            states = [name for name in _get(_get(widget, "/AP"), "/N") or () if name != "/Off"]
            state = _get(widget, "/AS") or value
            is_ticked = state in states if states else state not in ("/Off", None, "")
            option = _text(states[0]) if states and states[0] not in ("/Yes", "/On") else ""
            shown = f"{box(is_ticked)} {option}".strip()
        case "/Sig":
            shown = "(signed)" if value else "(not signed)"
        case "/Tx" if flags & _PASSWORD:
            shown = "(hidden)"
        case _:
            options = [option.get_object() for option in _inherited(widget, "/Opt") or ()]
            labels = {_text(option[0]): _text(option[1]) for option in options if isinstance(option, list)}
            chosen = map(_text, value if isinstance(value, list) else [value])
            shown = ", ".join(labels.get(choice, choice) for choice in chosen) or "(empty)"
    return f"Form field {label}: {shown}"


def _inherited(field: Any, key: str) -> Any:
    for _ in range(_MAX_DEPTH):
        if _get(field, key) is not None:
            return _get(field, key)
        field = _get(field, "/Parent")
    return None


def _get(holder: Any, key: str) -> Any:
    """An entry of a PDF dictionary, or None. Indexing follows a reference, and `get` would not."""
    if not isinstance(holder, dict) or key not in holder or isinstance(holder[key], NullObject):
        return None
    return holder[key]


def _text(value: Any) -> str:
    value = value.get_object() if isinstance(value, PdfObject) else value
    if isinstance(value, StreamObject):
        value = value.get_data()
    if isinstance(value, bytes):
        value = decode(value)
    if isinstance(value, NameObject):
        value = value[1:]
    return "" if value is None else " ".join(str(value).split())
