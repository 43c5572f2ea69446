"""A plugin with two tools and a command. Its rota is made up."""

from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import Effect, action
from bot.tools.tool import Tool

ROTA = {"payments": "Marta", "search": "Ivo"}


def on_call(team: str) -> str:
    """Who is on call for a team.

    Args:
        team: The team's name.
    """
    return ROTA.get(team, "Nobody")


async def page(team: str) -> str:
    """Wake whoever is on call for a team."""
    return f"Paged {ROTA[team]}."


@action("rota", Effect.READS)
async def rota(call: CommandCall) -> Receipt:
    """Show who is on call."""
    return Receipt(", ".join(f"{team}: {name}" for team, name in ROTA.items()))


PLUGIN = [Tool.from_function(on_call, read_only=True), Tool.from_function(page, needs_approval=True), rota]
