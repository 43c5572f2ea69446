"""Runs a subagent inside its parent's tool call, so that whatever cancels or repeats the turn does so to it."""

import asyncio
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

from bot.agent import run_agent
from bot.errors import UsageError
from bot.features.delegation import files, limits, trail
from bot.features.delegation.limits import Ending
from bot.model.client import BilledTo, ModelClient, Reply
from bot.model.provider import ModelFailure, Request, StopReason, SystemText, WebAccess
from bot.prompt import sizing
from bot.prompt.digests import digest_of
from bot.runtime.jobs import Commit
from bot.text.prompts import prompt
from bot.text.strings import plain, shorten
from bot.tools.tool import Tool, ToolContext
from storage.conversation.steps import Block, Step, Text, unanswered, without_thinking
from storage.conversation.subtasks import Subtask

_root: ContextVar[str] = ContextVar("root", default="")  # each tool call is a task, which inherits its caller's


@dataclass(frozen=True, slots=True, kw_only=True)
class SubagentBrief:
    """All that a subagent is given."""

    kind: str
    task: str
    system: list[str]
    opening: list[Block]
    budget: int
    steps: int
    tools: list[Tool] = field(default_factory=list)
    web: WebAccess | None = None
    runs_code: bool = False
    uploads: tuple[str, ...] = ()  # the provider's ids of the files that the sandbox starts with

    def request(self, subtask: Subtask | None = None) -> Request:
        return Request(
            [SystemText(text) for text in (prompt("bot.features.delegation", "subagent"), *self.system) if text],
            [Step("user", self.opening), *(subtask.steps if subtask else [])],
            [tool.spec for tool in self.tools],
            web=self.web,
            sandbox=(subtask.container if subtask else "") if self.runs_code else None,
            uploads=self.uploads,
        )


class Subagents:
    """Runs a delegated task in a context of its own."""

    def __init__(self, model: ModelClient) -> None:
        self._model = model
        # By turn and depth: a parent that waits for its children must not hold a place that they need.
        self._places: WeakValueDictionary[tuple[int, int], asyncio.Semaphore] = WeakValueDictionary()

    async def run(self, parent: ToolContext, brief: SubagentBrief) -> str:
        subtask = await _begin(parent, brief)
        if not subtask.ending:
            ctx = replace(parent, depth=parent.depth + 1, budget=brief.budget, show_status=lambda doing: None)
            places = self._places.setdefault((ctx.turn.id, ctx.depth), asyncio.Semaphore(limits.AT_ONCE))
            _root.set(subtask.root)
            billed_to = BilledTo(ctx.thread.place, ctx.asker.id, brief.kind)
            await _SubagentTask(self._model, ctx, brief, subtask, billed_to).run(places)
        if subtask.ending == Ending.FAILED:
            raise UsageError(subtask.result)
        return subtask.result


async def _begin(ctx: ToolContext, brief: SubagentBrief) -> Subtask:
    """The call's record: a new one, or the one that a restart cut off."""
    if not brief.task.strip():
        raise UsageError("say what the task is.")
    start = brief.request()
    if sizing.of_request(start) > brief.budget:
        raise UsageError("the task is too long for a subtask. Shorten it or split it.")
    binding = digest_of(start, 1) + "".join(brief.uploads)
    async with ctx.job.db.write() as tx:
        subtask = await tx.subtasks.of_call(ctx.turn.id, ctx.call_id)
        if not subtask:
            if await tx.subtasks.count(ctx.turn.id) >= limits.IN_A_TURN:
                raise UsageError(f"one answer may start {limits.IN_A_TURN} subtasks. Go on with what you have.")
            subtask = await tx.subtasks.add(
                Subtask(
                    thread_id=ctx.thread.id,
                    turn_id=ctx.turn.id,
                    call_id=ctx.call_id,
                    root=_root.get() or ctx.call_id,
                    kind=brief.kind,
                    task=brief.task,
                    time=ctx.job.now(),
                )
            )
    if subtask.binding != binding:  # memory, AGENTS.md, the tools or the uploads have changed since it began
        subtask.steps = without_thinking(subtask.steps)
        subtask.binding = binding
    return subtask


class _LimitReached(Exception):
    """No further request may be made. Its argument is the `Ending`."""


