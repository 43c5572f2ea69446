"""Starts a scheduled task when it falls due."""

from dataclasses import dataclass, replace

from bot.clock import Clock
from bot.conversation.quiet_turns import RunUnseen, drop_quiet_turn, start_quiet_turn
from bot.features.schedules.briefing import MAY_BE_SILENT, brief
from bot.features.schedules.locking import locked
from bot.features.schedules.unseen import SHUT, stop_and_tell, tell_owner
from bot.platform import Button, HasMembers, HasPostingRights, Platform, Post
from bot.runtime.access import Access
from bot.runtime.inbox import Job, queued
from bot.runtime.jobs import Commit, JobContext
from bot.runtime.outbox import PostAndAsk, Send, new_key
from bot.text.recurrence import following
from bot.text.strings import plain, shorten
from bot.text.times import DAY, HOUR
from bot.tools.note_limits import count_note
from bot.transcript.messages import TITLE_LENGTH
from storage.database import Database
from storage.places import Channel, Person, Place
from storage.queues import QueueItem
from storage.schedules import Schedule, ScheduleStatus

SWITCH = "schedule"
CLOCK_SKEW = 300  # seconds by which the clocks of two processes may differ
NEAR_ENOUGH = 2 * HOUR  # a run that came no more than this early is not made again when the clock is put back
DELIVERY_DAYS = 7  # a last run's text is kept no longer


@dataclass(frozen=True)
class RunSchedule(Job):
    """Starts one run of a scheduled task."""

    kind = "schedule"
    schedule: int
    time: int  # when it fell due
    reckoned_at: float = 0.0  # after the clock was put back, the same time is another job

    @property
    def lane_key(self) -> str:
        return f"task {self.schedule}"


@dataclass(frozen=True)
class DropTaskText(Job):
    """Drops the text of a task that is cancelled or has had its last run."""

    kind = "drop schedule"
    schedule: int
    time: float  # when this was asked for


@dataclass(frozen=True, kw_only=True)
class _Run:
    """What the platform says of a task's people and place when it falls due."""

    owner: Person
    obstacle: str  # why it cannot run in its place for now, or nothing
    is_refused: bool  # its owner may no longer use Baton there
    is_shut_out: bool  # its owner can no longer read the place
    recipients: dict[Person, Place]  # those who can be reached, and where
    out_of_reach: list[Person]


