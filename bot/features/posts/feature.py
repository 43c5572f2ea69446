"""Registers the `post` tool, the `post` and `share` commands, and their buttons."""

from bot.commands.registry import actions_of
from bot.core import Core
from bot.features.posts.offering import Offering
from bot.features.posts.sending import PostSettled, Sending, report, void_offers


async def register(core: Core) -> None:
    offering = Offering(core.access)
    core.tools.add(offering.tool())
    core.commands.add(*actions_of(offering, Sending(core.access)))
    core.handlers.on(PostSettled, report)
    core.hooks.on_retraction.append(void_offers)
