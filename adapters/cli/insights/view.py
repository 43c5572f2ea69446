"""A report as tables in the terminal."""

import io
import sys

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bot.features.insights.output.tables import HOW_TO_READ, counted, printable, shown, text_columns
from bot.features.insights.report import Estimate, Report, Section

MAX_WIDTH = 110
MAX_NAME = 30  # columns; a longer name goes on below
MAX_REMARK = 16  # for words among figures
GAP = 2


def show(report: Report) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = min(console.width, MAX_WIDTH)
    console.print(f"Insights from {counted(report.sessions)}", style="bold")
    if report.sessions:
        console.print(report.labelling)
    headlines = Table.grid(padding=(0, 1))
    headlines.add_column()
    headlines.add_column(overflow="fold")
    for line in report.headlines:
        headlines.add_row("-", Text(printable(line)))
    console.print(headlines)
    if not report.sessions:
        console.print("Talk to Baton, or bring in history with `baton import PATH`.")
        return
    console.print(HOW_TO_READ, style="dim")
    for section in report.sections:
        console.print(f"\n{printable(section.title)}", style="bold underline")
        console.print(printable(section.definition), style="dim")
        if section.finding:
            console.print(printable(section.finding), style="bold yellow" if section.is_warning else "")
        for table in _tables(section, console.width) if section.rows else ():
            console.print("", table)


def _tables(section: Section, width: int) -> list[Table]:
    """Lay out a section to fit the terminal.

    A figure is never cut. Intervals move below their values, and then columns move on to another table.
    """
    cells = [[shown(cell) for cell in row] for row in section.rows]
    headings = [printable(column).replace("-", "-\n") for column in section.columns]
    is_text = text_columns(section)
    for joint in (" ", "\n"):
        columns = [[joint.join(filter(None, cell)) for cell in column] for column in zip(*cells, strict=True)]
        needs = [_need(section, index, headings[index], column) for index, column in enumerate(columns)]
        if sum(needs) + GAP * (len(needs) - 1) <= width:
            break
    tables = []
    for group in _groups(section, needs, width):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1), pad_edge=False)
        for index in group:
            heading = Text(headings[index])
            table.add_column(
                heading, justify="left" if is_text[index] else "right", overflow="fold", width=needs[index]
            )
        for row in zip(*(columns[index] for index in group), strict=True):
            table.add_row(*map(Text, row))
        tables.append(table)
    return tables


def _groups(section: Section, needs: list[int], width: int) -> list[list[int]]:
    """The columns of each table. All start with the first, and counts stay with the rate after them if they fit."""
    rates = {index for row in section.rows for index, cell in enumerate(row) if isinstance(cell, Estimate)}
    groups = []
    left = list(range(1, len(needs)))
    while left:
        fitting = [each for each in left if needs[0] + sum(needs[n] + GAP for n in range(left[0], each + 1)) <= width]
        last = left[-1] if fitting == left else max(rates.intersection(fitting) or fitting or left[:1])
        groups.append([0, *range(left[0], last + 1)])
        left = list(range(last + 1, len(needs)))
    return groups or [[0]]


def _need(section: Section, index: int, heading: str, column: list[str]) -> int:
    widths = list(map(cell_len, heading.split()))
    for row, text in zip(section.rows, column, strict=True):
        width = max(map(cell_len, text.split("\n")))
        widths.append(min(width, MAX_REMARK if index else MAX_NAME) if isinstance(row[index], str) else width)
    return max(widths)
