"""The `schedule` actions: setting, listing, cancelling and resuming tasks."""

from dataclasses import dataclass, replace
from typing import Annotated

from bot.commands.arguments import Typed
from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import AsTool, Effect, action
from bot.conversation.quiet_turns import drop_quiet_turn
from bot.errors import UsageError
from bot.features.schedules.locking import locked
from bot.features.schedules.recipients import recipients_of
from bot.features.schedules.retraction import record_wording
from bot.features.schedules.runs import SWITCH, DropTaskText
from bot.features.schedules.zones import TimeZones, ask_for_zone, keep_zone
from bot.platform import Button, HasLocalTimes, Item, Platform
from bot.runtime.directory import Directory
from bot.runtime.jobs import Commit
from bot.text.recurrence import following, next_runs, shown
from bot.text.strings import plain, shorten
from bot.text.time_phrases import ZoneNeeded, read_when
from bot.text.times import DAY
from storage.credentials import masked
from storage.schedules import Recipient, Schedule, ScheduleStatus

# Up to the first colon that is no part of a time or a link.
When = Annotated[str, Typed("WHEN:", pattern=r"(.+?)(?!://)(?:(?<![0-9])[:：]|[:：](?![0-9]))")]
Task = Annotated[str, Typed(keeps_mentions=True)]
MAX_TASKS = 20  # of one person
MAX_LENGTH = 1_500
RUNS_SHOWN = 3


@dataclass(frozen=True)
class ScheduleCommands:
    """Sets, lists and cancels scheduled tasks."""

    directory: Directory
    zones: TimeZones

    @action(
        "schedule",
        Effect.SETS_TASK,
        switch=SWITCH,
        status="is setting that up…",
        tool=AsTool(
            "schedule",
            "Remind, or do a task later or repeatedly",
            brief="Remind the asker, or do a task later or on repeat. Give the time in English.",
        ),
    )
    async def set_task(self, call: CommandCall, when: When, task: Task) -> Receipt:
        """Set a reminder or a repeating task.

        Args:
            when: Asker's time: in 2 hours, YYYY-MM-DD HH:MM, every other monday 9am, or cron
            task: Must make sense alone. To ping others: Remind A and B to…
        """
        task = " ".join(task.replace("\0", "").split()).lstrip("! ")  # a run is a question, never a command
        if not 0 < len(task) <= MAX_LENGTH:
            raise UsageError(f"Say what I should do then, in at most {MAX_LENGTH:,} characters.")
        zone = await self.zones.of(call)
        now = call.job.now()
        try:
            rule, due = read_when(when, zone, now)
        except ZoneNeeded:
            raise ask_for_zone(call, when) from None
        recipients = await recipients_of(call, task)
        schedule = Schedule(
            *call.place.parts,
            person=call.person.id,
            task=masked(await self.directory.with_names(call.place.workspace, task)),
            rule=rule,
            due=due,
            message=call.typed.id if call.typed else "",
            from_outside=call.was_approved,
            reckoned_at=now,
            is_typed=not call.by_model,
            is_for_others=bool(recipients),
        )
        commit = await call.begin()
        await _require_room(commit, call.place.workspace, call.person.id)
        await commit.tx.schedules.add(schedule)
        await record_wording(commit, call, schedule)
        remarks = []
        for person in recipients:
            recipient = Recipient(schedule=schedule.id, person=person.id, workspace=schedule.workspace)
            await commit.tx.schedule_recipients.put(recipient)
        if recipients:
            names = ", ".join(plain(person.name) for person in recipients)
            remarks.append(f"It pings {names} {'by DM' if call.channel.partner else 'here'}. Each can stop that.")
        if not zone and "/" in rule.zone:
            await keep_zone(call, rule.zone)
            remarks.append(f"I'll read your times in {rule.zone} from now on. {call.spelled('timezone')} changes that.")
        return _confirmation(call, schedule, "Undo" if call.by_model else "Cancel", remarks)

    @action("schedule list", Effect.READS, aliases=("schedule",), is_hinted=True)
    async def list_tasks(self, call: CommandCall) -> Receipt:
        """List the tasks that are scheduled here."""
        store = call.job.db.read
        schedules = await store.schedules.in_channel(call.place)
        if call.channel.partner:  # a paused task's own place may be shut
            own = await store.schedules.set_by(call.place.workspace, call.person.id)
            schedules += [task for task in own if task.status == ScheduleStatus.PAUSED and task not in schedules]
        items = []
        for schedule in schedules:
            owner = await self.directory.person(schedule.workspace, schedule.person)
            timing = _timing(call.job.platform, schedule, 1)
            buttons = [Button(f"Cancel {schedule.id}", f"schedule cancel {schedule.id}")]
            if schedule.status == ScheduleStatus.PAUSED:
                timing = "paused"
                buttons.append(Button(f"Resume {schedule.id}", f"schedule resume {schedule.id}"))
            text = f"**#{schedule.id}** {plain(shorten(schedule.task, 150))} ({plain(owner.name)}; {timing})"
            items.append(Item(text, tuple(buttons)))
        if not items:
            return Receipt(f"Nothing is scheduled here. Try {call.spelled('schedule tomorrow 9:00: TASK')}.")
        return _kept_from_model(call, Receipt("**Scheduled here**, soonest first", items=tuple(items)), *schedules)

    @action("schedule cancel", Effect.CHANGES, aliases=("schedule delete", "schedule remove"), is_hinted=True)
    async def cancel(self, call: CommandCall, number: int) -> Receipt:
        """Cancel a scheduled task."""
        commit = await call.begin()
        schedule = await _changeable(commit, call, number, ScheduleStatus.ACTIVE, ScheduleStatus.PAUSED)
        if not schedule:
            raise UsageError(f"No task with that number is scheduled here. {call.spelled('schedule')} lists them.")
        schedule.status = ScheduleStatus.CANCELLED
        await drop_quiet_turn(commit, schedule.quiet_turn)  # a run that nobody has seen yet stays unseen
        await commit.tx.schedules.save(schedule)
        await commit.postpone(DropTaskText(call.place, schedule.id, commit.now), DAY)
        text = f"**Cancelled #{schedule.id}:** {plain(shorten(schedule.task, 150))}"
        return _kept_from_model(call, Receipt(text, undo=Button("Undo", f"schedule undo {schedule.id}")), schedule)

    @action("schedule undo", Effect.SETS_TASK, is_listed=False)
    async def restore(self, call: CommandCall, number: int) -> Receipt:
        """Bring back a task that was cancelled in the last day."""
        commit = await call.begin()
        schedule = await _changeable(commit, call, number, ScheduleStatus.CANCELLED)
        if not schedule:
            raise UsageError("No task with that number was cancelled here in the last day.")
        await _require_room(commit, schedule.workspace, schedule.person)
        schedule.status = ScheduleStatus.ACTIVE
        schedule.due = max(schedule.due, commit.now)  # its first run may have been passed over meanwhile
        schedule.reckoned_at = commit.now
        await commit.tx.schedules.save(schedule)
        return _confirmation(call, schedule, "Cancel", [])

    @action("schedule resume", Effect.SETS_TASK)
    async def resume(self, call: CommandCall, number: int) -> Receipt:
        """Go on with a task that was paused because nobody could see it."""
        commit = await call.begin()
        schedule = await _changeable(commit, call, number, ScheduleStatus.PAUSED)
        if not schedule:
            raise UsageError(f"No task with that number is paused here. {call.spelled('schedule')} lists them.")
        schedule.status = ScheduleStatus.ACTIVE
        schedule.due = following(schedule.rule, schedule.due, commit.now)
        if not schedule.due:
            raise UsageError("That task's last day has passed. Cancel it, and set a new one.")
        schedule.reckoned_at = commit.now
        await commit.tx.schedules.save(schedule)
        return _confirmation(call, schedule, "Cancel", [])

    @action("schedule leave", Effect.CHANGES, is_private=True)
    async def leave(self, call: CommandCall, number: int) -> Receipt:
        """Stop a colleague's reminder from pinging you."""
        commit = await call.begin()
        schedule = await locked(commit.tx, number)
        is_pinged = call.person.id in await commit.tx.schedule_recipients.of(number)
        if not schedule or schedule.workspace != call.place.workspace or not is_pinged:
            raise UsageError("No reminder with that number pings you.")
        await commit.tx.schedule_recipients.remove(number, call.person.id)
        return Receipt(f"Reminder #{number} no longer pings you.")


