"""The one place that decides whether a call of the model's runs at once, or waits for the asker's button."""

import json
from dataclasses import dataclass
from typing import Any

from bot.audience import may_use
from bot.commands.description import visible
from bot.commands.registry import Effect
from bot.errors import UsageError
from bot.platform import Button, Post
from bot.runtime.access import is_passer_by
from bot.runtime.inbox import Job
from bot.text.strings import plain
from bot.text.times import DAY, HOUR
from bot.tools.tool import Proposal, Tool, ToolContext
from storage.conversation.approvals import Approval
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.conversation.turns import Turn
from storage.places import Channel

OUTSIDE = "I have read text from outside here, such as a page, a file, or a bot's or a guest's message."
SEVERAL = "Several people asked at once."
WIDER = "They may not be able to read this conversation."
WAITING = "Not done yet: the asker has been shown Approve and Deny buttons. End your answer; the outcome will follow."
SUMMARISED_TURNS = 200
MAX_SHOWN = 12_000  # characters of arguments: nobody checks more
VALID_HOURS = 24


@dataclass(frozen=True)
class ExpireRequest(Job):
    """Says so if a request was never decided, since its asker may take it for done."""

    kind = "expire request"
    request: int


async def run_with_consent(tool: Tool, ctx: ToolContext, arguments: dict[str, Any]) -> str:
    """Run a tool, or ask first. The call's effect decides, whichever tool it comes by."""
    if ctx.is_approved or not (tool.propose or tool.needs_approval):
        return await tool.run(ctx, arguments)
    proposal = await tool.propose(ctx, arguments) if tool.propose else _as_given(tool, arguments)
    if proposal.effect in (Effect.READS, Effect.SHOWS):
        return await tool.run(ctx, proposal.arguments)
    if proposal.effect is Effect.SETS_TASK and await _is_scheduled_run(ctx):  # or tasks could multiply unseen
        raise UsageError("A scheduled task cannot schedule another. Its time has come: do it now.")
    reason = await _reason_to_ask(ctx, proposal)
    if reason or proposal.effect is Effect.NEEDS_APPROVAL:
        await _ask(ctx, tool, proposal, reason)
        return WAITING
    return await tool.run(ctx, proposal.arguments)


def _as_given(tool: Tool, arguments: dict[str, Any]) -> Proposal:
    return Proposal(
        effect=Effect.NEEDS_APPROVAL,
        question=f"may I run `{tool.name}` with this?",
        shown=as_code(json.dumps(arguments, ensure_ascii=False, indent=2)),
        arguments=arguments,
    )


async def _reason_to_ask(ctx: ToolContext, proposal: Proposal) -> str:
    """Why a change may not be the asker's own wish, or nothing."""
    if proposal.readers and not may_use(ctx.channel, proposal.readers):
        return f"{_who_reads(proposal.readers)} will be able to read it, though they cannot read this conversation."
    if len(ctx.turn.askers) > 1:
        return SEVERAL
    if await _holds_outside_text(ctx):
        return OUTSIDE
    return WIDER if proposal.widens_audience else ""


def _who_reads(readers: Channel) -> str:
    if not readers.id:
        return "Everyone in the workspace"
    return f"Everyone in #{plain(readers.name)}" if readers.name else "Everyone in its channel"


async def _is_scheduled_run(ctx: ToolContext) -> bool:
    asked = await ctx.job.db.read.messages.many(ctx.turn.asked)
    return any(message.author_kind == AuthorKind.RELAYED for message in asked.values())


async def _holds_outside_text(ctx: ToolContext) -> bool:
    """Whether the context holds a file, a page, an outside tool's result, or a bot's or a guest's message.

    A summary holds only what was said about such text. It counts for a day, since a DM's is never dropped.
    """
    store = ctx.job.db.read
    in_context = {*ctx.thread.context.turns, ctx.turn.id}
    summary = await store.summaries.get(ctx.thread.context.summary)
    summarised = summary.turns[-SUMMARISED_TURNS:] if summary else []
    with_files: set[int] = set()  # the messages whose files the model was shown
    quoted: set[int] = set()
    turns = await store.turns.many({*in_context, *summarised})
    turns[ctx.turn.id] = ctx.turn  # which is ahead of its stored copy
    for turn in turns.values():
        if turn.id not in in_context and turn.time < ctx.turn.time - DAY:
            continue
        if turn.notes.has_read_outside or turn.sources.files:
            return True
        with_files.update(turn.messages, turn.notes.above, turn.notes.replies_to)
        quoted.update(turn.sources.messages, _linked_messages(turn))
        if turn.id >= ctx.thread.context.reset_at[0]:  # a reset leaves out what was recalled before it
            quoted.update(turn.notes.recalled)
    messages = [message for message in (await store.messages.many(with_files | quoted)).values() if message.text]
    if any(message.files and message.id in with_files for message in messages):
        return True
    return await _has_outside_author(ctx, messages)


def _linked_messages(turn: Turn) -> list[int]:
    references = (key.partition(":") for key in turn.notes.references)
    return [int(number) for kind, _, number in references if kind == "message"]


async def _has_outside_author(ctx: ToolContext, messages: list[StoredMessage]) -> bool:
    if any(message.author_kind == AuthorKind.BOT and message.author_name != "Baton" for message in messages):
        return True
    authors = {message.author for message in messages if message.author_kind == AuthorKind.PERSON}
    for author in authors - {ctx.asker.id, ""}:
        person = await ctx.job.db.read.people.get(ctx.thread.workspace, author)
        if person and (person.is_outsider or await is_passer_by(ctx.job.directory, person)):
            return True
    return False


async def _ask(ctx: ToolContext, tool: Tool, proposal: Proposal, reason: str) -> None:
    """Store the call, and post it with Approve and Deny buttons."""
    if len(proposal.shown) > MAX_SHOWN:
        raise UsageError(f"The asker must read the arguments to approve them. Keep them under {MAX_SHOWN} characters.")
    async with ctx.job.commit(last=False) as commit:
        request = Approval(
            thread_id=ctx.thread.id,
            turn_id=ctx.turn.id,
            call_id=ctx.call_id,
            person=ctx.asker.id,
            tool=tool.name,
            arguments=proposal.arguments,
            budget=ctx.budget,
            time=commit.now,
        )
        if await commit.tx.approvals.add_new(request):
            question = f"{proposal.question} {reason}".strip()
            text = f"**Request #{request.id}.** {plain(ctx.asker.name)}, {question}\n{proposal.shown}"
            buttons = Button("Approve", f"approve {request.id}"), Button("Deny", f"deny {request.id}")
            commit.post(Post(ctx.thread.place, text, buttons=buttons, title=ctx.thread.title))
            await commit.postpone(ExpireRequest(ctx.thread.place, request.id), VALID_HOURS * HOUR)


def as_code(text: str) -> str:
    """A code block in which nothing is invisible, and which nothing can end early."""
    shown = visible(text).replace("`", "\\u0060")
    return f"```\n{shown}\n```"
