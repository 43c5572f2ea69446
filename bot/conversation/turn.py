"""One turn: build the prompt, stream the model, run its tools, check its reply, and commit the answer."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from bot.agent import run_agent
from bot.conversation.draft import Draft
from bot.conversation.endings import KEPT, Answer, break_off, conclude, save, written_in
from bot.conversation.found import show_found
from bot.conversation.handoff import HandOff, Handoffs
from bot.conversation.opening import AnswerTurn
from bot.conversation.quiet_turns import QuietTurn, end_quiet_turn, only_reads, speak_up, take_prepared_answer
from bot.conversation.review import Reviewer
from bot.conversation.turn_limiter import TurnLimiter
from bot.core import Hooks
from bot.model.budget import CapReached
from bot.model.client import BilledTo, ModelClient, Reply
from bot.model.provider import ModelFailure, Request, RequestRejected, StopReason
from bot.platform import Post
from bot.prompt import sizing
from bot.prompt.best_messages import best_messages
from bot.prompt.builder import Prompt
from bot.prompt.compression import Compressor
from bot.prompt.intents import read_intent
from bot.runtime.cancelling import end
from bot.runtime.directory import Directory
from bot.runtime.interrupts import Interrupts, Stopped
from bot.runtime.jobs import Commit, JobContext
from bot.runtime.lanes import APOLOGY
from bot.runtime.outbox import React
from bot.text.prompts import marked
from bot.text.strings import plain
from bot.tools.outcomes import ANSWERED, calls_that
from bot.tools.receipts import held_receipts
from bot.tools.tool import Tool, ToolContext
from bot.tools.toolbox import Toolbox
from bot.transcript.exchanges import answer_of
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.conversation.steps import Media, Step, Text, ToolCall, blocks_in, user_step
from storage.conversation.turns import CheckNote, TurnOutcome
from storage.database import Database
from storage.places import Place
from storage.sources import Source
from storage.usage import ModelCall

T = TypeVar("T")

THINKING = "is thinking…"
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
        ctx = await self._context(job, due.place, due.turn)
        if not ctx:
            return await job.finish()
        thread = ctx.thread
        turn = ctx.turn
        asked = list((await self.db.read.messages.many(turn.asked)).values())
        draft = _draft_for(ctx, asked)
        task = _TurnTask(self, replace(ctx, progress=draft.progress, show_status=draft.show_status), draft)
        try:
            async with draft:
                answer = await self.interrupts.run(job, self._in_turn(ctx, partial(self._checked_answer, task, asked)))
        except Stopped:
            return await task.break_off(TurnOutcome.STOPPED, "_Stopped._")
        except ModelFailure as failure:
            notice = f"I couldn't answer: {failure}. {KEPT}\n\n{task.best_messages()}"
            return await task.break_off(TurnOutcome.FAILED, notice.strip())

        async def finish(commit: Commit) -> None:
            await conclude(commit, task.context, draft, answer, asked)
            if turn.outcome == TurnOutcome.ANSWERED:
                for listener in self.hooks.on_answer:
                    await listener(commit, thread, turn)
            if job.is_retry and asked and job.platform.working_emoji:
                commit.outgoing.append(React(thread.place, asked[-1].platform_id, job.platform.working_emoji, on=False))
            if self.handoffs.is_due(thread):
                commit.continue_with(HandOff(thread.place, turn.id))
            elif self.compressor.is_crowded(thread) and not thread.context.preparing:
                await self.compressor.start(commit, thread, turn.id)
            await save(commit, thread, turn, task.quoted)

        return await job.commit_with_retry(finish, thread, turn, bill=task.unbilled)

    async def give_up(self, job: JobContext, due: AnswerTurn) -> None:
        """End a turn that keeps failing, so that its receipts are posted and its thread goes on."""
        ctx = await self._context(job, due.place, due.turn)
        if not ctx:
            return await job.finish(Post(due.place, APOLOGY))
        tools = self.toolbox.of(ctx.channel.id)
        return await break_off(ctx, _draft_for(ctx, []), TurnOutcome.FAILED, APOLOGY, tools=tools, quoted=None)

    async def answer_quietly(self, job: JobContext, due: QuietTurn) -> None:
        ctx = await self._context(job, due.place, due.turn)
        if not ctx:
            return await job.finish()
        task = _TurnTask(self, ctx, draft=None)
        try:
            reply = await self._in_turn(ctx, partial(self._get_reply, task))
        except ModelFailure:  # the turn in the open tries again, and says what is wrong
            return await speak_up(job, due)
        finish = partial(end_quiet_turn, due=due, ctx=ctx, reply=reply)
        return await job.commit_with_retry(finish, ctx.thread, ctx.turn, bill=reply.call)

    async def _context(self, job: JobContext, place: Place, number: int) -> ToolContext | None:
        thread = await self.db.read.threads.at(place)
        turn = await self.db.read.turns.get(number)
        if not thread or not turn or turn.outcome != TurnOutcome.OPEN:  # its asker may have been erased
            return None
        channel = await self.directory.channel(thread.workspace, thread.channel)
        asker = await self.directory.person(thread.workspace, turn.askers[-1])
        return ToolContext(
            job=job,
            thread=thread,
            turn=turn,
            channel=channel,
            asker=asker,
            budget=self.model.budget(channel.id),
            progress=lambda key, line: None,
        )

    async def _in_turn(self, ctx: ToolContext, work: Callable[[], Awaitable[T]]) -> T:
        """Wait for a free place among the turns that may call a model at once, and do the work in it."""
        async with self.limiter.taken_by(f"{ctx.asker.workspace}/{ctx.asker.id}"):
            return await work()

    async def _checked_answer(self, task: "_TurnTask", asked: list[StoredMessage]) -> Answer:
        """Have the model answer, and check its reply. For each kind of fault, the reply goes back to it once."""
        ctx = task.context
        billed_to = replace(task.billed_to, purpose="check")
        is_from_person = any(message.author_kind == AuthorKind.PERSON for message in asked)
        intent = asyncio.create_task(self._intent(ctx, asked if is_from_person else [], billed_to))
        try:
            if self.model.main(ctx.channel.id).is_small:  # its prompt depends on it
                ctx.turn.notes.intent = await intent
            while True:
                reply = await self._get_reply(task)
                task.unbilled = reply.call if reply.call.model else None
                ctx.turn.notes.intent = await intent
                assert task.prompt
                reviewer = Reviewer(
                    model=self.model,
                    ctx=ctx,
                    prompt=task.prompt,
                    tools=task.tools(),
                    billed_to=billed_to,
                    is_from_person=is_from_person,
                )
                review = await reviewer.review(written_in(ctx.turn, reply))
                if not review.objected or reply.stop is not StopReason.FINISHED:
                    return Answer(reply=reply, prompt=task.prompt, review=review)
                await task.send_back(review.objection, review.objected)
        except CapReached:
            await intent  # its call may be what reached the cap, and must not be cut off before its bill is stored
            raise
        finally:
            await end([intent])

    async def _intent(self, ctx: ToolContext, asked: list[StoredMessage], billed_to: BilledTo) -> str:
        if ctx.turn.notes.intent or not asked:  # a restart does not ask again
            return ctx.turn.notes.intent
        earlier = [number for number in ctx.thread.context.turns if number != ctx.turn.id]
        before = await self.db.read.turns.get(earlier[-1]) if earlier else None
        answer_before = answer_of(before) if before and not before.retracted else ""
        return await read_intent(self.model, "\n".join(message.text for message in asked), answer_before, billed_to)

    async def _get_reply(self, task: "_TurnTask") -> Reply:
        ctx = task.context
        prepared = take_prepared_answer(ctx)
        if prepared:
            await task.next_request()  # which takes the turn into the thread's context
            return prepared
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


def _own_calls(steps: list[Step]) -> int:
    """How many tool calls the model made that hand nothing to a subagent."""
    return sum(call.name != "delegate_task" for call in blocks_in(steps, ToolCall))


def _draft_for(ctx: ToolContext, asked: list[StoredMessage]) -> Draft:
    post = Post(ctx.thread.place, "", ctx.turn.key, title=ctx.thread.title, time=ctx.turn.time)
    return Draft(ctx.job, post, asked[-1].platform_id if asked else "", ctx.asker.id)


@dataclass
class _TurnTask:
    """A turn, as the agent loop sees it."""

    runner: TurnRunner
    context: ToolContext
    draft: Draft | None  # None in a quiet turn
    billed_to: BilledTo = field(init=False)
    prompt: Prompt | None = None  # the latest
    quoted: dict[Source, str] = field(default_factory=dict)  # what its requests have shown from elsewhere
    unbilled: ModelCall | None = None  # the reply that is being checked
    # For the next request only. It may quote the withdrawn reply, so it is never stored.
    objection: str = ""

    def __post_init__(self) -> None:
        self.billed_to = BilledTo(self.context.thread.place, self.context.asker.id, "turn")

    @property
    def steps(self) -> list[Step]:
        return self.context.turn.steps

    def tools(self) -> list[Tool]:
        return self.runner.toolbox.of(self.context.channel.id)

    async def after_tools(self) -> None:
        self.context.show_status(THINKING)
        if self.context.turn.notes.receipts:
            self._show(answer_of(self.context.turn))
        before = _own_calls(self.steps[:-2])
        now = _own_calls(self.steps)
        if before < FEW_CALLS <= now and any(tool.name == "delegate_task" for tool in self.tools()):
            self.steps[-1].content.append(Text(marked("notes", REMINDER)))

    async def next_request(self) -> Request:
        self.context = replace(self.context, budget=self.runner.model.budget(self.context.channel.id))
        self.prompt = await self.runner.compressor.prompt_that_fits(self.context)
        self.quoted |= self.prompt.loaded.quoted
        request = self.prompt.request
        if self.objection:
            request.steps.append(user_step(marked("notes", self.objection)))
            added = sizing.of_steps(request.steps[-1:])
            request.estimate += added
            request.expected += added
        if self.draft:
            show_found(self.prompt)
        return request

    def on_text(self, text: str) -> None:
        self._show(f"{answer_of(self.context.turn)}\n\n{text}".strip())

    def on_wait(self, cause: str = "") -> None:
        why = f" ({plain(cause)})" if cause else ""
        notice = f"_The model is busy{why}. I'm still trying, and will answer here._\n\n{self.best_messages()}"
        self._show(answer_of(self.context.turn), notice.strip())

    def _show(self, text: str, notice: str = "") -> None:
        """Update the draft. Once there are receipts it shows those, since they will take its place."""
        if self.draft:
            receipts = [post.full_text for post in held_receipts(self.context.turn) if not post.only_for]
            below = "\n\n".join([*receipts, notice]).strip()
            self.draft.show("" if receipts else text, below, urgent=bool(notice))

    def best_messages(self) -> str:
        """What was found for a question. A turn that has changed something was no question."""
        if not self.prompt or calls_that(self.context.turn, ANSWERED):
            return ""
        return best_messages(self.prompt.loaded)

    def goes_on_after(self, reply: Reply) -> bool:
        assert self.prompt
        self.prompt.record(reply)
        self.objection = ""
        if not self.draft and not only_reads(reply, self.tools()):
            return False
        return sum(step.role == "assistant" for step in self.steps) < MAX_ROUNDS

    async def save_round(self, reply: Reply) -> None:
        await self._save(reply.call)

    async def send_back(self, objection: str, note: CheckNote) -> None:
        """Drop the last reply, and have the next request say why."""
        self.context.turn.notes.checks.append(note)
        self.objection = objection
        bill = self.unbilled
        self.unbilled = None
        await self._save(bill)

    async def break_off(self, outcome: TurnOutcome, notice: str) -> None:
        assert self.draft
        await break_off(
            self.context, self.draft, outcome, notice, tools=self.tools(), quoted=self.quoted, bill=self.unbilled
        )

    async def _save(self, bill: ModelCall | None) -> None:
        thread = self.context.thread
        turn = self.context.turn
        write = partial(save, thread=thread, turn=turn, quoted=self.quoted)
        await self.context.job.commit_with_retry(write, thread, turn, last=False, bill=bill)
