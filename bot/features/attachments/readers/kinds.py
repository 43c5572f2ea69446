"""Tells what a file is from its bytes, and hands it to its reader. Each library is imported only when it is needed."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from bot.features.attachments.readers import archives, contents
from bot.features.attachments.readers.contents import Contents, Part, Unreadable
from storage.files.decoding import decode

PLAIN = "text/plain"
MAX_PARTS = 5
SAMPLE = 65_536

_IMAGE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0|....ftyp(?:he[iv][cxms]|m[is]f1|avi[fs])",
    re.DOTALL,
)
_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?=%PDF-)")  # a script that serves one may have printed these first
_ZIP = b"PK\3\4", b"PK\5\6"
_OLE = b"\xd0\xcf\x11\xe0"
_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(From .*+\n)?((?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)++)")
# People type From and Subject into notes too, but not these.
_OF_A_MAILER = {b"mime-version", b"message-id", b"received", b"content-type", b"content-transfer-encoding"}
_GAP = re.compile(rb"(?:\0\0){64,}+")  # as a crash or a rotation leaves in a log; in pairs, for UTF-16
_CONTROL = re.compile("[\0-\x06\x0e-\x1a\x1c-\x1f\ufffd]")  # logs have escapes, bells and backspaces


def needs_parser(data: bytes) -> bool:
    return bool(_IMAGE.match(data) or _PDF.match(data) or data.startswith(_ZIP) or _is_email(data))


def without_lead(data: bytes) -> bytes:
    lead = _PDF.match(data)
    return data[lead.end() :] if lead else data


def read(data: bytes, is_inside: bool = False) -> Contents:
    """Read a file of any kind.

    Raises `Unreadable`. The files in a zip or an email are read too, unless that is itself inside another.
    """
    if _IMAGE.match(data):
        from bot.features.attachments.readers.images import read_image

        with _parsing("image"):
            return read_image(data)
    if _PDF.match(data):
        from bot.features.attachments.readers.pdf import read_pdf

        with _parsing("PDF"):
            return read_pdf(without_lead(data))
    if data.startswith(_ZIP):
        with _parsing("zip or office file"):
            return _zipped(data, is_inside)
    if _is_email(data):
        from bot.features.attachments.readers.mail import read_email

        with _parsing("email"):
            return _with_members(*read_email(data), is_inside)
    if data.startswith(_OLE):
        raise Unreadable(_about_old_office(data))
    return Contents(PLAIN, _text(data))


def _is_email(data: bytes) -> bool:
    headers = _HEADERS.match(b"\n".join([*data[:SAMPLE].splitlines(), b""]))
    if not headers or (headers[1] and data.find(b"\nFrom ", headers.end()) > 0):  # a mailbox of several stays text
        return False
    names = {line.partition(b":")[0].lower() for line in headers[2].splitlines()}
    return bool(names & {b"from", b"subject"} and names & _OF_A_MAILER)


def _text(data: bytes) -> str:
    data = _GAP.sub(b"", data) or data
    sample = decode(data[:SAMPLE])
    if not sample:
        raise Unreadable("it is empty")
    if len(_CONTROL.findall(sample)) > 2 + len(sample) * 0.03:
        raise Unreadable("it is not text, an image, a PDF, an office file, an email or a zip")
    return decode(data)


def _zipped(data: bytes, is_inside: bool) -> Contents:
    archive = archives.opened(data)
    match archives.office_kind(archive):
        case "word":
            from bot.features.attachments.readers.word import read_word

            return read_word(data)
        case "xl":
            from bot.features.attachments.readers.excel import read_excel

            return read_excel(data, archive)
        case "ppt":
            from bot.features.attachments.readers.slides import read_slides

            return read_slides(data)
    members = archives.members(archive)
    return _with_members(Contents("application/zip", f"A zip of {len(members)} file(s)."), members, is_inside)


def _with_members(outer: Contents, members: list[tuple[str, Callable[[], bytes]]], is_inside: bool) -> Contents:
    if len(members) > contents.MAX_MEMBERS:
        raise Unreadable(f"it holds more than {contents.MAX_MEMBERS:,} files")
    texts = [outer.text]
    length = 0
    deadline = time.monotonic() + contents.PATIENCE_SECONDS
    parts: list[Part] = []
    for name, load in members:
        try:
            if is_inside:
                raise Unreadable("files are opened only one level deep")
            if length > contents.MAX_CHARACTERS or time.monotonic() > deadline:
                raise Unreadable("the files before it used up the room or the time")
            with _parsing("file"):
                data = load()
                inner = read(data, is_inside=True)
            if (inner.image or inner.pages) and len(parts) < MAX_PARTS:
                parts.append(Part(name, data, inner))
                texts.append(f"[File {name}: given as a file of its own]")
            elif inner.image:
                raise Unreadable(f"only the first {MAX_PARTS} images and PDFs are shown")
            else:
                texts.append(f"[File {name}]\n{inner.text.strip()[: contents.MAX_CHARACTERS]}")
        except Unreadable as reason:
            texts.append(f"[File {name}: not read, because {reason}]")
        length += len(texts[-1])
    return replace(outer, text="\n\n".join(texts), parts=parts)


def _about_old_office(data: bytes) -> str:
    if "EncryptedPackage".encode("utf-16-le") in data:
        return "it is an office file that needs a password"
    if "__substg1.0_".encode("utf-16-le") in data:
        return "it is in Outlook's .msg format. Save it as .eml or PDF"
    return "it is in an old office format. Save it as .docx, .xlsx, .pptx or PDF"


@contextmanager
def _parsing(kind: str) -> Iterator[None]:
    try:
        yield
    except Unreadable:
        raise
    except MemoryError:
        raise Unreadable(f"reading it takes more than {contents.MAX_MEMORY_MEGABYTES:,} MB of memory") from None
    except Exception as error:  # parsers raise all sorts on damaged input
        raise Unreadable(f"it is a damaged {kind}") from error
