"""Stored files and tool output, for the tools that open them by reference."""

import re
from dataclasses import replace

from bot.audience import may_use
from bot.errors import UsageError
from bot.tools.tool import ToolContext
from bot.transcript.provenance import sources_are_readable
from storage.conversation.attachments import FileKind, StoredFile
from storage.conversation.turns import Turn
from storage.places import Place

REFERENCE = re.compile(r"f(?P<file>\d{1,15})|m(?P<message>\d{1,15})|t(?P<turn>\d{1,15})\.(?P<result>\d{1,6})")
_OUTPUT = re.compile(r"output/(\d+)/")  # the key of a turn's tool output
# One answer for what is unknown and what is forbidden, so that it reveals neither.
NOTHING_TO_READ = "there is nothing to read here under that reference."


async def readable_file(ctx: ToolContext, ref: str) -> StoredFile:
    """The file behind a reference such as `f12`, if this audience may have it."""
    match = REFERENCE.fullmatch(ref.strip())
    if not match or not match["file"]:
        raise UsageError(NOTHING_TO_READ)
    blobs = ctx.job.db.read.blobs
    outline = next(iter(await blobs.outlines([int(match["file"])])), None)
    if not outline or outline.file_kind == FileKind.OUTGOING or not await may_read(ctx, await _place_of(ctx, outline)):
        raise UsageError(NOTHING_TO_READ)
    output_of = _OUTPUT.match(outline.key)
    if output_of:
        await readable_turn(ctx, int(output_of[1]))
    ctx.turn.sources.channels.add(outline.channel)
    ctx.turn.sources.files.add(outline.id)
    if outline.file_kind == FileKind.UNREAD:
        raise UsageError(f"that file was not read: {outline.note}.")
    blob = await blobs.get(outline.id)
    if not blob:
        raise UsageError(NOTHING_TO_READ)
    return blob


async def readable_turn(ctx: ToolContext, number: int) -> Turn:
    """A turn whose tool output may be read here. Whatever that drew on, this turn now does too."""
    if number == ctx.turn.id:
        return ctx.turn
    store = ctx.job.db.read
    turn = await store.turns.get(number)
    thread = await store.threads.get(turn.thread_id) if turn else None
    if not turn or not thread or not await may_read(ctx, thread.place):
        raise UsageError(NOTHING_TO_READ)
    if not await sources_are_readable(turn, ctx.channel, store, ctx.job.directory.channel):
        raise UsageError(NOTHING_TO_READ)
    ctx.turn.sources.channels |= {thread.channel, *turn.sources.channels}
    ctx.turn.sources.messages |= turn.sources.messages
    ctx.turn.sources.entries |= turn.sources.entries
    ctx.turn.sources.results |= turn.sources.results
    ctx.turn.sources.files |= turn.sources.files
    return turn


async def may_read(ctx: ToolContext, place: Place) -> bool:
    """Whether what was said in a place may be read here. The current thread always may."""
    here = ctx.channel
    if place.workspace != here.workspace:
        return False
    if place.channel == here.id:
        return place == ctx.thread.place or may_use(here, here)
    return may_use(await ctx.job.directory.channel(place.workspace, place.channel), here)


async def _place_of(ctx: ToolContext, file: StoredFile) -> Place:
    """Where a file was attached, as far as its key tells. A tool's output is judged by its turn."""
    channel = Place(file.workspace, file.channel)
    if _OUTPUT.match(file.key) and file.channel == ctx.channel.id:
        return replace(channel, thread=ctx.thread.thread)
    message = await ctx.job.db.read.messages.find(channel, file.key.partition("/")[0])
    return message.place if message else channel
