"""How a turn ends: with its answer and what Baton adds to it, or broken off."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from bot.conversation.draft import Draft
from bot.conversation.review import Review
from bot.model.budget import warning
from bot.model.client import Reply
from bot.model.provider import StopReason
from bot.platform import Button, Post
from bot.prompt.best_messages import best_messages
from bot.prompt.builder import Prompt
from bot.prompt.citations import unlinked
from bot.prompt.loaded import TURN_SHARE
from bot.runtime.jobs import Commit
from bot.runtime.outbox import Send
from bot.text.strings import plain, tokens
from bot.tools.outcomes import ANSWERED, calls_that, failed_changes
from bot.tools.receipts import held_receipts
from bot.tools.tool import Tool, ToolContext
from bot.transcript.exchanges import answer_of
from bot.transcript.pairing import with_every_result
from bot.transcript.retraction import record_sources
from storage.conversation.messages import StoredMessage
from storage.conversation.steps import Step, Text, ToolCall
from storage.conversation.threads import Thread
from storage.conversation.turns import CallOutcome, Turn, TurnOutcome
from storage.sources import Source
from storage.usage import ModelCall

KEPT = "Your message is kept: write anything here and I'll try again."
DECLINED = "The model declined to answer that, so I've left it out of this thread."
TOO_LONG = "_That was too long to hold at once. I stored it whole, and can read it in parts._"
MEMORY_FULL = "_Memory has outgrown my prompt. I now pick the entries that bear on a question, and search the rest._"
OUT_OF_ROOM = "_I ran out of room here. Say “go on” for the rest._"
OUT_OF_ROUNDS = "_I stopped at my limit of tool calls for one answer. Say “go on” to continue._"
NO_MEDIA = "_The model would not take this thread's images or PDFs, so I answered without them._"
# For a turn whose model says nothing, and which has no receipt that everyone may read.
WITHOUT_WORDS = {
    CallOutcome.WAITING: "That waits for your button.",
    CallOutcome.DONE: "Done.",
    CallOutcome.SHOWN: "I have shown you the reply.",
}
ENDINGS = {StopReason.OUT_OF_ROOM: OUT_OF_ROOM, StopReason.WANTS_TOOLS: OUT_OF_ROUNDS, StopReason.PAUSED: OUT_OF_ROUNDS}


@dataclass(frozen=True, kw_only=True)
class Answer:
    """A turn's last reply, with the prompt that it answers and what the checks made of it."""

    reply: Reply
    prompt: Prompt
    review: Review


async def conclude(commit: Commit, ctx: ToolContext, draft: Draft, answer: Answer, asked: list[StoredMessage]) -> None:
    """Store what stands of the reply, and post it after the turn's receipts."""
    reply = answer.reply
    review = answer.review
    remark = await _remarks(commit, ctx, reply, asked)
    context = ctx.thread.context
    turn = ctx.turn
    if reply.stop is StopReason.REFUSED:
        context.turns.remove(turn.id)  # left in, it would have every later turn refused too
        turn.outcome = TurnOutcome.FAILED
        _post_last(commit, turn, draft, Send(Post(ctx.thread.place, DECLINED)))
        return
    turn.notes.checks += review.checks
    _store_answer(turn, reply, review)
    words = answer.prompt.with_sources(review.text).strip()  # it may have been a reference and nothing else
    parts = ["\n".join(review.notices), words, review.remark, ENDINGS.get(reply.stop, "")]
    is_answered = any(parts) or bool(calls_that(turn, ANSWERED))
    turn.outcome = TurnOutcome.ANSWERED if is_answered else TurnOutcome.FAILED
    if not is_answered:
        parts = [f"The model gave no answer. {KEPT}", best_messages(answer.prompt.loaded)]
    offer, buttons = offer_in(turn)
    parts += [remark, offer]
    if any(parts) and context.tokens > ctx.budget / 2:
        parts.append(f"_Context {min(1, context.tokens / ctx.budget):.0%} full_")
    is_searchable = bool(words) and not turn.retracted
    if is_searchable and ctx.channel.partner and ctx.job.platform.name != "terminal":  # where there is nobody else
        buttons += (Button("Share", f"share {turn.id}", opens_form=True),)
    post = Post(ctx.thread.place, "\n\n".join(filter(None, parts)), buttons=buttons)
    if is_answered:
        post = replace(post, feedback=(Button("Good answer", f"right {turn.id}"), Button("Wrong", f"wrong {turn.id}")))
    _post_last(commit, turn, draft, Send(post, searchable=is_searchable, from_turn=turn.id))
    context.messages += 1