@dataclass(frozen=True)
class ScheduleRunner:
    """Finds the tasks that are due, and starts each or says why it cannot."""

    db: Database
    access: Access
    clock: Clock

    async def due(self) -> list[RunSchedule]:
        return [
            RunSchedule(schedule.place, schedule.id, round(schedule.due), schedule.reckoned_at)
            for schedule in await self.db.read.schedules.due_by(self.clock.now())
            if self.access.directory.serves(schedule.workspace)
        ]

    async def follow_clock_back(self) -> None:
        """Work out anew the next run of each task that a clock which was fast has pushed ahead."""
        now = self.clock.now()
        for known in await self.db.read.schedules.reckoned_after(now + CLOCK_SKEW):
            async with self.db.write() as tx:
                schedule = await locked(tx, known.id)
                if not schedule or schedule.reckoned_at != known.reckoned_at:
                    continue
                schedule.due = _due_after_clock_went_back(schedule, now)
                schedule.reckoned_at = now
                schedule.last_run = min(schedule.last_run, now)
                await tx.schedules.save(schedule)

    async def start(self, job: JobContext, due: RunSchedule) -> None:
        known = await self.db.read.schedules.get(due.schedule)
        if not known or known.status != ScheduleStatus.ACTIVE:
            return await job.finish()
        run = await self._look_up(job, known)
        needs_dm = run.is_shut_out or run.obstacle or known.is_for_others
        direct = await job.direct_place(known.workspace, known.person) if needs_dm else None
        async with job.commit() as commit:
            schedule = await _advance(commit, due)
            if not schedule:
                return None
            if run.is_shut_out:  # and a mention would put them back into a private thread
                tell_owner(commit, schedule, direct, "It has ended, since you can no longer read where it was set.")
                await commit.tx.schedules.end(schedule)
            elif run.is_refused:
                text = f"⏰ I cancelled task #{schedule.id}: its owner may no longer use me here."
                commit.post(Post(_home(schedule), text))
                await commit.tx.schedules.end(schedule)
            elif run.obstacle:
                await stop_and_tell(commit, schedule, direct, run.obstacle)
            elif schedule.is_for_others:
                await _remind(commit, schedule, run, direct)
            else:
                await _ask_model(commit, job.platform, schedule, run.owner)
        return None

    async def give_up(self, job: JobContext, due: RunSchedule) -> None:
        """Pass over a run that keeps failing to start, which would otherwise hold back every later one."""
        async with job.commit() as commit:
            schedule = await _advance(commit, due)
            if schedule:
                await commit.enqueue(RunUnseen(schedule.place, schedule.id, new_key(), was_refused=False))

    async def _look_up(self, job: JobContext, schedule: Schedule) -> _Run:
        directory = self.access.directory
        owner = await directory.person(schedule.workspace, schedule.person)
        channel = await directory.channel(schedule.workspace, schedule.channel)
        users = await self.db.read.schedule_recipients.of(schedule.id)
        people = [await directory.person(schedule.workspace, user) for user in users]
        recipients = {}
        for person in people:
            if not person.is_full_member:
                continue
            if channel.partner:
                direct = await job.direct_place(schedule.workspace, person.id)
                if direct:
                    recipients[person] = direct
            elif await directory.can_read(schedule.workspace, channel.id, person.id):
                recipients[person] = _home(schedule)
        is_shut_out = owner.has_left
        if isinstance(job.platform, HasMembers) and not (channel.partner or channel.is_lost or is_shut_out):
            is_shut_out = not await directory.can_read(schedule.workspace, channel.id, owner.id)
        return _Run(
            owner=owner,
            obstacle=await self._obstacle(job, schedule, channel),
            is_refused=bool(await self.access.refusal(schedule.place, schedule.person)),
            is_shut_out=is_shut_out,
            recipients=recipients,
            out_of_reach=[person for person in people if person not in recipients],
        )

    async def _obstacle(self, job: JobContext, schedule: Schedule, channel: Channel) -> str:
        if SWITCH in self.access.settings.of(channel.id).tools_off:
            return "tasks are switched off where it was set"
        if channel.is_lost:
            return SHUT
        # A run that finds nothing new posts nothing, so no refusal would ever tell that its place is archived.
        if schedule.rule.repeats and not channel.partner and isinstance(job.platform, HasPostingRights):
            for place in {schedule.place, _home(schedule)}:
                if await job.directory.can_post(place, schedule.person):
                    return ""
            return "the place where it was set is archived, or takes no posts from you"
        return ""


def _due_after_clock_went_back(schedule: Schedule, now: float) -> float:
    rule = schedule.rule
    jump = schedule.reckoned_at - now
    if rule.is_relative:
        return schedule.due - jump
    sooner = following(rule, schedule.due, now)
    has_just_run = jump < NEAR_ENOUGH and sooner and following(rule, sooner, sooner) == schedule.due
    return schedule.due if has_just_run or not sooner else sooner


async def drop_text(job: JobContext, due: DropTaskText) -> None:
    async with job.commit() as commit:
        schedule = await locked(commit.tx, due.schedule)
        if schedule and schedule.status in (ScheduleStatus.CANCELLED, ScheduleStatus.ENDING):
            await commit.tx.schedules.end(schedule)


