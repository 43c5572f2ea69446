"""Retention and pruning."""

from adapters.cli.wiring.parts import Parts


async def wire(parts: Parts) -> None:
    pass
