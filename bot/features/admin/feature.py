"""Registers `model`, `usage` and `allow`, and the ticks that warn of caps and delete old records."""

from bot.commands.registry import actions_of
from bot.core import Core
from bot.features.admin.allowing import AllowCommands
from bot.features.admin.cap_alerts import AlertAdmins, CapAlerts
from bot.features.admin.model_choice import ModelCommands
from bot.features.admin.retention import Retention
from bot.features.admin.scrubbing import Scrubber
from bot.features.admin.usage import UsageCommand
from bot.model.routing import HasParents


async def register(core: Core) -> None:
    router = core.model.router
    await router.reload()
    router.platforms = [platform for platform in core.directory.platforms if isinstance(platform, HasParents)]
    core.hooks.on_channel_move.append(lambda commit, workspace, former, new: router.follow(commit.tx, former, new))
    core.commands.add(*actions_of(ModelCommands(core.model), UsageCommand(core.settings), AllowCommands(core.settings)))

    alerts = CapAlerts(db=core.db, directory=core.directory, settings=core.settings, clock=core.clock)
    core.handlers.on(AlertAdmins, alerts.alert)
    core.ticks.append(alerts.due)

    scrubber = Scrubber(core.db, core.settings, core.clock)
    core.stack.push_async_callback(scrubber.on_stop)
    core.hooks.on_retraction.append(scrubber.on_retraction)
    core.hooks.after_commit.append(scrubber.after_commit)
    core.ticks.append(Retention(core.db, core.clock, core.settings.retention_days).sweep)
    core.ticks.append(scrubber.tick)
