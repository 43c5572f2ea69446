"""A run that nobody could see in its place reaches its owner by DM."""

from bot.conversation.quiet_turns import RunUnseen, drop_quiet_turn
from bot.features.schedules.locking import locked
from bot.platform import Button, Post
from bot.runtime.jobs import Commit, JobContext
from bot.text.strings import plain
from storage.places import Place
from storage.schedules import Schedule, ScheduleStatus

SHUT = "I cannot post where it was set: the place is archived or gone, or I am not let in"


async def report_unseen(job: JobContext, unseen: RunUnseen) -> None:
    known = await job.db.read.schedules.get(unseen.schedule)
    if not known or not known.task:
        return await job.finish()
    direct = await job.direct_place(known.workspace, known.person)
    async with job.commit() as commit:
        schedule = await locked(commit.tx, known.id)
        if not schedule or schedule.status not in (ScheduleStatus.ACTIVE, ScheduleStatus.ENDING):
            return None
        if unseen.was_refused and schedule.is_for_others and direct and direct.channel == schedule.channel:
            tell_owner(commit, schedule, direct, "It did not reach someone, who takes no direct messages from me.")
        elif unseen.was_refused:
            await stop_and_tell(commit, schedule, direct, SHUT)
        else:
            tell_owner(commit, schedule, direct, "It is due, and I could not work it out this time.")
    return None


async def stop_and_tell(commit: Commit, schedule: Schedule, direct: Place | None, reason: str) -> None:
    """Pause a task whose runs nobody can see, or end it if this was its last, and give its owner the text."""
    await drop_quiet_turn(commit, schedule.quiet_turn)
    if schedule.status == ScheduleStatus.ENDING:
        tell_owner(commit, schedule, direct, f"It is due, and {reason}.")
        await commit.tx.schedules.end(schedule)
        return
    buttons = Button("Resume", f"schedule resume {schedule.id}"), Button("Cancel", f"schedule cancel {schedule.id}")
    tell_owner(commit, schedule, direct, f"It is due, and {reason}. So I have paused it.", buttons)
    schedule.status = ScheduleStatus.PAUSED
    await commit.tx.schedules.save(schedule)


def tell_owner(
    commit: Commit, schedule: Schedule, direct: Place | None, news: str, buttons: tuple[Button, ...] = ()
) -> None:
    if direct:
        text = f"⏰ **Your task #{schedule.id}:** {plain(schedule.task)}\n{news}"
        commit.post(Post(direct, text, buttons=buttons))
