"""The `insights` command."""

from adapters.cli.wiring.parts import Parts
from bot.commands.insights import InsightsCommand


async def wire(parts: Parts) -> None:
    parts.commands["insights"] = InsightsCommand(parts.directory).run
