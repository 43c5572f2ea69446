"""Finding out whether a model works, for `baton init` and `baton doctor`."""

from typing import Protocol

from adapters.models.failures import ProviderLabels
from bot.model.provider import Model, Provider, Request, Stream, SystemText, ToolSpec
from storage.conversation.steps import ToolCall, user_step

_TOOL = ToolSpec(
    "look_up",
    "Look up a fact in the team's notes.",
    {"type": "object", "properties": {"question": {"type": "string"}}, "required": ["question"]},
)


class CheckableProvider(Provider, Protocol):
    """A provider that can be asked about itself for free. Both methods raise what `complete` does."""

    labels: ProviderLabels

    async def offered(self) -> dict[str, int | None]:
        """Its models, each with its window if it tells that. Empty if it gives no list."""

    async def check(self, model: str) -> bool:
        """Check the key and the model. False if it has no free way to check the key and the model."""


async def try_tool_call(model: Model) -> bool:
    """Whether it calls a tool when told to. This is one short call, and is paid for."""
    request = Request(
        [SystemText("Use the tool to answer.")],
        [user_step("Look up which port staging uses.")],
        [_TOOL],
        max_tokens=2_000,
        cache_seconds=0,
    )
    reply = await model.provider.complete(model.name, request, Stream(lambda _: None))
    return any(isinstance(b, ToolCall) and b.name == _TOOL.name and not b.is_broken for b in reply.content)