async def _changeable(commit: Commit, call: CommandCall, number: int, *statuses: ScheduleStatus) -> Schedule | None:
    """The task of this place that has this number and such a status. Its owner also reaches it from their DM."""
    schedule = await locked(commit.tx, number)
    if not schedule or schedule.workspace != call.place.workspace or schedule.status not in statuses:
        return None
    if schedule.channel != call.place.channel and schedule.person != call.channel.partner:
        return None
    if schedule.person != call.person.id and not call.person.is_admin:
        way = f" {call.spelled(f'schedule leave {number}')} stops its pings to you." if schedule.is_for_others else ""
        raise UsageError(f"Only the person who set that task, or an admin, can change it.{way}")
    return schedule


async def _require_room(commit: Commit, workspace: str, person: str) -> None:
    if len(await commit.tx.schedules.set_by(workspace, person)) >= MAX_TASKS:
        raise UsageError(f"One person can have {MAX_TASKS} scheduled tasks. Cancel one first.")


def _confirmation(call: CommandCall, schedule: Schedule, undo_label: str, remarks: list[str]) -> Receipt:
    timing = _timing(call.job.platform, schedule, RUNS_SHOWN)
    receipt = Receipt(
        "\n".join([f"⏰ **Scheduled #{schedule.id}**, {timing}: {plain(schedule.task)}", *remarks]),
        undo=Button(undo_label, f"schedule cancel {schedule.id}"),
        lasting_effect=f"scheduled task #{schedule.id} was set",
    )
    return _kept_from_model(call, receipt, schedule)


def _kept_from_model(call: CommandCall, receipt: Receipt, *quoted: Schedule) -> Receipt:
    """Make a receipt private if it quotes a task that may have been set where the model is local."""
    if call.channel.gets_local_words and any(schedule.channel != call.place.channel for schedule in quoted):
        return replace(receipt, is_private=True)
    return receipt


def _timing(platform: Platform, schedule: Schedule, runs: int) -> str:
    """When a task runs, with its next few times."""
    rule = schedule.rule
    times = next_runs(rule, schedule.due, runs)
    if isinstance(platform, HasLocalTimes):
        first, *later = map(platform.local_time, times)
    else:
        first = shown(schedule.due, rule)
        later = [shown(time, rule).removesuffix(f" ({rule.zone})") for time in times[1:]]
    if not rule.repeats:
        return f"once, on {first}"
    then = f", then {' and '.join(later)}" if later else ""
    return f"`{rule.words}`, next on {first}{then}"
