"""A message's files, as the model sees them."""

from base64 import b64encode

from bot.text.paging import head
from bot.text.prompts import marked
from bot.text.strings import tokens
from storage.conversation.attachments import FileKind, StoredFile
from storage.conversation.steps import Block, Media, Text
from storage.store import Store

MAX_SHOWN_PAGES = 20
_WORDS = FileKind.TEXT, FileKind.DOCUMENT


async def file_blocks(store: Store, ids: list[int], room: int, with_media: bool = True) -> list[Block]:
    """One message's files as content blocks within `room` tokens; with 0, only their names and references."""
    if not ids:
        return []
    outlines = await store.blobs.outlines(ids)
    shown, left = allot(outlines, room)
    shown = [file.id for file in outlines if file.id in shown and (with_media or file.file_kind in _WORDS)]
    whole = await store.blobs.to_show(shown)
    glimpsed = sum(1 for blob in outlines if blob.start and blob.id not in whole)
    blocks: list[Block] = []
    for blob in outlines:
        if blob.id in whole:
            blocks += _whole(whole[blob.id])
        else:
            blocks.append(Text(_reference(blob, head(blob.start, left // max(glimpsed, 1)))))
    return blocks


def allot(outlines: list[StoredFile], room: int) -> tuple[list[int], int]:
    """The files that are shown whole, and the room that is left. Each one's reference is paid for first."""
    room -= sum(tokens(_reference(blob, "")) for blob in outlines)
    shown = []
    for blob in outlines:
        if blob.file_kind != FileKind.UNREAD and blob.tokens <= room and blob.pages <= MAX_SHOWN_PAGES:
            shown.append(blob.id)
            room -= blob.tokens
    return shown, room


def _whole(blob: StoredFile) -> list[Block]:
    label = Text(marked("file", blob.text if not blob.pages else "", name=blob.name, ref=blob.ref, note=blob.note))
    if blob.file_kind in _WORDS:
        return [label]
    text = marked("file", blob.text, name=blob.name) if blob.pages else ""  # for a model that cannot see a PDF
    return [label, Media(blob.media_type, b64encode(blob.data).decode(), blob.tokens, text=text)]


def _reference(blob: StoredFile, start: str) -> str:
    shown = "Only its start is shown." if start else "Not shown."
    match blob.file_kind:
        case FileKind.UNREAD:
            return marked("file", "", name=blob.name, note=f"Not read: {blob.note}.")
        case FileKind.IMAGE:
            note = "An image that there is no room to show. To see it, ask for it in a message of its own."
        case FileKind.PDF:
            note = f"A PDF of {blob.pages} page(s). {shown} `read` gives its text and `read_pdf` sees its pages."
        case _:
            note = f"About {blob.tokens} tokens. {shown} `read` gives its pages or finds lines."
    return marked("file", start, name=blob.name, ref=blob.ref, note=note)
