"""What a reader makes of a file, and the limits that all of them keep."""

from collections.abc import Iterable
from dataclasses import dataclass, field

MAX_PIXELS = 50_000_000
MAX_EXPANDED_MEGABYTES = 100  # of a zip or an office file
MAX_MEMBERS = 1_000  # files in a zip or an email
MAX_CELLS = 500_000  # that hold something, in one workbook
MAX_CHARACTERS = 20_000_000  # of one file's text
PATIENCE_SECONDS = 30  # after which no further page or member is begun
MAX_SECONDS = 90
MAX_MEMORY_MEGABYTES = 1_024


class Unreadable(Exception):
    """Its text finishes the sentence "I did not read the file: ..."."""


@dataclass(frozen=True, slots=True)
class Contents:
    """A file's words, or its picture, or both."""

    media_type: str
    text: str = ""
    image: bytes = b""  # made fit for the model
    pages: int = 0  # of a PDF that the model can be given as it is
    note: str = ""
    parts: list["Part"] = field(default_factory=list)  # the images and PDFs in a zip or an email


@dataclass(frozen=True, slots=True)
class Part:
    """A file from inside another that is stored as one of its own."""

    name: str
    data: bytes
    contents: Contents


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise Unreadable(f"its text is longer than {MAX_CHARACTERS:,} characters")


def table_row(cells: Iterable[str]) -> str:
    """A table's row as one line, whatever the cells hold."""
    escaped = (" / ".join(filter(None, map(str.strip, cell.splitlines()))).replace("|", "\\|") for cell in cells)
    return f"| {' | '.join(escaped)} |"
