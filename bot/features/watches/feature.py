"""Registers `watch`, and the checks that tell a watch's owner of new and edited messages."""

from bot.commands.registry import actions_of
from bot.core import Core
from bot.features.watches.checks import CheckWatches, WatchChecker, note_edit
from bot.features.watches.commands import DropCancelledWatch, WatchCommands, drop_cancelled, take_back
from bot.features.watches.notices import NoticeRefused, WatchWithdrawn, on_refusal, on_withdrawal


async def register(core: Core) -> None:
    checker = WatchChecker(db=core.db, access=core.access, model=core.model, clock=core.clock)
    core.commands.add(*actions_of(WatchCommands(core.directory, core.model)))
    core.handlers.on(CheckWatches, checker.check)
    core.handlers.on(NoticeRefused, on_refusal)
    core.handlers.on(DropCancelledWatch, drop_cancelled)
    core.handlers.on(WatchWithdrawn, on_withdrawal)
    core.hooks.on_retraction.extend([take_back, note_edit])
    core.ticks.append(checker.due)
