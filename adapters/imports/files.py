"""The files under a path, whether they lie in folders or in zips. Nothing is extracted to disk."""

import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

MAX_EXPANSION = 250  # chat exports shrink to between a fifth and a fortieth
SMALL_BYTES = 20_000_000  # below this, any expansion is harmless
UNREADABLE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError, UnicodeError)
_CLUTTER = {"__MACOSX", ".DS_Store", ".git", "node_modules", "Thumbs.db", "desktop.ini"}
_ENCRYPTED = 0x1
_UTF8_NAME = 0x800


class BrokenFile(Exception):
    """Why a file cannot be read any further."""


@dataclass(frozen=True, slots=True, eq=False)
class ImportFile:
    """One file of an export, in a folder or in a zip."""

    folder: str  # from the imported path's own name down, with forward slashes
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    kind: str = ""  # "memory.md" or "user.md" for such a file, whatever it is called now

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}".lstrip("/")


def files_in(path: Path, archives: ExitStack, broken: Callable[[str, str], None]) -> Iterator[ImportFile]:
    for found in _walk(path, broken):
        shown = found.relative_to(path.parent).as_posix()
        try:
            if found.suffix.lower() == ".zip" or (found == path and zipfile.is_zipfile(found)):
                yield from _members(archives.enter_context(zipfile.ZipFile(found)), shown, found.stat().st_size)
            else:
                yield _file(shown, found.stat().st_size, partial(_open_plain, found))
        except (BrokenFile, *UNREADABLE) as error:
            broken(shown, cause(error))


def cause(error: BaseException) -> str:
    if isinstance(error, zipfile.BadZipFile | zlib.error | EOFError):
        return f"the zip is damaged or cut short ({error})"
    return getattr(error, "strerror", None) or str(error)


def _walk(path: Path, broken: Callable[[str, str], None]) -> Iterator[Path]:
    if path.is_file():
        yield path
        return
    for folder, folders, names in os.walk(path, onerror=lambda error: broken(str(error.filename), cause(error))):
        folders[:] = sorted(set(folders) - _CLUTTER)
        paths = (Path(folder, name) for name in sorted(names) if not _is_clutter(name))
        yield from filter(Path.is_file, paths)  # reading a pipe would never end


def _members(archive: zipfile.ZipFile, shown: str, size: int) -> Iterator[ImportFile]:
    members = archive.infolist()
    if _expands_too_far(sum(member.file_size for member in members), size):
        raise BrokenFile(f"it would expand more than {MAX_EXPANSION} times")
    if any(member.flag_bits & _ENCRYPTED for member in members):
        raise BrokenFile("it has a password; unpack it and import the folder")
    for member in sorted(members, key=lambda member: member.filename):
        parts = _name(member).replace("\\", "/").split("/")
        if parts[-1] and not any(map(_is_clutter, parts)):
            name = "/".join([shown, *(part for part in parts if part not in ("", "."))])
            yield _file(name, member.file_size, partial(_open, archive, member))


def _open_plain(path: Path) -> IO[bytes]:
    return path.open("rb")


def _open(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others inflate with no bound
        raise BrokenFile("it is packed in an unusual way; unpack the zip and import the folder")
    if _expands_too_far(member.file_size, member.compress_size):
        raise BrokenFile(f"it would expand more than {MAX_EXPANSION} times")
    return archive.open(member)


def _expands_too_far(size: int, packed: int) -> bool:
    return size > max(SMALL_BYTES, packed * MAX_EXPANSION)


def _name(member: zipfile.ZipInfo) -> str:
    """The name of a zip's member. Slack and macOS write UTF-8 names without saying so."""
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _is_clutter(name: str) -> bool:
    return name in _CLUTTER or name.startswith("._")


def _file(shown: str, size: int, opener: Callable[[], IO[bytes]]) -> ImportFile:
    folder, _, name = unicodedata.normalize("NFC", shown).rpartition("/")
    return ImportFile(folder, name, size, opener)
