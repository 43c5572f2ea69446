"""A report as one page that needs nothing else: no script, no network."""

import html
from importlib.resources import files

from bot.features.insights.output import charts
from bot.features.insights.output.tables import HOW_TO_READ, counted, printable, shown, text_columns
from bot.features.insights.report import Cell, Report, Section


def as_page(report: Report) -> str:
    headlines = "".join(f"<li>{_text(line)}</li>" for line in report.headlines)
    links = " ".join(f'<a href="#{_text(section.key)}">{_text(section.title)}</a>' for section in report.sections)
    sections = "\n".join(map(_section, report.sections))
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Baton insights</title>
<style>
{files("bot.features.insights.output").joinpath("page.css").read_text("utf-8")}</style>
</head>
<body>
<h1>Baton insights</h1>
<p class="note">{counted(report.sessions)}. {HOW_TO_READ} {report.labelling}</p>
<ul>{headlines}</ul>
<nav>{links}</nav>
{sections}
</body>
</html>
"""


def _section(section: Section) -> str:
    parts = [f"<h2>{_text(section.title)}</h2>", f'<p class="note">{_text(section.definition)}</p>']
    if section.finding:
        parts.append(f"<p{' class=warning' if section.is_warning else ''}>{_text(section.finding)}</p>")
    if section.chart and charts.has_data(section.chart):
        label = _text(f"Chart: {section.title}")
        parts.append(f'<figure role="img" aria-label="{label}">{charts.svg(section.chart, section.key)}</figure>')
    if section.rows:
        parts.append(_table(section))
    return "\n".join([f'<section id="{_text(section.key)}">', *parts, "</section>"])


def _table(section: Section) -> str:
    kinds = [' class="words"' if is_text else "" for is_text in text_columns(section)]
    head = "".join(f"<th{kind}>{_text(column)}</th>" for kind, column in zip(kinds, section.columns, strict=True))
    body = "\n".join(f"<tr>{''.join(map(_cell, kinds, section.columns, row))}</tr>" for row in section.rows)
    return f'<div class="table"><table>\n<thead><tr>{head}</tr></thead>\n<tbody>{body}</tbody>\n</table></div>'


def _cell(kind: str, column: str, cell: Cell) -> str:
    value, interval = shown(cell)
    content = _text(value).replace("_", "_<wbr>") if isinstance(cell, str) else f"<span>{value}</span>"
    return f'<td{kind} data-column="{_text(column)}">{content}{interval and f" <small>{interval}</small>"}</td>'


def _text(text: str) -> str:
    return html.escape(printable(text))
