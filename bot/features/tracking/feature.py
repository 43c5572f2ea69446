"""Registers the tracker, its commands and its tool."""

from functools import partial

from bot.commands.registry import actions_of
from bot.core import Core
from bot.features.tracking import home
from bot.features.tracking.background import BackgroundReader, ReadBatches
from bot.features.tracking.brief import Briefing
from bot.features.tracking.corrections import ItemCorrections
from bot.features.tracking.listings import Listings
from bot.features.tracking.lookup import ItemLookup
from bot.features.tracking.switch import TrackingSwitch
from bot.features.tracking.tool import ListItemsTool
from bot.features.tracking.tracker import Tracker


async def register(core: Core) -> None:
    switch = TrackingSwitch(core.db, core.directory, core.settings)
    tracker = Tracker(
        db=core.db,
        directory=core.directory,
        model=core.model,
        switch=switch,
        clock=core.clock,
        timezone=core.settings.timezone,
    )
    background = BackgroundReader(tracker)
    core.hooks.on_heard.append(switch.queue)
    core.hooks.on_greeting.append(switch.greeting)
    core.hooks.on_answer.append(switch.tell_after_upgrade)
    core.hooks.before_reading_items.append(tracker.finish)
    core.ticks.append(background.tick)
    core.handlers.on(ReadBatches, background.run)

    lookup = ItemLookup(tracker, switch)
    core.commands.add(*actions_of(Listings(lookup), Briefing(lookup, core.model), ItemCorrections(lookup), switch))
    core.tools.add(ListItemsTool(lookup).tool())

    core.hooks.home_sections.append(partial(home.home_items, lookup))
    core.directory.on_no_longer_member.append(partial(home.clear_later, core.directory))
    core.directory.on_left_channel.append(partial(home.clear_later, core.directory))
    core.handlers.on(home.ClearHome, home.clear)
