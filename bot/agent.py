"""The one loop of model and tools. A turn and a subagent differ only in the `AgentTask` that they hand it."""

from collections.abc import Sequence
from typing import Protocol

from bot.model.client import BilledTo, ModelClient, Reply
from bot.model.provider import Request
from bot.model.waiting import Watcher
from bot.tools.tool import Tool, ToolContext
from bot.tools.toolbox import run_tools
from storage.conversation.steps import Step, ToolCall, ToolResult, blocks_in, unanswered

BROKEN = "Error: the arguments were not a valid JSON object, so nothing was run. Call the tool again."
MAX_CALLS = 60  # for one answer, and for each subtask
TOO_MANY = f"Error: not run, since one answer may make {MAX_CALLS} tool calls."


class AgentTask(Watcher, Protocol):
    """What the loop works on. Every round is stored, so after a restart the loop goes on from the last one."""

    context: ToolContext
    billed_to: BilledTo

    @property
    def steps(self) -> list[Step]:
        """Everything since the task was given. The loop appends to it."""

    def tools(self) -> Sequence[Tool]: ...

    async def after_tools(self) -> None:
        """Called after each round of tools. The last step holds a round's results, which the model has not seen yet."""

    async def next_request(self) -> Request: ...

    def goes_on_after(self, reply: Reply) -> bool:
        """Called with every reply. False if it must be the last, even if it asks for tools."""

    async def save_round(self, reply: Reply) -> None:
        """Store the steps, which end with this reply, and its bill."""


async def run_agent(model: ModelClient, task: AgentTask) -> Reply:
    """Go round until the model asks for no more tools. The caller stores the last reply and its bill."""
    await model.router.refresh(task.billed_to.place)
    while True:
        calls = unanswered(task.steps)
        if calls:
            task.steps.append(Step("user", [*await _results(task, calls)]))
            await task.after_tools()
        reply = await model.answer(await task.next_request(), task.billed_to, task, rebuild=task.next_request)
        if not (task.goes_on_after(reply) and reply.goes_on):
            return reply
        task.steps.append(Step("assistant", reply.content))
        await task.save_round(reply)


async def _results(task: AgentTask, calls: list[ToolCall]) -> list[ToolResult]:
    room = max(0, MAX_CALLS - len(blocks_in(task.steps[:-1], ToolCall)))
    whole = [call for call in calls[:room] if not call.is_broken]
    ran = iter(await run_tools(task.tools(), whole, task.context) if whole else ())
    results = [ToolResult(call.id, BROKEN, is_error=True) if call.is_broken else next(ran) for call in calls[:room]]
    return results + [ToolResult(call.id, TOO_MANY, is_error=True) for call in calls[room:]]
