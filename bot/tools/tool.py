"""What a tool is, and what it is given."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic_core import to_json

from bot.commands.registry import Effect
from bot.errors import SetupError
from bot.model.provider import Model, ToolSpec
from bot.runtime.jobs import JobContext
from bot.settings import Ability
from bot.tools.signature import Signature
from storage.conversation.threads import Thread
from storage.conversation.turns import Turn
from storage.places import Channel, Person


@dataclass(frozen=True, slots=True)
class ToolContext:
    """The turn that a tool is called in. `channel` is the audience of whatever the tool returns."""

    job: JobContext
    thread: Thread
    turn: Turn
    channel: Channel
    asker: Person
    budget: int  # tokens in one request of the agent that calls
    progress: Callable[[str, str], None]  # shows a line under the answer so far, by key; an empty line clears it
    depth: int = 0  # 1 in a subagent
    call_id: str = ""  # the same when a restart repeats the call
    is_approved: bool = False  # the asker has pressed Approve for this call
    show_status: Callable[[str], None] = lambda doing: None  # such as "is reading #ops…". Everyone here sees it
    result_room: int = 8_000  # tokens. The calls of one round share theirs, and a longer result is cut at its end


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """What one call would do, from which `bot.tools.consent` decides whether the asker must approve it."""

    effect: Effect
    question: str  # such as "shall I send this to Ana?"
    shown: str  # all that the call would do
    arguments: dict[str, Any]  # as the tool is to get them
    widens_audience: bool = False  # people would read words that they could not have read here
    readers: Channel | None = None  # where its words would go, if not here. Consent works out whether that is wider


@dataclass(frozen=True)
class Brief:
    """A tool as a small model gets it. It would fill any other argument with a guess."""

    description: str
    arguments: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Tool:
    """Something that the model can call."""

    name: str
    description: str
    schema: dict[str, Any]  # JSON Schema of its arguments
    # Raises `UsageError` to tell the model what to do instead.
    run: Callable[[ToolContext, dict[str, Any]], Awaitable[str]]
    seconds: float = 60
    switch: str = ""  # its name in the `tools_off` setting: one of the toolbox's SWITCHES, or its MCP server's
    read_only: bool = False  # subagents get only these
    needs_approval: bool = False  # every call waits for the asker's button
    status: str = "is working on it…"  # follows Baton's name while it runs
    reads_outside: bool = True  # its result is not the team's own words, so changes after it need approval
    needs: Ability | None = None  # a model that lacks this is not offered it
    offered_to: Literal["all", "small", "large"] = "all"  # by the model's size
    brief: Brief | None = None
    # For a tool that changes something in Baton. It posts its own receipt, and does nothing twice.
    propose: Callable[[ToolContext, dict[str, Any]], Awaitable[Proposal]] | None = None

    @classmethod
    def from_function(
        cls,
        function: Callable[..., Any],
        *,
        needs_approval: bool = False,
        read_only: bool = False,
        reads_outside: bool = True,
        seconds: float = 60,
    ) -> "Tool":
        """Make a tool from a typed function and its docstring.

        A parameter of type `ToolContext` gets the turn. A function that is not async runs in a thread, and a result
        that is not text is given as JSON.
        """
        parameters = inspect.signature(function, eval_str=True).parameters
        for_context = [name for name, parameter in parameters.items() if parameter.annotation is ToolContext]
        signature = Signature(function, parameters.keys() - for_context)
        if not signature.description:
            raise SetupError(f"{function.__name__} needs a docstring, which tells the model what the tool is for.")

        async def run(ctx: ToolContext, arguments: dict[str, Any]) -> str:
            values = signature.values(arguments) | dict.fromkeys(for_context, ctx)
            if inspect.iscoroutinefunction(function):
                result = await function(**values)
            else:
                result = await asyncio.to_thread(function, **values)
            return result if isinstance(result, str) else to_json(result).decode()

        return cls(
            function.__name__,
            signature.description,
            signature.schema,
            run,
            seconds=seconds,
            read_only=read_only,
            needs_approval=needs_approval,
            reads_outside=reads_outside,
        )

    @property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, self.schema)

    @property
    def brief_spec(self) -> ToolSpec:
        if not self.brief:
            return self.spec
        properties = {name: {"type": self.schema["properties"][name]["type"]} for name in self.brief.arguments}
        return ToolSpec(self.name, self.brief.description, {**self.schema, "properties": properties})

    def suits(self, model: Model) -> bool:
        if not model.can("tools") or (self.needs and not model.can(self.needs)):
            return False
        return self.offered_to in ("all", "small" if model.is_small else "large")


def strings(*required: str, **descriptions: str) -> dict[str, Any]:
    """The schema of arguments that are all text."""
    properties = {name: {"type": "string"} for name in descriptions}
    for name, text in descriptions.items():
        if text:  # a name that says it all costs fewer tokens alone
            properties[name]["description"] = text
    return {"type": "object", "properties": properties, "required": list(required)}
