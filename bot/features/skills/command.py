"""`skill`: lists, shows, drafts, approves and removes skills."""

import asyncio
from dataclasses import dataclass, replace

from bot.audience import is_shared, may_use, whole_workspace
from bot.commands.call import CommandCall
from bot.commands.parsing import number
from bot.commands.receipt import Receipt
from bot.commands.registry import Effect, action
from bot.errors import UsageError
from bot.features.skills.drafting import draft
from bot.features.skills.editor import CHANGED_SINCE, SkillEditor, key_of
from bot.features.skills.library import Skill, SkillLibrary, named
from bot.features.skills.skill_file import slug
from bot.model.client import ModelClient
from bot.platform import Button, Item
from bot.text.strings import clip, nearest, plain, shorten
from bot.text.times import day
from storage.files.decoding import decode
from storage.skills import SkillStage, SkillVersion
from storage.store import Store

DESCRIBED = 20  # in a list, which has only the names of the rest
SHOWN_LENGTH = 20_000
SHOWN_VERSIONS = 7


@dataclass(frozen=True)
class SkillCommand:
    """Handles each form of `skill`."""

    library: SkillLibrary
    model: ModelClient

    @action("skill", Effect.READS, aliases=("skill list",))
    async def list_skills(self, call: CommandCall) -> Receipt:
        """List the team's skills."""
        usable = await self._usable(call)
        skills = sorted(usable.values(), key=lambda skill: (not skill.owner, skill.key))
        if not skills:
            save = f"`{call.job.platform.command_prefix}skill save NAME`"
            return Receipt(
                f"There are no skills here yet. In a thread where we got something right, {save} drafts one."
            )
        lines = [f"Skills here. {call.spelled('skill show NAME')} opens one."]
        for skill in skills[:DESCRIBED]:
            use = f"; ask me for `/{skill.key}`" if skill.says.is_for_people else ""
            lines.append(f"- `{skill.key}` ({_whose(skill.owner)}{use}): {plain(shorten(skill.says.description, 120))}")
        if len(skills) > DESCRIBED:
            lines.append(f"\nAlso: {', '.join(skill.key for skill in skills[DESCRIBED:])}")
        return Receipt("\n".join(lines))

    @action("skill save", Effect.CHANGES_THREAD, is_hinted=True)
    async def save(self, call: CommandCall, name: str) -> Receipt:
        """Draft a skill from how this thread did something."""
        _require_member(call)
        if not slug(name):
            raise UsageError(f"That needs more: {call.spelled('skill save NAME')}")
        current = named(await self.library.usable_in(call.channel), name)
        version = await draft(self.model, call, current.key if current else slug(name), current)
        commit = await call.begin()
        kept = await commit.tx.messages.many(version.sources)
        if sum(bool(message.text) for message in kept.values()) < len(version.sources):
            raise UsageError("A message of this thread was deleted while I wrote the draft. Try again.")
        await commit.tx.skills.add(version)
        replaces = f" It would take the place of the one for {_whose(current.owner)}." if current else ""
        shared = ", and an admin for the workspace" if is_shared(call.channel) else ""
        text = f"**Draft #{version.id}** of the skill `{version.name}`.{replaces}\n{_fenced(version.text)}\n"
        text += f"It does nothing yet. {plain(call.person.name)} can approve it for this channel{shared}."
        return Receipt(text, buttons=_choices(call, version))

    @action("skill show", Effect.READS, aliases=("skill",))
    async def show(self, call: CommandCall, name: str) -> Receipt:
        """Show a skill, or with `#NUMBER`, one of its versions."""
        if name.startswith("#"):
            return await self._show_version(call, number(name) or 0)
        skill = await self._skill(call, name)
        text = await asyncio.to_thread(lambda: decode(skill.path.read_bytes()))
        history = []
        if skill.owner is not None:
            history = await call.job.db.read.skills.history(call.place.workspace, skill.owner, skill.folder)
        items = [
            Item(await self._about(call, version), (Button(f"Open #{version.id}", f"skill show #{version.id}"),))
            for version in history[:SHOWN_VERSIONS]
            if await self._may_read(call, version)
        ]
        return Receipt(f"`{skill.key}`, for {_whose(skill.owner)}:\n{_fenced(text)}", items=tuple(items))

    @action("skill remove")
    async def remove(self, call: CommandCall, name: str) -> Receipt:
        """Remove a skill."""
        _require_member(call)
        skill = await self._skill(call, name)
        if skill.owner is None:
            raise UsageError("That skill was installed for every workspace. Only whoever runs Baton can remove it.")
        commit = await call.begin()
        old = await SkillEditor(self.library, call, commit.tx).remove(skill.owner, skill.key)
        text = f"{plain(call.person.name)} removed the skill `{skill.key}` from {_whose(skill.owner)}."
        return Receipt(text, undo=Button("Undo", f"skill unremove {old.id}") if old else None)

    @action("skill approve")
    async def approve(self, call: CommandCall, number: int) -> Receipt:
        """Put a draft in force for this channel."""
        _require_member(call)
        commit = await call.begin()
        version = await self._own_draft(call, commit.tx, number)
        saved = await SkillEditor(self.library, call, commit.tx).save(version, call.channel.id)
        text = f"{plain(call.person.name)} saved the skill `{version.name}` for this channel."
        return Receipt(text, undo=_undo(saved), buttons=_share_button(call, saved))

    @action("skill share")
    async def share(self, call: CommandCall, number: int) -> Receipt:
        """Put a version in force for the whole workspace (admins)."""
        _require_member(call)
        if not call.person.is_admin:
            raise UsageError("Only an admin can approve a skill for the whole workspace.")
        if not is_shared(call.channel):
            raise UsageError("Not every member can read this place, so a skill from it stays here.")
        commit = await call.begin()
        version = await self._version(call, commit.tx, number)
        saved = await SkillEditor(self.library, call, commit.tx).save(version, "", hidden_by=call.channel.id)
        text = f"{plain(call.person.name)} saved the skill `{key_of(version)}` for the whole workspace."
        return Receipt(text, undo=_undo(saved))

    @action("skill discard")
    async def discard(self, call: CommandCall, number: int) -> Receipt:
        """Drop a draft."""
        _require_member(call)
        commit = await call.begin()
        version = await self._own_draft(call, commit.tx, number)
        await commit.tx.skills.save(replace(version, stage=SkillStage.GONE, text=""))
        return Receipt(f"Draft #{version.id} is discarded.")

    @action("skill restore")
    async def restore(self, call: CommandCall, number: int) -> Receipt:
        """Put an earlier version back in force."""
        return await self._restore(call, number)

    @action("skill undo", is_listed=False)
    async def undo(self, call: CommandCall, number: int) -> Receipt:
        """Take back the saving of a version, once."""
        _require_member(call)
        commit = await call.begin()
        version = await self._version(call, commit.tx, number)
        await SkillEditor(self.library, call, commit.tx).undo(version)
        return Receipt(f"{plain(call.person.name)} took back #{version.id} of the skill `{key_of(version)}`.")

    @action("skill unremove", is_listed=False)
    async def unremove(self, call: CommandCall, number: int) -> Receipt:
        """Put back a skill that was removed, unless another has its name by now."""
        commit = await call.begin()
        version = await self._version(call, commit.tx, number)
        if await SkillEditor(self.library, call, commit.tx).is_there(version):
            raise UsageError(CHANGED_SINCE)
        return await self._restore(call, number)

    async def _restore(self, call: CommandCall, number: int) -> Receipt:
        _require_member(call)
        commit = await call.begin()
        version = await self._version(call, commit.tx, number)
        if version.stage == SkillStage.DRAFT:
            raise UsageError(f"That is a draft. {call.spelled(f'skill approve {version.id}')} saves it.")
        _require_right_to_restore(call, version)
        saved = await SkillEditor(self.library, call, commit.tx).save(version, version.owner)
        text = f"{plain(call.person.name)} restored #{version.id} of the skill `{key_of(version)}`."
        return Receipt(text, undo=_undo(saved))

    async def _usable(self, call: CommandCall) -> dict[str, Skill]:
        """The skills of this place. The model is not shown those that are for people."""
        skills = await self.library.usable_in(call.channel)
        return {key: skill for key, skill in skills.items() if not (call.by_model and skill.says.is_for_people)}

    async def _show_version(self, call: CommandCall, number: int) -> Receipt:
        version = await self._version(call, call.job.db.read, number)
        text = f"**#{version.id}** of `{key_of(version)}`:\n{_fenced(version.text)}"
        if version.stage == SkillStage.DRAFT:
            return Receipt(text, buttons=_choices(call, version))
        return Receipt(text, buttons=(Button("Restore", f"skill restore {version.id}"),))

    async def _skill(self, call: CommandCall, name: str) -> Skill:
        skills = await self._usable(call)
        skill = named(skills, name)
        if skill:
            return skill
        guess = nearest(slug(name), skills)
        raise call.unknown("skill", name, guess and f"skill show {guess}", "skill")

    async def _version(self, call: CommandCall, store: Store, number: int) -> SkillVersion:
        """The version with this number.

        One answer for what is unknown and what is forbidden, so that it reveals neither.
        """
        version = await store.skills.get(number)
        if not version or not version.text or not await self._may_read(call, version):
            raise UsageError("There is no such draft or version here. It may have been approved or discarded already.")
        return version

    async def _own_draft(self, call: CommandCall, store: Store, number: int) -> SkillVersion:
        version = await self._version(call, store, number)
        if version.stage != SkillStage.DRAFT:
            raise UsageError("That one is saved already.")
        if call.person.id != version.person and not call.person.is_admin:
            raise UsageError("Only the person who asked for this draft, or an admin, can decide on it.")
        return version

    async def _may_read(self, call: CommandCall, version: SkillVersion) -> bool:
        here = call.channel
        if version.workspace != here.workspace:
            return False
        if version.stage == SkillStage.DRAFT or version.owner:
            return here.id == (version.owner or version.channel)
        source = await call.job.db.read.channels.get(here.workspace, version.channel) if version.channel else None
        shared = whole_workspace(here.workspace)
        return may_use(shared, here) and may_use(source if version.channel else shared, here)

    async def _about(self, call: CommandCall, version: SkillVersion) -> str:
        if version.stage == SkillStage.BY_HAND or not version.sources:
            return f"**#{version.id}** was written by hand, and kept on {day(version.time)}."
        person = await call.job.db.read.people.get(version.workspace, version.approver)
        link = call.job.platform.link(version.place, version.thread) if version.thread else ""
        by = f" by {plain(person.name)}" if person else ""
        source = f", from [this thread]({link})" if link else ""
        return f"**#{version.id}** was approved{by} on {day(version.time)}{source}."


