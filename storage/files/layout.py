"""Where the Markdown files are under `$BATON_HOME`."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from storage.memory.entries import EntryKind, MemoryScope

MAX_BYTES = 20_000_000
GUIDES = "guides"
SKILLS = "skills"
SKILL = "SKILL.md"
SKILL_FOLDERS = SKILLS, f"*/{SKILLS}", f"*/channels/*/{SKILLS}"  # of the installation, a workspace and a channel
_WHOLE = "/**"  # ends a pattern that stands for every file under a folder
SKILL_FILES = tuple(f"{pattern}/*{_WHOLE}" for pattern in SKILL_FOLDERS)
DOCUMENTS = ("AGENTS.md", f"{GUIDES}/*.[mM][dD]", "*/channels/*/AGENTS.md", *SKILL_FILES)
MEMORY_FILES = ("*/MEMORY.md", "*/channels/*/MEMORY.md", "*/users/*/USER.md")


def folder(home: Path, workspace: str, channel: str = "") -> Path:
    if channel:
        return home / _name(workspace) / "channels" / _name(channel)
    return home / _name(workspace)


def skills_folder(home: Path, workspace: str, channel: str = "") -> Path:
    return folder(home, workspace, channel) / SKILLS


def path_of(home: Path, scope: MemoryScope) -> Path:
    if scope.kind == EntryKind.PROFILE:
        return folder(home, scope.workspace) / "users" / _name(scope.owner) / "USER.md"
    return folder(home, scope.workspace, scope.owner) / "MEMORY.md"


def scopes_in(home: Path) -> Iterator[MemoryScope]:
    for path in home.glob("*/MEMORY.md"):
        yield MemoryScope(unquote(path.parent.name), EntryKind.MEMORY)
    for kind, pattern in ((EntryKind.MEMORY, "*/channels/*/MEMORY.md"), (EntryKind.PROFILE, "*/users/*/USER.md")):
        for path in home.glob(pattern):
            yield MemoryScope(unquote(path.parents[2].name), kind, unquote(path.parent.name))


def stamp(path: Path) -> str:
    """Something that changes whenever the file does; empty if there is no file."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def read_stamped(path: Path) -> tuple[str, bytes | None]:
    version = stamp(path)
    if not version:
        return "", None
    if path.stat().st_size > MAX_BYTES:
        raise OSError(f"it is larger than {MAX_BYTES:,} bytes")
    return version, path.read_bytes()


def files_in(home: Path, patterns: tuple[str, ...]) -> list[Path]:
    paths: set[Path] = set()
    for pattern in patterns:
        for path in home.glob(pattern.removesuffix(_WHOLE)):
            if pattern.endswith(_WHOLE):
                paths.update(files_under(path))
            elif path.is_file():
                paths.add(path)
    return sorted(paths)


def files_under(top: Path) -> list[Path]:
    """The files at any depth, but not hidden ones such as .git and .env, nor links that lead out of the folder."""
    if top.name.startswith("."):
        return []
    paths = []
    for parent, folders, names in os.walk(top):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            if path.is_file() and (not path.is_symlink() or path.resolve().is_relative_to(top.resolve())):
                paths.append(path)
    return sorted(paths)


def is_among(name: str, patterns: tuple[str, ...]) -> bool:
    """Whether a path that came from elsewhere names such a file, inside a home."""
    parts = name.split("/")
    if {"", ".", ".."} & set(parts) or (os.name == "nt" and {"\\", ":"} & set(name)):
        return False
    return any(_matches(parts, pattern) for pattern in patterns)


def _matches(parts: list[str], pattern: str) -> bool:
    depth = pattern.count("/")
    if not pattern.endswith(_WHOLE):
        return len(parts) == depth + 1 and PurePosixPath(*parts).match(pattern)
    is_hidden = any(part.startswith(".") for part in parts[depth - 1 :])
    return len(parts) > depth and not is_hidden and _matches(parts[:depth], pattern.removesuffix(_WHOLE))


def _name(platform_id: str) -> str:
    return quote(platform_id, safe="").replace(".", "%2E")
