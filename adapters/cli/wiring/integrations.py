"""Scheduled tasks, MCP servers, and approvals for their tools."""

import asyncio

from adapters.cli.wiring.parts import Parts
from bot.schedules.command import ScheduleCommand
from bot.schedules.running import Runs
from bot.schedules.tool import schedule_tool
from bot.tools.approvals import Gate


async def wire(parts: Parts) -> None:
    settings, gate = parts.settings, Gate(parts.toolbox, parts.interrupts)
    runs = Runs(parts.db, parts.directory, settings, parts.clock)
    parts.toolbox.add(schedule_tool(settings))
    parts.commands.update(schedule=ScheduleCommand(parts.directory, settings).run, approve=gate.approve, deny=gate.deny)
    parts.due.update(schedule=runs.start)
    parts.duties.append(runs.due)
    if settings.mcp:
        from bot.tools.mcp import Server

        servers = [Server(name, config, gate.add, parts.clock) for name, config in settings.mcp.items()]
        for server in servers:
            parts.stack.push_async_callback(server.close)
            parts.duties.append(server.retry)
        await asyncio.gather(*(server.start() for server in servers))
