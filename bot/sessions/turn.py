"""One turn: build the prompt, stream the model, run its tools, and commit the transcript with the answer."""

from dataclasses import dataclass

from bot.directory import Directory
from bot.inbox import Due
from bot.jobs import Commit, Job
from bot.model.client import Account, Block, Model, ModelFailure, Reply, Request
from bot.platform import Post
from bot.sessions.draft import Draft
from bot.sessions.handoff import Handoffs
from bot.sessions.interrupts import Interrupts, Stopped
from bot.sessions.prompting import Prompter, record
from bot.sessions.transcript import answer_of
from bot.tools.tool import Scene
from bot.tools.toolbox import Toolbox, result, run_tools
from storage.database import Database
from storage.threads import Outcome, Thread, Turn

MAX_ROUNDS = 16
KEPT = "Your message is kept: write anything here and I'll try again."
ENDINGS = {
    "max_tokens": "_I ran out of room here. Say “go on” for the rest._",
    "model_context_window_exceeded": "_I ran out of room here. Say “go on” for the rest._",
    "tool_use": "_I stopped at my limit of tool calls for one answer. Say “go on” to continue._",
    "pause_turn": "_I stopped at my limit of tool calls for one answer. Say “go on” to continue._",
}


@dataclass(frozen=True)
class Answerer:
    db: Database
    directory: Directory
    model: Model
    prompter: Prompter
    toolbox: Toolbox
    handoffs: Handoffs
    interrupts: Interrupts

    async def answer(self, job: Job, due: Due) -> None:
        thread, turn = await self.db.read.threads.at(due.place), await self.db.read.turns.get(int(due.id))
        if not thread or not turn:
            return await job.finish()
        channel = await self.directory.channel(thread.workspace, thread.channel)
        asker = await self.directory.person(thread.workspace, turn.askers[-1])
        asked = await self.db.read.messages.get(turn.asked[-1])
        post = Post(thread.place, "", turn.key, title=thread.title, time=turn.time)
        draft = Draft(job.platform, post, asked.message if asked else "", job.again)
        scene = Scene(job, thread, turn, channel, asker, self.prompter.budget(channel.id), draft.progress)
        try:
            async with draft:
                reply = await self.interrupts.run(thread.place, self._converse(scene, draft))
        except Stopped:
            return await self._break_off(scene, draft, Outcome.STOPPED, "_Stopped._")
        except ModelFailure as failure:
            return await self._break_off(scene, draft, Outcome.FAILED, f"I couldn't answer: {failure}. {KEPT}")
        async with job.commit() as commit:
            await commit.tx.calls.add(reply.call)
            self._conclude(commit, scene, draft, reply)
            await _save(commit, thread, turn)
        return None

    async def _converse(self, scene: Scene, draft: Draft) -> Reply:
        """Go round until the model asks for no more tools. Each round is stored, so a restart goes on from it."""
        thread, turn = scene.thread, scene.turn
        await self.handoffs.mend(thread, turn.askers[-1])
        request = await self.prompter.build(scene, [tool.definition for tool in self.toolbox.of(thread.channel)])
        while True:
            if calls := _unanswered_calls(turn):
                results = await run_tools(self.toolbox.of(thread.channel), calls, scene)
                _add_step(turn, request, "user", results)
            reply = await self._ask(scene, request, draft)
            rounds = sum(step["role"] == "assistant" for step in turn.steps)
            if reply.stop_reason not in ("tool_use", "pause_turn") or rounds >= MAX_ROUNDS:
                return reply
            _add_step(turn, request, "assistant", reply.content)
            async with scene.job.commit(last=False) as commit:
                await commit.tx.calls.add(reply.call)
                await _save(commit, thread, turn)

    async def _ask(self, scene: Scene, request: Request, draft: Draft) -> Reply:
        thread, so_far, told = scene.thread, answer_of(scene.turn), False

        async def on_wait() -> None:
            nonlocal told
            if not told:
                told = True
                draft.show(f"{so_far}\n\n_The model is busy. I'm still trying, and will answer here._".strip())

        account = Account(thread.place, scene.asker.id, "turn")
        reply = await self.model.answer(
            request, account, lambda text: draft.show(f"{so_far}\n\n{text}".strip()), on_wait
        )
        record(thread.context, request)
        thread.context.tokens = reply.call.input_tokens + reply.call.output_tokens
        return reply

    def _conclude(self, commit: Commit, scene: Scene, draft: Draft, reply: Reply) -> None:
        thread, turn = scene.thread, scene.turn
        if reply.stop_reason == "refusal":
            # Left in the context, it would have every later turn refused too.
            thread.context.turns.remove(turn.id)
            turn.outcome = Outcome.FAILED
            return commit.send(
                draft.final("The model declined to answer that, so I've left it out of this thread.", False)
            )
        content = [block for block in reply.content if block["type"] != "tool_use"]
        if reply.stop_reason != "schema_enforcement_failed" and any(block["type"] == "text" for block in content):
            turn.steps.append({"role": "assistant", "content": content})
        text = f"{answer_of(turn)}\n\n{ENDINGS.get(reply.stop_reason, '')}".strip()
        turn.outcome = Outcome.ANSWERED if text else Outcome.FAILED
        commit.send(draft.final(text or f"The model gave no answer. {KEPT}", searchable=bool(text)))
        thread.context.messages += 1
        if self.handoffs.is_due(thread):
            commit.next_step = Due(thread.place, "handoff", str(turn.id))
        return None

    async def _break_off(self, scene: Scene, draft: Draft, outcome: Outcome, notice: str) -> None:
        async with scene.job.commit() as commit:
            # What is in memory may be half way through a commit that was cancelled.
            thread = await commit.tx.threads.get(scene.thread.id) or scene.thread
            turn = await commit.tx.turns.get(scene.turn.id) or scene.turn
            if turn.id not in thread.context.turns:
                thread.context.turns.append(turn.id)
            if calls := _unanswered_calls(turn):
                results = [result(call, "Error: interrupted.", failed=True) for call in calls]
                turn.steps.append({"role": "user", "content": results})
            if outcome == Outcome.STOPPED:
                notice = f"{draft.text}\n\n{notice}".strip()
                unstored = notice.removeprefix(answer_of(turn)).strip()
                turn.steps.append({"role": "assistant", "content": [{"type": "text", "text": unstored}]})
            turn.outcome = outcome
            commit.send(draft.final(notice, searchable=False))
            await _save(commit, thread, turn)


def _unanswered_calls(turn: Turn) -> list[Block]:
    return [block for step in turn.steps[-1:] for block in step["content"] if block["type"] == "tool_use"]


def _add_step(turn: Turn, request: Request, role: str, content: list[Block]) -> None:
    turn.steps.append(step := {"role": role, "content": content})
    request.messages.append(step)


async def _save(commit: Commit, thread: Thread, turn: Turn) -> None:
    await commit.tx.threads.save(thread)
    await commit.tx.turns.save(turn)
