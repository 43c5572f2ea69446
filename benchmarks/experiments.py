"""False positives and power of the real analysis, on simulated threads.

    python -m benchmarks.experiments [--runs N] [--seed N]

In clustered runs a thread has its own error rate, drawn from a beta distribution, and a geometric number of turns.
"""

import argparse

import numpy as np
from scipy import stats

from bot.features.insights.arms import ARMS, arm_for
from bot.features.insights.experiments.analysis import ArmComparison, compare
from bot.features.insights.experiments.planning import FIRST_TURNS, plan_for
from storage.insights.experiments import Experiment, ExperimentPlan
from storage.places import Place

BASELINE, TARGET = 0.327, 0.268
CORRELATION, TURNS = 0.1, 5  # between two turns of a thread; a thread's mean length
INDEPENDENT = plan_for("trouble", BASELINE, TARGET, 0.8, design_effect=1, turns_per_thread=1, days=7)
CLUSTERED = plan_for("trouble", BASELINE, TARGET, 0.8, design_effect=1.8, turns_per_thread=TURNS, days=7)


def simulate(
    plan: ExperimentPlan, treated_rate: float, correlation: float, runs: int, seed: int
) -> tuple[float, float]:
    """The share of runs that find a difference: by Baton's analysis, and by a test that takes turns as independent."""
    random, places = np.random.default_rng(seed), [Place("W", "C", str(number)) for number in range(plan.threads)]
    found = naive = 0
    for run in range(runs):
        experiment = Experiment("guidance", plan, f"{seed}.{run}", 0)
        arms = [arm_for(experiment, place) for place in places]
        rates = np.array([treated_rate if arm == ARMS["guidance"][1] else BASELINE for arm in arms])
        turns = np.ones(len(arms), dtype=int)
        if correlation:
            rates = random.beta(rates * (1 / correlation - 1), (1 - rates) * (1 / correlation - 1))
            turns = np.minimum(random.geometric(1 / TURNS, len(arms)), FIRST_TURNS)
        tallies = list(zip(arms, random.binomial(turns, rates).tolist(), turns.tolist(), strict=True))
        comparison = compare(tallies, ARMS["guidance"])
        found += comparison.differs
        naive += _naive_p_value(comparison) < 0.05
    return found / runs, naive / runs


def _naive_p_value(comparison: ArmComparison) -> float:
    table = [[group.wrong, group.turns - group.wrong] for group in (comparison.control, comparison.treated)]
    return float(stats.chi2_contingency(table, correction=False).pvalue)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print(f"{f'{options.runs:,} runs each':34}{'Turns an arm':>13}{'Threads':>9}{'Baton':>8}{'Naive':>8}")
    for name, plan, rate, correlation in (
        ("False positives, A/A, clustered", CLUSTERED, BASELINE, CORRELATION),
        ("Power, independent", INDEPENDENT, TARGET, 0),
        ("Power, clustered", CLUSTERED, TARGET, CORRELATION),
    ):
        found, naive = simulate(plan, rate, correlation, options.runs, options.seed)
        print(f"{name:34}{plan.turns:>13,}{plan.threads:>9,}{found:>8.1%}{naive:>8.1%}")


if __name__ == "__main__":
    main()
