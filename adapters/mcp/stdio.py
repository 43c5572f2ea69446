"""Serves the MCP tools over standard input and output, for the terminal's workspace."""

from adapters.mcp.tools import baton_server
from adapters.terminal.platform import WORKSPACE, TerminalPlatform
from bot.app import open_gateway
from bot.model.provider import Completion, Model, ModelFailure, Models, Request, Stream
from bot.settings import Settings
from storage.places import Person


class _NoProvider:
    """Reading needs no model, so none is started. A summary that must be written anew quotes people's words."""

    async def complete(self, model: str, request: Request, stream: Stream) -> Completion:
        raise ModelFailure("`baton mcp serve` runs no model")

    async def aclose(self) -> None:
        """Nothing is held open."""


async def serve_stdio(settings: Settings) -> None:
    """Serve until the input ends. It needs no token, since whoever can start it can read Baton's files."""
    terminal = TerminalPlatform("", settings.home)
    none = Model(_NoProvider(), "none", capable=False)

    async def caller() -> Person:
        return await terminal.person(WORKSPACE, terminal.user)

    async with open_gateway(settings, [terminal], Models(none, none)) as gateway:
        await baton_server(gateway, caller).run_stdio_async()
