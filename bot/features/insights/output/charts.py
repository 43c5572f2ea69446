"""Charts, as PNG for chat and SVG for the page. matplotlib is loaded with the first one."""

import io
import math
import re
import threading
import warnings
from itertools import compress
from typing import TYPE_CHECKING, Any

from bot.features.insights.output.tables import finite, printable
from bot.features.insights.report import Chart, Estimate
from bot.text.strings import shorten

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

COLOURS = ("#2f86d6", "#e08214", "#1aa179", "#c968a5", "#8c8c8c")  # for light and dark, and for colour-blind readers
WIDTH = 5.2  # inches: a phone shows the text at about its full size
MAX_UPRIGHT_LABELS = 42  # characters side by side; with more, bars lie down
MAX_MARKED_POINTS = 20
_GREY = "#808080"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "font.size": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "axes.axisbelow": True,
    "xtick.color": _GREY,
    "ytick.color": _GREY,
    "xtick.labelcolor": "black",
    "ytick.labelcolor": "black",
    "grid.color": _GREY,
    "grid.alpha": 0.25,
}
_drawing = threading.Lock()  # matplotlib's settings belong to the whole process


def has_data(chart: Chart) -> bool:
    return any(not math.isnan(_point(value)[0]) for values in chart.series.values() for value in values)


def has_intervals(chart: Chart) -> bool:
    return any(not math.isnan(_point(value)[1]) for values in chart.series.values() for value in values)


def png(chart: Chart) -> bytes:
    return _render(chart, "", format="png", dpi=200)


def svg(chart: Chart, name: str) -> str:
    """An element to put in a page. `name` keeps its ids apart from those of the page's other charts."""
    nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    drawn = _render(chart, name, format="svg", transparent=True, metadata=nothing).decode()
    drawn = re.sub(r'<svg [^>]*(viewBox="[^"]*")[^>]*>', r"<svg \1>", drawn[drawn.index("<svg ") :])
    return re.sub(r'<g id="[^"]*"', "<g", drawn)


def _render(chart: Chart, salt: str, **how: Any) -> bytes:
    from matplotlib import style
    from matplotlib.figure import Figure
    from matplotlib.ticker import FuncFormatter, StrMethodFormatter

    labels = [_label(str(x), 26) for x in chart.x]
    lying = chart.kind == "bars" and len(labels) * max(map(len, labels), default=0) > MAX_UPRIGHT_LABELS
    height = max(2.4, 1.1 + len(labels) * (0.14 + 0.14 * len(chart.series))) if lying else 3.2
    with _drawing, style.context(["default", _STYLE, {"svg.hashsalt": salt}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has fonts of its own
        figure = Figure(figsize=(WIDTH, height), layout="constrained")
        axes = figure.add_subplot()
        marks = _bars(axes, chart, labels, lying) if chart.kind == "bars" else _lines(axes, chart, labels)
        across, along = (axes.yaxis, axes.xaxis) if lying else (axes.xaxis, axes.yaxis)
        if not lying:
            across.set_label_text(_label(chart.x_label, 56))
        along.set_label_text(_label(chart.y_label, 36))
        along.grid(True)
        if any(isinstance(value, Estimate) for values in chart.series.values() for value in values):
            along.set_major_formatter(FuncFormatter(lambda share, _: f"{round(share * 100, 6):zg}%"))
        else:
            along.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
        if len(marks) > 1:
            names = [_label(name, 40) for name in chart.series]
            columns = 2 if max(map(len, names)) <= 24 else 1
            figure.legend(marks, names, loc="outside upper center", ncols=columns, frameon=False)
        out = io.BytesIO()
        figure.savefig(out, **how)
    return out.getvalue()


def _bars(axes: "Axes", chart: Chart, labels: list[str], lying: bool) -> list["Artist"]:
    from matplotlib.patches import Patch

    marks: list[Artist] = []
    thickness = 0.72 / len(chart.series)
    axes.margins(0.16)
    for index, series in enumerate(chart.series.values()):
        places = [x - 0.36 + thickness * (index + 0.5) for x in range(len(labels))]
        values, lows, highs = zip(*map(_point, series), strict=True)
        bars, whiskers = (axes.barh, axes.hlines) if lying else (axes.bar, axes.vlines)
        colour = COLOURS[index % len(COLOURS)]
        drawn = bars(places, values, thickness * 0.92, color=colour)
        marks.append(Patch(color=colour))
        # A bar with no error bar would look like the surest of all.
        unsure = [isinstance(value, Estimate) and math.isnan(low) for value, low in zip(series, lows, strict=True)]
        for bar in compress(drawn, unsure):
            bar.set_alpha(0.25)
        note = "too little data" if lying else "too little\ndata"
        axes.bar_label(drawn, [note if each else "" for each in unsure], padding=2, fontsize=8.5)
        whiskers(places, lows, highs, color="black", linewidth=1.3)
    (axes.set_yticks if lying else axes.set_xticks)(range(len(labels)), labels)
    if lying:
        axes.set_ylim(len(labels) - 0.5, -0.5)
    else:
        axes.set_xlim(-0.5, len(labels) - 0.5)
    return marks


def _lines(axes: "Axes", chart: Chart, labels: list[str]) -> list["Artist"]:
    from matplotlib.ticker import MaxNLocator

    places = [x if isinstance(x, int) else index for index, x in enumerate(chart.x)]
    stepped = chart.kind == "steps"
    marker = "o" if len(places) <= (1 if stepped else MAX_MARKED_POINTS) else ""
    marks: list[Artist] = []
    for index, series in enumerate(chart.series.values()):
        colour = COLOURS[index % len(COLOURS)]
        values, lows, highs = zip(*map(_point, series), strict=True)
        marks += axes.plot(places, values, color=colour, marker=marker, drawstyle="steps-post" if stepped else None)
        axes.fill_between(places, lows, highs, color=colour, alpha=0.2, linewidth=0, step="post" if stepped else None)
    if isinstance(chart.x[0], str):
        every = math.ceil(len(labels) * max(1, *map(len, labels)) / MAX_UPRIGHT_LABELS)
        axes.set_xticks(places[::every], labels[::every])
    else:
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.set_ylim(bottom=min(0.0, axes.dataLim.ymin))
    return marks


def _point(value: Estimate | float) -> tuple[float, ...]:
    """The value and the ends of its interval, with NaN for what is not to be drawn."""
    parts = (value.value, value.low, value.high) if isinstance(value, Estimate) else (value, None, None)
    return tuple(math.nan if part is None else part for part in map(finite, parts))


def _label(text: str, limit: int) -> str:
    return shorten(printable(text), limit)