def _store_answer(turn: Turn, reply: Reply, review: Review) -> None:
    """Make the turn's steps say what people read, so that no later prompt or summary has a withdrawn sentence."""
    if review.text != written_in(turn, reply):
        for step in turn.steps:
            if step.role == "assistant":
                step.content = [block for block in step.content if not isinstance(block, Text)]
        turn.steps[:] = [step for step in turn.steps if step.content]
        text = review.text or "\n".join(review.notices)
        last = Step("assistant", [Text(text)])
    else:
        last = _last_step(reply)
    if last.text:
        turn.steps.append(last)


def written_in(turn: Turn, reply: Reply) -> str:
    """All that the model has written for people in a turn, with its last reply."""
    return f"{answer_of(turn)}\n\n{_last_step(reply).text.strip()}".strip()


def _last_step(reply: Reply) -> Step:
    content = [] if reply.stop is StopReason.INVALID else reply.content
    return Step("assistant", [block for block in content if not isinstance(block, ToolCall)])


async def break_off(
    ctx: ToolContext,
    draft: Draft,
    outcome: TurnOutcome,
    notice: str,
    *,
    tools: Collection[Tool],
    quoted: Mapping[Source, str] | None,
    bill: ModelCall | None = None,
) -> None:
    """End a turn that has no reply. What it changed, and what it failed to, is posted all the same.

    `quoted` is None if no request was made, and then nothing new was drawn on.
    """
    async with ctx.job.commit(bill=bill) as commit:
        # What is in memory may be half way through a commit that was cancelled.
        thread = await commit.tx.threads.get(ctx.thread.id) or ctx.thread
        turn = await commit.tx.turns.get(ctx.turn.id) or ctx.turn
        if turn.id not in thread.context.turns:
            thread.context.turns.append(turn.id)
        turn.steps = with_every_result(turn.steps)
        written = answer_of(turn)
        if outcome == TurnOutcome.STOPPED:
            streamed = draft.text.removeprefix(written).strip()
            turn.steps.append(Step("assistant", [Text(f"{streamed}\n\n{notice}".strip())]))
            written = f"{written}\n\n{streamed}".strip()
        turn.outcome = outcome
        # The results of the last round are stored only with the next reply, which never came.
        parts = "\n".join(failed_changes(ctx.turn, tools)), unlinked(written, ctx.job.platform), notice
        _post_last(commit, turn, draft, Send(Post(thread.place, "\n\n".join(filter(None, parts)))))
        await save(commit, thread, turn, quoted)


def _post_last(commit: Commit, turn: Turn, draft: Draft, answer: Send) -> None:
    """Post the turn's receipts, and then its answer if it has one."""
    receipts = held_receipts(turn)
    turn.notes.receipts = []
    public = [Send(post) for post in receipts if not post.only_for]
    for post in receipts:
        if post.only_for:
            commit.post(post)
    if answer.post.text:
        public.append(answer)
    elif not public:  # the draft and the sign that Baton is working need a post to end them
        outcome = next(outcome for outcome in WITHOUT_WORDS if outcome in turn.notes.outcomes.values())
        public.append(Send(replace(answer.post, text=WITHOUT_WORDS[outcome])))
    for send in draft.final(public):
        commit.send(send)


async def save(commit: Commit, thread: Thread, turn: Turn, quoted: Mapping[Source, str] | None) -> None:
    if quoted is not None:
        await record_sources(commit.tx, turn, quoted)
    await commit.tx.threads.save(thread)
    await commit.tx.turns.save(turn)


async def _remarks(commit: Commit, ctx: ToolContext, reply: Reply, asked: list[StoredMessage]) -> str:
    too_long = sum(tokens(message.text) for message in asked) > TURN_SHARE * ctx.budget
    remarks = [
        reply.notice,
        TOO_LONG if too_long else "",
        NO_MEDIA if ctx.turn.notes.without_media else "",
        await _memory_remark(commit, ctx.thread),
        await warning(commit.tx, reply.caps, reply.call.dollars, commit.now),
    ]
    return "\n".join(filter(None, remarks))


async def _memory_remark(commit: Commit, thread: Thread) -> str:
    """The remark that memory is full, which each channel gets once."""
    if not thread.context.partial or (await commit.tx.channel_states.of(thread.place)).knows_memory_is_full:
        return ""
    await commit.tx.channel_states.change(thread.place, knows_memory_is_full=True)
    return MEMORY_FULL


HANDOFF = "_This thread keeps going wrong. A handoff sums it up in five bullets, and I start afresh from them._"


def offer_in(turn: Turn) -> tuple[str, tuple[Button, ...]]:
    if turn.notes.offers_handoff:
        return HANDOFF, (Button("Hand off", "handoff"),)
    if turn.notes.guided:
        # A template's form would start a new thread, which could fall in the other arm.
        fields = " · ".join(map(plain, turn.notes.guided))
        return f"**A good opening covers:** {fields}. Reply here with any that I lack.", ()
    return "", ()
