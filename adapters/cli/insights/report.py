"""`baton insights`."""

import asyncio
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from adapters.cli.asking import Flag
from adapters.cli.insights.view import show
from adapters.cli.stored import pick_workspace, stored_or_empty
from bot.clock import Clock
from bot.config import load_settings
from bot.errors import SetupError
from bot.features.insights.analyse import analyse, measure_imported
from bot.features.insights.labelling import CorrectionLabeller
from bot.features.insights.output.page import as_page
from bot.features.insights.output.tables import as_csv, as_json, printable
from bot.features.insights.report import Report
from bot.model.client import ModelClient
from bot.settings import Settings
from storage.database import Database
from storage.index.terms import fold
from storage.insights.analysis import ChannelFilter

Destination = Annotated[list[Path] | None, Parameter(consume_multiple=(0, 1), negative="", allow_repeating=False)]

if TYPE_CHECKING:
    from bot.features.insights.measures.combined import Measures

WORTH_SHARING = 30_000  # transcripts; fewer are read in about the time that a process takes to start

FORMS = {"html": as_page, "csv": as_csv, "json": as_json}


def insights(
    *,
    workspace: str | None = None,
    channel: str | None = None,
    html: Destination = None,
    csv: Destination = None,
    json: Destination = None,
    label: Flag = False,
) -> None:
    """Show how sessions go: errors, corrections, context and cost, private channels included.

    Parameters
    ----------
    workspace
        Only this workspace. By default, all that are stored.
    channel
        Only this channel: its name or id.
    html
        Write one self-contained page with charts, to the path that follows or to standard output.
    csv
        Write one table for a spreadsheet, to the path that follows or to standard output.
    json
        Write JSON, to the path that follows or to standard output.
    label
        First have the helper model find the corrections in imported sessions. It costs one call a session, once.
    """
    wanted = destinations({"html": html, "csv": csv, "json": json})
    report = asyncio.run(report_on(load_settings(), workspace, channel, label))
    for form, path in wanted.items():
        write(report, form, path)
    if not wanted:
        show(report)


async def report_on(settings: Settings, workspace: str | None, channel: str | None, label: bool = False) -> Report:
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
    from adapters.cli.download import shown_local_model
    from adapters.models.configured import open_models

    async with open_models(settings, shown_local_model) as models:
        if not await CorrectionLabeller(ModelClient(models, db, settings, Clock())).label_imported(channels):
            raise SetupError(
                "The helper model did not label every session. `baton doctor` checks it, and a spending cap stops it. "
                "Run this again to go on from here."
            )


def _measure(settings: Settings, channels: ChannelFilter, ids: range) -> "Measures":
    async def read() -> "Measures":
        async with stored_or_empty(settings) as db:
            return await measure_imported(db.read, channels, ids)

    return asyncio.run(read())


async def _channels(db: Database, workspace: str | None, wanted: str | None) -> list[tuple[str, str]]:
    workspaces = await db.read.channels.workspaces() if workspace is None else [await pick_workspace(db, workspace)]
    channels = [channel for workspace in workspaces for channel in await db.read.channels.of(workspace)]
    if wanted is not None:
        name = fold(wanted).lstrip("#")
        channels = [one for one in channels if one.id == wanted or (name and fold(one.name).lstrip("#") == name)]
        if not channels:
            raise SetupError(f"No channel is called “{printable(wanted)}”.")
    return [(channel.workspace, channel.id) for channel in channels]


def destinations(options: dict[str, list[Path] | None]) -> dict[str, Path | None]:
    """For each form that was asked for, its file, or None for standard output."""
    wanted = {
        form: paths[0].expanduser() if paths and paths[0] != Path("-") else None
        for form, paths in options.items()
        if paths is not None
    }
    if len(set(wanted.values())) < len(wanted):
        raise SetupError("Two outputs would go to the same place. Give each its own path, as in --html report.html.")
    return wanted


def write(report: Report, form: str, path: Path | None) -> None:
    text = FORMS[form](report)
    if path is None:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
        return
    try:
        path.write_bytes(text.encode("utf-8-sig" if form == "csv" else "utf-8"))  # Excel needs the BOM
    except OSError as error:
        raise SetupError(f"Cannot write {printable(str(path))}: {error.strerror}.") from None
    print(f"Wrote {printable(str(path))}", file=sys.stderr)
