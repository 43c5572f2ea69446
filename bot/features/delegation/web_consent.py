"""Tells which tasks for the web could carry the team's words there. After outside text, those wait for approval."""

import re
from typing import Any

from bot.commands.registry import Effect
from bot.tools.consent import as_code
from bot.tools.tool import Proposal, ToolContext
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.places import Visibility

_HOST = re.compile(r"://|\w\.[^\W\d]{2}|\d\.\d{1,3}\.\d{1,3}\.\d")
_AROUND = "<>()[]{}\"'`“”‘’*_.,;:!?/"
_WORD = re.compile(r"\w+")


async def propose_web(ctx: ToolContext, arguments: dict[str, Any]) -> Proposal:
    task = arguments["task"]
    return Proposal(
        effect=Effect.CHANGES if await _could_leak(ctx, task) else Effect.READS,
        question="shall I take this to the web? A site that I open can read whatever is in its address.",
        shown=as_code(task),
        arguments=arguments,
    )


def addresses_in(text: str) -> set[str]:
    """Whatever could be a web address, each up to the next space, and without its scheme."""
    words = (word.strip(_AROUND) for word in text.split() if _HOST.search(word))
    return {re.sub(r"^https?://", "", word, flags=re.IGNORECASE) for word in words}


async def _could_leak(ctx: ToolContext, task: str) -> bool:
    """Whether the task has an address that no member wrote, or else words of a closed place that nobody asked with."""
    messages = await ctx.job.db.read.messages.after(ctx.thread.place, 0)
    addresses = addresses_in(task)
    if addresses:
        for message in reversed(messages):
            written = addresses & addresses_in(message.text.replace("](", " "))
            if written and await _is_by_member(ctx, message):
                addresses -= written
        return bool(addresses)
    if ctx.channel.visibility is Visibility.OPEN:
        return False
    asked = " ".join(message.text for message in messages if message.id in ctx.turn.asked)
    return not set(_WORD.findall(task.casefold())) <= set(_WORD.findall(asked.casefold()))


async def _is_by_member(ctx: ToolContext, message: StoredMessage) -> bool:
    """Whether the asker or a full member wrote it. A bot's or a guest's address is itself outside text."""
    if ctx.turn.notes.schedule and message.id in ctx.turn.asked:  # its owner set it, or approved it
        return True
    if message.author_kind != AuthorKind.PERSON:
        return False
    if message.author == ctx.asker.id:
        return True
    author = await ctx.job.db.read.people.get(ctx.thread.workspace, message.author)
    return author is not None and not author.is_outsider
