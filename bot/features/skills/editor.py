"""Puts a version of a skill in force, or removes one, for whoever may. The text that was there is kept."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from bot.commands.call import CommandCall
from bot.errors import UsageError
from bot.features.skills.drafting import repeated_in
from bot.features.skills.library import SkillLibrary, skills_in
from bot.features.skills.skill_file import UnreadableSkill, parse, slug
from bot.text.paging import clean
from storage.files.atomic import write_if_unchanged
from storage.files.decoding import decode
from storage.files.layout import SKILL, read_stamped
from storage.skills import SkillStage, SkillVersion
from storage.store import Store

CHANGED_SINCE = "That is undone already, or the skill has changed since. Nothing was changed."


@dataclass(frozen=True)
class SkillEditor:
    """Changes skills inside one commit. A file changes last, and a repeat after a crash changes it the same way."""

    library: SkillLibrary
    call: CommandCall
    tx: Store

    async def save(self, version: SkillVersion, owner: str, hidden_by: str = "") -> SkillVersion:
        """Save a skill for a channel, or with no `owner` for the workspace, and return the new version.

        `hidden_by` is a channel whose own skill of that name is removed, since it would hide the workspace's.
        """
        key = key_of(version)
        path = await self._path(owner, key, version.name)
        data = await self._contents(path)
        if data == version.text.encode():  # it is saved again, or a crash came between the file and the commit
            old = await self._known(path, owner, data)
        else:
            old = None if data is None else await self._keep(path, owner, data)
        hiding = await self.remove(hidden_by, key) if hidden_by else None
        saved = replace(
            version,
            name=self._folder(path, owner),
            stage=SkillStage.SAVED,
            owner=owner,
            approver=self.call.person.id,
            time=self.call.job.now(),
            displaced=[displaced.id for displaced in (old, hiding) if displaced],
        )
        await self.tx.skills.add(saved)
        if version.stage == SkillStage.DRAFT:
            await self.tx.skills.save(replace(version, stage=SkillStage.GONE, text=""))
        try:
            if not await asyncio.to_thread(write_if_unchanged, path, version.text.encode(), data):
                raise UsageError("Its file was edited just now. Try again.")
        except OSError as error:
            raise UsageError(f"I cannot write its file: {error.strerror}.") from None
        return saved

    async def undo(self, saved: SkillVersion) -> None:
        """Take back the saving of a version, if the skill has had no other text since."""
        key = key_of(saved)
        path = await self._path(saved.owner, key, saved.name)
        history = await self.tx.skills.history(saved.workspace, saved.owner, saved.name)
        since = [version for version in history if version.id > saved.id]
        is_last = saved in history and all(version.text == saved.text for version in since)
        if not is_last or await self._contents(path) != saved.text.encode():
            raise UsageError(CHANGED_SINCE)
        await self.remove(saved.owner, key)
        for displaced in (await self.tx.skills.many(saved.displaced)).values():
            if displaced.text and not await self.is_there(displaced):
                await self.save(displaced, displaced.owner)

    async def is_there(self, version: SkillVersion) -> bool:
        """Whether a version's owner has any skill of its name."""
        return await self._contents(await self._path(version.owner, key_of(version), version.name)) is not None

    async def remove(self, owner: str, name: str) -> SkillVersion | None:
        """Remove a skill.

        Only its SKILL.md goes, so that putting that back undoes it. Returns the version that was in force.
        """
        path = await self._path(owner, name, name)
        data = await self._contents(path)
        if data is None:
            return None
        old = await self._keep(path, owner, data)
        try:
            path.unlink()
        except OSError as error:
            raise UsageError(f"I cannot delete its file: {error.strerror}.") from None
        with suppress(OSError):
            path.parent.rmdir()
        return old

    async def _path(self, owner: str, key: str, otherwise: str) -> Path:
        """The skill with this name, whatever its folder is called."""
        await self.tx.lock("skill", self.call.place.workspace, owner, key)
        folder = self.library.folder(self.call.place.workspace, owner)
        skills = await asyncio.to_thread(skills_in, folder, owner)
        return next((skill.path for skill in skills if skill.key == key), folder / otherwise / SKILL)

    async def _contents(self, path: Path) -> bytes | None:
        try:
            return (await asyncio.to_thread(read_stamped, path))[1]
        except OSError as error:
            raise UsageError(f"I cannot read its file: {error.strerror or error}.") from None

    async def _keep(self, path: Path, owner: str, data: bytes) -> SkillVersion:
        """The version in a file that is about to change. Raises unless this person may change it."""
        call = self.call
        known = await self._known(path, owner, data)
        is_theirs = call.channel.partner == call.person.id or (known and known.person == call.person.id)
        if not call.person.is_admin and not (owner and is_theirs):
            who = "whoever saved it, or an admin," if owner and known else "an admin"
            raise UsageError(f"Only {who} can replace or remove that skill. Another name is free to use.")
        if known:
            return known
        name = self._folder(path, owner)
        text = clean(await asyncio.to_thread(decode, data))
        history = await self.tx.skills.history(call.place.workspace, owner, name)
        repeats = await repeated_in(self.tx, text, {number for version in history for number in version.repeats})
        by_hand = SkillVersion(
            workspace=call.place.workspace,
            channel=owner,
            thread="",
            name=name,
            text=text,
            person="",
            time=call.job.now(),
            stage=SkillStage.BY_HAND,
            owner=owner,
            sources=repeats,
            repeats=repeats,
        )
        return await self.tx.skills.add(by_hand)

    async def _known(self, path: Path, owner: str, data: bytes) -> SkillVersion | None:
        history = await self.tx.skills.history(self.call.place.workspace, owner, self._folder(path, owner))
        return next((version for version in history if version.text.encode() == data), None)

    def _folder(self, path: Path, owner: str) -> str:
        return path.parent.relative_to(self.library.folder(self.call.place.workspace, owner)).as_posix()


def key_of(version: SkillVersion) -> str:
    """The name by which a version is used."""
    try:
        return slug(parse(version.text, version.name.rpartition("/")[2]).name)
    except UnreadableSkill as problem:
        raise UsageError(f"That version cannot be used: {problem}.") from None
