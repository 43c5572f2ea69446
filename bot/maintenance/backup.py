"""A backup: one zip that holds a manifest, a SQLite snapshot and the Markdown files.

A shared database is first copied to a SQLite home, and restored from one.
"""

import os
import shutil
import zipfile
import zlib
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from pydantic import BaseModel, ValidationError

from bot.clock import Clock
from bot.errors import SetupError
from bot.features.memory.files.home_state import documents_in
from bot.features.memory.files.sync import MarkdownFiles
from storage.copying import copy_tables
from storage.database import Database, open_database
from storage.errors import StorageTrouble
from storage.files import sqlite_file
from storage.files.atomic import write_if_unchanged
from storage.files.layout import DOCUMENTS, MEMORY_FILES, files_in, is_among
from storage.migrations import HEAD
from storage.store import Store

MANIFEST = "manifest.json"
SNAPSHOT = "baton.db"
LAYOUT = 1
MAX_MANIFEST = 50_000_000
# Nothing else in a home is taken or put back: config.toml may hold secrets, and models can be downloaded again.
KEPT = (*DOCUMENTS, *MEMORY_FILES)


class Manifest(BaseModel):
    """What a backup holds, and which format wrote it."""

    product: Literal["baton"]
    layout: int
    format: str  # the database's
    made: datetime
    files: dict[str, int]  # their sizes; the zip holds their checksums


def kept_files(home: Path) -> list[Path]:
    return files_in(home, KEPT)


def pack(home: Path, database: Path, target: Path, now: datetime) -> None:
    with TemporaryDirectory(dir=target.parent, prefix=".baton-") as scratch:
        partial = Path(scratch, "backup.zip")
        copy = Path(scratch, SNAPSHOT)
        partial.touch(mode=0o600)
        with partial.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                # Files first: one that lags the database catches up, but one that is ahead of it would mislead.
                for path in kept_files(home):
                    archive.write(path, path.relative_to(home).as_posix())
                sqlite_file.take(database, copy)
                archive.write(copy, SNAPSHOT)
                sizes = {member.filename: member.file_size for member in archive.infolist()}
                version = sqlite_file.sound_format(copy)
                manifest = Manifest(product="baton", layout=LAYOUT, format=version, made=now, files=sizes)
                archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)


def unpack(source: Path, into: Path) -> Manifest:
    """Check a backup in full while writing its files into an empty folder."""
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = _manifest(archive, source)
            if sum(manifest.files.values()) > shutil.disk_usage(into).free:
                raise SetupError(f"There is not enough free space in {into.parent} to unpack {source}.")
            for name in manifest.files:
                _extract(archive, name, into)
        version = sqlite_file.sound_format(into / SNAPSHOT)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, StorageTrouble) as error:
        raise SetupError(f"{source} is damaged, cut short or not a backup ({str(error).rstrip('.')}).") from None
    if version != manifest.format:
        raise SetupError(f"{source} is damaged: its database is not the one that its manifest describes.")
    return manifest


def _manifest(archive: zipfile.ZipFile, source: Path) -> Manifest:
    sizes = {member.filename: member.file_size for member in archive.infolist()}
    try:
        manifest = Manifest.model_validate_json(archive.read(MANIFEST) if sizes.pop(MANIFEST) < MAX_MANIFEST else "")
    except (KeyError, ValidationError):
        raise SetupError(f"{source} was not made by `baton backup`.") from None
    if manifest.layout > LAYOUT or manifest.format > HEAD:
        raise SetupError(f"{source} was made by a newer Baton. Upgrade Baton, then restore it.")
    if sizes != manifest.files or SNAPSHOT not in sizes:
        raise SetupError(f"{source} is damaged: its files are not those that its manifest lists.")
    for name in sizes:
        if name != SNAPSHOT and not is_among(name, KEPT):
            raise SetupError(f"{source} holds a path that has no place in a backup: {name!r}.")
    return manifest


def _extract(archive: zipfile.ZipFile, name: str, into: Path) -> None:
    path = into / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600, exist_ok=False)
    with archive.open(name) as packed, path.open("wb") as file:
        shutil.copyfileobj(packed, file)
        file.flush()
        os.fsync(file.fileno())


async def move_out(db: Database, into: Path) -> None:
    """Fill an empty folder with the database as it stands at one moment, and the files that go with it."""
    async with open_database(into / SNAPSHOT) as copy:
        async with db.write() as frozen, copy.write() as tx:
            await frozen.dump.freeze()
            await copy_tables(frozen, tx)
            async for document in frozen.dump.records(frozen.documents):
                if is_among(document.path, DOCUMENTS):
                    write_if_unchanged(into / document.path, document.data, None)
        await MarkdownFiles(into, copy, Clock()).sync_changed()


async def move_in(staged: Path, db: Database) -> None:
    """Load a backup into PostgreSQL in one transaction, so that a move that fails leaves nothing."""
    async with open_database(staged / SNAPSHOT) as copy:
        await MarkdownFiles(staged, copy, Clock()).sync_changed()  # edits that no tick had taken in
        async with db.write() as tx:
            if not await tx.dump.take_over():
                raise SetupError(
                    "The database at BATON_DATABASE_URL holds data, and not even --force replaces that. "
                    "Make a new database, and restore into it."
                )
            await copy_tables(copy.read, tx)
            for name in documents_in(staged):
                await tx.documents.write(name, (staged / name).read_bytes())
            await start_afresh(tx)


async def start_afresh(tx: Store) -> None:
    """Make a restored database fetch nothing old, and distrust the home's files.

    What was said since the backup may have been answered already, and files written since are ahead of it.
    """
    await tx.workspace_states.forget_progress()
    await tx.installation.change(identity="")
