"""What the commands that work on stored data share. They may run beside a serving Baton."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock

from adapters.cli.logs import configure_logs
from bot.errors import SetupError
from bot.settings import Settings
from storage.database import Database, open_database


def process_lock(home: Path) -> BaseFileLock:
    """Held by a Baton that serves from SQLite, by the terminal chat, and by a restore."""
    return FileLock(home / "baton.lock", mode=0o600)


def require_data(settings: Settings) -> None:
    if isinstance(database := settings.database, Path) and not database.exists():
        raise SetupError(f"Nothing is stored in {database.parent}. Is BATON_HOME right?")


@asynccontextmanager
async def stored(settings: Settings) -> AsyncIterator[Database]:
    configure_logs(logging.WARNING)
    async with open_database(settings.database) as db:
        yield db


async def pick_workspace(db: Database, wanted: str | None) -> str:
    """With one workspace stored, nobody needs to name it."""
    known = await db.read.channels.workspaces()
    if wanted in known or (wanted is None and len(known) == 1):
        return wanted or known[0]
    if not known:
        raise SetupError("Nothing is stored yet. Talk to Baton, or bring in history with `baton import PATH`.")
    lead = f"No workspace is called {wanted}." if wanted else "Several workspaces are stored."
    raise SetupError(f"{lead} Name one with --workspace: {', '.join(known)}.")