@dataclass
class _SubagentTask:
    """A subtask, as the agent loop sees it."""

    model: ModelClient
    context: ToolContext
    brief: SubagentBrief
    subtask: Subtask
    billed_to: BilledTo
    streamed: str = ""  # of the reply in progress
    limit: Ending | None = None  # why the request in progress is the last

    async def run(self, places: asyncio.Semaphore) -> None:
        self._show("waiting")
        try:
            async with asyncio.timeout(limits.SECONDS / self.context.depth), places:
                await self._finish(await run_agent(self.model, self))
        except TimeoutError:
            await self._break_off(Ending.TIME)
        except _LimitReached as reached:
            await self._break_off(reached.args[0])
        except ModelFailure as failure:
            await self._break_off(Ending.FAILED, str(failure))
        finally:
            self.context.progress(self.context.call_id, "")

    @property
    def steps(self) -> list[Step]:
        return self.subtask.steps

    def tools(self) -> list[Tool]:
        return self.brief.tools

    async def after_tools(self) -> None:
        async with self.context.job.db.write() as tx:
            await tx.subtasks.save(self.subtask)
            await tx.turns.save(self.context.turn)  # with what those calls drew on

    async def next_request(self) -> Request:
        number = 1 + sum(step.role == "assistant" for step in self.steps)
        self._show(f"step {number}")
        request = self.brief.request(self.subtask)
        window = self.model.main(self.context.channel.id).window  # it may have turned out smaller meanwhile
        share = sizing.of_request(request) / min(self.brief.budget, window)
        if await self.context.job.db.read.subtasks.spent(self.subtask.turn_id, self.subtask.root) >= limits.DOLLARS:
            raise _LimitReached(Ending.SPEND)
        if share > 1:
            raise _LimitReached(Ending.ROOM)
        self.limit = Ending.STEPS if number >= self.brief.steps else None
        if number > 1 and share > limits.LAST_CALL_SHARE:
            self.limit = Ending.ROOM
        # Nothing may follow a paused reply. The notice is stored with its answer, so a restart adds it only once.
        notice = Text(prompt("bot.features.delegation", "subagent-limit"))
        if self.limit and self.steps and self.steps[-1].role == "user" and notice not in self.steps[-1].content:
            self.steps[-1].content.append(notice)
        request.estimate = sizing.of_request(request)
        return request

    def on_text(self, text: str) -> None:
        self.streamed = text

    def on_wait(self, cause: str = "") -> None:
        self._show("the model is busy")

    def goes_on_after(self, reply: Reply) -> bool:
        return not self.limit

    async def save_round(self, reply: Reply, ending: Ending | None = None, why: str = "") -> None:
        subtask = self.subtask
        made = [] if why else await files.fetch(self.model.main(self.context.channel.id).provider, self.steps[-1])

        async def store(commit: Commit) -> None:
            subtask.result += await files.post(commit, self.context.thread.place, made)
            subtask.dollars += reply.call.dollars
            subtask.container = reply.sandbox or subtask.container
            self.streamed = ""
            if ending:
                self._end(ending, why)
            await commit.tx.subtasks.save(subtask)

        await self.context.job.commit_with_retry(store, subtask, last=False, bill=reply.call)

    async def _finish(self, reply: Reply) -> None:
        refused = reply.stop in (StopReason.REFUSED, StopReason.INVALID)
        if refused or not reply.content:
            return await self.save_round(
                reply, Ending.FAILED, "the model declined" if refused else "the model gave no answer"
            )
        was_paused = bool(self.steps) and self.steps[-1].role == "assistant"  # so it was told of no limit
        cut_short = self.limit if reply.goes_on or not was_paused else None
        self.steps.append(Step("assistant", reply.content))
        return await self.save_round(
            reply, Ending.ROOM if reply.stop is StopReason.OUT_OF_ROOM else cut_short or Ending.DONE
        )

    async def _break_off(self, ending: Ending, why: str = "") -> None:
        subtask = self.subtask
        async with self.context.job.db.write() as tx:
            for call in unanswered(subtask.steps):
                child = await tx.subtasks.of_call(subtask.turn_id, call.id)
                if child and not child.ending:
                    child.ending = Ending.STOPPED
                    await tx.subtasks.save(child)
            if not subtask.ending:
                self._end(ending, why)
            await tx.subtasks.save(subtask)

    def _end(self, ending: Ending, why: str = "") -> None:
        subtask = self.subtask
        found = trail.written(subtask.steps, whole=ending != Ending.DONE) or trail.written(subtask.steps, whole=True)
        found = f"{found}\n\n{self.streamed}".strip()
        state = f"{ending}: {why}" if why else ending
        head = "" if ending == Ending.DONE else f"Subtask {subtask.id} ended early ({state}). Its partial result:"
        errors = "; ".join(trail.errors(subtask.steps))
        parts = head, found or "Nothing.", subtask.result.strip(), errors and f"Tool errors on the way: {errors}."
        subtask.ending = ending
        subtask.result = "\n\n".join(filter(None, parts))

    def _show(self, state: str) -> None:
        line = f"⏳ Subtask {self.subtask.id}: {plain(shorten(self.brief.task, 80))} ({state})"
        self.context.progress(self.context.call_id, line)
