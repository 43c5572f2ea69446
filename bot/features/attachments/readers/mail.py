"""An email: its headers, its decoded body, and its attachments."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import EmailMessage
from functools import partial
from typing import Any, cast

from bot.features.attachments.readers.contents import Contents
from bot.features.attachments.readers.marks import scripted, struck
from storage.files.decoding import decode

_SHOWN = "From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject"
_EMPTY_LINE = re.compile(rb"\n\r?\n")
_SIGNATURES = "application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature"


def read_email(data: bytes) -> tuple[Contents, list[tuple[str, Callable[[], bytes]]]]:
    if not _EMPTY_LINE.search(data):  # it was pasted with spaces or old line ends, so its headers would never end
        data = b"\n".join(line.rstrip() for line in data.splitlines())
    message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)
    headers = [f"{name}: {_header(value)}" for name in _SHOWN for value in message.get_all(name, ())]
    parts = list(_leaves(message))
    body = [_words(part).strip() for part in parts if _is_body(part)]
    # Logos in a signature must not take the places of what was attached on purpose.
    attached = sorted((part for part in parts if not _is_body(part)), key=lambda part: not part.is_attachment())
    members: list[tuple[str, Callable[[], bytes]]] = [
        (_header(part.get_filename() or part.get_content_type()), partial(_payload, part)) for part in attached
    ]
    return Contents("message/rfc822", "\n\n".join(filter(None, ["\n".join(headers), *body]))), members


def _leaves(part: EmailMessage) -> Iterator[EmailMessage]:
    """An email's parts in order, since some mailers cut the body into pieces around each attachment."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        if part.get_content_type() not in _SIGNATURES:
            yield part
        return
    branches = [list(_leaves(cast(EmailMessage, child))) for child in part.iter_parts()]
    leaves = [leaf for branch in branches for leaf in branch]
    if part.get_content_subtype() != "alternative" or not branches:
        yield from leaves
        return
    # Mailers show the last version, and the plain one before it has lost its tables and strikes.
    # Either may hold little but a pointer to the other.
    lengths = [sum(len(_words(leaf)) for leaf in branch if _is_body(leaf)) for branch in branches]
    *_, chosen = (branch for branch, length in zip(branches, lengths, strict=True) if length * 2 >= max(lengths))
    yield from (leaf for leaf in leaves if leaf in chosen or not _is_body(leaf))


def _is_body(part: EmailMessage) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
    return is_text and not part.is_attachment() and not part.get_filename()


def _payload(part: EmailMessage) -> bytes:
    if part.is_multipart():  # a forwarded email, or a report of why one bounced
        return b"\n".join(inner.as_bytes() for inner in cast(list[EmailMessage], part.get_payload()))
    encoding = part["Content-Transfer-Encoding"]
    if encoding:  # with a space or a comment after "base64", the library would leave the part encoded
        part.replace_header("Content-Transfer-Encoding", encoding.cte)
    return cast(bytes, part.get_payload(decode=True))


def _words(part: EmailMessage) -> str:
    data = _payload(part)
    text = ""
    with suppress(LookupError, UnicodeError):  # the label may be missing or wrong
        charset = part.get_content_charset("ascii")
        text = data.decode("cp1252" if charset == "iso-8859-1" else charset)
    text = (text or decode(data)).replace("\r\n", "\n")
    return _from_html(text) if part.get_content_subtype() == "html" else text


def _from_html(html: str) -> str:
    from markdownify import MarkdownConverter

    class AsSeen(MarkdownConverter):
        def convert_del(self, el: object, text: str, parent_tags: object) -> str:
            return struck(text)

        convert_s = convert_strike = convert_del

        def convert_sup(self, el: object, text: str, parent_tags: object) -> str:
            return scripted(text, "raised")

        def convert_sub(self, el: object, text: str, parent_tags: object) -> str:
            return scripted(text, "lowered")

        def process_text(self, el: Any, parent_tags: object = None) -> str:
            text: str = cast(Any, super()).process_text(el, parent_tags)  # the library's stubs leave it out
            return struck(text) if any("line-through" in tag.get("style", "") for tag in el.parents) else text

    converter = AsSeen(strip=["img"], escape_asterisks=False, escape_underscores=False, table_infer_header=True)
    text = converter.convert(html)
    return re.sub(r"\n{3,}", "\n\n", text)


def _header(value: object) -> str:
    """One header as text. Raw UTF-8 in a header comes out of the parser as surrogates."""
    return " ".join(str(value).encode(errors="surrogateescape").decode(errors="replace").split())
