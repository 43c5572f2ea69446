"""`baton move`."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from adapters.cli.ignored import near_misses, warn_of
from adapters.cli.stored import stored
from adapters.imports.destination import is_workspace_id
from adapters.imports.moving import TriedChannel, move_channels, tried_channels
from adapters.terminal.platform import WORKSPACE as TERMINAL
from adapters.terminal.text import inert
from bot.config import load_settings
from bot.errors import SetupError
from bot.settings import Settings


def move(*, to: str = "") -> None:
    """Move Slack or Discord history that was imported into the terminal to the real workspace.

    Parameters
    ----------
    to
        The id of the Slack workspace or Discord server. By default, the one that the export is from.
    """
    warn_of(near_misses())
    asyncio.run(_run(load_settings(), to.strip()))


async def _run(settings: Settings, to: str) -> None:
    async with stored(settings) as db:
        channels = await tried_channels(db)
        teams = [workspace for workspace in await db.read.channels.workspaces() if workspace != TERMINAL]
    if to and to not in teams and not is_workspace_id(to):
        raise SetupError(f"“{to}” is not the id of a workspace, such as T0123ABCD. {_stored(teams)}")
    plan: dict[str, list[TriedChannel]] = defaultdict(list)
    for channel in channels:
        if not to or channel.fits(to):
            plan[to or channel.origin or _only_one_for(channel, teams)].append(channel)
    if not plan:
        raise SetupError(
            "The terminal holds no imported history from that platform. "
            "Another assistant's transcripts and memory are not moved: import those again with --user."
        )
    await move_and_report(settings, plan)


def _only_one_for(channel: TriedChannel, teams: list[str]) -> str:
    fitting = [workspace for workspace in teams if channel.fits(workspace)]
    if len(fitting) != 1:
        raise SetupError(f"The export does not say which workspace it is from. Name it with --to. {_stored(teams)}")
    return fitting[0]


def _stored(teams: list[str]) -> str:
    if teams:
        return f"Baton knows: {', '.join(teams)}."
    return "`baton init` finds the id, and offers the move."


async def history_to_move(settings: Settings, workspace: str) -> list[TriedChannel]:
    """The channels in the terminal that are from this workspace, or may be."""
    if isinstance(settings.database, Path) and not settings.database.exists():
        return []
    async with stored(settings) as db:
        channels = await tried_channels(db)
    return [channel for channel in channels if channel.fits(workspace) and channel.origin in ("", workspace)]


async def move_and_report(settings: Settings, plan: Mapping[str, Sequence[TriedChannel]]) -> None:
    async with stored(settings) as db:
        for workspace, channels in plan.items():
            report = await move_channels(db, settings.home, channels, workspace)
            print(inert("\n".join([f"From the terminal to the workspace {workspace}:", *report.lines("Moved")])))
