"""Which sessions `baton insights` covers. A second process reads half of a long history."""

import asyncio
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from typing import TYPE_CHECKING

from adapters.cli import garbage
from adapters.cli.stored import pick_workspace, stored_or_empty
from bot.clock import Clock
from bot.errors import SetupError
from bot.insights.analyse import analyse, measure_imported
from bot.insights.corrections.labelling import CorrectionLabeller
from bot.insights.output.cells import printable
from bot.insights.report import Report
from bot.model.client import ModelClient
from bot.settings import Settings
from storage.database import Database
from storage.index.terms import fold
from storage.insights.analysis import ChannelFilter

if TYPE_CHECKING:
    from bot.insights.measures.combined import Measures

WORTH_SHARING = 30_000  # transcripts; fewer are read in about the time that a process takes to start


async def report_on(settings: Settings, workspace: str | None, channel: str | None, label: bool = False) -> Report:
    garbage.collect_for_batches()
    async with stored_or_empty(settings) as db:
        channels = None if workspace is None and channel is None else await _channels(db, workspace, channel)
        if label:
            await _label(settings, db, channels)
        ids, count = await db.read.analysis.transcript_ids(channels)
        if count < WORTH_SHARING or os.cpu_count() == 1:
            return await analyse(db.read, channels)
        middle = len(ids) // 2
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as second:
            rest = asyncio.wrap_future(second.submit(_measure, settings, channels, ids[middle:]))
            second.shutdown(wait=False)  # so that it gives its memory back as soon as it is done
            return await analyse(db.read, channels, ids[:middle], rest)


async def _label(settings: Settings, db: Database, channels: ChannelFilter) -> None:
    from adapters.cli.serving import models_of

    async with models_of(settings) as models:
        if not await CorrectionLabeller(ModelClient(models, db, settings, Clock())).label_imported(channels):
            raise SetupError(
                "The helper model did not label every session. `baton doctor` checks it, and a spending cap stops it. "
                "Run this again to go on from here."
            )


def _measure(settings: Settings, channels: ChannelFilter, ids: range) -> "Measures":
    async def read() -> "Measures":
        async with stored_or_empty(settings) as db:
            return await measure_imported(db.read, channels, ids)

    garbage.collect_for_batches()
    return asyncio.run(read())


async def _channels(db: Database, workspace: str | None, wanted: str | None) -> list[tuple[str, str]]:
    workspaces = await db.read.channels.workspaces() if workspace is None else [await pick_workspace(db, workspace)]
    channels = [channel for each in workspaces for channel in await db.read.channels.of(each)]
    if wanted is not None:
        name = fold(wanted).lstrip("#")
        channels = [one for one in channels if one.id == wanted or (name and fold(one.name).lstrip("#") == name)]
        if not channels:
            raise SetupError(f"No channel is called “{printable(wanted)}”.")
    return [(channel.workspace, channel.id) for channel in channels]
