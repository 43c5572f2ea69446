"""What the commands that work on stored data share. They may run beside a serving Baton."""

import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import BaseFileLock, FileLock

from adapters.cli.logs import configure_logs
from adapters.terminal.platform import WORKSPACE as TERMINAL
from bot.errors import SetupError
from bot.naming import id_named
from bot.settings import Settings
from storage.database import Database, open_database
from storage.places import Channel

FIRST_STEPS = "Talk to Baton, or bring in history with `baton import PATH`."


def process_lock(home: Path) -> BaseFileLock:
    """The home's lock. Held by a Baton that serves from SQLite, by the terminal chat, and by a restore."""
    return FileLock(home / "baton.lock", mode=0o600)


def require_data(settings: Settings) -> None:
    database = settings.database
    if isinstance(database, Path) and not database.exists():
        raise SetupError(f"Nothing is stored in {database.parent}. {FIRST_STEPS} Or is BATON_HOME wrong?")


@asynccontextmanager
async def stored(settings: Settings, creating: bool = False) -> AsyncIterator[Database]:
    """A command that only reads must not leave an empty database behind, which a backup would then take for data."""
    if not creating:
        require_data(settings)
    configure_logs(logging.WARNING)
    async with open_database(settings.database) as db:
        yield db


@asynccontextmanager
async def stored_or_empty(settings: Settings) -> AsyncIterator[Database]:
    """Open the database, or an empty one, so that a report for scripts is valid with nothing stored too."""
    with TemporaryDirectory() as scratch:
        if isinstance(settings.database, Path) and not settings.database.exists():
            settings = Settings(home=Path(scratch))
        async with stored(settings, creating=True) as db:
            yield db


async def pick_workspace(db: Database, wanted: str | None, *, to_change: bool = False) -> str:
    """The workspace that was asked for. With one workspace stored, nobody needs to name it.

    Most homes also hold the terminal's. A command that only reads passes over that one, and says so.
    """
    known = await db.read.channels.workspaces()
    if wanted in known or (wanted is None and len(known) == 1):
        return wanted or known[0]
    teams = [workspace for workspace in known if workspace != TERMINAL]
    if wanted is None and len(teams) == 1 and not to_change:
        print(f"This is the workspace {teams[0]}. For the terminal's, add --workspace {TERMINAL}.", file=sys.stderr)
        return teams[0]
    if not known:
        raise SetupError(f"Nothing is stored yet. {FIRST_STEPS}")
    lead = f"No workspace is called {wanted}." if wanted else "Several workspaces are stored."
    raise SetupError(f"{lead} Name one with --workspace: {', '.join(known)}.")


async def pick_channel(db: Database, workspace: str, wanted: str) -> Channel:
    known = {channel.id: channel for channel in await db.read.channels.of(workspace)}
    return known[id_named(wanted, ((channel.id, channel.name) for channel in known.values()), "channel")]


async def pick_person(db: Database, workspace: str, wanted: str) -> str:
    return id_named(
        wanted, ((person.id, person.name) for person in await db.read.erasure.everyone(workspace)), "person"
    )
