"""Keeps a home's AGENTS.md files and guides the same as a shared database's. Each is taken whole."""

import asyncio
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import structlog

from bot.features.memory.files.home_state import documents_in, set_aside
from storage.database import Database
from storage.files.atomic import write_if_unchanged
from storage.files.layout import DOCUMENTS, is_among, read_stamped, stamp
from storage.memory.documents import digest_of

log = structlog.get_logger()


async def sync_documents(home: Path, db: Database, agreed: dict[str, str]) -> None:
    """Bring the home's documents and the database's into step.

    `agreed` holds the digest that both sides last had, which tells who has changed a file. It is updated.
    """
    stored = await db.read.documents.digests()

    def is_in_step(name: str) -> bool:
        return _digest(home / name, stamp(home / name)) == stored.get(name, "") == agreed.get(name, "")

    def differing() -> list[str]:
        names = {*documents_in(home), *agreed, *(name for name in stored if is_among(name, DOCUMENTS))}
        return [name for name in names if not is_in_step(name)]

    for name in await asyncio.to_thread(differing):
        try:
            digest = await _sync(home, db, name, agreed.get(name, ""))
            if digest:
                agreed[name] = digest
            else:
                agreed.pop(name, None)
        except OSError as error:
            log.warning("cannot keep a file in step", path=str(home / name), reason=error.strerror or str(error))


async def _sync(home: Path, db: Database, name: str, agreed: str) -> str:
    path = home / name
    _, here = await asyncio.to_thread(_read, path)
    async with db.write() as tx:
        await tx.lock("document", name)
        there = await tx.documents.read(name)
        if there == here:
            return digest_of(here)
        is_edited = digest_of(here) != agreed
        is_outdated = digest_of(there) != agreed
        # A file that has never been in step, as on a new machine, does not replace the team's. Nor does a late delete.
        if is_edited and (not is_outdated or (agreed and here is not None)):
            if is_outdated and there is not None:
                await asyncio.to_thread(set_aside, home, {name: there}, "it was edited on two machines at once")
            await tx.documents.write(name, here)
            return digest_of(here)
    if is_edited and here is not None:
        await asyncio.to_thread(set_aside, home, {name: here}, "the database has another text")
    if await asyncio.to_thread(replace, home, path, there, here):
        return digest_of(there)
    return agreed


def replace(home: Path, path: Path, data: bytes | None, expected: bytes | None) -> bool:
    """Write a file, unless it was saved meanwhile. None deletes the file, and its folder if that is then empty."""
    if data is not None:
        return write_if_unchanged(path, data, expected)
    if read_stamped(path)[1] != expected:
        return False
    path.unlink(missing_ok=True)
    if path.parent != home:
        with suppress(OSError):
            path.parent.rmdir()
    return True


def _read(path: Path) -> tuple[str, bytes | None]:
    """A file that is out of reach must not pass for a deleted one."""
    with suppress(FileNotFoundError):
        path.stat()
    return read_stamped(path)


@lru_cache(maxsize=50_000)
def _digest(path: Path, version: str) -> str:
    try:
        return digest_of(read_stamped(path)[1]) if version else ""
    except OSError:
        return "unread"
