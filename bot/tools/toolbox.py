"""Which tools a channel has, and running them so that nothing a tool does ends the turn or floods the context."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace

import structlog

from bot.errors import SetupError, UsageError
from bot.model.provider import Model
from bot.runtime.cancelling import WIND_UP_SECONDS, end
from bot.settings import Settings
from bot.text.paging import clean
from bot.tools.consent import WAITING, run_with_consent
from bot.tools.outcomes import REPEATED, TOO_MANY_CHANGES, is_at_limit, is_repeat, may_change, note_outcome
from bot.tools.overflow import bounded
from bot.tools.tool import Tool, ToolContext
from storage.conversation.steps import ToolCall, ToolResult
from storage.conversation.turns import CallOutcome
from storage.errors import StorageTrouble, Superseded

log = structlog.get_logger()
ROUND_SHARE = 0.2  # of the budget, for all the results of one round together
SWITCHES = ("web", "code", "files", "delegation", "schedule")


class Toolbox:
    """The registry of tools."""

    def __init__(self, settings: Settings, model_of: Callable[[str], Model]) -> None:
        self._settings = settings
        self._model_of = model_of  # by channel
        self._tools: list[Tool] = []
        self._served: list[Tool] = []
        self.present: Callable[[list[Tool]], list[Tool]] = list  # what the model is offered for a channel's MCP tools

    def add(self, *tools: Tool) -> None:
        for tool in tools:
            if self.named(tool.name):
                raise SetupError(f"Two tools are called {tool.name}.")
            self._tools.append(tool)

    def add_served(self, tool: Tool) -> None:
        """Add a tool of an MCP server. Unless it is read-only, each call needs approval."""
        self._served.append(replace(tool, needs_approval=not tool.read_only))

    def named(self, name: str) -> Tool | None:
        return next((tool for tool in (*self._tools, *self._served) if tool.name == name), None)

    def is_on(self, tool: Tool, channel: str) -> bool:
        return self._settings.of(channel).tools_off.isdisjoint((tool.switch, tool.name))

    def of(self, channel: str) -> list[Tool]:
        """The tools that a channel's model is offered."""
        model = self._model_of(channel)
        own = [tool for tool in self._tools if self.is_on(tool, channel)]
        # Servers answer in any order, but the tools are the start of the cached prompt.
        served = sorted((tool for tool in self._served if self.is_on(tool, channel)), key=lambda tool: tool.name)
        return [tool for tool in own + self.present(served) if tool.suits(model)]


def check_switches(settings: Settings, added: Sequence[Tool] = ()) -> None:
    """Refuse an unknown name in `tools_off`. A misspelt name would silently leave its tool on.

    `added` are the tools of plugins and of the program that builds Baton, which go by their own names.
    """
    known = [*SWITCHES, *settings.mcp, *(tool.name for tool in added)]
    tables = {f"channels.{key}.tools_off in config.toml": own for key, own in settings.channels.items()}
    for where, given in {"BATON_TOOLS_OFF": settings, **tables}.items():
        unknown = sorted(name for name in given.tools_off if name not in known and "__" not in name)
        if unknown:
            raise SetupError(f"{where} is not valid: “{unknown[0]}” is none of {', '.join(known)}.")


async def run_tools(tools: Sequence[Tool], calls: Sequence[ToolCall], ctx: ToolContext) -> list[ToolResult]:
    """Run one round of calls side by side. Those that change something in Baton run in their order."""
    by_name = {tool.name: tool for tool in tools}
    room = int(ctx.budget * ROUND_SHARE / len(calls))
    one_change_at_a_time = asyncio.Lock()

    async def run(call: ToolCall) -> ToolResult:
        if call.name not in by_name and "__" in call.name and "call_tool" in by_name:  # an unlisted MCP tool
            call = ToolCall(call.id, "call_tool", {"name": call.name, "arguments": call.arguments})
        tool = by_name.get(call.name)
        if not tool:
            return ToolResult(call.id, f"Error: there is no tool called {call.name} here.", is_error=True)
        async with one_change_at_a_time if tool.propose and not tool.read_only else nullcontext():
            return await _run_once(tool, call, replace(ctx, call_id=call.id, result_room=room))

    tasks = [asyncio.create_task(run(call)) for call in calls]
    try:
        return list(await asyncio.gather(*tasks))
    finally:
        await end(tasks, WIND_UP_SECONDS)


async def _run_once(tool: Tool, call: ToolCall, ctx: ToolContext) -> ToolResult:
    """Run a call and note its outcome. One that may change something is not run twice, nor past the limit."""
    if not may_change(tool) or ctx.is_approved:
        return await _run(tool, call, ctx)
    if is_repeat(ctx.turn, call):
        note_outcome(ctx, CallOutcome.READ)
        return ToolResult(call.id, REPEATED)
    if is_at_limit(ctx.turn, call):
        note_outcome(ctx, CallOutcome.FAILED)
        return ToolResult(call.id, TOO_MANY_CHANGES, is_error=True)
    note_outcome(ctx, CallOutcome.RUNNING)
    result = await _run(tool, call, ctx)
    if ctx.turn.notes.outcomes[call.id] == CallOutcome.RUNNING:  # or the tool has said more
        note_outcome(ctx, CallOutcome.FAILED if result.is_error else CallOutcome.DONE)
    return result


async def _run(tool: Tool, call: ToolCall, ctx: ToolContext) -> ToolResult:
    import jsonschema  # slow to import, and many turns call no tool

    ctx.turn.notes.has_read_outside |= tool.reads_outside
    ctx.show_status(tool.status)
    try:
        jsonschema.validate(call.arguments, tool.schema)
        async with asyncio.timeout(tool.seconds):
            output = await run_with_consent(tool, ctx, call.arguments)
        if output is WAITING:
            note_outcome(ctx, CallOutcome.WAITING)
        output = await bounded(ctx, tool.name, output, ctx.result_room)
        return ToolResult(call.id, output.strip() or "(nothing)")
    except jsonschema.ValidationError as error:
        problem = error.message
        if may_change(tool):
            note_outcome(ctx, CallOutcome.MISTAKEN)
    except UsageError as mistake:
        problem = str(mistake)
    except TimeoutError:
        problem = f"it gave no result within {tool.seconds:g} s."
    except (StorageTrouble, Superseded):
        raise
    except Exception as error:
        log.exception("a tool failed", tool=tool.name)
        problem = f"it failed with {type(error).__name__}."
    problem = clean(problem[: min(ctx.result_room, 1_000)])
    return ToolResult(call.id, f"Error: {problem}".strip(), is_error=True)
