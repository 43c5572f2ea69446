"""Finds the skills in the home, and tells which of them a channel may use."""

import asyncio
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from bot.audience import may_use, whole_workspace
from bot.features.skills.skill_file import SkillText, UnreadableSkill, parse, slug
from bot.runtime.directory import Directory
from bot.text.paging import clean
from storage.files.decoding import decode
from storage.files.layout import SKILL, SKILL_FOLDERS, SKILLS, skills_folder, stamp
from storage.places import Channel

MAX_BYTES = 500_000
MAX_DEPTH = 4  # of a skill's own folder, below a folder of skills


@dataclass(frozen=True, slots=True)
class Skill:
    """A skill's file, and whom it is for."""

    path: Path
    owner: str | None  # a channel; empty for the workspace, and None for every workspace
    says: SkillText
    folder: str  # its own, below its owner's folder of skills, such as "studio/glaze-order"

    @property
    def key(self) -> str:
        return slug(self.says.name)


@dataclass(frozen=True)
class SkillLibrary:
    """The skills of one home. A file is read again whenever it has changed."""

    home: Path
    directory: Directory

    async def usable_in(self, here: Channel) -> dict[str, Skill]:
        """The skills that may be used here, by key.

        Of two with one name, the channel's own wins, and then the workspace's.
        """
        owners = [None, "", here.id] if may_use(whole_workspace(here.workspace), here) else [here.id]
        folders = {owner: self.folder(here.workspace, owner) for owner in owners}
        folders = {owner: folder for owner, folder in folders.items() if folder.is_dir()}
        if not folders:
            return {}
        skills = await asyncio.to_thread(lambda: [s for owner, path in folders.items() for s in skills_in(path, owner)])
        sources = {skill.says.source_channel for skill in skills if skill.owner == ""} - {""}
        # The channel that a workspace's skill came from may have become private since.
        closed = {
            source for source in sources if not may_use(await self.directory.channel(here.workspace, source), here)
        }
        return {skill.key: skill for skill in skills if skill.owner != "" or skill.says.source_channel not in closed}

    def folder(self, workspace: str, owner: str | None) -> Path:
        if owner is None:
            return self.home / SKILLS
        return skills_folder(self.home, workspace, owner)


def named(skills: dict[str, Skill], name: str) -> Skill | None:
    """Find a skill by its own name or its folder's, however that is spelled."""
    by_folder = (skill for skill in skills.values() if slug(skill.path.parent.name) == slug(name))
    return skills.get(slug(name)) or next(by_folder, None)


def skills_in(folder: Path, owner: str | None) -> list[Skill]:
    return [
        Skill(path, owner, text, path.parent.relative_to(folder).as_posix())
        for path, text in _scan(folder)
        if isinstance(text, SkillText)
    ]


def survey(home: Path) -> tuple[int, dict[Path, str]]:
    """How many skills the home has, and why any other cannot be read."""
    found = [each for pattern in SKILL_FOLDERS for folder in sorted(home.glob(pattern)) for each in _scan(folder)]
    problems = {path: problem for path, problem in found if isinstance(problem, str)}
    return len(found) - len(problems), problems


def _scan(top: Path) -> Iterator[tuple[Path, SkillText | str]]:
    """Each SKILL.md with what it says, or a path with what is wrong there. Of two with one name, the higher counts."""
    try:
        children = _visible(top)
    except OSError as error:
        yield top, f"it cannot be opened ({error.strerror})"
        return
    found = []
    for child in children:
        if child.upper() == SKILL.upper():
            yield top / child, "a skill needs a folder of its own, as in skills/NAME/SKILL.md"
        else:
            found += _skills_at(top / child, depth=1)
    taken: dict[str, Path] = {}
    for path, says in sorted(found, key=lambda skill: len(skill[0].parts)):
        if isinstance(says, SkillText):
            taken.setdefault(slug(says.name), path)
    for path, says in found:
        first = taken[slug(says.name)] if isinstance(says, SkillText) else path
        if first != path:
            yield path, f"it has the same name as the skill in {first.parent.relative_to(top).as_posix()}"
        else:
            yield path, says


def _skills_at(folder: Path, depth: int) -> list[tuple[Path, SkillText | str]]:
    """The skill in a folder, or else those in the folders below it, as a collection has one for each subject."""
    try:
        names = _visible(folder)
        name = next((name for name in names if name.upper() == SKILL.upper()), "")
        if name:
            return [(folder / name, _read(folder / name, stamp(folder / name)))]
    except NotADirectoryError:
        return []
    except OSError as error:
        return [(folder, f"it cannot be read ({error.strerror})")] if depth == 1 else []
    below = []
    for name in names if depth < MAX_DEPTH else ():
        if name != "node_modules":
            below += _skills_at(folder / name, depth + 1)
    if depth == 1 and names and not below:
        return [(folder, "it has no SKILL.md")]
    return below


def _visible(folder: Path) -> list[str]:
    return sorted(name for name in os.listdir(folder) if not name.startswith("."))


@lru_cache(maxsize=4_096)
def _read(path: Path, version: str) -> SkillText | str:
    if not path.resolve().is_relative_to(path.parent.resolve()) or not path.is_file():
        return "its SKILL.md is not a file of that folder"
    if path.stat().st_size > MAX_BYTES:
        return f"its SKILL.md is larger than {MAX_BYTES:,} bytes"
    try:
        return parse(decode(path.read_bytes()), clean(path.parent.name))
    except UnreadableSkill as problem:
        return str(problem)
