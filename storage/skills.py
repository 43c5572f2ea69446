"""Drafts of skills, and every version that was saved from chat. The version in force is the SKILL.md in the home."""

import asyncio
import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import sqlalchemy as sa

from storage.conversation.messages import StoredMessage
from storage.conversation.turns import Turns
from storage.files.layout import SKILL, skills_folder
from storage.memory.documents import Documents
from storage.places import Placed
from storage.sources import Source, Sources, Trace, TraceKind
from storage.sql import Json, NumberedRepository, columns, numbered
from storage.upkeep import Move, Upkeep, in_their_dm, named_in


class SkillStage(StrEnum):
    """Where one version of a skill stands."""

    DRAFT = "draft"
    SAVED = "saved"
    BY_HAND = "by hand"  # a copy of a file, from just before it was replaced or removed
    GONE = "gone"  # discarded, or withdrawn with a message behind it. It has no text


@dataclass(slots=True)
class SkillVersion(Placed):
    """One text of a skill. Its place is the thread that it was drafted from."""

    name: str  # of its folder, with any subject's folder before it
    text: str = field(repr=False)
    person: str  # who asked for it
    time: float
    stage: str = SkillStage.DRAFT
    owner: str = ""  # once saved: the channel that it is for, or empty for the workspace
    approver: str = ""
    sources: list[int] = field(default_factory=list)  # the messages that it was drafted from
    repeats: list[int] = field(default_factory=list)  # those of them whose words it holds
    displaced: list[int] = field(default_factory=list)  # the versions that its Undo puts back
    id: int = 0


class SkillVersions(NumberedRepository[SkillVersion]):
    """The stored versions of skills."""

    record = SkillVersion
    table = numbered(
        "skill_versions",
        Upkeep(erase=(in_their_dm(), named_in("person"), named_in("approver")), move=(Move(), Move("owner"))),
        *columns(sa.Text, "workspace channel thread name person stage owner approver"),
        *columns(sa.Double, "time"),
        *columns(Json(list[int]), "sources repeats"),
        *columns(sa.Text, "text"),
        sa.Column("displaced", Json(list[int]), nullable=False, server_default="[]"),
        sa.Index("skill_versions_name", "workspace", "name"),
        sa.Index("skill_versions_source", "workspace", "channel", "thread"),
    )

    async def add(self, record: SkillVersion) -> SkillVersion:
        await super().add(record)
        trace = Trace(TraceKind.SKILL, record.id)
        await Sources(self._sql).record((Source("message", number), trace) for number in record.sources)
        return record

    async def history(self, workspace: str, owner: str, name: str) -> list[SkillVersion]:
        """A skill's versions, newest first."""
        c = self.table.c
        kept = c.stage.in_([SkillStage.SAVED, SkillStage.BY_HAND])
        return await self._where(c.workspace == workspace, c.name == name, c.owner == owner, kept, order=[c.id.desc()])

    async def move_folder(self, home: Path, workspace: str, former: str, new: str) -> None:
        """Move a channel's skills to its new id. It can be repeated."""
        old = skills_folder(home, workspace, former)
        target = skills_folder(home, workspace, new)
        if old.is_dir() and not target.exists():
            await asyncio.to_thread(os.renames, old, target)

    async def withdraw(self, home: Path, message: StoredMessage) -> list[SkillVersion]:
        """Empty a deleted message's drafts, and the saved versions that repeat it. Returns those that were in force."""
        if message.text:
            return []
        in_force = []
        for version in (await self.many(await Sources(self._sql).made_from(message, TraceKind.SKILL))).values():
            if version.text and (version.stage == SkillStage.DRAFT or message.id in version.repeats):
                if version.stage != SkillStage.DRAFT:
                    if await self._delete_file(home, version):
                        in_force.append(version)
                    await self._unlist(version)
                version.stage = SkillStage.GONE
                version.text = ""
                await self.save(version)
        return in_force

    async def _unlist(self, version: SkillVersion) -> None:
        """Drop the stored lists of skills that name a version, since its description may hold the words too."""
        turns = Turns(self._sql)
        c = turns.table.c
        line = f"\n- {version.name.rpartition('/')[2]}: "
        as_stored = json.dumps(line, ensure_ascii=False)[1:-1]
        holds_line = sa.type_coerce(c.notes, sa.Text).contains(as_stored, autoescape=True)
        numbers = list((await self._sql.run(sa.select(c.id).where(holds_line))).scalars())
        for turn in (await turns.many(numbers)).values():
            turn.notes.remarks = [remark for remark in turn.notes.remarks if line not in remark]
            await self._sql.run(turns.table.update().where(c.id == turn.id).values(notes=turn.notes))

    async def _delete_file(self, home: Path, version: SkillVersion) -> bool:
        """Delete a version's file, unless it has another text by now. This machine may not have its copy yet."""
        path = skills_folder(home, version.workspace, version.owner) / version.name / SKILL
        data = version.text.encode()
        documents = Documents(self._sql)
        name = path.relative_to(home).as_posix()
        is_shared = await documents.read(name) == data
        if is_shared:
            await documents.write(name, None)

        def delete() -> bool:
            is_here = path.is_file() and path.read_bytes() == data
            if is_here:
                path.unlink()
                with suppress(OSError):
                    path.parent.rmdir()
            return is_here

        return await asyncio.to_thread(delete) or is_shared
