"""`approve` and `deny`: the asker's decision on a tool call that waits for it."""

from dataclasses import dataclass

from bot.commands.call import CommandCall
from bot.commands.receipt import NO_REPLY, Receipt
from bot.commands.registry import action
from bot.conversation.opening import next_turn, open_turn
from bot.errors import UsageError
from bot.platform import Post
from bot.runtime.interrupts import Interrupts, Stopped
from bot.runtime.jobs import JobContext
from bot.text.times import HOUR
from bot.tools.consent import VALID_HOURS, ExpireRequest
from bot.tools.tool import Tool, ToolContext
from bot.tools.toolbox import Toolbox, run_tools
from bot.transcript.checkpoints import save_checkpoint
from storage.conversation.approvals import Approval, ApprovalState
from storage.conversation.steps import Step, ToolCall, ToolResult
from storage.conversation.threads import Thread
from storage.conversation.turns import Turn

OUTCOME_UNKNOWN = "This call was approved and then interrupted. Whether it took effect is unknown."
ONLY_THE_ASKER = "Only the asker can decide that, with the buttons of the request. Tell them so."
SETTLED: dict[str, str] = {
    ApprovalState.DONE: "was approved and has run",
    ApprovalState.DENIED: "was denied",
    ApprovalState.VOID: "is no longer valid",
    ApprovalState.UNKNOWN: "was started, and its outcome is unknown",
}


@dataclass(frozen=True)
class ToolApprovals:
    """Runs or refuses a waiting tool call when its asker decides."""

    toolbox: Toolbox
    interrupts: Interrupts

    @action("approve", instead=ONLY_THE_ASKER)
    async def approve(self, call: CommandCall, number: int) -> Receipt:
        """Let a tool do what it is waiting to do."""
        decision = await _Decision.on(call, number)
        request = decision.request
        if request.stage == ApprovalState.STARTED:
            return await decision.report_unknown()
        turn = await decision.standing_turn()
        if not turn:
            return await decision.void("what led to it was rolled back or deleted")
        if call.job.now() > request.time + VALID_HOURS * HOUR:
            return await decision.void(f"it expired after {VALID_HOURS} hours")
        tool = self.toolbox.named(request.tool)
        if not tool:
            raise UsageError(f"I can't reach `{request.tool}` now, so nothing was done. Approve it again later.")
        if not self.toolbox.is_on(tool, call.channel.id):
            return await decision.void("its tool has been switched off here")
        ctx = ToolContext(
            job=call.job,
            thread=decision.thread,
            turn=turn,
            channel=call.channel,
            asker=call.person,
            budget=request.budget,
            progress=lambda key, line: None,
            call_id=request.call_id,
            is_approved=True,
        )
        if _acts_outside(tool):
            return await self._run_outside(decision, tool, ctx)
        # Baton's own change is never made twice, so a crash needs no care, and its receipt needs no answer.
        result = await tool.run(ctx, request.arguments)
        await decision.settle(ApprovalState.DONE)
        outcome = result.partition("\n")[0]  # the rest is the receipt, whose sources this turn has not recorded
        await decision.tell_model_later(f"The asker approved this call. {outcome}")
        return NO_REPLY

    @action("deny", instead=ONLY_THE_ASKER)
    async def deny(self, call: CommandCall, number: int) -> Receipt:
        """Refuse what a tool is waiting to do."""
        decision = await _Decision.on(call, number)
        request = decision.request
        if request.stage == ApprovalState.STARTED:
            return await decision.report_unknown()
        turn = await decision.standing_turn()
        tool = self.toolbox.named(request.tool)
        await decision.settle(ApprovalState.DENIED)
        if turn:
            tell = decision.tell_model_later if tool and not _acts_outside(tool) else decision.tell_model
            await tell("The asker denied this call, so it did not run.")
        return Receipt(f"🚫 **Denied #{request.id}.** Nothing was done.")

    async def _run_outside(self, decision: "_Decision", tool: Tool, ctx: ToolContext) -> Receipt:
        """Run a tool that acts outside Baton. Its start is stored first, so that a crash never runs it again."""
        request = decision.request
        async with ctx.job.commit(last=False) as commit:
            request.stage = ApprovalState.STARTED
            await commit.tx.approvals.save(request)
            effect = f"{tool.name} was run (request #{request.id})"
            await save_checkpoint(commit, ctx.thread, f"before {tool.name}", effect=effect)
            commit.post(decision.call.reply(f"**Approved #{request.id}.** Running `{tool.name}`."))
        use = ToolCall(request.call_id, tool.name, request.arguments)
        try:
            [result] = await self.interrupts.run(ctx.job, run_tools([tool], [use], ctx))
        except Stopped:
            await decision.settle(ApprovalState.UNKNOWN)
            await decision.tell_model_later(OUTCOME_UNKNOWN)  # whoever says stop wants no further answer
            return Receipt(f"_Stopped._ `{tool.name}` may have taken effect all the same.")
        await decision.settle(ApprovalState.DONE)
        if not result.is_error:
            await decision.tell_model(f"This call was approved and has run. Its result:\n{result.text}")
            return NO_REPLY
        outcome = "This call was approved and ended in an error, though it may have taken effect."
        await decision.tell_model(f"{outcome} Its result:\n{result.text}")
        return Receipt(f"⚠️ `{tool.name}` ended in an error. It may have taken effect all the same.")


