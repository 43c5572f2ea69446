"""Which sessions `baton insights` covers and where its outputs go."""

import sys
from pathlib import Path

from adapters.cli.stored import pick_workspace, stored
from bot.errors import SetupError
from bot.insights.analyse import analyse
from bot.insights.cells import printable
from bot.insights.page import as_page
from bot.insights.report import Report
from bot.insights.tables import as_csv, as_json
from bot.settings import Settings
from storage.database import Database
from storage.terms import fold

FORMS = {"html": as_page, "csv": as_csv, "json": as_json}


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


async def report_on(settings: Settings, workspace: str | None, channel: str | None) -> Report:
    async with stored(settings) as db:
        everything = workspace is None and channel is None
        return await analyse(db.read, None if everything else await _channels(db, workspace, channel))


async def _channels(db: Database, workspace: str | None, wanted: str | None) -> list[tuple[str, str]]:
    workspaces = await db.read.channels.workspaces() if workspace is None else [await pick_workspace(db, workspace)]
    channels = [channel for each in workspaces for channel in await db.read.channels.of(each)]
    if wanted is not None:
        name = fold(wanted).lstrip("#")
        channels = [one for one in channels if one.id == wanted or (name and fold(one.name).lstrip("#") == name)]
        if not channels:
            raise SetupError(f"No channel is called “{printable(wanted)}”.")
    return [(channel.workspace, channel.id) for channel in channels]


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
