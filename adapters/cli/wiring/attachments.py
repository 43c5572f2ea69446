"""Reading files and other long texts."""

from adapters.cli.wiring.parts import Parts
from bot.attachments.reading import READ


async def wire(parts: Parts) -> None:
    parts.toolbox.add(READ)
