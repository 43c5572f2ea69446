"""What the commands that work on stored data share. They may run beside a serving Baton."""

import logging
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from adapters.cli.logs import configure_logs
from bot.errors import SetupError
from bot.settings import Settings
from storage.database import Database, open_database

DATABASE = "baton.db"


def database_of(settings: Settings) -> AbstractAsyncContextManager[Database]:
    return open_database(settings.database)


@asynccontextmanager
async def stored(settings: Settings) -> AsyncIterator[Database]:
    configure_logs(logging.WARNING)
    async with database_of(settings) as db:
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
