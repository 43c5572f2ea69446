"""Which tools a channel has, and running them so that nothing a tool does ends the turn or floods the context."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

import structlog

from bot.attachments.overflow import bounded
from bot.errors import Mistake
from bot.model.blocks import Block
from bot.settings import Settings
from bot.tools.tool import Scene, Tool
from storage.errors import StorageTrouble, Superseded

log = structlog.get_logger()
ROUND_SHARE = 0.2  # of the budget, for all the results of one round together


class Toolbox:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._tools: list[Tool] = []

    def add(self, *tools: Tool) -> None:
        self._tools += tools

    def of(self, channel: str) -> list[Tool]:
        off = self._settings.of(channel).tools_off
        return [tool for tool in self._tools if tool.switch not in off]


def result(call: Block, text: str, failed: bool = False) -> Block:
    block = {"type": "tool_result", "tool_use_id": call["id"], "content": text.strip() or "(nothing)"}
    return block | {"is_error": True} if failed else block


async def run_tools(tools: Sequence[Tool], calls: Sequence[Block], scene: Scene) -> list[Block]:
    """Run one round of calls side by side."""
    room = int(scene.budget * ROUND_SHARE / len(calls))
    tasks = [asyncio.create_task(_run(tools, call, replace(scene, call_id=call["id"]), room)) for call in calls]
    try:
        return list(await asyncio.gather(*tasks))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def _run(tools: Sequence[Tool], call: Block, scene: Scene, room: int) -> Block:
    import jsonschema  # slow to import, and many turns call no tool

    tool = next((tool for tool in tools if tool.name == call["name"]), None)
    if tool is None:
        return result(call, f"Error: there is no tool called {call['name']} here.", failed=True)
    try:
        jsonschema.validate(call["input"], tool.schema)
        async with asyncio.timeout(tool.seconds):
            output = await tool.run(scene, call["input"])
        return result(call, await bounded(scene, tool.name, output, room))
    except jsonschema.ValidationError as error:
        problem = error.message
    except Mistake as mistake:
        problem = str(mistake)
    except TimeoutError:
        problem = f"it gave no result within {tool.seconds:g} s."
    except (StorageTrouble, Superseded):
        raise
    except Exception as error:
        log.exception("a tool failed", tool=tool.name)
        problem = f"it failed with {type(error).__name__}."
    return result(call, f"Error: {problem[: min(room, 1_000)]}", failed=True)
