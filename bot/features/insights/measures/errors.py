"""Error rates by position, by half, and within each tool."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bot.features.insights.measures.counts import BANDS, ErrorCounts, ToolCounts
from bot.features.insights.measures.sentences import spoken, too_little
from bot.features.insights.measures.statistics import direction, in_both, paired, share, stratified
from bot.features.insights.report import Cell, Chart, Estimate, Section

HALVES = ("first", "second")
MAX_TOOLS = 30  # rows; the overall comparison takes in every tool
ONE_HALF = "used in one half only: cannot be compared"


def figures(counts: ErrorCounts, trials: str) -> dict[str, Any]:
    def parts(names: tuple[str, ...], table: NDArray[Any]) -> dict[str, dict[str, int]]:
        sums = table.sum(axis=0).tolist()
        return {name: {"errors": sums[2 * n], trials: sums[2 * n + 1]} for n, name in enumerate(names)}

    return {"by_position": parts(BANDS, counts.bands), "halves": parts(HALVES, counts.halves)}


def by_position(counts: ErrorCounts, key: str, definition: str) -> Section:
    bands = counts.bands
    halves = counts.halves
    parts = [(f"Messages {name}", bands[:, 2 * n], bands[:, 2 * n + 1]) for n, name in enumerate(BANDS)]
    parts += [(f"{name.capitalize()} half", halves[:, 2 * n], halves[:, 2 * n + 1]) for n, name in enumerate(HALVES)]
    rates = [share(errors, trials) for _, errors, trials in parts]
    rows: list[list[Cell]] = [
        [name, int(np.count_nonzero(trials)), int(errors.sum()), int(trials.sum()), rate]
        for (name, errors, trials), rate in zip(parts, rates, strict=True)
    ]
    both = halves[in_both(halves)]
    change = paired(halves)
    rows.append(["Change within a session", len(both), int(both[:, ::2].sum()), int(both[:, 1::2].sum()), change])
    subject = counts.subject.capitalize()
    if change.low is None:
        finding = too_little(counts.subject, f"with {counts.trials} in both halves")
    else:
        verb = {0: "show no clear change", 1: "rise", -1: "fall"}[direction(change)]
        finding = f"{subject} {verb} from a session's first half to its second: {spoken(change)}, "
        finding += f"in {len(both):,} sessions with {counts.trials} in both."
    chart = Chart("bars", "Position in the session", f"Share of {counts.trials}", list(BANDS), {subject: [*rates[:3]]})
    columns = ["Where", "Sessions", subject, counts.trials.capitalize(), "Rate"]
    shown = chart if bands.any() else None
    return Section(
        key=key,
        title=f"{subject} by position",
        definition=definition,
        columns=columns,
        rows=rows,
        finding=finding,
        chart=shown,
    )


def by_tool(counts: ToolCounts) -> Section:
    sessions, tools, halves = counts.by_tool
    names = counts.names
    sums = np.stack([np.bincount(tools, column) for column in halves.T], axis=1).astype(int)
    comparable = in_both(sums)

    def row(name: str, chosen: NDArray[np.bool_], change: Cell) -> list[Cell]:
        part = halves[chosen]
        rates: list[Cell] = []
        _, session = np.unique(sessions[chosen], return_inverse=True)
        for half in (0, 2):
            errors = np.bincount(session, part[:, half])
            calls = np.bincount(session, part[:, half + 1])
            rates += [int(errors.sum()), int(calls.sum()), share(errors, calls)]
        return [name, *rates, change]

    rows = []
    # Those with the most errors come first, and then the most used.
    for tool in np.lexsort((-sums[:, 1::2].sum(axis=1), -sums[:, ::2].sum(axis=1)))[:MAX_TOOLS]:
        own = tools == tool
        change: Cell = stratified(sessions[own], tools[own], halves[own]) if comparable[tool] else ONE_HALF
        rows.append(row(names[tool] or "(unnamed)", own, change))
    adjusted = stratified(sessions, tools, halves)
    if comparable.any():
        early_errors, early, late_errors, late = sums[comparable].sum(axis=0).tolist()
        # Pooled rates would bring back the shift in tools.
        rows.append(["Tool for tool", early_errors, early, "", late_errors, late, "", adjusted])
    failing = sums[tools, ::2].any(axis=1)
    is_thin = failing.any() and stratified(sessions[failing], tools[failing], halves[failing]).low is None
    columns = [f"{half.capitalize()}-half {what}" for half in HALVES for what in ("errors", "calls", "rate")]
    return Section(
        key="within_tools",
        title="Tool errors within each tool",
        definition=(
            "Each tool's error rate in second halves less that in first halves, so that a "
            "shift in tools does not count."
        ),
        columns=["Tool", *columns, "Change"],
        rows=rows,
        finding=_within_tools(paired(counts.halves), adjusted, sums, bool(is_thin)),
    )


def _within_tools(overall: Estimate, adjusted: Estimate, sums: NDArray[Any], is_thin: bool) -> str:
    """The finding in words. `is_thin` says that the comparison rests on tools that never fail."""
    if adjusted.low is None:
        finding = too_little("errors within a tool", "in each half, with tools that are used in both")
    elif trend := direction(adjusted):
        still = "still " if trend == direction(overall) else ""
        finding = f"Tool for tool, errors {still}{'rise' if trend > 0 else 'fall'} between halves: {spoken(adjusted)}."
        finding += " A shift in which tools are used does not explain that."
    else:
        finding = f"Tool for tool, there is no clear change between halves: {spoken(adjusted)}."
        trend = direction(overall)
        if trend:
            moved, reading = ("rise", "degradation") if trend > 0 else ("fall", "improvement")
            finding += f" So the overall {moved} may come from which tools are used later, and does not show {reading}."
    if is_thin and adjusted.low is not None:
        _, early, _, late = sums[sums[:, ::2].any(axis=1)].sum(axis=0)
        finding += f" The tools that ever fail have {early:,} calls in first halves and {late:,} in second ones:"
        finding += " too little overlap to tell whether they get worse."
    lone = sums[~in_both(sums)]
    count = len(lone)
    if count:
        tools = "1 tool is" if count == 1 else f"{count} tools are"
        held = f"{lone[:, ::2].sum():,} of the {sums[:, ::2].sum():,} errors"
        finding += f" {tools} used in only one half and cannot be compared ({held})."
    if len(sums) > MAX_TOOLS:
        finding += f" The table shows {MAX_TOOLS} of {len(sums):,} tools."
    return finding
