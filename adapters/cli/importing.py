"""`baton import`."""

import asyncio
import sys
import time
from contextlib import suppress
from pathlib import Path

from rich.prompt import Prompt

from adapters.cli.asking import Flag
from adapters.cli.ignored import near_misses, warn_of
from adapters.cli.meaning import ready_meaning
from adapters.cli.stored import stored
from adapters.imports.destination import Destination, ImportRequest
from adapters.imports.report import ImportReport
from adapters.imports.sources import import_path
from adapters.terminal.screen import is_attended
from adapters.terminal.text import inert
from bot.config import load_settings
from bot.errors import SetupError

_KINDS = (
    "a Slack export (zip or folder), slackdump's dumps, DiscordChatExporter JSON, ChatGPT and Claude exports, JSONL "
    "transcripts in OpenAI's or Anthropic's message form, the MEMORY.md and USER.md of Hermes or OpenClaw, and "
    "OpenClaw's daily notes"
)


def import_(
    path: Path,
    /,
    *,
    workspace: str = "",
    user: str = "",
    shared: Flag = False,
) -> None:
    """Bring in a Slack or Discord export, or another assistant's transcripts and memory.

    Parameters
    ----------
    path
        A file, a zip or a folder.
    workspace
        The workspace to import into, or `terminal`. By default, the one that the export names.
    user
        The name or id of the person whose transcripts or USER.md these are.
    shared
        Let the whole workspace use the transcripts and USER.md. By default they are private.
    """
    path = path.expanduser()
    if not path.exists():
        raise SetupError(f"There is no file or folder at {inert(str(path))}.")
    warn_of(near_misses())
    report = asyncio.run(_run(path.resolve(), workspace.strip(), user.strip(), shared))
    if not report.read_anything:
        faults = "".join(f"\n  {fault}" for fault in report.faults)
        raise SetupError(inert(f"Found nothing to import in {path}. Baton reads {_KINDS}.{faults}"))
    print(inert("\n".join(report.lines())), flush=True)
    if report.lost_all_messages:
        raise SetupError("No message could be imported.")
    asyncio.run(_index_meaning())


async def _index_meaning() -> None:
    """The import is whole by now, so stopping this loses nothing."""
    settings = load_settings()
    async with stored(settings) as db:
        await ready_meaning(settings, db)


async def _run(path: Path, workspace: str, user: str, shared: bool) -> ImportReport:
    settings = load_settings()
    progress = _Progress()
    async with stored(settings, creating=True) as db:
        request = ImportRequest(path, settings.home, workspace, user, shared)
        into = Destination(db, request, progress=progress.show, announce=_announce, choose=_choose)
        try:
            await import_path(into)
        finally:
            progress.clear()
    return into.report


def _announce(workspace: str) -> None:
    print(f"Importing into the workspace {workspace}.", file=sys.stderr)


def _choose(workspaces: list[str]) -> str:
    if is_attended():
        with suppress(EOFError):
            return Prompt.ask("Which workspace should this go into?", choices=workspaces)
    return ""


class _Progress:
    """One line that is redrawn in a terminal. In a log, a new line every few seconds."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._due = 0.0

    def show(self, messages: int, percent: int) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + (0.1 if self._live else 5)
            line = f"Importing. Messages read: {messages:,}" + (f" ({percent}%)" if percent else "")
            print(line, end="\r" if self._live else "\n", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._live:
            print("\x1b[K", end="", file=sys.stderr, flush=True)
