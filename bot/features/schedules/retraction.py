"""A task that the model worded from someone's message loses those words when the message is deleted."""

from dataclasses import dataclass

from bot.commands.call import CommandCall
from bot.conversation.quiet_turns import drop_quiet_turn
from bot.features.schedules.locking import locked
from bot.platform import Post
from bot.runtime.inbox import Job
from bot.runtime.jobs import Commit, JobContext
from bot.transcript.provenance import messages_behind
from bot.transcript.retraction import revise_message
from storage.conversation.messages import StoredMessage
from storage.schedules import Schedule, ScheduleStatus
from storage.sources import Trace, TraceKind

WITHOUT_WORDS = "This reminder was about a message that has since been deleted."


@dataclass(frozen=True)
class TaskWithdrawn(Job):
    """Tells a person that their repeating task went with the message whose words it held."""

    kind = "task withdrawn"
    schedule: int
    person: str


async def record_wording(commit: Commit, call: CommandCall, schedule: Schedule) -> None:
    if call.by_model and call.typed:
        behind = await messages_behind(commit.tx, call.place, schedule.task, call.typed.text)
        await commit.tx.sources.record((source, Trace(TraceKind.TASK, schedule.id)) for source in behind)


async def take_back(commit: Commit, message: StoredMessage) -> None:
    """Empty the tasks that repeat a deleted message. A reminder keeps its time and link, and a repeating task ends."""
    if message.text:
        return
    for number in await commit.tx.sources.made_from(message, TraceKind.TASK):
        schedule = await locked(commit.tx, number)
        if not schedule or schedule.task == WITHOUT_WORDS:
            continue
        await drop_quiet_turn(commit, schedule.quiet_turn)
        for question in await commit.tx.schedules.questions_of(schedule):
            await revise_message(commit, question.place, question.platform_id, "", listeners=())
        if not schedule.task:
            continue
        if not schedule.rule.repeats:
            schedule.task = WITHOUT_WORDS
            await commit.tx.schedules.save(schedule)
            continue
        if schedule.status in (ScheduleStatus.ACTIVE, ScheduleStatus.PAUSED):
            await commit.enqueue(TaskWithdrawn(schedule.place, number, schedule.person))
        await commit.tx.schedules.end(schedule)


async def on_withdrawal(job: JobContext, withdrawn: TaskWithdrawn) -> None:
    """Say so by DM, since the task's thread or channel may have been deleted with the message."""
    direct = await job.direct_place(withdrawn.place.workspace, withdrawn.person)
    text = f"⏰ Task #{withdrawn.schedule} repeated a message that is now deleted, so I ended it."
    await job.finish(Post(direct or withdrawn.place, text))
