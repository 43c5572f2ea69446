"""Registers memory's commands, its tool, pins, and the syncing of its files."""

from functools import partial

from bot.commands.registry import actions_of
from bot.core import Core
from bot.features.memory import channel_changes
from bot.features.memory.checks.ends import retire_ended
from bot.features.memory.checks.later_messages import OfferUpdate, UpdateOffers
from bot.features.memory.checks.new_entries import EntryChecker
from bot.features.memory.checks.review import MemoryReview
from bot.features.memory.commands import MemoryChanges
from bot.features.memory.files.sync import MarkdownFiles
from bot.features.memory.listing import MemoryViews
from bot.features.memory.pins import Pins
from bot.features.memory.reader import MemoryReader
from bot.features.memory.source_changes import channel_deleted, source_changed
from bot.features.memory.writer import CheckEntry


async def register(core: Core) -> None:
    reader = MemoryReader(core.db, core.directory, core.retriever)
    pins = Pins(core.directory, core.access)
    views = MemoryViews(core.db, reader, core.settings, core.hooks)
    core.commands.add(*actions_of(views, MemoryChanges(views, pins), MemoryReview(reader, core.model)))
    core.handlers.on(CheckEntry, EntryChecker(core.directory, reader, core.model, core.settings.timezone).run)
    offers = UpdateOffers(core.db, core.directory, core.settings.admins)
    core.handlers.on(OfferUpdate, offers.offer)
    core.ticks.append(offers.due)
    core.hooks.on_reaction.append(pins.on_reaction)
    core.hooks.on_retraction.append(source_changed)
    core.directory.on_not_open.append(channel_changes.withdraw)
    core.directory.on_open.append(channel_changes.give_back)
    core.hooks.on_channel_move.append(partial(channel_changes.follow_new_id, core.settings.home))
    core.hooks.on_channel_deletion.append(channel_deleted)
    core.handlers.on(channel_changes.TellOfMove, channel_changes.tell)

    files = MarkdownFiles(core.settings.home, core.db, core.clock, core.settings.mirror_files)
    core.hooks.after_commit.append(files.sync_touched)
    core.ticks.append(partial(retire_ended, core.db, core.clock))
    core.ticks.append(files.sync_changed)
    await retire_ended(core.db, core.clock)
    await files.sync_changed()
