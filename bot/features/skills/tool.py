"""What the model gets of skills: their names with each turn, one whole on request, and its other files."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bot.errors import UsageError
from bot.features.skills.library import Skill, SkillLibrary, named
from bot.text.paging import clean
from bot.text.prompts import marked
from bot.text.strings import shorten, tokens
from bot.text.words import best_matches, holds_phrase
from bot.tools.tool import Brief, Tool, ToolContext, strings
from bot.transcript.exchanges import Exchange
from storage.conversation.messages import AuthorKind
from storage.files.layout import files_under, read_stamped

LIST_TOKENS = 1_000
LIST_SHARE = 0.1  # of a budget that is too small for that
MATCHES = 8
REMINDED = 2
SHOWN_DESCRIPTION = 400  # characters
LISTED_FILES = 40
_HEADING = "The team's skills. If one fits the request, call use_skill with its name before you answer:"


@dataclass(frozen=True)
class SkillTools:
    """Brings skills to a turn."""

    library: SkillLibrary

    def tool(self) -> Tool:
        return Tool(
            "use_skill",
            "Load the instructions of one of the team's skills, and then follow them.",
            strings("name", name="Its name"),
            self._use,
            read_only=True,
            status="is reading a skill…",
            reads_outside=False,
            brief=Brief("Load a skill that is listed.", ("name",)),
        )

    async def take_notes(self, ctx: ToolContext, exchanges: list[Exchange]) -> None:
        """Tell a turn of the team's skills.

        A list that fits is given once. Otherwise each turn is given the skills that share its words.
        """
        skills = await self._offered(ctx)
        live = [exchange.turn for exchange in exchanges[:-1] if exchange.turn.id >= ctx.thread.context.reset_at[0]]
        given = {remark for turn in live for remark in turn.notes.remarks}
        listed = {line for remark in given if remark.startswith(_HEADING) for line in remark.splitlines()}
        if {line for line in listed if line.startswith("- ")} - set(map(_line, skills.values())):
            ctx.thread.context.digest = ""  # a reset drops the earlier turns' lists, as when a guest has joined
            given = set()
        if not skills:
            return
        room = min(LIST_TOKENS, int(ctx.budget * LIST_SHARE))
        remark = await asyncio.to_thread(_remark, skills, exchanges[-1].asked, room, given)
        if remark:
            ctx.turn.notes.remarks.append(remark)

    async def open_path(self, ctx: ToolContext, ref: str) -> tuple[str, bytes] | None:
        name, _, inside = ref.strip().replace("\\", "/").partition("/")
        skill = named(await self._offered(ctx), name)
        if not skill:
            return None
        folder = skill.path.parent
        # Only a name from the folder's own listing is opened, so no path leads out of it.
        files = {_inside(path, folder): path for path in await asyncio.to_thread(files_under, folder)}
        path = files.get(inside.removeprefix("./"))
        if not path:
            raise UsageError(f"that skill has no such file. It has: {', '.join(list(files)[:LISTED_FILES])}.")
        try:
            _, data = await asyncio.to_thread(read_stamped, path)
        except OSError as error:
            raise UsageError(f"that file cannot be read: {error.strerror or error}.") from None
        await _note_sources(ctx, skill)
        return f"{skill.key}/{inside}", data or b""

    async def _offered(self, ctx: ToolContext) -> dict[str, Skill]:
        """The skills that the model may have here. One that is for people counts once the asker has called for it."""
        skills = await self.library.usable_in(ctx.channel)
        if not any(skill.says.is_for_people for skill in skills.values()):
            return skills
        store = ctx.job.db.read
        turns = [*(await store.turns.many(ctx.thread.context.turns)).values(), ctx.turn]
        asked = await store.messages.many({number for turn in turns for number in turn.asked})
        texts = [message.text for message in asked.values() if message.author_kind == AuthorKind.PERSON]
        return {
            key: skill
            for key, skill in skills.items()
            if not skill.says.is_for_people or any(_calls_for(text, skill) for text in texts)
        }

    async def _use(self, ctx: ToolContext, arguments: dict[str, Any]) -> str:
        skills = await self._offered(ctx)
        if not skills:
            raise UsageError("there are no skills here. Go on without one.")
        skill = named(skills, arguments["name"])
        if not skill:
            near = await asyncio.to_thread(_matching, skills, arguments["name"]) or list(skills.values())
            lines = "\n".join(_line(skill, 100) for skill in near[:MATCHES])
            raise UsageError(f"no skill has that name. Take one of these, or go on without:\n{lines}")
        await _note_sources(ctx, skill)
        parts = [marked("instructions", skill.says.body, skill=skill.says.name)]
        folder = skill.path.parent
        others = [path for path in await asyncio.to_thread(files_under, folder) if path != skill.path]
        if others:
            refs = [f"{skill.key}/{_inside(path, folder)}" for path in others[:LISTED_FILES]]
            more = f" and {len(others) - len(refs)} more" if len(others) > len(refs) else ""
            parts.append(f"`read` opens its other files by these refs: {', '.join(refs)}{more}.")
            parts.append("Its scripts cannot run here. To run one, read it and give its code to run_code.")
        return "\n".join(parts)


def _calls_for(text: str, skill: Skill) -> bool:
    """Whether a message calls for a skill, as `/NAME` or "the NAME skill". Its bare name may be an everyday word."""
    if f"/{skill.key}" in (word.strip("`\"'“”.,:;!?") for word in text.casefold().split()):
        return True
    return any(holds_phrase(text.replace("`", ""), call) for call in (f"{skill.key} skill", f"skill {skill.key}"))


def _remark(skills: dict[str, Skill], asked: str, room: int, given: set[str]) -> str:
    whole = "\n".join([_HEADING, *map(_line, skills.values())])
    fits = tokens(whole) <= room
    if fits and whole not in given:
        return whole
    # Compression may yet take the list out of this very request, so the best matches are always repeated.
    lines = [_line(skill) for skill in _matching(skills, asked)[: REMINDED if fits else MATCHES]]
    rest = f"There are {len(skills)} skills in all. Given a few words in place of a name, use_skill finds others."
    while lines and tokens("\n".join([_HEADING, *lines, rest])) > room:
        lines.pop()
    if not lines:
        return "" if fits or rest in given else rest
    if not fits:
        lines.append(rest)
    return "\n".join([_HEADING, *lines])


def _matching(skills: dict[str, Skill], words: str) -> list[Skill]:
    return [skills[key] for key in best_matches(words, {key: skill.says.description for key, skill in skills.items()})]


def _line(skill: Skill, length: int = SHOWN_DESCRIPTION) -> str:
    return f"- {skill.says.name}: {shorten(skill.says.description, length)}"


def _inside(path: Path, folder: Path) -> str:
    return clean(path.relative_to(folder).as_posix())


async def _note_sources(ctx: ToolContext, skill: Skill) -> None:
    """Record a skill's sources, so that it leaves the context if guests join or one of them is deleted."""
    sources = ctx.turn.sources
    store = ctx.job.db.read
    sources.channels.add(skill.owner or "")
    if skill.owner == "":
        sources.channels.add(skill.says.source_channel)
    if skill.owner is not None:
        for latest in (await store.skills.history(ctx.channel.workspace, skill.owner, skill.folder))[:1]:
            repeated = await store.messages.many(latest.repeats)
            sources.messages |= {message.id for message in repeated.values() if message.text and not message.withheld}
