"""Tool output that is too long for a context."""

import asyncio
from dataclasses import replace
from hashlib import sha256

from bot.text.paging import CHARACTERS_PER_TOKEN, clean, cost, head
from bot.text.prompts import marked
from bot.text.strings import tokens
from bot.tools.tool import ToolContext
from storage.conversation.attachments import FileKind, StoredFile

START_LENGTH = 2_000
MAX_TEXT = 20_000_000  # characters kept of a PDF or a tool's output


async def bounded(ctx: ToolContext, name: str, text: str, room: int) -> str:
    """The text if it takes at most `room` tokens. Otherwise it is stored, and this is its start and a reference."""
    if len(text) <= room * CHARACTERS_PER_TOKEN:
        text = clean(text)
        if tokens(text) <= room:
            return text
    blob = await asyncio.to_thread(_as_blob, ctx, name, text)
    async with ctx.job.db.write() as tx:
        await tx.blobs.keep(blob)
    kept = "It is" if len(text) <= MAX_TEXT else f"Its first {MAX_TEXT:,} characters are"
    note = f"[Too long to show. {kept} stored as {blob.ref}: `read` gives its pages or finds lines.]"
    start = head(clean(text[: room * CHARACTERS_PER_TOKEN + 1]), room - tokens(note) - 1)
    return f"{marked('file', start)}\n{note}" if start else note


def as_text(blob: StoredFile, text: str) -> StoredFile:
    text = clean(text)
    blob = replace(blob, file_kind=FileKind.TEXT, media_type="text/plain")
    return replace(blob, data=text.encode(), start=text[:START_LENGTH], tokens=cost(text))


def _as_blob(ctx: ToolContext, name: str, text: str) -> StoredFile:
    blob = as_text(StoredFile(ctx.channel.workspace, ctx.channel.id, "", name, ctx.job.now()), text[:MAX_TEXT])
    blob.key = f"output/{ctx.turn.id}/{sha256(blob.data).hexdigest()}"
    return blob
