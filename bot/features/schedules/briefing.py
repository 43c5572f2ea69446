"""Tells the model what a scheduled run is, and what the last one reported."""

from bot.conversation.quiet_turns import NOTHING, take_over
from bot.features.schedules.locking import locked
from bot.runtime.jobs import Commit
from bot.text.recurrence import shown
from storage.conversation.turns import Turn
from storage.schedules import Schedule, ScheduleStatus
from storage.store import Store

_RUN = "Nobody has just written. This is a task that the message's author scheduled earlier, and it is due now."
ONCE = f"{_RUN} Do it. If it is a reminder, give it in one line."
REPEATING = f"{_RUN} It repeats. Do it, and write what they should be told. If it is a reminder, give it in one line."
MAY_BE_SILENT = f"{REPEATING} If it is a check or a digest and you find nothing new, answer only {NOTHING}."
LAST_REPORT = "You are also shown what you reported last time, on {}. Cover what has happened since."


async def brief_run(commit: Commit, turn: Turn) -> None:
    """Tell a run that speaks what it is, and hand it whatever was worked out quietly."""
    if not turn.notes.schedule:
        return
    schedule = await locked(commit.tx, turn.notes.schedule)
    if not schedule:
        return
    await take_over(commit, schedule.quiet_turn, turn)
    await brief(commit.tx, schedule, turn, REPEATING if schedule.rule.repeats else ONCE)
    if schedule.status == ScheduleStatus.ENDING:
        await commit.tx.schedules.end(schedule)
    await commit.tx.schedules.note_run(schedule.id, turn.thread_id, turn.time)


async def brief(tx: Store, schedule: Schedule, turn: Turn, remark: str) -> None:
    notes = turn.notes
    notes.schedule = schedule.id
    notes.remarks = [remark]
    notes.has_read_outside |= schedule.from_outside
    thread = await tx.threads.get(schedule.last_thread)
    if thread:
        earlier = await tx.turns.since(thread.id, schedule.last_run)
        runs = {run.id for run in earlier if run.notes.schedule == schedule.id}
        posts = await tx.history.posted_since(thread.place, schedule.last_run)
        notes.replies_to = [
            message.id for message in posts if message.from_turn in runs and message.text and not message.withheld
        ]
    if notes.replies_to:
        notes.remarks.append(LAST_REPORT.format(shown(schedule.last_run, schedule.rule)))
