"""A model that answers from a script."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from bot.model.provider import Completion, Model, ModelFailure, Models, Request, StopReason, Stream, SystemText, Usage
from bot.prompt import sizing
from bot.text.strings import tokens
from storage.conversation.steps import Text, ToolCall, ToolResult, blocks_in

# A reply, a tool call, an error to raise, or a function that makes one of those from the request.
Line = str | ToolCall | Exception | Callable[[Request], str | ToolCall]


@dataclass(eq=False)
class ScriptedProvider:
    """Gives the lines of its script one by one, and then "OK". It keeps every request for a test to look at."""

    script: list[Line] = field(default_factory=list)
    side: dict[type[BaseModel], Callable[[Request], BaseModel]] = field(default_factory=dict)  # other side calls fail
    requests: list[Request] = field(default_factory=list)  # of turns and subagents

    @property
    def models(self) -> Models:
        return Models(Model(self, "scripted"), Model(self, "scripted-helper"))

    @property
    def shown(self) -> str:
        """The words of the latest request, tool results included."""
        request = self.requests[-1]
        parts: list[SystemText | Text | ToolResult] = [*request.system, *blocks_in(request.steps, Text)]
        return "\n".join(part.text for part in [*parts, *blocks_in(request.steps, ToolResult)])

    async def complete(self, model: str, request: Request, stream: Stream) -> Completion:
        if request.shape:
            if request.shape not in self.side:
                raise ModelFailure(f"the script has no {request.shape.__name__}")
            return Completion([Text(self.side[request.shape](request).model_dump_json())], StopReason.FINISHED)
        self.requests.append(request)
        line = self.script.pop(0) if self.script else "OK"
        if isinstance(line, Exception):
            raise line
        reply = line(request) if callable(line) else line
        stream.usage = Usage(fresh=sizing.of_request(request), output=tokens(str(reply)))
        if isinstance(reply, ToolCall):
            return Completion([reply], StopReason.WANTS_TOOLS)
        stream.add(reply)
        return Completion([Text(reply)], StopReason.FINISHED)

    async def aclose(self) -> None:
        return None


def calls(name: str, /, **arguments: Any) -> ToolCall:
    """A line of a script in which the model calls a tool."""
    return ToolCall(f"call_{uuid.uuid4().hex}", name, arguments)
