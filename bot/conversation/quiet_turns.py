"""A turn that nobody has just asked for, which shows itself only if it has something to say or to do.

It is worked out in a hidden thread, with tools that only read. Then either that thread is dropped, or a real one is
opened, whose first turn takes the steps over and goes on from them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.conversation.opening import next_turn
from bot.model.client import Reply
from bot.model.provider import StopReason
from bot.runtime.inbox import Job
from bot.runtime.jobs import Commit, JobContext
from bot.runtime.outbox import PostAndAsk, new_key
from bot.tools.tool import Tool, ToolContext
from bot.transcript.messages import set_goal
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.conversation.steps import HostedCall, Step, ToolCall, without_thinking
from storage.conversation.threads import Thread, ThreadState
from storage.conversation.turns import Turn
from storage.places import Person, Place
from storage.usage import ModelCall

NOTHING = "NOTHING_TO_REPORT"
_UNUSED_ID = "0" * 8  # no platform's id starts so, and yet an adapter can read it as a number


@dataclass(frozen=True)
class QuietTurn(Job):
    """Has the model work on a hidden thread's turn."""

    kind = "quiet turn"
    turn: int
    opener: PostAndAsk  # sent if it has something to say


@dataclass(frozen=True)
class RunUnseen(Job):
    """Tells a task's owner of a run that showed nothing in its place."""

    kind = "run unseen"
    schedule: int
    key: str  # of this run
    was_refused: bool  # the platform refused its post. Otherwise there was nothing to post

    @property
    def lane_key(self) -> str:
        return f"task {self.schedule}"


async def start_quiet_turn(commit: Commit, near: Place, digits: str, opener: PostAndAsk, owner: Person) -> Turn:
    """Open a hidden thread with one turn, in a job's last commit. `digits` tell it from other hidden threads."""
    place = replace(near, thread=_UNUSED_ID + digits)
    message = StoredMessage(
        *place.parts,
        platform_id=new_key(),  # no link leads to it, so no backfill takes it for deleted
        author=owner.id,
        author_name=owner.name,
        text=opener.text,
        time=commit.now,
        author_kind=AuthorKind.RELAYED,
    )
    thread = Thread(*place.parts, title="", goal="", opener=0, active=commit.now, is_hidden=True)
    set_goal(thread, await commit.tx.messages.add(message))
    await commit.tx.threads.add(thread)
    turn = await commit.tx.turns.add(await next_turn(commit, thread, [message], [owner.id]))
    thread.state = ThreadState.DONE  # so that it is never closed for being idle
    await commit.tx.threads.save(thread)
    commit.continue_with(QuietTurn(place, turn.id, opener))
    return turn


def only_reads(reply: Reply, tools: Sequence[Tool]) -> bool:
    """Whether a reply calls only tools that read.

    Any other tool leaves a receipt or a request, which needs a thread that people can see.
    """
    reading = {tool.name for tool in tools if tool.read_only}
    return all(block.name in reading for block in reply.content if isinstance(block, ToolCall))


async def end_quiet_turn(commit: Commit, due: QuietTurn, ctx: ToolContext, reply: Reply) -> None:
    """Drop a quiet turn that has nothing to report, or open its thread. An empty reply is no such report."""
    if not await commit.tx.turns.get(due.turn):  # its task was cancelled
        return
    last = Step("assistant", reply.content)
    text = last.text.strip().rstrip(" .*_`")
    if reply.stop is StopReason.FINISHED and (not text or text.replace("\\", "").endswith(NOTHING)):
        await drop_quiet_turn(commit, ctx.turn.id)
        if not text:
            await commit.enqueue(RunUnseen(due.opener.post.place, due.opener.schedule, ctx.turn.key, was_refused=False))
        return
    if reply.stop is StopReason.FINISHED or reply.goes_on:
        ctx.turn.steps.append(last)
    await commit.tx.threads.save(ctx.thread)  # which fails if it was swept meanwhile
    await commit.tx.turns.save(ctx.turn)
    commit.outgoing.append(due.opener)


async def speak_up(job: JobContext, due: QuietTurn) -> None:
    async with job.commit() as commit:
        if await commit.tx.turns.get(due.turn):  # unless its task was cancelled
            commit.outgoing.append(due.opener)


async def take_over(commit: Commit, quiet_turn: int, turn: Turn) -> None:
    """Give a new turn what a quiet one has done, so that nothing is bought twice."""
    quiet = await drop_quiet_turn(commit, quiet_turn)
    if quiet and not quiet.retracted:
        turn.steps = without_thinking(quiet.steps)
        turn.sources = quiet.sources
        turn.notes = quiet.notes


async def drop_quiet_turn(commit: Commit, number: int) -> Turn | None:
    """Delete a quiet turn with its hidden thread. Returns it, if it was still there."""
    turn = await commit.tx.turns.get(number)
    thread = await commit.tx.threads.get(turn.thread_id) if turn else None
    if thread:
        await commit.tx.messages.remove(thread.opener)
        await commit.tx.expiry.drop_thread(thread)
    return turn


def take_prepared_answer(ctx: ToolContext) -> Reply | None:
    """The last step of a turn that was taken over whole, as a reply that has been billed already."""
    last = ctx.turn.steps[-1:]
    if not last or last[0].role != "assistant" or any(isinstance(b, ToolCall | HostedCall) for b in last[0].content):
        return None
    free = ModelCall(
        *ctx.thread.place.parts,
        person=ctx.asker.id,
        purpose="turn",
        model="",
        time=ctx.job.now(),
        fresh_tokens=0,
        cache_writes=0,
        cache_reads=0,
        output_tokens=0,
    )
    return Reply(ctx.turn.steps.pop().content, StopReason.FINISHED, "", free, [])
