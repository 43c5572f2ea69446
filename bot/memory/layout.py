"""Where the Markdown files are under `$BATON_HOME`."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote

from storage.entries import Kind, Shelf


def folder(home: Path, workspace: str, channel: str = "") -> Path:
    return home / _name(workspace) / "channels" / _name(channel) if channel else home / _name(workspace)


def path_of(home: Path, shelf: Shelf) -> Path:
    if shelf.kind == Kind.PROFILE:
        return folder(home, shelf.workspace) / "users" / _name(shelf.owner) / "USER.md"
    return folder(home, shelf.workspace, shelf.owner) / "MEMORY.md"


def shelves_in(home: Path) -> Iterator[Shelf]:
    for path in home.glob("*/MEMORY.md"):
        yield Shelf(unquote(path.parent.name), Kind.MEMORY)
    for kind, pattern in ((Kind.MEMORY, "*/channels/*/MEMORY.md"), (Kind.PROFILE, "*/users/*/USER.md")):
        for path in home.glob(pattern):
            yield Shelf(unquote(path.parents[2].name), kind, unquote(path.parent.name))


def stamp(path: Path) -> str:
    """Something that changes whenever the file does; empty if there is no file."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _name(platform_id: str) -> str:
    return quote(platform_id, safe="").replace(".", "%2E")