def _acts_outside(tool: Tool) -> bool:
    """Whether the model must answer with a tool's result. Baton's own changes post a receipt instead."""
    return not tool.propose or tool.read_only


async def expire(job: JobContext, due: ExpireRequest) -> None:
    async with job.commit() as commit:
        request = await commit.tx.approvals.get(due.request)
        if request and request.stage == ApprovalState.WAITING and commit.now >= request.time + VALID_HOURS * HOUR:
            request.stage = ApprovalState.VOID
            await commit.tx.approvals.save(request)
            text = f"**Request #{request.id}** was not decided in {VALID_HOURS} hours, so nothing was done."
            commit.post(Post(due.place, text))


@dataclass(frozen=True)
class _Decision:
    """One press of Approve or Deny, by the person who may."""

    call: CommandCall
    thread: Thread
    request: Approval

    @classmethod
    async def on(cls, call: CommandCall, number: int) -> "_Decision":
        thread = await call.job.db.read.threads.at(call.place)
        request = await call.job.db.read.approvals.get(number)
        if not thread or not request or request.thread_id != thread.id:
            raise UsageError("This thread has no request with that number. Decide in the thread where I asked.")
        if request.person != call.person.id:
            raise UsageError("Only the person who asked can decide that.")
        if request.stage in SETTLED:
            raise UsageError(f"Request #{request.id} {SETTLED[request.stage]}.")
        return cls(call, thread, request)

    async def standing_turn(self) -> Turn | None:
        """The turn that asked, unless what led to it was rolled back or deleted."""
        store = self.call.job.db.read
        turn = await store.turns.get(self.request.turn_id)
        asked = await store.messages.many(turn.asked) if turn else {}
        if not asked or any(message.withheld or not message.text for message in asked.values()):
            return None
        return turn

    async def settle(self, stage: ApprovalState) -> None:
        commit = await self.call.begin()
        self.request.stage = stage
        await commit.tx.approvals.save(self.request)

    async def void(self, reason: str) -> Receipt:
        await self.settle(ApprovalState.VOID)
        return Receipt(f"I did not run request #{self.request.id}: {reason}.")

    async def report_unknown(self) -> Receipt:
        """Settle a request that a crash cut off. Commands run one at a time, so nothing else leaves one started."""
        await self.settle(ApprovalState.UNKNOWN)
        await self.tell_model(OUTCOME_UNKNOWN)
        return Receipt(
            f"⚠️ I was interrupted while `{self.request.tool}` ran, so its outcome is unknown. I won't run it again."
        )

    async def tell_model_later(self, news: str) -> None:
        """Put the outcome in place of the call's result, where the model reads it with the next message."""
        commit = await self.call.begin()
        turn = await commit.tx.turns.get(self.request.turn_id)
        if not turn:
            return
        for step in turn.steps:
            for index, block in enumerate(step.content):
                if isinstance(block, ToolResult) and block.call_id == self.request.call_id:
                    step.content[index] = ToolResult(block.call_id, news)
        await commit.tx.turns.save(turn)

    async def tell_model(self, news: str) -> None:
        """Have the model take the request up again, in a turn that begins with the call and its outcome."""
        commit = await self.call.begin()
        request = self.request
        earlier = await commit.tx.turns.get(request.turn_id)
        asked = list((await commit.tx.messages.many(earlier.asked if earlier else [])).values())
        if not any(message.text for message in asked):
            return
        turn = await next_turn(commit, self.thread, asked, [request.person])
        call_id = f"{request.call_id}_{request.id}"  # a provider takes no id twice
        turn.steps = [
            Step("assistant", [ToolCall(call_id, request.tool, request.arguments)]),
            Step("user", [ToolResult(call_id, news)]),
        ]
        turn.notes.has_read_outside = True
        await open_turn(commit, self.thread, turn)
        await commit.tx.threads.save(self.thread)
