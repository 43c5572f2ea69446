"""Registers the tools of the MCP servers in the settings."""

import asyncio

from bot.core import Core
from bot.features.integrations.tool_search import ToolSearch


async def register(core: Core) -> None:
    if not core.settings.mcp:
        return
    from bot.features.integrations.mcp import McpConnection, ServerListing

    instructions: dict[str, str] = {}

    def offer(listing: ServerListing) -> None:
        instructions[listing.server] = listing.instructions
        for tool in listing.tools:
            core.tools.add_served(tool)

    core.tools.present = ToolSearch(instructions).present
    servers = [McpConnection(name, core.settings, offer, core.clock) for name in core.settings.mcp]
    for server in servers:
        core.stack.push_async_callback(server.close)
        core.ticks.append(server.retry)
    await asyncio.gather(*(server.start() for server in servers))
