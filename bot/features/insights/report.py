"""Findings, in a form that every output can show without knowing what was measured."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Estimate:
    """A share, or a difference of shares, with a 95% interval. With too little data there is no interval."""

    value: float | None
    low: float | None = None
    high: float | None = None
    is_difference: bool = False


Cell = str | int | float | Estimate  # a float is dollars or tokens, as its column says


@dataclass(frozen=True, slots=True)
class Chart:
    """The data and labels of one chart."""

    kind: Literal["bars", "lines", "steps"]
    x_label: str
    y_label: str
    x: list[str] | list[int]
    series: dict[str, list[Estimate | float]]  # by name, one value for each x


@dataclass(frozen=True, slots=True)
class Section:
    """One measure's table, chart and finding."""

    key: str  # stable, for scripts
    title: str
    definition: str  # one line
    columns: list[str]
    rows: list[list[Cell]]
    finding: str = ""  # what it shows in a plain sentence or two, or that there is too little data
    is_warning: bool = False
    chart: Chart | None = None


@dataclass(frozen=True, slots=True)
class Report:
    """All that `baton insights` found."""

    sessions: int
    headlines: list[str]  # at most five plain lines, for chat
    sections: list[Section]  # the first one's chart is the one for chat
    figures: dict[str, Any] = field(default_factory=dict)  # the top level of the JSON form, beside the sections
    labelling: str = ""  # a sentence on what told corrections from other messages
