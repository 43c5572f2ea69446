"""The model runs actions for the asker: any by the `command` tool, and the commonest as tools of their own."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from bot.commands.call import ActionCommit, CommandCall
from bot.commands.parsing import split
from bot.commands.receipt import Receipt
from bot.commands.registry import AsTool, ChatCommand, CommandRegistry, Effect, Invocation, receipt_as_post
from bot.errors import UsageError
from bot.events import Command, Message
from bot.runtime.jobs import Commit, copy_fields
from bot.tools.outcomes import note_outcome
from bot.tools.receipts import post_receipt
from bot.tools.repeats import note_done, was_done
from bot.tools.signature import Signature
from bot.tools.tool import Brief, Proposal, Tool, ToolContext, strings
from bot.transcript.checkpoints import save_checkpoint
from bot.transcript.repeats import RepeatFinder
from bot.transcript.retraction import set_forgotten
from storage.conversation.checkpoints import Checkpoint
from storage.conversation.messages import AuthorKind
from storage.conversation.threads import Thread
from storage.conversation.turns import CallOutcome, Retracted
from storage.errors import Superseded
from storage.memory.entries import Entry

MAX_LINE = 4_000
DONE_BEFORE = "That was done already, and the asker has its receipt."
RUNS_LATER = "It runs right after your answer, and posts its own result. Say that in a few words, and stop."

Resolver = Callable[[CommandCall, dict[str, Any]], Invocation]


def action_tools(registry: CommandRegistry) -> list[Tool]:
    """The tools through which the model reaches the registry's actions."""
    own = [_own_tool(registry, command, command.tool) for command in registry.actions if command.tool]
    return [*own, _command_tool(registry)]


def _command_tool(registry: CommandRegistry) -> Tool:
    hinted = [command for command in registry.actions if command.is_hinted]
    uses = ", ".join(f"`{command.synopsis}`" for command in hinted)
    without_own_tool = ", ".join(command.synopsis for command in hinted if not command.tool)
    runner = _ActionRunner(registry, partial(_from_line, registry))
    return Tool(
        "command",
        f"Run a chat command for the asker: {uses}. `help NAME` explains one, and `help` lists more.",
        strings("line", line="Such as: forget 12"),
        runner.run,
        reads_outside=False,
        brief=Brief(f"Run one of: {without_own_tool}.", ("line",)),
        propose=runner.propose,
    )


def _own_tool(registry: CommandRegistry, command: ChatCommand, offer: AsTool) -> Tool:
    names = tuple(argument.name for argument in command.arguments)
    signature = Signature(command.run, names)

    def resolve(call: CommandCall, arguments: dict[str, Any]) -> Invocation:
        values = signature.values(arguments)
        return Invocation(command, values, ": ".join(str(values[name]) for name in names))

    runner = _ActionRunner(registry, resolve)
    return Tool(
        offer.name,
        offer.description,
        signature.schema,
        runner.run,
        switch=command.switch,
        reads_outside=False,
        offered_to="small" if offer.is_for_small_models else "all",
        brief=Brief(offer.brief or offer.description, names),
        propose=runner.propose,
    )


def _from_line(registry: CommandRegistry, call: CommandCall, arguments: dict[str, Any]) -> Invocation:
    line = arguments["line"].replace("\0", "").strip()
    if len(line) > MAX_LINE:
        raise UsageError(f"Keep the line under {MAX_LINE} characters.")
    if line.startswith("`") and line.endswith("`"):
        line = line[1:-1]
    if split(line)[0] == "baton":
        line = split(line)[1]
    if not line:
        raise UsageError(f"Start with one of: {', '.join(registry.by_name)}.")
    return registry.resolve(replace(call, command=replace(call.command, line=line)))


