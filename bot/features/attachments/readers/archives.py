"""Zips, which office files are too. Nothing in one is ever written to disk."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import BytesIO
from zipfile import ZipFile, ZipInfo

from bot.features.attachments.readers import contents
from bot.features.attachments.readers.contents import Unreadable

_ENCRYPTED = 0x1
_UTF8_NAME = 0x800
_LITTER = re.compile(r"(?:^|/)(?:__MACOSX/|\.git/|\.DS_Store$|Thumbs\.db$|desktop\.ini$|~\$[^/]*$)")
_MAIN_PART = re.compile(r"(word|xl|ppt)/(?:document|workbook|presentation)\d*\.xml")
_SAVE_AS = "Save it as .docx, .xlsx, .pptx or PDF"


def opened(data: bytes) -> ZipFile:
    """Open a zip within the limits.

    `zipfile` gives no more of a member than its stated size, so a false one gains nothing.
    """
    archive = ZipFile(BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > contents.MAX_EXPANDED_MEGABYTES << 20:
        raise Unreadable(f"it expands to more than {contents.MAX_EXPANDED_MEGABYTES} MB")
    return archive


def office_kind(archive: ZipFile) -> str:
    """The folder of its main part: word, xl or ppt. Empty for an ordinary zip."""
    names = set(archive.namelist())
    if {"mimetype", "content.xml"} <= names:
        raise Unreadable(f"it is an OpenDocument file. {_SAVE_AS}")
    if "Index/Document.iwa" in names:
        raise Unreadable(f"it is a Pages, Numbers or Keynote file. {_SAVE_AS}")
    if not {"[Content_Types].xml", "_rels/.rels"} <= names:
        return ""
    if b"purl.oclc.org/ooxml" in archive.read("_rels/.rels"):
        raise Unreadable(f"it was saved as Strict Open XML. {_SAVE_AS}")
    main = next(filter(None, map(_MAIN_PART.fullmatch, archive.namelist())), None)
    if not main:
        raise Unreadable(f"it is an office file of another kind, such as .xlsb. {_SAVE_AS}")
    return main[1]


def members(archive: ZipFile) -> list[tuple[str, Callable[[], bytes]]]:
    named = ((_name(member), member) for member in archive.infolist())
    files = [(name, member) for name, member in named if not name.endswith("/") and not _LITTER.search(name)]
    if files and all(member.flag_bits & _ENCRYPTED for _, member in files):
        raise Unreadable("it is a zip that needs a password")
    return [(name, partial(_load, archive, member)) for name, member in files]


def _load(archive: ZipFile, member: ZipInfo) -> bytes:
    if member.flag_bits & _ENCRYPTED:
        raise Unreadable("it needs a password")
    try:
        return archive.read(member)
    except NotImplementedError:
        raise Unreadable("it is compressed by an unusual method") from None


def _name(member: ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:  # macOS writes UTF-8 without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return " ".join(unicodedata.normalize("NFC", name).replace("\\", "/").split())
