"""Retention and pruning."""

from adapters.cli.wiring.parts import Parts
from bot.upkeep.retention import Retention


async def wire(parts: Parts) -> None:
    parts.duties.append(Retention(parts.db, parts.clock, parts.settings.retention_days).sweep)
