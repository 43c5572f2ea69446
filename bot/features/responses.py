"""The `who_responded` tool: who has replied or reacted to a message, and which of those whom it mentions have not."""

from typing import Any

from bot.audience import may_use
from bot.core import Core
from bot.errors import UsageError
from bot.events import Message
from bot.platform import Refused
from bot.runtime.directory import MAX_NAMES, MENTION
from bot.text.prompts import marked
from bot.text.strings import shorten
from bot.tools.tool import Tool, ToolContext, strings
from storage.places import IMPORTED, Place

MAX_REPLIES = 200
MAX_EMOJI = 10
# One answer for what is unknown and what is forbidden, so that it reveals neither.
NO_MESSAGE = "That is no message that can be read from here. Give its link, or its ref from search_history."


async def register(core: Core) -> None:
    core.tools.add(
        Tool(
            "who_responded",
            "Who replied or reacted to this thread or a linked message.",
            strings(link=""),
            _who_responded,
            read_only=True,
            status="is looking at who responded…",
            reads_outside=False,
            offered_to="large",
        )
    )


async def _who_responded(ctx: ToolContext, arguments: dict[str, Any]) -> str:
    message = await _message(ctx, arguments.get("link", "").strip(" <>[]"))
    ctx.turn.sources.channels.add(message.place.channel)
    stored = await ctx.job.db.read.messages.find(message.place, message.id)
    if stored:
        ctx.turn.sources.messages.add(stored.id)
    try:
        repliers = await _repliers(ctx, message)
        reactors = await _reactors(ctx, message)
    except Refused as refusal:
        raise UsageError(f"its responses cannot be read: {refusal}.") from None
    text = await ctx.job.directory.with_names(ctx.channel.workspace, shorten(message.text, 200))
    lines = [marked("message", text), f"Replied: {await _names(ctx, repliers)}"]
    lines += [f"Reacted with :{emoji}: {await _names(ctx, people)}" for emoji, people in reactors.items()]
    if not reactors:
        lines.append("Reacted: nobody")
    mentioned = list(dict.fromkeys(MENTION.findall(message.text)))
    if mentioned:
        responded = {*repliers, *(person for people in reactors.values() for person in people)}
        silent = [person for person in mentioned if person not in responded]
        lines.append(f"It mentions: {await _names(ctx, mentioned)}")
        lines.append(f"Of those, neither replied nor reacted: {await _names(ctx, silent)}")
    else:
        lines.append("It mentions nobody, so who should have responded is not known.")
    return "\n".join(lines)


async def _message(ctx: ToolContext, link: str) -> Message:
    here = ctx.channel
    located = await _locate(ctx, link)
    if not located or located[0].workspace not in ("", here.workspace) or located[0].channel.startswith(IMPORTED):
        raise UsageError(NO_MESSAGE)
    claimed, message_id = located
    message = await ctx.job.fetch(Place(here.workspace, claimed.channel, claimed.thread), message_id)
    # A link can claim any channel, so the message's own counts.
    if not message or not may_use(await ctx.job.directory.channel(here.workspace, message.place.channel), here):
        raise UsageError(NO_MESSAGE)
    return message


async def _locate(ctx: ToolContext, link: str) -> tuple[Place, str] | None:
    """With no link: the message that the asker replied to or pointed at, or else the thread's first."""
    if "://" in link:
        return ctx.job.platform.locate(link)
    numbers = [*ctx.turn.notes.above, *ctx.turn.notes.replies_to]
    if link:
        is_ref = link.startswith("m") and link[1:].isdecimal() and len(link) <= 16
        numbers = [int(link[1:]) if is_ref else 0]
    if not numbers:
        return (ctx.thread.place, ctx.thread.thread) if ctx.thread.thread else None
    stored = await ctx.job.db.read.messages.get(numbers[-1])
    return (stored.place, stored.platform_id) if stored else None


async def _repliers(ctx: ToolContext, message: Message) -> list[str]:
    """Who has written in its thread since. Asking Baton this very question is no reply."""
    if not message.place.thread:
        return []
    questions = {asked.platform_id for asked in (await ctx.job.db.read.messages.many(ctx.turn.asked)).values()}
    authors = [
        reply.author
        for reply in await ctx.job.platform.earlier(message.place, MAX_REPLIES)
        if reply.time > message.time and not (reply.from_bot or reply.from_baton) and reply.id not in questions
    ]
    return list(dict.fromkeys(authors))


async def _reactors(ctx: ToolContext, message: Message) -> dict[str, list[str]]:
    backlog = ctx.job.platform.backlog
    if not backlog:
        return {}
    return {emoji: await backlog.reactors(message, emoji) for emoji in message.reactions[:MAX_EMOJI]}


async def _names(ctx: ToolContext, people: list[str]) -> str:
    names = [(await ctx.job.directory.person(ctx.channel.workspace, user)).name for user in people[:MAX_NAMES]]
    if len(people) > MAX_NAMES:
        names.append(f"and {len(people) - MAX_NAMES} more")
    return ", ".join(names) or "nobody"