async def _advance(commit: Commit, due: RunSchedule) -> Schedule | None:
    """Move a task on to its next run. None if this run was cancelled, or has been made."""
    schedule = await locked(commit.tx, due.schedule)
    if not schedule or schedule.status != ScheduleStatus.ACTIVE or round(schedule.due) != due.time:
        return None
    schedule.due = following(schedule.rule, schedule.due, max(commit.now, schedule.due))
    schedule.reckoned_at = commit.now
    if not schedule.due:
        schedule.status = ScheduleStatus.ENDING
        await commit.postpone(DropTaskText(schedule.place, schedule.id, commit.now), DELIVERY_DAYS * DAY)
    await commit.tx.schedules.save(schedule)
    return schedule


async def _ask_model(commit: Commit, platform: Platform, schedule: Schedule, owner: Person) -> None:
    """Open a thread with the task as its owner's question. A repeating one is first worked out unseen."""
    text = f"⏰ **Task #{schedule.id}, scheduled by {plain(owner.name)}:** {plain(shorten(schedule.task, 600))}"
    origin = schedule.message or schedule.thread
    link = platform.link(schedule.place, origin) if origin else ""
    if link:
        text += f" ([set here]({link}))"
    post = Post(_home(schedule), text, title=shorten(schedule.task, TITLE_LENGTH), pings=(owner.id,))
    opener = PostAndAsk(
        commit.keyed(post),
        owner.id,
        schedule.task,
        new_thread=True,
        relayed=True,
        schedule=schedule.id,
        refused=_if_refused(commit, schedule),
    )
    if not schedule.rule.repeats:
        commit.outgoing.append(opener)
        return
    await drop_quiet_turn(commit, schedule.quiet_turn)  # left over if the last run never ended
    turn = await start_quiet_turn(commit, schedule.place, f"{schedule.id}{round(commit.now)}", opener, owner)
    await brief(commit.tx, schedule, turn, MAY_BE_SILENT)
    await commit.tx.turns.save(turn)
    schedule.quiet_turn = turn.id
    await commit.tx.schedules.save(schedule)


async def _remind(commit: Commit, schedule: Schedule, run: _Run, direct: Place | None) -> None:
    """Pass a reminder on to its recipients. Each ping counts as a note from its owner."""
    if not run.recipients:
        tell_owner(commit, schedule, direct, "It has ended: everyone has stopped it, or cannot be reached.")
        await commit.tx.schedules.end(schedule)
        return
    if run.out_of_reach:
        names = ", ".join(plain(person.name) for person in run.out_of_reach)
        tell_owner(commit, schedule, direct, f"I can no longer reach {names}, so it goes only to the others.")
        for person in run.out_of_reach:
            await commit.tx.schedule_recipients.remove(schedule.id, person.id)
    pings: dict[Place, list[str]] = {}
    passed_over = []
    for person, place in run.recipients.items():
        if person.id != run.owner.id and await count_note(commit, run.owner, person.id):
            passed_over.append(plain(person.name))
        else:
            pings.setdefault(place, []).append(person.id)
    text = f"⏰ **Reminder #{schedule.id} from {plain(run.owner.name)}:** {plain(schedule.task)}"
    buttons: tuple[Button, ...] = ()
    if schedule.status == ScheduleStatus.ACTIVE:
        buttons = (Button("Stop pinging me", f"schedule leave {schedule.id}"),)
    for place, people in pings.items():
        post = Post(place, text, buttons=buttons, pings=tuple(people))
        commit.send(Send(post, refused=_if_refused(commit, schedule)))
    if passed_over:
        news = f"I did not ping {', '.join(passed_over)} this time: you have reached this hour's limit for notes."
        tell_owner(commit, schedule, direct, news)


def _if_refused(commit: Commit, schedule: Schedule) -> QueueItem:
    return queued(RunUnseen(schedule.place, schedule.id, new_key(), was_refused=True), commit.now)


def _home(schedule: Schedule) -> Place:
    """The channel, unless the thread is a channel in itself, as a private one on Discord is."""
    if schedule.thread == schedule.channel:
        return schedule.place
    return replace(schedule.place, thread="")
