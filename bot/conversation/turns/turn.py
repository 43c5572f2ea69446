"""One turn: build the prompt, stream the model, run its tools, and commit the transcript with the answer."""

from dataclasses import dataclass, field, replace
from functools import partial

from bot.agent import run_agent
from bot.context.builder import Prompt
from bot.context.compression import Compressor
from bot.conversation.handoff import HandOff, Handoffs
from bot.conversation.listener import AnswerTurn
from bot.conversation.quiet_turns import QuietTurn, end_quiet_turn, only_reads, speak_up, take_prepared_answer
from bot.conversation.turns.draft import Draft
from bot.conversation.turns.endings import KEPT, break_off, conclude, save
from bot.conversation.turns.status_line import show_status
from bot.conversation.turns.turn_limiter import TurnLimiter
from bot.core import Hooks
from bot.model.client import BilledTo, ModelClient, Reply
from bot.model.provider import ModelFailure, Request, RequestRejected
from bot.platform import Post
from bot.runtime.directory import Directory
from bot.runtime.interrupts import Interrupts, Stopped
from bot.runtime.jobs import Commit, JobContext
from bot.runtime.lanes import APOLOGY
from bot.runtime.outbox import React
from bot.text.prompts import marked
from bot.tools.tool import Tool, ToolContext
from bot.tools.toolbox import Toolbox
from bot.transcript.exchanges import answer_of
from storage.conversation.derivations import Source
from storage.conversation.steps import Media, Step, Text, ToolCall, blocks_in
from storage.conversation.turns import TurnOutcome
from storage.database import Database
from storage.places import Place

MAX_ROUNDS = 16
FEW_CALLS = 4
REMINDER = "That is several tool calls in this thread. If more are needed, give the rest to delegate_task."


@dataclass(frozen=True, kw_only=True)
class TurnRunner:
    """Answers what people have written in a thread since Baton's last answer."""

    db: Database
    directory: Directory
    model: ModelClient
    toolbox: Toolbox
    compressor: Compressor
    handoffs: Handoffs
    interrupts: Interrupts
    limiter: TurnLimiter
    hooks: Hooks

    async def answer(self, job: JobContext, due: AnswerTurn) -> None:
        if not (ctx := await self._context(job, due.place, due.turn)):
            return await job.finish()
        thread, turn = ctx.thread, ctx.turn
        asked = list((await self.db.read.messages.many(turn.asked)).values())
        post = Post(thread.place, "", turn.key, title=thread.title, time=turn.time)
        draft = Draft(job, post, asked[-1].message if asked else "", ctx.asker.id)
        task = _TurnTask(self, ctx := replace(ctx, progress=draft.progress), draft)
        try:
            async with draft:
                reply = await self.interrupts.run(job, self._in_turn(task))
        except Stopped:
            return await break_off(ctx, draft, TurnOutcome.STOPPED, "_Stopped._", task.quoted)
        except ModelFailure as failure:
            notice = f"I couldn't answer: {failure}. {KEPT}"
            return await break_off(ctx, draft, TurnOutcome.FAILED, notice, task.quoted)

        async def finish(commit: Commit) -> None:
            await conclude(commit, ctx, draft, reply, asked)
            for listener in self.hooks.on_answer if turn.outcome == TurnOutcome.ANSWERED else ():
                await listener(commit, thread, turn)
            if job.again and asked and job.platform.working_emoji:
                commit.outgoing.append(React(thread.place, asked[-1].message, job.platform.working_emoji, on=False))
            if self.handoffs.is_due(thread):
                commit.next_step = HandOff(thread.place, turn.id)
            elif self.compressor.is_crowded(thread) and not thread.context.preparing:
                await self.compressor.start(commit, thread, turn.id)
            await save(commit, thread, turn, task.quoted)

        return await job.commit_patiently(finish, thread, turn, bill=reply.call if reply.call.model else None)

    async def give_up(self, job: JobContext, due: AnswerTurn) -> None:
        await job.finish(Post(due.place, APOLOGY))

    async def answer_quietly(self, job: JobContext, due: QuietTurn) -> None:
        if not (ctx := await self._context(job, due.place, due.turn)):
            return await job.finish()
        task = _TurnTask(self, ctx, draft=None)
        try:
            reply = await self._in_turn(task)
        except ModelFailure:  # the turn in the open tries again, and says what is wrong
            return await speak_up(job, due)
        finish = partial(end_quiet_turn, due=due, ctx=ctx, reply=reply)
        return await job.commit_patiently(finish, ctx.thread, ctx.turn, bill=reply.call)

    async def _context(self, job: JobContext, place: Place, number: int) -> ToolContext | None:
        thread, turn = await self.db.read.threads.at(place), await self.db.read.turns.get(number)
        if not thread or not turn or turn.outcome != TurnOutcome.OPEN:  # its asker may have been erased
            return None
        channel = await self.directory.channel(thread.workspace, thread.channel)
        asker = await self.directory.person(thread.workspace, turn.askers[-1])
        return ToolContext(job, thread, turn, channel, asker, self.model.budget(channel.id), lambda key, line: None)

    async def _in_turn(self, task: "_TurnTask") -> Reply:
        ctx = task.context
        if prepared := take_prepared_answer(ctx):
            await task.next_request()  # which takes the turn into the thread's context
            return prepared
        async with self.limiter.taken_by(f"{ctx.asker.workspace}/{ctx.asker.id}"):
            try:
                return await run_agent(self.model, task)
            except RequestRejected as rejection:
                if not task.prompt or not blocks_in(task.prompt.request.steps, Media):
                    raise
                ctx.turn.notes.without_media = True
                reply = await run_agent(self.model, task)
                if rejection.about_media:  # or every later turn would be refused first
                    ctx.thread.context.media_from = ctx.turn.id + 1
                return reply


