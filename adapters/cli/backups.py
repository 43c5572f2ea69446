"""What `baton backup` and `baton restore` do and print."""

import shutil
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from filelock import Timeout

from adapters.cli.stored import process_lock, require_data, stored
from bot.clock import Clock
from bot.config import load_settings
from bot.errors import SetupError
from bot.features.memory.files.sync import MarkdownFiles
from bot.maintenance.backup import SNAPSHOT, kept_files, move_in, move_out, pack, start_afresh, unpack
from storage.database import open_database
from storage.files import sqlite_file
from storage.migrations import memory_files

NAME = "baton-backup-{}.zip"


def stamp() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}"


async def make_backup(path: Path, is_folder: bool) -> None:
    settings = load_settings()
    require_data(settings)
    target = (path / NAME.format(stamp()) if is_folder or path.is_dir() else path).absolute()
    if target.exists():
        raise SetupError(f"{target} exists already. Name a new file, or a folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    now = datetime.now(UTC)
    if isinstance(settings.database, Path):
        pack(settings.home, settings.database, target, now)
    else:
        with TemporaryDirectory(dir=target.parent, prefix=".baton-") as scratch:
            async with stored(settings) as db:
                staged = Path(scratch, "home")
                await move_out(db, staged)
            pack(staged, staged / SNAPSHOT, target, now)
    print(target)


async def restore_backup(source: Path, force: bool) -> None:
    settings = load_settings()
    home = settings.home
    database = settings.database
    source = _archive_at(source)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = process_lock(home).acquire(blocking=False)
    except Timeout:
        raise SetupError(f"Baton is running on {home}. Stop it, then restore.") from None
    with lock, TemporaryDirectory(dir=home, prefix=".restoring-") as scratch:
        if isinstance(database, Path) and not force and (kept_files(home) or sqlite_file.has_data(database)):
            raise SetupError(f"{home} holds data. Add --force to set it aside, or use another BATON_HOME.")
        staged = Path(scratch, "home")  # one level down, where no search for a workspace's files looks
        staged.mkdir()
        manifest = unpack(source, staged)
        if isinstance(database, Path):
            async with open_database(staged / SNAPSHOT) as db, db.write() as tx:  # an older format is upgraded
                await start_afresh(tx)
                await memory_files.upgrade(staged, tx)
            aside = _swap(home, staged, database)
            where = str(home)
        else:
            async with stored(settings) as db:
                await move_in(staged, db)
                await MarkdownFiles(home, db, Clock(), settings.mirror_files).sync_changed()
            aside = None
            where = "PostgreSQL"
    print(f"Restored the backup of {manifest.made:%Y-%m-%d %H:%M} UTC into {where}.")
    if aside:
        print(f"What was there is in {aside}. Baton deletes it within a week, so move it if you want to keep it.")


def _archive_at(path: Path) -> Path:
    if path.is_file():
        return path
    paths = sorted(path.glob(NAME.format("*")))
    if not paths:
        raise SetupError(f"There is no backup at {path}. Name the zip file that `baton backup` wrote.")
    if len(paths) > 1:
        raise SetupError(f"{path} holds {len(paths)} backups. Name one; the latest is {paths[-1]}.")
    return paths[0]


def _swap(home: Path, staged: Path, database: Path) -> Path | None:
    """Put the restored files in place of the home's.

    Returns where the old files went. If a move fails, those before it are undone.
    """
    old: dict[Path, Path] = {path: path.relative_to(home) for path in kept_files(home)}
    parts = (database.with_name(database.name + end) for end in ("", "-wal", "-shm"))
    old |= {path: Path(path.name) for path in parts if path.exists()}
    aside = None
    moves = [(path, home / path.relative_to(staged)) for path in kept_files(staged)]
    moves.append((staged / SNAPSHOT, database))
    if old:
        (home / sqlite_file.SET_ASIDE).mkdir(exist_ok=True)
        aside = Path(mkdtemp(dir=home / sqlite_file.SET_ASIDE, prefix=f"{stamp()}-"))
        moves = [(path, aside / name) for path, name in old.items()] + moves
    done: list[tuple[Path, Path]] = []
    try:
        for origin, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            done.append((Path(shutil.move(origin, target)), origin))
    except BaseException:
        for target, origin in reversed(done):
            shutil.move(target, origin)
        raise
    return aside
