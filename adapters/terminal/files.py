"""Files that the person attaches, and those that Baton hands back."""

import itertools
import mimetypes
import re
import uuid
from pathlib import Path

from bot.events import File
from bot.platform import Refused, TooLarge


class TerminalFiles:
    """Reads attached files, and saves those that Baton hands back."""

    def __init__(self, downloads: Path) -> None:
        self._downloads = downloads
        self._attached: dict[str, Path] = {}

    def attach(self, typed: str) -> File:
        try:
            path = Path(typed).expanduser().absolute()
            if not path.is_file():  # a pipe or a device might never end
                raise Refused("there is no such file")
            size = path.stat().st_size
        except (OSError, RuntimeError):  # RuntimeError: ~ names no user
            raise Refused("it cannot be read") from None
        file = File(uuid.uuid4().hex, path.name, mimetypes.guess_type(path.name)[0] or "", size, path.as_uri())
        self._attached[file.id] = path
        return file

    def read(self, file: File, limit: int) -> bytes:
        """Read an attached file by its id, so that nothing but `attach` opens a path to the core."""
        path = self._attached.get(file.id)
        if not path:
            raise Refused("the file has not been attached since Baton started")
        try:
            with path.open("rb") as source:
                data = source.read(limit + 1)
        except OSError as error:
            raise Refused(f"the file cannot be read: {error.strerror}") from None
        if len(data) > limit:
            raise TooLarge(limit)
        return data

    def save(self, name: str, data: bytes) -> Path:
        """Save a file that Baton posts. Nothing is overwritten, and a file that is there already is not saved twice."""
        safe = Path(re.sub(r"[^\w.-]", "_", re.split(r"[/\\]", name)[-1])[-60:].strip(".-") or "file")
        numbered = (f"{safe.stem}-{number}{safe.suffix}" for number in itertools.count(2))
        paths = (self._downloads / each for each in itertools.chain([safe.name], numbered))
        try:
            self._downloads.mkdir(mode=0o700, parents=True, exist_ok=True)
            path = next(p for p in paths if not p.is_symlink() and (not p.exists() or _holds(p, data)))
            path.write_bytes(data)
        except OSError as error:
            raise Refused(f"{self._downloads} cannot be written to: {error.strerror}") from None
        return path


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data
