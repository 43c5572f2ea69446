"""The difference between two arms. Threads are what was randomised, so they are the units of its error."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from bot.experiments.planning import ALPHA
from bot.insights.report import Estimate
from storage.experiments import Tally

FEWEST_THREADS = 10  # an arm, for an interval
SPLIT_ALARM = 0.001  # a fair coin is this lopsided once in a thousand experiments


@dataclass(frozen=True, slots=True)
class Group:
    arm: str
    threads: int
    wrong: int
    turns: int
    variance: float  # of the rate

    @property
    def rate(self) -> float:
        return self.wrong / max(1, self.turns)


@dataclass(frozen=True, slots=True)
class Comparison:
    control: Group
    treated: Group
    effect: Estimate  # treated less control
    p_value: float | None
    split_p_value: float

    @property
    def is_split_fair(self) -> bool:
        return self.split_p_value >= SPLIT_ALARM

    @property
    def differs(self) -> bool:
        return self.p_value is not None and self.p_value < ALPHA


def compare(tallies: Sequence[Tally], arms: tuple[str, str]) -> Comparison:
    control, treated = groups = [_group(arm, tallies) for arm in arms]
    threads = control.threads + treated.threads
    split = float(stats.binomtest(treated.threads, threads).pvalue) if threads else 1.0
    effect = treated.rate - control.rate if control.turns and treated.turns else None
    variance = control.variance + treated.variance
    if effect is None or not variance or min(control.threads, treated.threads) < FEWEST_THREADS:
        return Comparison(control, treated, Estimate(effect, is_difference=True), None, split)
    freedom = variance**2 / sum(group.variance**2 / (group.threads - 1) for group in groups)  # Welch's
    margin = float(stats.t.ppf(1 - ALPHA / 2, freedom)) * variance**0.5
    p_value = 2 * float(stats.t.sf(abs(effect) / variance**0.5, freedom))
    estimate = Estimate(effect, max(-1, effect - margin), min(1, effect + margin), is_difference=True)
    return Comparison(control, treated, estimate, p_value, split)


def _group(arm: str, tallies: Sequence[Tally]) -> Group:
    wrong, turns = np.array([each[1:] for each in tallies if each[0] == arm], dtype=float).reshape(-1, 2).T
    total, variance = turns.sum(), 0.0
    if turns.max(initial=0) < total:
        # The sandwich estimate, corrected for each thread's leverage (CR2).
        residuals = wrong - turns * wrong.sum() / total
        variance = float((residuals**2 / (1 - turns / total)).sum() / total**2)
    return Group(arm, len(turns), int(wrong.sum()), int(total), variance)