@dataclass(frozen=True)
class _ActionRunner:
    """Runs the action that a tool call means, with the asker's rights."""

    registry: CommandRegistry
    resolve: Resolver

    async def propose(self, ctx: ToolContext, arguments: dict[str, Any]) -> Proposal:
        call, invocation = await self._prepare(ctx, arguments)
        description = await self.registry.describe(call, invocation)
        return Proposal(
            effect=invocation.command.effect,
            question="shall I do this as you?",
            shown=description.text,
            arguments=arguments,
            readers=description.readers,
        )

    async def run(self, ctx: ToolContext, arguments: dict[str, Any]) -> str:
        call, invocation = await self._prepare(ctx, arguments)
        command = invocation.command
        if command.status:
            ctx.show_status(command.status)
        if command.effect in (Effect.READS, Effect.SHOWS):
            return await self._read(ctx, call, invocation)
        if await was_done(ctx, invocation.line):
            return DONE_BEFORE
        if command.effect in (Effect.CHANGES, Effect.SETS_TASK):
            return await self._change(ctx, call, invocation)
        async with ctx.job.commit(last=False) as commit:  # as if the asker had pressed a button for it
            await note_done(commit, ctx, invocation.line)
            await commit.enqueue(call.command)
        return RUNS_LATER

    async def _prepare(self, ctx: ToolContext, arguments: dict[str, Any]) -> tuple[CommandCall, Invocation]:
        refusal = await self.registry.access.refusal(ctx.thread.place, ctx.asker.id)
        if refusal:
            raise UsageError(refusal)
        call = await _call_for(ctx)
        try:
            invocation = self.resolve(call, arguments)
            self.registry.require_switched_on(invocation.command, ctx.channel.id)
        except UsageError as error:
            note_outcome(ctx, CallOutcome.MISTAKEN)
            raise UsageError(f"Nothing was done. {error}") from None
        command = invocation.command
        if command.instead or command.effect in (Effect.READS, Effect.SHOWS):
            note_outcome(ctx, CallOutcome.READ)
        if command.instead:
            raise UsageError(command.instead)
        event = replace(call.command, line=invocation.line)
        return replace(call, command=event, text=split(invocation.line)[1]), invocation

    async def _read(self, ctx: ToolContext, call: CommandCall, invocation: Invocation) -> str:
        def is_for_model(receipt: Receipt) -> bool:
            return invocation.command.effect is Effect.READS and _may_read(ctx, receipt)

        async def deliver(commit: Commit, receipt: Receipt) -> None:
            if not is_for_model(receipt):
                note_outcome(ctx, CallOutcome.SHOWN)
                await _post(commit, ctx, call, receipt)

        receipt = await self._perform(ctx, call, invocation, deliver)
        if not is_for_model(receipt):
            return "The asker has been shown the reply, which you may not read. Do not guess at it."
        return receipt.full_text

    async def _change(self, ctx: ToolContext, call: CommandCall, invocation: Invocation) -> str:
        change = _ChangeInTurn(ctx, call, invocation)
        receipt = await self._perform(ctx, replace(call, commit=ActionCommit(change.begin)), invocation, change.deliver)
        change.adopt_thread()
        text = receipt.full_text if _may_read(ctx, receipt) else ""
        if not receipt.has_changed:
            note_outcome(ctx, CallOutcome.UNCHANGED if text else CallOutcome.SHOWN)
            return f"Nothing was changed. {text or 'The asker alone has been told why.'}"
        return f"Done. The asker has a receipt, so do not repeat it.\n{text}"

    async def _perform(
        self,
        ctx: ToolContext,
        call: CommandCall,
        invocation: Invocation,
        deliver: Callable[[Commit, Receipt], Awaitable[None]],
    ) -> Receipt:
        try:
            receipt = await self.registry.perform(call, invocation, deliver)
        except UsageError as error:
            refusal = Receipt(str(error), is_private=invocation.command.is_private)
            if _may_read(ctx, refusal):
                raise UsageError(f"Nothing was done. {error}") from None
            async with ctx.job.commit(last=False) as commit:
                await _post(commit, ctx, call, refusal)
            raise UsageError("Nothing was done. The asker alone has been told why.") from None
        for entry in receipt.sources:
            if entry.text:  # so that the reply leaves the context when the entry does
                ctx.turn.sources.entries.add(entry.id)
                ctx.turn.sources.channels |= {entry.channel, entry.owner} - {ctx.channel.id}
        return receipt