def _whose(owner: str | None) -> str:
    if owner is None:
        return "every workspace"
    return "this channel" if owner else "the workspace"


def _require_member(call: CommandCall) -> None:
    if call.person.is_outsider:
        raise UsageError("Only members of this workspace can change its skills.")


def _require_right_to_restore(call: CommandCall, version: SkillVersion) -> None:
    is_theirs = version.owner and call.person.id in (version.person, call.channel.partner)
    if not call.person.is_admin and not is_theirs:
        who = "whoever saved it, or an admin," if version.owner else "an admin"
        raise UsageError(f"Only {who} can restore it.")


def _choices(call: CommandCall, version: SkillVersion) -> tuple[Button, ...]:
    approve = Button("Approve", f"skill approve {version.id}")
    return approve, *_share_button(call, version), Button("Discard", f"skill discard {version.id}")


def _share_button(call: CommandCall, version: SkillVersion) -> tuple[Button, ...]:
    if is_shared(call.channel):
        return (Button("Share with the workspace", f"skill share {version.id}"),)
    return ()


def _undo(saved: SkillVersion) -> Button:
    return Button("Undo", f"skill undo {saved.id}")


def _fenced(text: str) -> str:
    return f"```\n{clip(text.strip(), SHOWN_LENGTH).replace('```', '~~~')}\n```"
