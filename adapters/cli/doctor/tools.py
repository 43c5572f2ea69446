"""The doctor's checks of skills and MCP servers. It calls no tool, so what a server prints holds nobody's text."""

import asyncio
import tempfile
from collections.abc import Awaitable
from pathlib import Path

from adapters.cli.doctor.result import CheckResult, failed, fine, note
from adapters.terminal.text import inert
from bot.clock import Clock
from bot.features.skills.library import survey
from bot.settings import McpServer, Settings
from bot.text.strings import shorten
from storage.files.layout import SKILL_FOLDERS

PATIENCE_SECONDS = 30
LAST_LINES = 5


def checks(settings: Settings) -> dict[str, Awaitable[CheckResult]]:
    by_title: dict[str, Awaitable[CheckResult]] = {f"MCP {name}": _server(name, settings) for name in settings.mcp}
    has_skills = any(any(settings.home.glob(pattern)) for pattern in SKILL_FOLDERS)
    if has_skills:
        by_title["Skills"] = _skills(settings.home)
    return by_title


async def _skills(home: Path) -> CheckResult:
    count, problems = await asyncio.to_thread(survey, home)
    lines = [inert(f"{path.relative_to(home)} is left out: {problem}.") for path, problem in problems.items()]
    text = "\n".join([f"Skills that can be read: {count}.", *lines])
    return note(text) if problems else fine(text)


async def _server(name: str, settings: Settings) -> CheckResult:
    from mcp.client.oauth import AuthorizationRequiredError

    from bot.features.integrations.mcp import McpConnection, ServerListing, first_cause

    listings: list[ServerListing] = []
    with tempfile.TemporaryFile("w+", errors="replace") as stderr:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await McpConnection(name, settings, listings.append, Clock()).try_out(stderr)
        except Exception as error:
            cause = first_cause(error)
            if isinstance(cause, AuthorizationRequiredError):
                return failed(
                    f"It asks Baton to sign in. Run `baton mcp login {name}`, or give it a token in `headers`."
                )
            stderr.seek(0)
            printed = stderr.read().strip().splitlines()[-LAST_LINES:]
            lines = [_remedy(settings.mcp[name], cause), *(["It printed:", *printed] if printed else [])]
            return failed("\n".join(lines))
    tools = listings[0].tools
    odd = listings[0].odd
    text = f"It answers. Tools: {len(tools)}, of which {sum(not t.read_only for t in tools)} wait for approval."
    lines = [inert(f"{shorten(tool, 80)} was {odd[tool]}.") for tool in sorted(odd)]
    return note("\n".join([text, *lines])) if odd else fine(text)


def _remedy(config: McpServer, cause: BaseException) -> str:
    if config.url:
        return f"It does not answer as an MCP server ({type(cause).__name__}). Check its `url` and `headers`."
    if isinstance(cause, TimeoutError):
        return f"It did not answer within {PATIENCE_SECONDS} s. Check that it speaks MCP on standard input and output."
    if isinstance(cause, OSError):
        return (
            f"Its command cannot be started: {cause.strerror}. Give `command` only the program, by its full path "
            "if it is not on PATH, and put the rest in `args`."
        )
    return "It started, and then failed. Check its `args` and `env`."
