"""`baton track`."""

import asyncio
import json
import math
import sys
from collections.abc import Mapping
from contextlib import AsyncExitStack

from rich.console import Console
from rich.progress import Progress

from adapters.cli.asking import Flag, agrees
from adapters.cli.download import shown_local_model
from adapters.cli.stored import pick_workspace, stored
from adapters.models.configured import open_models
from adapters.terminal.screen import is_attended
from adapters.terminal.text import inert
from bot.clock import Clock
from bot.config import load_settings
from bot.errors import SetupError
from bot.features.tracking.switch import TrackingSwitch
from bot.features.tracking.tracker import TOKENS_A_MESSAGE, ChannelGroup, Tracker
from bot.model.client import ModelClient
from bot.model.prices import cost, is_free
from bot.model.provider import Usage
from bot.prompt.items import item_record
from bot.runtime.directory import Directory
from bot.settings import Settings
from storage.database import Database
from storage.places import Place

FAILURES_IN_A_ROW = 4
OUTPUT_A_MESSAGE = 30  # tokens, for the estimate

Counts = Mapping[Place, int]


def track(
    *,
    workspace: str | None = None,
    json: Flag = False,
    yes: Flag = False,
) -> None:
    """Read the stored messages that have not been read, imports too, and list all decisions, promises and questions.

    Parameters
    ----------
    workspace
        Only this workspace. By default, all that are stored.
    json
        Print one line of JSON for each item.
    yes
        Do not ask before spending.
    """
    asyncio.run(run(load_settings(), workspace, as_json=json, asks=not yes and is_attended()))


async def run(settings: Settings, workspace: str | None, as_json: bool, asks: bool) -> None:
    async with stored(settings) as db:
        workspaces = [await pick_workspace(db, workspace)] if workspace else await db.read.channels.workspaces()
        counts = await _unread_counts(TrackingSwitch(db, Directory(db, [], Clock()), settings), workspaces)
        is_complete = not counts or await _read(db, settings, counts, asks)
        for name in workspaces:
            await _print_items(db, name, as_json)
    if not is_complete:
        raise SetupError(
            "The helper model did not read every message. `baton doctor` checks it, and a spending cap stops it. "
            "Run this again to go on from here."
        )


async def _unread_counts(switch: TrackingSwitch, workspaces: list[str]) -> Counts:
    """How many messages each tracked channel has to read. Those that are not tracked are named."""
    counts = {}
    for place, count in (await switch.db.read.tracked_messages.unread_counts(with_history=True)).items():
        channel = await switch.db.read.channels.get(place.workspace, place.channel)
        if not channel or channel.partner or channel.is_group_dm or place.workspace not in workspaces:
            continue
        if await switch.is_on(channel):
            counts[place] = count
        else:
            print(inert(f"#{channel.name or channel.id} is left out, since tracking is off there."), file=sys.stderr)
    return counts


async def _read(db: Database, settings: Settings, counts: Counts, asks: bool) -> bool:
    """Read all that is unread, and return whether that worked."""
    clock = Clock()
    async with open_models(settings, shown_local_model) as models, AsyncExitStack() as stack:
        model = ModelClient(models, db, settings, clock)
        directory = Directory(db, [], clock, router=model.router)  # so that a channel that is kept local stays so
        stack.push_async_callback(directory.close)
        tracker = Tracker(
            db=db,
            directory=directory,
            model=model,
            switch=TrackingSwitch(db, directory, settings),
            clock=clock,
            timezone=settings.timezone,
            with_history=True,
        )
        groups: list[ChannelGroup] = []
        for workspace in sorted({place.workspace for place in counts}):
            groups += await tracker.groups(
                workspace, [place.channel for place in counts if place.workspace == workspace]
            )
        if not groups:
            raise SetupError("Tracking needs a helper model that can keep to a schema. Set BATON_HELPER_MODEL to one.")
        console = Console(stderr=True)
        console.print(_estimate(model, counts), highlight=False)
        if asks and not agrees("Go on?"):
            return True
        with Progress(console=console, redirect_stdout=False) as bar:
            task = bar.add_task("Reading", total=sum(counts.values()))
            for group in groups:
                failures = 0
                while (count := await tracker.read_next(group)) != 0:
                    failures = 0 if count else failures + 1
                    if failures == FAILURES_IN_A_ROW:
                        return False
                    bar.advance(task, count or 0)
    return True


def _estimate(model: ModelClient, counts: Counts) -> str:
    prices = model.settings.prices
    dollars = 0.0
    for place, count in counts.items():
        helper = model.helper(place.channel)
        if not is_free(helper, prices):
            # One message's share, since some prices rise with the size of a request.
            dollars += count * cost(helper, Usage(fresh=TOKENS_A_MESSAGE, output=OUTPUT_A_MESSAGE), prices)
    price = f"That costs about ${math.ceil(dollars * 100) / 100:,.2f}." if dollars else "That costs nothing."
    return f"The helper model has {sum(counts.values()):,} messages to read. {price}"


async def _print_items(db: Database, workspace: str, as_json: bool) -> None:
    channels = {channel.id: channel.name or channel.id for channel in await db.read.channels.of(workspace)}
    names = {person.id: person.name for person in await db.read.erasure.everyone(workspace) if person.name}
    items = await db.read.items.listed(workspace, channels)
    for item in items:
        record = item_record(item, channels, names)
        if as_json:
            print(json.dumps(record))
        else:
            about = [f"#{record['channel']}", record["owner"], item.due and f"due {item.due}"]
            line = f"{item.number} {item.kind}, {item.status}: {item.text} ({', '.join(filter(None, about))})"
            print(inert(line))
    if not items and not as_json:
        print(f"No items in {workspace}.")
