"""The `guide` command."""

from adapters.cli.wiring.parts import Parts
from bot.commands.guide import Guide
from bot.guides.ranking import History


async def wire(parts: Parts) -> None:
    guide = Guide(parts.settings.home, History(parts.db, parts.clock))
    parts.commands.update(guide=guide.guide)
    parts.forms.update(guide=guide.form)
