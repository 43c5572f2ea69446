"""What a home remembers of its files, so that a tick reads only those that have changed."""

import asyncio
import time
import uuid
from pathlib import Path
from tempfile import mkdtemp

import structlog
from pydantic import BaseModel, ValidationError

from storage.database import Database
from storage.files.atomic import write_if_unchanged
from storage.files.layout import DOCUMENTS, MEMORY_FILES, files_in
from storage.files.listfile import ListFile
from storage.files.sqlite_file import SET_ASIDE
from storage.migrations import memory_files

log = structlog.get_logger()
NAME = ".mirror.json"


class FileState(BaseModel):
    """A MEMORY.md or USER.md when it was last merged with its entries."""

    file: str = ""  # its size and times
    entries: str = ""  # their version
    revision: int = 0  # the latest that it was given


class HomeState(BaseModel):
    """The contents of `.mirror.json`."""

    format: int = 0  # of the files, as `storage.migrations.memory_files` counts it
    database: str = ""  # whose copies they are
    documents: dict[str, str] = {}  # the digest of each, when it was last the same here and there
    files: dict[str, FileState] = {}

    @classmethod
    def of(cls, home: Path) -> "HomeState":
        try:
            return cls.model_validate_json((home / NAME).read_bytes())
        except (FileNotFoundError, ValidationError):
            return cls()

    def save(self, home: Path) -> None:
        path = home / NAME
        data = self.model_dump_json().encode()
        old = path.read_bytes() if path.exists() else None
        if data != old:
            write_if_unchanged(path, data, old)


def set_aside(home: Path, files: dict[str, bytes], reason: str) -> None:
    """Keep texts that are about to be replaced."""
    if files:
        (home / SET_ASIDE).mkdir(mode=0o700, exist_ok=True)
        folder = Path(mkdtemp(dir=home / SET_ASIDE, prefix=time.strftime("%Y%m%d-%H%M%S-", time.gmtime())))
        for name, data in files.items():
            write_if_unchanged(folder / name, data, None)
        log.warning("files were set aside", folder=str(folder), reason=reason)


def documents_in(home: Path) -> list[str]:
    return [path.relative_to(home).as_posix() for path in files_in(home, DOCUMENTS)]


async def load_state(home: Path, db: Database) -> HomeState:
    """Read the home's state, after bringing its files to the current format and database."""
    state = await asyncio.to_thread(HomeState.of, home)
    if state.format < memory_files.FORMAT:
        await memory_files.upgrade(home, db.read)
        state.format = memory_files.FORMAT
        for file in state.files.values():
            file.file = ""  # so that each is merged again
    if not db.is_shared:
        return state
    identity = await _identity(db)
    if state.database != identity:  # the database was replaced, so what the other one wrote here is set aside
        await asyncio.to_thread(_clear_out, home, documents_too=bool(state.database))
        state = HomeState(format=state.format, database=identity)
        await asyncio.to_thread(state.save, home)
    return state


async def _identity(db: Database) -> str:
    identity = (await db.read.installation.get()).identity
    if not identity:
        async with db.write() as tx:
            await tx.lock("identity")
            identity = (await tx.installation.get()).identity or uuid.uuid4().hex
            await tx.installation.change(identity=identity)
    return identity


def _clear_out(home: Path, documents_too: bool) -> None:
    """Set aside the files that another database wrote. What was only ever written by hand stays, and is taken in."""
    lists = {path.relative_to(home).as_posix(): path.read_bytes() for path in files_in(home, MEMORY_FILES)}
    foreign = {name: data for name, data in lists.items() if ListFile(data, "").revision is not None}
    if documents_too:
        foreign |= {name: (home / name).read_bytes() for name in documents_in(home)}
    set_aside(home, foreign, "they are copies from another database")
    for name in foreign:
        (home / name).unlink()
