"""One turn: build the prompt, stream the model, run its tools, and commit the transcript with the answer."""

from dataclasses import dataclass

from bot.directory import Directory
from bot.inbox import Due
from bot.jobs import Commit, Job
from bot.model.blocks import Block, text_block, tool_calls, unanswered
from bot.model.budget import warning
from bot.model.client import Account, Model, ModelFailure, Rejected, Reply
from bot.outbox import React
from bot.platform import Post
from bot.prompts import marked
from bot.sessions.compression import Compressor
from bot.sessions.draft import Draft
from bot.sessions.handoff import Handoffs
from bot.sessions.interrupts import Interrupts, Stopped
from bot.sessions.material import TURN_SHARE
from bot.sessions.offers import offer_in
from bot.sessions.prompting import record
from bot.sessions.seats import Seats
from bot.sessions.transcript import answer_of
from bot.text import tokens
from bot.tools.tool import Scene
from bot.tools.toolbox import Toolbox, result, run_tools
from storage.database import Database
from storage.directory import Mark
from storage.threads import INTERRUPTED, Outcome, Thread, Turn

MAX_ROUNDS = 16
FEW_CALLS = 4
REMINDER = "That is several tool calls in this thread. If more are needed, give the rest to delegate_task."
KEPT = "Your message is kept: write anything here and I'll try again."
TOO_LONG = "_That was too long to hold at once. I stored it whole, and can read it in parts._"
MEMORY_FULL = "_Memory has outgrown my prompt. I now pick the entries that bear on a question, and search the rest._"
OUT_OF_ROOM = "_I ran out of room here. Say “go on” for the rest._"
OUT_OF_ROUNDS = "_I stopped at my limit of tool calls for one answer. Say “go on” to continue._"
ENDINGS = {
    "max_tokens": OUT_OF_ROOM,
    "model_context_window_exceeded": OUT_OF_ROOM,
    "tool_use": OUT_OF_ROUNDS,
    "pause_turn": OUT_OF_ROUNDS,
}


@dataclass(frozen=True)
class Answerer:
    db: Database
    directory: Directory
    model: Model
    toolbox: Toolbox
    compressor: Compressor
    handoffs: Handoffs
    interrupts: Interrupts
    seats: Seats

    async def answer(self, job: Job, due: Due) -> None:
        thread, turn = await self.db.read.threads.at(due.place), await self.db.read.turns.get(int(due.id))
        if not thread or not turn:
            return await job.finish()
        channel = await self.directory.channel(thread.workspace, thread.channel)
        asker = await self.directory.person(thread.workspace, turn.askers[-1])
        asked = list((await self.db.read.messages.many(turn.asked)).values())
        post = Post(thread.place, "", turn.key, title=thread.title, time=turn.time)
        draft = Draft(job, post, asked[-1].message if asked else "", asker.id)
        scene = Scene(job, thread, turn, channel, asker, self.compressor.summariser.budget(channel.id), draft.progress)
        try:
            async with draft:
                reply = await self.interrupts.run(turn.id, self._in_turn(scene, draft))
        except Stopped:
            return await _break_off(scene, draft, Outcome.STOPPED, "_Stopped._")
        except ModelFailure as failure:
            notice = f"I couldn't answer: {failure}. {KEPT}"
            return await _break_off(scene, draft, Outcome.FAILED, notice, isinstance(failure, Rejected))
        too_long = sum(tokens(said.text) for said in asked) > TURN_SHARE * scene.budget
        async with job.commit() as commit:
            await commit.tx.calls.add(reply.call)
            remarks = [TOO_LONG if too_long else "", await _memory_remark(commit, thread)]
            remarks.append(await warning(commit.tx, reply.standings, reply.call.dollars))
            _conclude(commit, scene, draft, reply, "\n".join(filter(None, remarks)))
            if job.again and asked and job.platform.working_emoji:
                commit.errands.append(React(thread.place, asked[-1].message, job.platform.working_emoji, on=False))
            if self.handoffs.is_due(thread):
                commit.next_step = Due(thread.place, "handoff", str(turn.id))
            elif self.compressor.is_crowded(thread) and not thread.context.preparing:
                await self.compressor.start(commit, thread, turn.id)
            await _save(commit, thread, turn)
        return None

    async def _in_turn(self, scene: Scene, draft: Draft) -> Reply:
        async with self.seats.taken_by(f"{scene.asker.workspace}/{scene.asker.id}"):
            return await self._converse(scene, draft)

    async def _converse(self, scene: Scene, draft: Draft) -> Reply:
        """Go round until the model asks for no more tools. Each round is stored, so a restart goes on from it."""
        thread, turn = scene.thread, scene.turn
        while True:
            if calls := unanswered(turn.steps):
                turn.steps.append({"role": "user", "content": await self._run(calls, scene)})
            reply = await self._ask(scene, draft)
            rounds = sum(step["role"] == "assistant" for step in turn.steps)
            is_calling = any(block["type"].endswith("tool_use") for block in reply.content)
            if reply.stop_reason not in ("tool_use", "pause_turn") or not is_calling or rounds >= MAX_ROUNDS:
                return reply
            turn.steps.append({"role": "assistant", "content": reply.content})
            async with scene.job.commit(last=False) as commit:
                await commit.tx.calls.add(reply.call)
                await _save(commit, thread, turn)

    async def _run(self, calls: list[Block], scene: Scene) -> list[Block]:
        tools = self.toolbox.of(scene.channel.id)
        results = await run_tools(tools, calls, scene)
        before, now = (
            sum(call["name"] != "delegate_task" for call in tool_calls(steps))
            for steps in (scene.turn.steps[:-1], scene.turn.steps)
        )
        if before < FEW_CALLS <= now and any(tool.name == "delegate_task" for tool in tools):
            results.append(text_block(marked("notes", REMINDER)))
        return results

    async def _ask(self, scene: Scene, draft: Draft) -> Reply:
        request, so_far = await self.compressor.fitted(scene), answer_of(scene.turn)

        def show(text: str) -> None:
            draft.show(f"{so_far}\n\n{text}".strip())

        async def on_wait() -> None:
            show("_The model is busy. I'm still trying, and will answer here._")

        reply = await self.model.answer(request, Account(scene.thread.place, scene.asker.id, "turn"), show, on_wait)
        record(scene.thread.context, request, reply)
        return reply


