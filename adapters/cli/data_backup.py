"""What `baton backup` and `baton restore` do and print."""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from filelock import FileLock, Timeout

from adapters.cli.stored import DATABASE
from bot.errors import SetupError
from bot.settings import load_settings
from bot.upkeep.archive import SNAPSHOT, kept_files, pack, unpack
from storage import snapshot
from storage.database import open_database


def stamp() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}"


def require_data(home: Path) -> None:
    if not (home / DATABASE).exists():
        raise SetupError(f"Nothing is stored in {home}. Is BATON_HOME right?")


async def backup(path: Path) -> None:
    home = load_settings().home
    require_data(home)
    target = (path / f"baton-backup-{stamp()}.zip" if path.is_dir() else path).absolute()
    if target.exists():
        raise SetupError(f"{target} exists already. Name a new file, or a folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    pack(home, home / DATABASE, target, datetime.now(UTC))
    print(target)


async def restore(source: Path, force: bool) -> None:
    home = load_settings().home
    if not source.is_file():
        raise SetupError(f"There is no backup file at {source}.")
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(home / "baton.lock", mode=0o600).acquire(blocking=False)
    except Timeout:
        raise SetupError(f"Baton is running on {home}. Stop it, then restore.") from None
    with lock, TemporaryDirectory(dir=home, prefix=".restoring-") as scratch:
        if not force and (kept_files(home) or snapshot.has_data(home / DATABASE)):
            raise SetupError(f"{home} holds data. Add --force to set it aside, or use another BATON_HOME.")
        staged = Path(scratch, "home")  # one level down, where no search for a workspace's files looks
        staged.mkdir()
        manifest = unpack(source, staged)
        async with open_database(staged / SNAPSHOT):  # which brings an older format up to date
            pass
        aside = _swap(home, staged)
    print(f"Restored the backup of {manifest.made:%Y-%m-%d %H:%M} UTC into {home}.")
    if aside:
        print(f"What was there is in {aside}. Delete it once you are sure.")


def _swap(home: Path, staged: Path) -> Path | None:
    """Returns where the old files went. If a move fails, those before it are undone."""
    old, aside = (
        [*kept_files(home), *filter(Path.exists, (home / f"{DATABASE}{end}" for end in ("", "-wal", "-shm")))],
        None,
    )
    moves = [(path, home / path.relative_to(staged)) for path in kept_files(staged)]
    moves.append((staged / SNAPSHOT, home / DATABASE))
    if old:
        (home / snapshot.SET_ASIDE).mkdir(exist_ok=True)
        aside = Path(mkdtemp(dir=home / snapshot.SET_ASIDE, prefix=f"{stamp()}-"))
        moves = [(path, aside / path.relative_to(home)) for path in old] + moves
    done: list[tuple[Path, Path]] = []
    try:
        for origin, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            done.append((origin.rename(target), origin))
    except BaseException:
        for target, origin in reversed(done):
            target.rename(origin)
        raise
    return aside
