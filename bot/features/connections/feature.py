"""Registers `connect`, and ends the token of whoever leaves or becomes a guest."""

from bot.commands.registry import actions_of
from bot.core import Core
from bot.features.connections.tokens import ConnectCommands
from storage.store import Store


async def register(core: Core) -> None:
    core.commands.add(*actions_of(ConnectCommands(core.settings)))
    core.directory.on_no_longer_member.append(_revoke)


async def _revoke(tx: Store, workspace: str, person: str, now: float) -> None:
    await tx.connections.revoke(workspace, person)
