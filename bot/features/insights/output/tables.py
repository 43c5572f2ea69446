"""A report as text cells, CSV and JSON."""

import csv
import io
import json
import math
import re
from dataclasses import asdict
from typing import Any

from bot.features.insights.report import Cell, Estimate, Report, Section

NO_VALUE = "–"
HOW_TO_READ = "Brackets and error bars are 95% intervals. A figure without one has too little data for it."
# Names come from imported files. These characters steer terminals, disguise text or cannot be encoded.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")

CSV_COLUMNS = ("section", "row", "measure", "value", "low", "high")


def printable(text: str) -> str:
    return _UNSAFE.sub("\ufffd", " ".join(text.split()))


def finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None


def shown(cell: Cell) -> tuple[str, str]:
    """The value, and its interval if it has one."""
    if isinstance(cell, str):
        return printable(cell), ""
    if not isinstance(cell, Estimate):
        return _amount(cell), ""
    value, low, high = map(finite, (cell.value, cell.low, cell.high))
    if value is None:
        return NO_VALUE, ""
    form, unit, dash = ("+z.1f", " pts", " to ") if cell.is_difference else ("z.1f", "%", "–")
    interval = "" if low is None or high is None else f"({low * 100:{form}}{dash}{high * 100:{form}})"
    return f"{value * 100:{form}}{unit}", interval


def text_columns(section: Section) -> list[bool]:
    """For each column, whether it holds words and no figures."""
    return [all(isinstance(row[index], str) for row in section.rows) for index in range(len(section.columns))]


def counted(sessions: int) -> str:
    return f"{sessions:,} session{'' if sessions == 1 else 's'}"


def _amount(number: float) -> str:
    if not math.isfinite(number):
        return NO_VALUE
    if isinstance(number, int) or abs(number) >= 100:
        return f"{number:,.0f}"
    return f"{number:.4f}" if 0 < abs(number) < 0.1 else f"{number:.2f}"


def as_json(report: Report) -> str:
    sections = {
        section.key: {name: value for name, value in asdict(section).items() if name not in ("key", "chart")}
        for section in report.sections
    }
    whole = {"sessions": report.sessions, **report.figures, "headlines": report.headlines, "sections": sections}
    return json.dumps(_without_nan(whole), indent=2) + "\n"


def as_csv(report: Report) -> str:
    """A report as CSV, with one line for each figure. The words that a table's row starts with name it."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerows([CSV_COLUMNS, ("overview", "All", "Sessions", report.sessions, None, None)])
    for section in report.sections:
        naming = max(1, [*text_columns(section)[:-1], False].index(False))
        for row in section.rows:
            name = " / ".join(map(str, row[:naming]))
            if name[:1].isdigit():  # a spreadsheet would read 9-21 as a date
                name = f"{section.columns[0]} {name}"
            for column, cell in zip(section.columns[naming:], row[naming:], strict=True):
                values = (cell.value, cell.low, cell.high) if isinstance(cell, Estimate) else (cell, None, None)
                writer.writerow(map(_field, (section.key, name, column, *values)))
    return out.getvalue()


def _field(value: str | float | None) -> str | float | None:
    if isinstance(value, str):
        text = printable(value)
        return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text  # or a spreadsheet would run it
    number = finite(value)
    return None if number is None else round(number, 6)


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(each) for each in value]
    return finite(value) if isinstance(value, float) else value