@dataclass
class _ChangeInTurn:
    """What a turn adds to the commit of a change: a checkpoint before it, and the record that it was made."""

    ctx: ToolContext
    call: CommandCall
    invocation: Invocation
    checkpoint: Checkpoint = field(init=False)
    thread: Thread = field(init=False)  # as the commit leaves it

    async def begin(self, commit: Commit) -> None:
        ctx = self.ctx
        stored = await commit.tx.threads.get(ctx.thread.id)
        if not stored or stored.version != ctx.thread.version:
            raise Superseded
        in_progress = None if ctx.is_approved else ctx.turn
        name = f"before {self.invocation.command.name}"
        self.checkpoint = await save_checkpoint(commit, ctx.thread, name, before=in_progress)

    async def deliver(self, commit: Commit, receipt: Receipt) -> None:
        ctx = self.ctx
        if receipt.has_changed:
            note_outcome(ctx, CallOutcome.DONE)
            await note_done(commit, ctx, self.invocation.line)
            await commit.tx.checkpoints.save(replace(self.checkpoint, effect=receipt.lasting_effect))
            await self._withhold_request(commit, [entry for entry in receipt.sources if not entry.active])
        else:
            await commit.tx.checkpoints.remove(self.checkpoint.id)
        if receipt.has_changed or ctx.is_approved or not _may_read(ctx, receipt):
            await _post(commit, ctx, self.call, receipt)
        self.thread = await commit.tx.threads.get(ctx.thread.id) or ctx.thread

    def adopt_thread(self) -> None:
        """Let the turn go on from the stored thread. Forgetting can change its goal, which would restart the turn."""
        if self.thread.version != self.ctx.thread.version:
            copy_fields(self.thread, into=self.ctx.thread)

    async def _withhold_request(self, commit: Commit, forgotten: list[Entry]) -> None:
        """Keep “forget that we deploy on Tuesdays” and its answer from bringing the fact back by recall."""
        turn = self.ctx.turn
        for entry in forgotten:
            turn.retracted = turn.retracted or Retracted.FORGOTTEN
            if self.ctx.is_approved:  # the turn is over, so nothing else will save it
                await commit.tx.turns.save(turn)
            for message in (await commit.tx.messages.many(turn.asked)).values():
                if RepeatFinder(entry.text).is_in(message.text):
                    await set_forgotten(commit.tx, message, forgotten=True)


async def _call_for(ctx: ToolContext) -> CommandCall:
    """A call in the asker's name, whose `typed` is their request in words."""
    place = ctx.thread.place
    asked = await ctx.job.db.read.messages.get(ctx.turn.asked[-1])
    request = Message(place, "", ctx.asker.id, "", ctx.turn.time)
    if asked:
        request = replace(
            request, id=asked.platform_id, text=asked.text, relayed=asked.author_kind != AuthorKind.PERSON
        )
    return CommandCall(
        job=ctx.job,
        command=Command(place, f"{ctx.turn.key}/{len(ctx.turn.steps)}/{ctx.call_id}", ctx.asker.id, ""),
        text="",
        person=ctx.asker,
        channel=ctx.channel,
        typed=request,
        by_model=True,
        was_approved=ctx.is_approved,
    )


def _may_read(ctx: ToolContext, receipt: Receipt) -> bool:
    """Whether the model may get a receipt. It gets a private one only in the asker's DM, unless that may leak."""
    return not receipt.is_private or (ctx.channel.partner == ctx.asker.id and not ctx.channel.gets_local_words)


async def _post(commit: Commit, ctx: ToolContext, call: CommandCall, receipt: Receipt) -> None:
    if receipt.full_text:
        await post_receipt(commit, ctx, receipt_as_post(call, receipt))
