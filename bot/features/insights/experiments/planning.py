"""Plans an experiment's size, and counts the turns of a thread that went wrong."""

from math import ceil, sqrt

from scipy.stats import norm

from bot.errors import SetupError
from bot.features.insights.refresh import tool_errors
from bot.text.times import DAY
from storage.conversation.turns import Turn, TurnOutcome
from storage.insights.experiments import Experiment, ExperimentPlan, Tally
from storage.store import Store

ALPHA = 0.05  # two-sided
FIRST_TURNS = 20
MIN_THREADS = 100  # with fewer, a cluster-robust interval is too narrow
MAX_THREADS = 1_000_000

OUTCOMES = {
    "trouble": "turns with a tool error or a correction",
    "tool-errors": "turns with a tool error",
    "corrections": "turns that were corrected",
}


def plan_for(
    outcome: str,
    baseline: float,
    target: float,
    power: float,
    design_effect: float,
    turns_per_thread: float,
    days: float,
) -> ExperimentPlan:
    for holds, complaint in (
        (0 < baseline < 1 and 0 < target < 1, "The baseline and the target are shares between 0 and 1, such as 0.327."),
        (abs(baseline - target) >= 1e-6, "The target must differ from the baseline."),
        (0.5 <= power < 1, "The power must be at least 0.5 and below 1."),
        (1 <= design_effect <= FIRST_TURNS, f"The design effect must be from 1 to {FIRST_TURNS}."),
        (1 <= turns_per_thread <= FIRST_TURNS, f"Turns per thread must be from 1 to {FIRST_TURNS}."),
        (0 < days <= 365, "The days must be above 0 and at most 365."),
    ):
        if not holds:
            raise SetupError(complaint)
    middle = (baseline + target) / 2
    if_same = norm.ppf(1 - ALPHA / 2) * sqrt(2 * middle * (1 - middle))
    if_different = norm.ppf(power) * sqrt(baseline * (1 - baseline) + target * (1 - target))
    independent = ceil(((if_same + if_different) / (baseline - target)) ** 2)
    turns = ceil(independent * design_effect)
    threads = max(MIN_THREADS, 2 * ceil(turns / turns_per_thread))
    if threads > MAX_THREADS:
        raise SetupError(f"So small a difference needs {threads:,} threads. The limit is {MAX_THREADS:,}.")
    return ExperimentPlan(
        outcome=outcome,
        baseline=baseline,
        target=target,
        power=power,
        design_effect=design_effect,
        independent_turns=independent,
        turns=turns,
        threads=threads,
        first_turns=FIRST_TURNS,
        days=days,
    )


async def tallies(store: Store, experiment: Experiment) -> list[Tally]:
    assigned = await store.experiments.assignments(experiment.id)
    later = await store.experiments.continuations([other.thread_id for other in assigned])
    found: list[Tally] = []
    for assignment in assigned:
        until = min(assignment.time + experiment.plan.days * DAY, experiment.stopped or float("inf"))
        wrong = await _went_wrong(store, experiment.plan, [assignment.thread_id, *later[assignment.thread_id]], until)
        found.append((assignment.arm, sum(wrong), len(wrong)))
    return found


async def _went_wrong(store: Store, plan: ExperimentPlan, chain: list[int], until: float) -> list[bool]:
    """Whether each turn that counts went wrong. Turns that were rolled back, stopped or never answered count too."""
    turns = [turn for number in chain for turn in await store.turns.since(number, 0) if turn.time <= until]
    turns.sort(key=lambda turn: turn.id)
    counted = turns[: plan.first_turns]
    wrong = {turn.id for turn in counted if plan.outcome != "corrections" and tool_errors(turn)}
    if plan.outcome != "tool-errors":
        wrong |= {signal.turn_id for signal in await store.signals.of(chain) if signal.time <= until}
        wrong |= {turn.id for turn in counted if turn.outcome == TurnOutcome.STOPPED}
        replies = turns[: plan.first_turns + len(chain)]
        labels = await store.corrections.of([number for turn in replies for number in turn.asked])
        previous: dict[int, Turn] = {}  # by thread
        for turn in replies:
            before = previous.get(turn.thread_id)
            if before and any(labels.get(number) for number in turn.asked):
                wrong.add(before.id)
            previous[turn.thread_id] = turn
    return [turn.id in wrong for turn in counted]
