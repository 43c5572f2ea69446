"""`guide`: list templates, and take up a filled one as the person's message."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.commands.arguments import Word
from bot.commands.call import CommandCall
from bot.commands.parsing import split
from bot.commands.receipt import Receipt
from bot.commands.registry import action
from bot.conversation.thread_commands import start
from bot.errors import UsageError
from bot.features.insights.arms import Arm, is_in
from bot.features.insights.guides.ranking import HabitHistory, ranked
from bot.features.insights.guides.templates import USES, Template, best_opening, templates
from bot.platform import Button, Field, Form, Item
from bot.text.strings import nearest, plain, shorten
from bot.tools.tool import ToolContext
from bot.transcript.exchanges import Exchange
from storage.files.layout import GUIDES
from storage.places import Place

LISTED_FAULTS = 5
_PURPOSES = {"open": "opens a task", "context": "sets context", "correct": "corrects"}


@dataclass(frozen=True)
class GuideCommand:
    """Offers templates for opening a task or correcting an answer."""

    home: Path
    history: HabitHistory

    async def form(self, place: Place, user: str, text: str) -> Form | None:
        found, _ = await asyncio.to_thread(templates, self.home)
        template = next((template for template in found if template.name == split(text)[0]), None)
        if template:
            return Form(shorten(template.title, 24), tuple(map(Field, _labels(template))))
        return None

    @action("guide", form=form)
    async def guide(self, call: CommandCall, name: Word = "", fields: str = "") -> Receipt:
        """Start or steer a thread from a template that has worked."""
        name = split(name)[0]
        found, broken = await asyncio.to_thread(templates, self.home)
        by_name = {template.name: template for template in found}
        if name in by_name:
            return await _use(call, by_name[name], fields)
        if name and name not in USES:
            guess = nearest(name, [*USES, *by_name])
            unknown = call.unknown("template", name, guess and f"guide {guess}", "guide")
            raise UsageError("\n".join([str(unknown), *_faults(broken)]) + _handed_back(call.command.values))
        if fields:
            raise UsageError(f"Name a template before the fields. {call.spelled(f'guide {name}')} lists their names.")
        return await self._list(call, [template for template in found if name in ("", template.use)], broken)

    async def offer_opening(self, ctx: ToolContext, exchanges: Sequence[Exchange]) -> None:
        """In an experiment's guided arm, have a thread's first answer ask for what a good opening covers."""
        is_first = not (ctx.thread.context.refresh.goal or ctx.thread.continues)
        if is_first and await is_in(Arm.GUIDED, ctx.thread, ctx.job.db.read, ctx.turn.time):
            template = await asyncio.to_thread(best_opening, self.home)
            ctx.turn.notes.guided = [blank.label for blank in template.blanks]

    async def _list(self, call: CommandCall, found: list[Template], broken: dict[str, str]) -> Receipt:
        order = await asyncio.to_thread(ranked, found, await self.history.evidence(call.channel))
        items = []
        for number, (template, reason) in enumerate(order, 1):
            about = f"`{template.name}`, {_PURPOSES[template.use]}" + (", starter" if template.is_starter else "")
            line = f"{number}. **{plain(shorten(template.title, 60))}** ({about}): {_fields(template)}"
            button = Button(f"Use {number}", f"guide {template.name}", opens_form=True)
            items.append(Item(f"{line}. {reason}".strip(), (button,)))
        basis = "There is too little history here to rank them."
        if any(reason for _, reason in order):
            basis = "Ranked by how sessions ended, which shows association, not cause."
        how = f"Pick one, or type {call.spelled('guide NAME FIRST | SECOND')} to fill its fields in order."
        return Receipt("\n".join([f"**Templates.** {basis} {how}", *_faults(broken)]), items=tuple(items))


async def _use(call: CommandCall, template: Template, typed: str) -> Receipt:
    values = call.command.values
    blanks = template.blanks
    if values and len(values) != len(blanks):
        raise UsageError("That template changed while you filled it in. Open it again." + _handed_back(values))
    if not values and not typed:
        how = call.spelled(f"guide {template.name} FIRST | SECOND")
        text = f"**{plain(shorten(template.title, 60))}** asks for: {_fields(template)}. Use the form, or type {how}."
        return Receipt(text, buttons=(Button("Fill in", f"guide {template.name}", opens_form=True),))
    if not values:
        values = tuple(typed.split("|", len(blanks) - 1))
        values += ("",) * (len(blanks) - len(values))
    missing = [b.label for b, value in zip(blanks, values, strict=True) if not b.is_optional and not value.strip()]
    if missing or not "".join(values).strip():
        raise UsageError(f"Fill in “{plain((missing or [blanks[0].label])[0])}” too." + _handed_back(values))
    if template.use == "correct" and not await call.job.db.read.threads.at(call.place):
        where = f"There is no answer to correct here. Type {call.spelled('guide correct')} in its thread."
        raise UsageError(where + _handed_back(values))
    stays = template.use != "open" and bool(call.place.thread or call.channel.partner)
    return await start(call, "writes" if stays else "asks", template.filled(values), new_thread=not stays)


def _labels(template: Template) -> list[str]:
    return [blank.label + (" (optional)" if blank.is_optional else "") for blank in template.blanks]


def _fields(template: Template) -> str:
    return " | ".join(plain(blank.label) for blank in template.blanks)


def _faults(broken: dict[str, str]) -> list[str]:
    lines = [f"⚠️ I left out {plain(f'{GUIDES}/{name}')}: {plain(fault)}." for name, fault in broken.items()]
    if len(lines) > LISTED_FAULTS:
        lines[LISTED_FAULTS:] = [f"And {len(lines) - LISTED_FAULTS} more."]
    return lines


def _handed_back(values: tuple[str, ...]) -> str:
    """What was typed in a form, to end a refusal with, since the form is gone once it is sent."""
    lines = [f"- {plain(value)}" for value in values if value.strip()]
    return "\n".join(["", "", "You wrote:", *lines]) if lines else ""
