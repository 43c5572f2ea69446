"""The difference between two arms. Threads are what was randomised, so they are the units of its error."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from bot.features.insights.experiments.planning import ALPHA
from bot.features.insights.measures.statistics import MIN_SESSIONS, linearised
from bot.features.insights.report import Estimate
from storage.insights.experiments import Tally

SPLIT_ALARM = 0.001  # a fair coin is this lopsided once in a thousand experiments


@dataclass(frozen=True, slots=True)
class Group:
    """The counts for one arm of an experiment."""

    arm: str
    threads: int
    wrong: int
    turns: int

    @property
    def rate(self) -> float:
        return self.wrong / max(1, self.turns)


@dataclass(frozen=True, slots=True)
class ArmComparison:
    """The measured difference between an experiment's two arms."""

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


def compare(tallies: Sequence[Tally], arms: tuple[str, str]) -> ArmComparison:
    counts = [np.array([tally[1:] for tally in tallies if tally[0] == arm], float).reshape(-1, 2).T for arm in arms]
    control, treated = (
        Group(arm, len(turns), int(wrong.sum()), int(turns.sum()))
        for arm, (wrong, turns) in zip(arms, counts, strict=True)
    )
    threads = control.threads + treated.threads
    split = float(stats.binomtest(treated.threads, threads).pvalue) if threads else 1.0
    effect = treated.rate - control.rate if control.turns and treated.turns else None
    unsure = ArmComparison(control, treated, Estimate(effect, is_difference=True), None, split)
    if min(np.count_nonzero(turns) for _, turns in counts) < MIN_SESSIONS:
        return unsure
    without, with_it = (linearised(wrong, turns) for wrong, turns in counts)
    if np.ptp(without) + np.ptp(with_it) < 1e-9:
        return unsure
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # that one arm's values are all alike
        test = stats.ttest_ind(with_it, without, equal_var=False)
    low, high = np.clip(test.confidence_interval(1 - ALPHA), -1, 1).tolist()
    return ArmComparison(control, treated, Estimate(effect, low, high, is_difference=True), float(test.pvalue), split)
