"""The `read` tool, which opens a stored file, a message or a tool's output by its reference."""

import asyncio
from typing import Any

from bot.core import Hooks
from bot.errors import UsageError
from bot.features.attachments.formats import parse_file
from bot.text.paging import clean, hits, page_starts
from bot.text.prompts import marked
from bot.text.strings import shorten, tokens
from bot.tools.stored_files import NOTHING_TO_READ, REFERENCE, may_read, readable_file, readable_turn
from bot.tools.tool import Brief, Tool, ToolContext
from storage.conversation.attachments import FileKind, StoredFile
from storage.conversation.steps import ToolResult, blocks_in

PAGE_SHARE = 0.1  # of the budget
FRAME_TOKENS = 90  # for what stands around a page, apart from its name


def read_tool(hooks: Hooks) -> Tool:
    one_at_a_time = asyncio.Lock()  # a text is held whole while a page is cut from it, and can take 100 MB

    async def run(ctx: ToolContext, arguments: dict[str, Any]) -> str:
        ref = arguments["ref"]
        page = int(arguments.get("page", 1))
        room = int(ctx.budget * PAGE_SHARE)
        at_path = await _text_at_path(ctx, ref, hooks)
        async with one_at_a_time:
            name, text = at_path or await _named_text(ctx, ref)
            return await asyncio.to_thread(_show, name, text, page, arguments.get("find", ""), room)

    return Tool(
        "read",
        "Read a stored file, long message or tool output by its reference: one page, or the lines that hold `find`.",
        {
            "type": "object",
            "properties": {
                "ref": {"type": "string", "description": "Such as f12, m34 or t5.0"},
                "page": {"type": "integer", "minimum": 1},
                "find": {"type": "string", "description": "Plain text, in any case"},
            },
            "required": ["ref"],
        },
        run,
        read_only=True,
        status="is reading a file…",
        reads_outside=False,  # that depends on the reference
        brief=Brief("Read on in a file that is cut short.", ("ref", "page")),
    )


async def _text_at_path(ctx: ToolContext, ref: str, hooks: Hooks) -> tuple[str, str] | None:
    """The name and the text of a file that a feature keeps under this path, such as a skill's."""
    if "/" not in ref:
        return None
    for open_path in hooks.open_path:
        opened = await open_path(ctx, ref)
        if opened:
            name, data = opened
            blob, *_ = await parse_file(StoredFile(workspace="", channel="", key="", name=name, time=0), data)
            if not blob.text:
                raise UsageError(f"that file has no text to read: {blob.note or 'it is an image'}.")
            return name, blob.text
    return None


async def _message(ctx: ToolContext, number: int) -> tuple[str, str]:
    message = await ctx.job.db.read.messages.get(number)
    if not message or not message.text or not await may_read(ctx, message.place):
        raise UsageError(NOTHING_TO_READ)
    if message.withheld and not (message.is_heard and message.place == ctx.thread.place):
        raise UsageError(NOTHING_TO_READ)
    ctx.turn.sources.channels.add(message.channel)
    if not message.withheld:
        ctx.turn.sources.messages.add(message.id)
    return f"message from {shorten(message.author_name, 40)}", message.text


async def _result(ctx: ToolContext, number: int, position: int) -> tuple[str, str]:
    results = blocks_in((await readable_turn(ctx, number)).steps, ToolResult)
    if position >= len(results):
        raise UsageError(NOTHING_TO_READ)
    return "tool output", results[position].text


async def _named_text(ctx: ToolContext, ref: str) -> tuple[str, str]:
    match = REFERENCE.fullmatch(ref.strip())
    if not match:
        raise UsageError("a reference looks like f12, m34 or t5.0. For a channel, use read_messages.")
    if match["message"]:
        return await _message(ctx, int(match["message"]))
    ctx.turn.notes.has_read_outside = True  # unlike a chat message, or a file of an approved skill
    if match["turn"]:
        return await _result(ctx, int(match["turn"]), int(match["result"]))
    blob = await readable_file(ctx, ref)
    if blob.file_kind == FileKind.IMAGE:
        raise UsageError("that is an image, with no text to read. To see it, ask for it to be sent again.")
    return blob.name, blob.text


def _is_mid_line(text: str, at: int) -> bool:
    return 0 < at < len(text) and "\n" not in text[at - 1 : at + 1]


def _show(name: str, text: str, page: int, find: str, room: int) -> str:
    room -= FRAME_TOKENS + tokens(marked("file", "", name=name))
    text = clean(text)
    starts = page_starts(text, room)
    if page > len(starts):
        raise UsageError(f"its last page is {len(starts)}.")
    if not find:
        start = starts[page - 1]
        end = starts[page] if page < len(starts) else len(text)
        shown = marked("file", text[start:end], name=name, page=f"{page} of {len(starts)}")
        if _is_mid_line(text, start):
            shown = f"[Its first line is cut: it begins on the page before.]\n{shown}"
        if _is_mid_line(text, end):
            shown += "\n[Its last line is cut: it goes on on the next page.]"
        return shown
    lines, more = hits(text, find, starts, page, room)
    if not lines:
        return f"No line on pages {page} to {len(starts)} holds that."
    found = marked("file", "\n".join(lines), name=name, pages=len(starts))
    if more:
        return f"{found}\n[More from page {more} on. Give `page` too, or find something rarer.]"
    return found
