"""Whether long sessions only look reliable because troubled ones end early."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bot.features.insights.measures.counts import ErrorCounts
from bot.features.insights.measures.sentences import spoken, too_little
from bot.features.insights.measures.statistics import (
    MIN_SESSIONS,
    difference,
    direction,
    paired,
    quantile,
    share,
    wilson,
)
from bot.features.insights.report import Cell, Chart, Estimate, Section

CURVE_POINTS = 12


def survivorship(counts: ErrorCounts, key: str) -> Section:
    halves = counts.halves
    tried = halves.any(axis=1)
    halves = halves[tried]
    lengths = counts.lengths[tried]
    rows: list[list[Cell]] = []
    rates: list[Estimate] = []
    for chosen in _thirds(lengths):
        shortest = lengths[chosen].min()
        longest = lengths[chosen].max()
        label = f"{shortest}-{longest}" if shortest < longest else str(shortest)
        errors = halves[chosen, ::2].sum(axis=1)
        trials = halves[chosen, 1::2].sum(axis=1)
        rates.append(share(errors, trials))
        rows.append([label, len(trials), int(errors.sum()), int(trials.sum()), rates[-1], paired(halves[chosen])])
    pooled = difference(rates[0], rates[-1]) if len(rates) > 1 else Estimate(None)
    within = paired(halves)
    subject = counts.subject.capitalize()
    labels = [str(row[0]) for row in rows]
    return Section(
        key=key,
        title=f"Survivorship: {counts.subject}",
        definition=(
            "The pooled rate in the shortest, middle and longest third of sessions, beside the change within them."
        ),
        columns=["Messages", "Sessions", subject, counts.trials.capitalize(), "Pooled rate", "Change within a session"],
        rows=rows,
        finding=_finding(counts, pooled, within),
        is_warning=direction(pooled) * direction(within) < 0,
        chart=Chart("bars", "Messages in the session", "Pooled rate", labels, {subject: [*rates]}) if rows else None,
    )


def _thirds(lengths: NDArray[Any]) -> list[NDArray[np.bool_]]:
    """Split the sessions into the shortest, middle and longest third.

    Sessions of one length stay together, so there may be fewer than three groups.
    """
    if not len(lengths):
        return []
    edges = np.quantile(lengths, [1 / 3, 2 / 3], method="lower")
    group = np.searchsorted(np.minimum(edges, lengths.max() - 1), lengths)
    return [group == each for each in np.unique(group)]


def _finding(counts: ErrorCounts, pooled: Estimate, within: Estimate) -> str:
    if pooled.low is None or within.low is None:
        return too_little("survivorship", f"with {counts.trials} among both the short and the long ones")
    across = direction(pooled)
    inside = direction(within)
    level = {0: "not clearly higher or lower", 1: "higher", -1: "lower"}[across]
    trend = {0: "shows no clear change", 1: "rises", -1: "falls"}[inside]
    facts = f"The rate of {counts.subject} is {level} in long sessions than in short ones: {spoken(pooled)}. "
    facts += f"Within a session it {trend}: {spoken(within)}."
    if across < 0 < inside:
        return f"Survivorship warning: long sessions only look reliable, as if troubled ones end early. {facts}"
    if inside < 0 < across:
        return f"Warning: long sessions look worse, but sessions do not get worse as they go on. {facts}"
    if across < 0 and not inside:
        return f"{facts} So this does not show that sessions improve as they go on."
    return facts


def curve(tools: ErrorCounts, corrections: ErrorCounts) -> Section:
    lengths = tools.lengths
    count = len(tools.lengths)
    firsts = np.stack([tools.first_errors, corrections.first_errors])
    troubled = firsts.max(axis=0) > 0
    ends = np.where(firsts > 0, firsts, lengths).min(axis=0)
    # A few very long sessions would squeeze all the others into the first step.
    last = int(np.quantile(lengths, 0.99, method="higher")) if count else 0
    positions: list[int] = np.unique(np.linspace(1, last, CURVE_POINTS).round().astype(int)).tolist() if last else []
    running = [share(lengths >= position, np.ones(count)) for position in positions]
    clean = _kaplan_meier(ends, troubled, positions)
    rows: list[list[Cell]] = [
        [position, int((lengths >= position).sum()), *shares]
        for position, *shares in zip(positions, running, clean, strict=True)
    ]
    finding = too_little("how long sessions last", "in all")
    if count >= MIN_SESSIONS:
        finding = f"Half of the sessions end by message {int(np.quantile(lengths, 0.5, method='lower')):,}. "
        finding += f"{int(troubled.sum()):,} of {count:,} meet a tool error or a correction."
    series: dict[str, list[Estimate | float]] = {"Still running": [*running], "No trouble yet": [*clean]}
    return Section(
        key="survival",
        title="Survival",
        definition=(
            "The share of sessions that reach a message, and the chance of no tool error or correction up to it."
        ),
        columns=["Message", "Sessions", *series],
        rows=rows,
        finding=finding,
        chart=Chart("steps", "Position in the session", "Share of sessions", positions, series) if rows else None,
    )


def _kaplan_meier(ends: NDArray[Any], failed: NDArray[Any], positions: list[int]) -> list[Estimate]:
    """A session that ends without trouble counts for as long as it ran. The variance is Greenwood's."""
    if not positions:
        return []
    size = positions[-1] + 1
    at_risk = np.bincount(ends, minlength=size)[::-1].cumsum()[::-1]
    events = np.bincount(ends, failed, minlength=size)
    surviving = np.cumprod(1 - events / np.maximum(at_risk, 1))
    spread = np.cumsum(events / np.maximum(at_risk * (at_risk - events), 1))

    def at(position: int) -> Estimate:
        value = float(surviving[position])
        watched = int(at_risk[position])
        if watched < MIN_SESSIONS:
            return Estimate(value if watched or not value else None)
        size = (1 - value) / (value * float(spread[position])) if 0 < value < 1 else watched
        return wilson(value, size, quantile(watched))

    return [at(position) for position in positions]
