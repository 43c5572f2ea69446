"""`baton usage`, `audit` and `config`."""

import asyncio
import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from cyclopts import Parameter, validators

from adapters.cli.asking import Flag
from adapters.cli.ignored import near_misses, unused_model_settings, warn_of
from adapters.cli.stored import pick_channel, pick_person, pick_workspace, stored
from adapters.terminal.text import inert
from bot.clock import Clock
from bot.config import given_settings, given_variables, load_settings
from bot.errors import SetupError, UsageError
from bot.features.admin.usage import UsageReport, cache_share, names_in, usage_report
from bot.maintenance.audit import audit_trail
from bot.model.names import route
from bot.retrieval.dates import bound
from bot.settings import TABLES, Settings, variable
from storage.index.scope import ALWAYS

MASK = "**********"
# An address may carry a password or a token, and so may an MCP server's arguments.
_IN_ADDRESS = re.compile(r"(?<=://)[^/\s]*(?=@)|(?<=\?)\S+")


def usage(
    *,
    days: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 30,
    workspace: str | None = None,
    json: Flag = False,
) -> None:
    """Show spending by day, person, channel, model and kind of call, and how near each cap is.

    Parameters
    ----------
    days
        How many days to count, with today as the last. Days are UTC's.
    workspace
        Needed only when several are stored.
    json
        Print one JSON object.
    """
    asyncio.run(_show_usage(days, workspace, json))


def audit(
    *,
    person: str = "",
    channel: str = "",
    after: str = "",
    before: str = "",
    workspace: str | None = None,
    json: Flag = False,
) -> None:
    """List who had Baton change, send or run what, and when.

    Parameters
    ----------
    person
        Only this person, by name or id.
    channel
        Only this channel, by name or id.
    after
        From the start of this date, such as 2026-03-31.
    before
        Until the start of this date.
    workspace
        Needed only when several are stored.
    json
        Print one JSON object a line.
    """
    asyncio.run(
        _show_audit(person=person, channel=channel, after=after, before=before, workspace=workspace, as_json=json)
    )


def config(*, json: Flag = False) -> None:
    """Show every setting in force and where it came from. Secrets are masked.

    Parameters
    ----------
    json
        Print one JSON object.
    """
    _show_settings(json)


async def _show_usage(days: int, workspace: str | None, as_json: bool) -> None:
    settings = load_settings()
    async with stored(settings) as db:
        workspace = await pick_workspace(db, workspace)
        report = await usage_report(db.read, settings, workspace, days, Clock().now())
    if as_json:
        print(json.dumps({"workspace": workspace, "days": days, **_record(report)}))
        return
    print(f"${report.dollars:,.2f} in the last {days} days in {workspace}.")
    for name, rows in report.groups.items():
        lines = [
            [
                report.named(r.key),
                f"${r.dollars:,.2f}",
                f"{r.calls:,}",
                f"{r.input_tokens:,}",
                f"{cache_share(r):.0%}",
                f"{r.output_tokens:,}",
            ]
            for r in rows
        ]
        if lines:
            print()
            print_table([[name.capitalize(), "Cost", "Calls", "Input", "Cached", "Output"], *lines])
    print()
    caps = [
        [
            report.whose(c),
            c.period,
            f"${c.spent:,.2f}",
            f"${c.cap:,.2f}",
            f"${max(0, c.cap - c.spent):,.2f}",
        ]
        for c in report.caps
    ]
    print_table([["Cap", "Period", "Spent", "Limit", "Left"], *caps])


def _record(report: UsageReport) -> dict[str, object]:
    groups = {
        f"by_{name}": [asdict(row) | {"name": report.names.get(row.key, "")} for row in rows]
        for name, rows in report.groups.items()
    }
    caps = [asdict(standing) | {"left": max(0, standing.cap - standing.spent)} for standing in report.caps]
    return {"dollars": report.dollars, **groups, "caps": caps}


async def _show_audit(
    *, person: str, channel: str, after: str, before: str, workspace: str | None, as_json: bool
) -> None:
    settings = load_settings()
    zone = ZoneInfo(settings.timezone)
    now = datetime.now(zone)
    try:
        start = bound(after, now) if after else ALWAYS.start
        end = bound(before, now) if before else ALWAYS.end
    except UsageError as mistake:
        raise SetupError(str(mistake)) from None
    async with stored(settings) as db:
        workspace = await pick_workspace(db, workspace)
        person = person and await pick_person(db, workspace, person)
        channel = channel and (await pick_channel(db, workspace, channel)).id
        events = await audit_trail(db.read, workspace, start, end)
        names = await names_in(db.read, workspace)
    records = [
        {
            "time": datetime.fromtimestamp(event.time, zone).isoformat(timespec="seconds"),
            "person": event.person,
            "person_name": names.get(event.person, ""),
            "channel": event.channel,
            "channel_name": names.get(event.channel, ""),
            "action": event.action,
        }
        for event in events
        if person in ("", event.person) and channel in ("", event.channel)
    ]
    if as_json:
        for record in records:
            print(json.dumps(record))
    elif records:
        print_table([list(record.values()) for record in records])
    else:
        print("Nothing was done that matches.")


def _show_settings(as_json: bool) -> None:
    warn_of(near_misses())
    settings = load_settings()
    try:
        warn_of(unused_model_settings(settings))
        settings = _with_default_models(settings)
    except SetupError as error:  # the list shows where the faulty name came from
        warn_of([str(error)])
    rows = {name: {"value": value, "source": source} for name, value, source in _in_force(settings)}
    if as_json:
        print(json.dumps(rows))
    else:
        print_table([[name, row["source"], _as_text(row["value"])] for name, row in rows.items()])


def _with_default_models(settings: Settings) -> Settings:
    """Fill in the models that nobody named. Which they are depends on the other settings."""
    main, helper, _ = route(settings, None)
    used = {"model": str(main), "helper_model": str(helper)}
    return settings.model_copy(update={role: used[role] for role in used.keys() - settings.model_fields_set})


def _in_force(settings: Settings) -> Iterator[tuple[str, Any, str]]:
    given = given_settings()
    variables = given_variables()
    tables = settings.model_dump(mode="json", include=set(TABLES), exclude_unset=True)
    for field, value in settings.model_dump(mode="json", exclude=set(TABLES)).items():
        name = variable(field)
        if os.environ.get(name, "").strip():
            source = "environment"
        elif name in variables:
            source = ".env"
        elif field in given and field != "home":  # the home is always among them
            source = "config.toml"
        else:
            source = "default"
        yield name, _masked(field, value), source
    for table, sections in tables.items():
        for section, values in sections.items():
            for field, value in values.items():
                yield f"{table}.{section}.{field}", _masked(field, value), "config.toml"


def _masked(field: str, value: Any) -> Any:
    if isinstance(value, list):
        return [MASK] * len(value) if field == "args" else sorted(value)
    return _IN_ADDRESS.sub(MASK, value) if isinstance(value, str) else value


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    cells = [[" ".join(inert(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
