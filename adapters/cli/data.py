"""`baton backup`, `restore`, `export`, `erase`, `remove-secrets` and `compact`."""

import asyncio
import os
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, Literal

from adapters.cli.asking import Flag, agrees
from adapters.cli.backups import make_backup, restore_backup, stamp
from adapters.cli.ignored import near_misses, warn_of
from adapters.cli.stored import pick_workspace, require_data, stored
from adapters.terminal.platform import WORKSPACE as TERMINAL
from adapters.terminal.text import inert
from bot.clock import Clock
from bot.config import load_settings
from bot.errors import SetupError
from bot.features.admin.scrubbing import drop_copies
from bot.maintenance import erasure, secrets
from bot.maintenance.export import as_jsonl, as_markdown, copy_skills
from bot.settings import Settings
from storage.files import sqlite_file


def backup(path: str = "./", /) -> None:
    """Save the database and the Markdown files in one archive. Baton may be running.

    Parameters
    ----------
    path
        The file to write, or a folder for it. A folder that does not exist yet must end in a slash.
    """
    _run(make_backup(Path(path).expanduser(), is_folder=path.endswith(("/", os.sep))))


def restore(path: Path, /, *, force: Flag = False) -> None:
    """Put a backup in place. Baton must be stopped.

    Parameters
    ----------
    path
        An archive from `baton backup`, or a folder that holds just one.
    force
        Replace the data that is there. It is kept in the folder set-aside. Not for PostgreSQL.
    """
    _run(restore_backup(path.expanduser(), force))


def export(folder: Path | None = None, /, *, format: Literal["jsonl", "markdown"] | None = None) -> None:
    """Write out messages, threads, entries and profiles, private ones included.

    Parameters
    ----------
    folder
        A new or empty folder. By default, a new one in the current folder.
    format
        Only this format. By default, both.
    """
    _run(_export(folder and folder.expanduser(), format))


def erase(person: str, /, *, workspace: str | None = None, yes: Flag = False) -> None:
    """Erase one person from all that Baton stores. Baton may be running.

    Parameters
    ----------
    person
        Their id, or a name that nobody else has.
    workspace
        Needed only when several are stored.
    yes
        Do not ask first.
    """
    _run(_erase(person, workspace, yes))


def remove_secrets() -> None:
    """Remove for good the passwords, tokens and keys that an earlier release stored. Baton may be running."""
    _run(_remove_secrets())


def compact() -> None:
    """Rewrite the SQLite file, so that it holds no fragment of deleted text. A running Baton waits meanwhile."""
    _run(_compact())


def _run(command: Coroutine[Any, Any, None]) -> None:
    warn_of(near_misses())
    try:
        asyncio.run(command)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SetupError(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.") from None


async def _export(folder: Path | None, only: str | None) -> None:
    settings = load_settings()
    require_data(settings)
    folder = (folder or Path(f"baton-export-{stamp()}")).absolute()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SetupError(f"{folder} is not an empty folder. Name a new one.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    async with stored(settings) as db:
        if only == "markdown":
            counts = await as_markdown(db.read, folder)
        else:
            counts = await as_jsonl(db.read, folder)
            if only is None:
                await as_markdown(db.read, folder)
        counts["skills"] = await copy_skills(db.read, settings.home, folder)
    print(f"Exported to {folder}")
    _show({name.replace("profiles", "profile entries"): count for name, count in counts.items()})


async def _erase(wanted: str, workspace: str | None, yes: bool) -> None:
    settings = load_settings()
    home = settings.home
    require_data(settings)
    async with stored(settings) as db:
        workspace = await pick_workspace(db, workspace, to_change=True)
        held = await erasure.personal_data(db.read, workspace, wanted)
        who = inert(f"{held.person.name} ({held.person.id})".strip())
        print(f"Erasing {who} from {inert(workspace)} removes, for good:")
        _show(
            {
                "messages, with their files": len(held.messages),
                "DMs": len(held.direct),
                "memory entries": len(held.entries),
                "profile entries": held.profile,
                "scheduled tasks": held.schedules,
            }
        )
        print("Baton's answers to them go too, and the results and summaries of their threads.")
        if not yes:
            if not agrees("Erase?"):
                raise SetupError("Nothing was erased. Answer y, or add --yes.")
            held = await erasure.personal_data(db.read, workspace, held.person.id)  # they may have written meanwhile
        await erasure.erase(db, home, Clock(), held, settings.mirror_files)
    if workspace == TERMINAL:
        (home / "history").unlink(missing_ok=True)
    _scrub(settings)
    print(f"Erased {who}. Earlier backups and exports, and the platform itself, still hold their words.")
    if db.is_shared:
        print("Other machines clear their files at their next tick. PostgreSQL's log and backups keep traces longer.")


async def _remove_secrets() -> None:
    settings = load_settings()
    require_data(settings)
    async with stored(settings) as db:
        count = await secrets.remove_secrets(db)
    _scrub(settings)
    print(
        f"Removed the credentials from {count:,} messages and files. Earlier backups and the platform still hold them."
    )


def _scrub(settings: Settings) -> None:
    """Leave no copy of what was just removed."""
    drop_copies(settings)
    if isinstance(settings.database, Path):
        sqlite_file.scrub(settings.database, rewrite=True)


async def _compact() -> None:
    settings = load_settings()
    require_data(settings)
    database = settings.database
    if not isinstance(database, Path):
        raise SetupError("This is for SQLite. On PostgreSQL, run VACUUM FULL at a quiet time.")
    sqlite_file.scrub(database, rewrite=True)
    print(f"Rewrote {database}, which now takes {database.stat().st_size / 1e6:,.1f} MB.")


def _show(counts: dict[str, int]) -> None:
    for name, count in counts.items():
        print(f"  {name + ':':28}{count:>10,}")
