"""Registers `schedule` and `timezone`, and the jobs that run what is scheduled."""

from bot.commands.registry import actions_of
from bot.conversation.quiet_turns import RunUnseen
from bot.core import Core
from bot.features.schedules.briefing import brief_run
from bot.features.schedules.commands import ScheduleCommands
from bot.features.schedules.retraction import TaskWithdrawn, on_withdrawal, take_back
from bot.features.schedules.runs import DropTaskText, RunSchedule, ScheduleRunner, drop_text
from bot.features.schedules.unseen import report_unseen
from bot.features.schedules.zones import TimeZones


async def register(core: Core) -> None:
    zones = TimeZones(core.settings, core.sources.memory)
    runner = ScheduleRunner(core.db, core.access, core.clock)
    core.commands.add(*actions_of(ScheduleCommands(core.directory, zones), zones))
    core.handlers.on(RunSchedule, runner.start, runner.give_up)
    core.handlers.on(RunUnseen, report_unseen)
    core.handlers.on(DropTaskText, drop_text)
    core.handlers.on(TaskWithdrawn, on_withdrawal)
    core.hooks.on_new_turn.append(brief_run)
    core.hooks.on_retraction.append(take_back)
    core.ticks.extend([runner.follow_clock_back, runner.due])