async def _memory_remark(commit: Commit, thread: Thread) -> str:
    """Said once in each channel."""
    name = f"memory.partial.{thread.workspace}.{thread.channel}"
    if not thread.context.partial or await commit.tx.marks.get(name):
        return ""
    await commit.tx.marks.put(Mark(name, "told"))
    return MEMORY_FULL


def _conclude(commit: Commit, scene: Scene, draft: Draft, reply: Reply, remark: str) -> None:
    context, turn = scene.thread.context, scene.turn
    if reply.stop_reason == "refusal":
        context.turns.remove(turn.id)  # left in, it would have every later turn refused too
        turn.outcome = Outcome.FAILED
        commit.send(draft.final("The model declined to answer that, so I've left it out of this thread.", False))
        return
    content = [block for block in reply.content if block["type"] != "tool_use"]
    if reply.stop_reason != "schema_enforcement_failed" and any(block["type"] == "text" for block in content):
        turn.steps.append({"role": "assistant", "content": content})
    text = f"{answer_of(turn)}\n\n{ENDINGS.get(reply.stop_reason, '')}".strip()
    turn.outcome = Outcome.ANSWERED if text else Outcome.FAILED
    footer = f"_Context {min(1, context.tokens / scene.budget):.0%} full_" if context.tokens > scene.budget / 2 else ""
    offer, buttons = offer_in(turn)
    parts = text or f"The model gave no answer. {KEPT}", remark, offer, footer
    commit.send(draft.final("\n\n".join(filter(None, parts)), searchable=bool(text), buttons=buttons))
    context.messages += 1


async def _break_off(scene: Scene, draft: Draft, outcome: Outcome, notice: str, rejected: bool = False) -> None:
    async with scene.job.commit() as commit:
        # What is in memory may be half way through a commit that was cancelled.
        thread = await commit.tx.threads.get(scene.thread.id) or scene.thread
        turn = await commit.tx.turns.get(scene.turn.id) or scene.turn
        if turn.id not in thread.context.turns:
            thread.context.turns.append(turn.id)
        if rejected:  # a file that the service cannot read would fail every later turn too
            thread.context.cleared = (turn.id + 1, 0)
        if calls := unanswered(turn.steps):
            results = [result(call, INTERRUPTED, failed=True) for call in calls]
            turn.steps.append({"role": "user", "content": results})
        if outcome == Outcome.STOPPED:
            notice = f"{draft.text}\n\n{notice}".strip()
            unstored = notice.removeprefix(answer_of(turn)).strip()
            turn.steps.append({"role": "assistant", "content": [text_block(unstored)]})
        turn.outcome = outcome
        commit.send(draft.final(notice, searchable=False))
        await _save(commit, thread, turn)


async def _save(commit: Commit, thread: Thread, turn: Turn) -> None:
    await commit.tx.threads.save(thread)
    await commit.tx.turns.save(turn)
