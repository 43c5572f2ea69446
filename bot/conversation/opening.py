"""Opens threads and turns. `turn.py` then answers them."""

from dataclasses import dataclass

from bot.conversation.addressing import note_writer
from bot.conversation.closing import mark_reopened
from bot.runtime.inbox import Job
from bot.runtime.jobs import Commit
from bot.runtime.outbox import new_key
from bot.transcript.messages import BARE_MENTION, set_goal
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.conversation.threads import Thread, ThreadState
from storage.conversation.turns import Turn


@dataclass(frozen=True)
class AnswerTurn(Job):
    """Has the model answer a turn that has been opened."""

    kind = "answer"
    turn: int


async def new_thread(commit: Commit, question: StoredMessage, handoff: int) -> Thread:
    """Store the thread that a question calls Baton into. `handoff` is the summary that it continues, or 0."""
    place = question.place
    messages = await commit.tx.messages.after(place, 0)
    thread = Thread(*place.parts, title="", goal="", opener=0, active=commit.now)
    set_goal(thread, next((stored for stored in messages if stored.text != BARE_MENTION), question))
    for message in messages:
        if message.author_kind != AuthorKind.BOT:
            note_writer(thread, message.author, asked=False)
    if handoff:
        await _continue_from(commit, handoff, thread)
    return await commit.tx.threads.add(thread)


async def _continue_from(commit: Commit, handoff: int, thread: Thread) -> None:
    summary = await commit.tx.summaries.get(handoff)
    if not summary:
        return
    source = await commit.tx.threads.get(summary.thread_id)
    if not source or (source.workspace, source.channel) != (thread.workspace, thread.channel):
        return
    thread.title = source.title
    thread.goal = source.goal
    thread.opener = source.opener
    thread.continues = source.chain
    thread.continued = summary.id
    thread.context.summary = summary.id
    thread.context.refresh = source.context.refresh.carried_over()


async def next_turn(commit: Commit, thread: Thread, asked: list[StoredMessage], askers: list[str]) -> Turn:
    """Make a turn from all that the thread has not seen yet. The caller stores it, and the thread."""
    unseen = await commit.tx.messages.after(thread.place, thread.last_seen_id)
    unseen += [message for message in asked if message.id <= thread.last_seen_id]
    mark_reopened(thread)
    if thread.state != ThreadState.OPEN and not thread.thread:  # a DM moves on to a new subject
        set_goal(thread, asked[0])
    thread.state = ThreadState.OPEN
    thread.active = commit.now
    thread.last_seen_id = max(thread.last_seen_id, *(message.id for message in unseen))
    thread.context.messages += len(unseen)
    return Turn(
        thread_id=thread.id,
        session=thread.session,
        key=new_key(),
        askers=askers,
        asked=[message.id for message in asked],
        messages=[message.id for message in unseen],
        time=commit.now,
    )


async def open_turn(commit: Commit, thread: Thread, turn: Turn) -> None:
    """Store a turn, and have it answered as this job's next step."""
    await commit.tx.turns.add(turn)
    commit.continue_with(AnswerTurn(thread.place, turn.id))
