"""The tool type, and running a tool so that no failure of its own ends the turn."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

import structlog

from bot.errors import Mistake
from bot.jobs import Job
from bot.model.client import Block
from storage.places import Channel, Person
from storage.threads import Thread, Turn

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Scene:
    """The turn that a tool is called in. `channel` is the audience of whatever the tool returns."""

    job: Job
    thread: Thread
    turn: Turn
    channel: Channel
    asker: Person


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]  # JSON Schema of its arguments
    run: Callable[[Scene, dict[str, Any]], Awaitable[str]]  # raises `Mistake` to tell the model what to do instead
    seconds: float = 60

    @property
    def definition(self) -> Block:
        return {"name": self.name, "description": self.description, "input_schema": self.schema}


def strings(*required: str, **descriptions: str) -> dict[str, Any]:
    """The schema of arguments that are all text."""
    properties = {name: {"type": "string", "description": text} for name, text in descriptions.items()}
    return {"type": "object", "properties": properties, "required": list(required)}


def result(call: Block, text: str, failed: bool = False) -> Block:
    block = {"type": "tool_result", "tool_use_id": call["id"], "content": text.strip() or "(nothing)"}
    return block | {"is_error": True} if failed else block


async def run_tool(tools: Sequence[Tool], call: Block, scene: Scene) -> Block:
    import jsonschema  # slow to import, and many turns call no tool

    tool = next((tool for tool in tools if tool.name == call["name"]), None)
    if tool is None:
        return result(call, f"Error: there is no tool called {call['name']} here.", failed=True)
    try:
        jsonschema.validate(call["input"], tool.schema)
        async with asyncio.timeout(tool.seconds):
            return result(call, await tool.run(scene, call["input"]))
    except jsonschema.ValidationError as error:
        problem = error.message[:300]
    except Mistake as mistake:
        problem = str(mistake)
    except TimeoutError:
        problem = f"it gave no result within {tool.seconds:g} s."
    except Exception as error:
        log.exception("a tool failed", tool=tool.name)
        problem = f"it failed with {type(error).__name__}."
    return result(call, f"Error: {problem}", failed=True)
