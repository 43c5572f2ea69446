"""What the model is offered of a channel's MCP tools: a few of them whole, and a way to search for the rest."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from bot.errors import UsageError
from bot.model.arguments import typed_arguments
from bot.text.strings import shorten
from bot.text.words import best_matches
from bot.tools.tool import Tool, ToolContext, strings
from bot.tools.toolbox import run_tools
from storage.conversation.steps import ToolCall

LISTED_TOKENS = 1_000  # for the tools that every request describes
FOUND = 5
ALSO_NAMED = 20
FOUND_TOKENS = 3_000
OVERVIEW_LENGTH = 600  # characters, on all the servers that are searched


class ToolSearch:
    """Keeps the prompt's prefix small, however many tools the servers have."""

    def __init__(self, instructions: Mapping[str, str]) -> None:
        self._instructions = instructions  # by server; each is there before its tools are
        self._offers: dict[tuple[str, ...], list[Tool]] = {}  # every request asks again

    def present(self, tools: list[Tool]) -> list[Tool]:
        names = tuple(tool.name for tool in tools)
        if names not in self._offers:
            self._offers[names] = self._offer(tools)
        return self._offers[names]

    def _offer(self, tools: list[Tool]) -> list[Tool]:
        """The tools that the model is shown. A server's tools are listed all or none, the smallest server first."""
        servers: dict[str, list[Tool]] = {}
        for tool in tools:
            about = self._about(tool.switch)
            if about and tool.switch not in servers:
                servers[tool.switch] = [replace(tool, description=f"{tool.description}\n\n{about}")]
            else:
                servers.setdefault(tool.switch, []).append(tool)
        costs = {server: sum(tool.spec.tokens for tool in own) for server, own in servers.items()}
        listed = []
        room = LISTED_TOKENS
        for server in sorted(servers, key=costs.__getitem__):
            room -= costs[server]
            if room >= 0:
                listed += servers.pop(server)
        return listed + self._searching(tools, servers) if servers else listed

    def _searching(self, tools: list[Tool], unlisted: dict[str, list[Tool]]) -> list[Tool]:
        by_name = {tool.name: tool for tool in tools}
        length = OVERVIEW_LENGTH // len(unlisted)
        samples = {
            server: shorten(", ".join(tool.name.partition("__")[2] for tool in own), length)
            for server, own in unlisted.items()
        }
        overview = "; ".join(f"{server} ({len(unlisted[server])} tools: {names})" for server, names in samples.items())
        return [
            Tool(
                "find_tools",
                f"Find a tool to run with call_tool. Services: {overview}",
                strings("query", query="A few English words for what to do"),
                partial(self._find, by_name),
                read_only=True,
            ),
            Tool(
                "call_tool",
                "Run a tool that find_tools gave you.",
                {
                    "type": "object",
                    "properties": {"name": {"type": "string"}, "arguments": {"type": "object"}},
                    "required": ["name"],
                },
                partial(_call, by_name),
                max(tool.seconds for tool in tools) + 5,  # the tool's own limit comes first
                read_only=True,
            ),
        ]

    async def _find(self, tools: dict[str, Tool], ctx: ToolContext, arguments: dict[str, Any]) -> str:
        tools = _usable(tools, ctx)
        query = arguments["query"].strip()
        names = [query] if query in tools else best_matches(query, {n: tool.description for n, tool in tools.items()})
        if not names:
            return f"No tool has those words. Search for one of these names: {', '.join(tools)}"
        found = []
        room = FOUND_TOKENS
        for name in names[:FOUND]:
            if room > 0:
                found.append(tools[name])
                room -= tools[name].spec.tokens
        lines = [
            json.dumps({"name": t.name, "description": t.description, "arguments": t.schema}, ensure_ascii=False)
            for t in found
        ]
        more = names[len(found) :]
        if more:
            lines.append(f"Also matching: {', '.join(more[:ALSO_NAMED])}")
        lines += filter(None, map(self._about, dict.fromkeys(tool.switch for tool in found)))
        return "\n".join([*lines, "Run one with call_tool."])

    def _about(self, server: str) -> str:
        text = self._instructions.get(server)
        return f"The {server} server says of all its tools: {text}" if text else ""


def _usable(tools: dict[str, Tool], ctx: ToolContext) -> dict[str, Tool]:
    return {name: tool for name, tool in tools.items() if tool.read_only or not ctx.depth}


async def _call(tools: dict[str, Tool], ctx: ToolContext, arguments: dict[str, Any]) -> str:
    tool = _usable(tools, ctx).get(arguments["name"])
    if not tool:
        raise UsageError(f"there is no tool called {arguments['name']} here. find_tools gives the names.")
    typed = typed_arguments(arguments.get("arguments", {}), tool.schema)  # the request did not hold its schema
    [result] = await run_tools([tool], [ToolCall(ctx.call_id, tool.name, typed)], ctx)
    if result.is_error:
        raise UsageError(result.text.removeprefix("Error: "))
    return result.text