@dataclass
class _TurnTask:
    """A turn, as the agent loop sees it."""

    runner: TurnRunner
    context: ToolContext
    draft: Draft | None  # None in a quiet turn
    billed_to: BilledTo = field(init=False)
    prompt: Prompt | None = None  # the latest
    quoted: dict[Source, str] = field(default_factory=dict)  # what its requests have shown from elsewhere

    def __post_init__(self) -> None:
        self.billed_to = BilledTo(self.context.thread.place, self.context.asker.id, "turn")

    @property
    def steps(self) -> list[Step]:
        return self.context.turn.steps

    def tools(self) -> list[Tool]:
        return self.runner.toolbox.of(self.context.channel.id)

    async def after_tools(self) -> None:
        await self._show_status()
        before, now = (
            sum(call.name != "delegate_task" for call in blocks_in(steps, ToolCall))
            for steps in (self.steps[:-2], self.steps)
        )
        if before < FEW_CALLS <= now and any(tool.name == "delegate_task" for tool in self.tools()):
            self.steps[-1].content.append(Text(marked("notes", REMINDER)))

    async def next_request(self) -> Request:
        self.prompt = await self.runner.compressor.fitted(self.context)
        self.quoted |= self.prompt.loaded.quoted
        if self.draft:
            self.draft.with_sources = self.prompt.with_sources
        return self.prompt.request

    def on_text(self, text: str, urgent: bool = False) -> None:
        if self.draft:
            self.draft.show(f"{answer_of(self.context.turn)}\n\n{text}".strip(), urgent)

    def on_wait(self) -> None:
        self.on_text("_The model is busy. I'm still trying, and will answer here._", urgent=True)

    def goes_on_after(self, reply: Reply) -> bool:
        assert self.prompt
        self.prompt.record(reply)
        if not self.draft and not only_reads(reply, self.tools()):
            return False
        return sum(step.role == "assistant" for step in self.steps) < MAX_ROUNDS

    async def save_round(self, reply: Reply) -> None:
        job, thread, turn = self.context.job, self.context.thread, self.context.turn
        write = partial(save, thread=thread, turn=turn, quoted=self.quoted)
        await job.commit_patiently(write, thread, turn, last=False, bill=reply.call)
        await self._show_status()

    async def _show_status(self) -> None:
        if self.draft:
            await show_status(self.context, self.runner.directory)
