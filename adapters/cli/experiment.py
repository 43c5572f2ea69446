"""`baton experiment`."""

import asyncio
from collections import Counter
from datetime import UTC, datetime
from typing import Literal

from cyclopts import App

from adapters.cli.stored import stored, stored_or_empty
from bot.clock import Clock
from bot.config import load_settings
from bot.errors import SetupError
from bot.features.insights.arms import ARMS
from bot.features.insights.experiments import lifecycle
from bot.features.insights.experiments.analysis import ArmComparison
from bot.features.insights.experiments.lifecycle import ExperimentStage
from bot.features.insights.experiments.planning import OUTCOMES, plan_for
from bot.text.times import day
from storage.insights.experiments import Experiment, ExperimentPlan

app = App(name="experiment", help="Test whether guidance and context refresh help.")

NONE_YET = "No experiment has been started. `baton experiment start` begins one."


@app.command
def start(
    kind: Literal["guidance", "refresh"] = "guidance",
    /,
    *,
    outcome: Literal["trouble", "tool-errors", "corrections"] = "trouble",
    baseline: float = 0.327,
    target: float = 0.268,
    power: float = 0.8,
    design_effect: float = 1.8,
    turns_per_thread: float = 5,
    days: float = 7,
) -> None:
    """Fix a plan, and assign new threads to its two arms from now on.

    Parameters
    ----------
    kind
        Guided against unguided threads, or context refresh on against off.
    outcome
        What makes a turn count as gone wrong. Trouble is a tool error or a correction.
    baseline
        The share of turns that go wrong without the treatment.
    target
        The share with it that would be worth finding.
    power
        The chance of finding a difference of that size.
    design_effect
        How many times more turns are needed because those of one thread are alike.
    turns_per_thread
        How many turns a thread has on average.
    days
        For how long each thread is followed.
    """
    plan = plan_for(
        outcome=outcome,
        baseline=baseline,
        target=target,
        power=power,
        design_effect=design_effect,
        turns_per_thread=turns_per_thread,
        days=days,
    )
    asyncio.run(_start(kind, plan))


@app.command
def status() -> None:
    """Show each experiment's plan and progress, but none of its outcomes."""
    asyncio.run(_status())


@app.command
def stop() -> None:
    """End the running experiment early. It then gets no verdict."""
    asyncio.run(_stop())


@app.command
def report(number: int | None = None, /) -> None:
    """Show the effect with its interval, and a verdict once the plan is complete.

    Parameters
    ----------
    number
        Which experiment. The default is the latest.
    """
    asyncio.run(_report(number))


async def _start(kind: str, plan: ExperimentPlan) -> None:
    now = Clock().now()
    async with stored(load_settings(), creating=True) as db:
        print(_described(await lifecycle.start(db, kind, plan, now), now))
    print("New threads are assigned from now on. A Baton that is serving needs no restart.")


async def _status() -> None:
    now = Clock().now()
    parts = []
    async with stored_or_empty(load_settings()) as db:
        for experiment in await db.read.experiments.all():
            sizes = Counter(assignment.arm for assignment in await db.read.experiments.assignments(experiment.id))
            split = ", ".join(f"{sizes[arm]:,} {arm}" for arm in ARMS[experiment.kind])
            progress = f"Assigned: {sizes.total():,} of {experiment.plan.threads:,} threads ({split})"
            parts.append(f"{_described(experiment, now)}\n{progress}")
    print("\n\n".join(parts) or NONE_YET)


async def _stop() -> None:
    async with stored_or_empty(load_settings()) as db:
        experiment = await lifecycle.stop(db, Clock().now())
    reached = f"{experiment.assigned:,} of {experiment.plan.threads:,} threads"
    print(f"Stopped experiment {experiment.id} early, at {reached}. Its report will give no verdict.")


async def _report(number: int | None) -> None:
    now = Clock().now()
    async with stored_or_empty(load_settings()) as db:
        known = {experiment.id: experiment for experiment in await db.read.experiments.all()}
        if not known:
            raise SetupError(NONE_YET)
        experiment = known.get(max(known) if number is None else number)
        if not experiment:
            raise SetupError(f"There is no experiment {number}. `baton experiment status` lists them.")
        comparison = await lifecycle.measure(db, experiment, now)
    stage = lifecycle.stage_of(experiment, now)
    print(_described(experiment, now), "", *_figures(comparison), sep="\n")
    turns = comparison.control.turns + comparison.treated.turns
    if stage == ExperimentStage.COMPLETE and turns < 0.9 * 2 * experiment.plan.turns:
        print(f"Threads were shorter than planned ({turns:,} turns in all), so the power may be lower.")
    print(lifecycle.verdict(stage, comparison))


def _described(experiment: Experiment, now: float) -> str:
    plan = experiment.plan
    control, treated = ARMS[experiment.kind]
    stage = lifecycle.stage_of(experiment, now)
    until = ""
    if stage == ExperimentStage.FOLLOWING:
        until = f" until {datetime.fromtimestamp(lifecycle.ends(experiment), UTC):%Y-%m-%d %H:%M} UTC"
    return (
        f"Experiment {experiment.id}: {treated} against {control}, started {day(experiment.started)}, {stage}{until}\n"
        f"Outcome: {OUTCOMES[plan.outcome]}, among each thread's first {plan.first_turns} within {plan.days:g} days\n"
        f"Plan: {plan.power:.0%} power for {plan.baseline:.1%} against {plan.target:.1%}, two-sided at 5%\n"
        f"Size: {plan.independent_turns:,} independent turns an arm; with a design effect of {plan.design_effect:g}, "
        f"{plan.turns:,}; {plan.threads:,} threads in all"
    )


def _figures(comparison: ArmComparison) -> list[str]:
    lines = [f"{'Arm':12}{'Threads':>9}{'Turns':>9}{'Went wrong':>12}{'Rate':>8}"]
    for group in comparison.control, comparison.treated:
        rate = f"{group.rate:.1%}" if group.turns else "-"
        lines.append(f"{group.arm:12}{group.threads:>9,}{group.turns:>9,}{group.wrong:>12,}{rate:>8}")
    value = comparison.effect.value
    low = comparison.effect.low
    high = comparison.effect.high
    if value is None or low is None or high is None:
        effect = "too little data for an interval"
    else:
        effect = f"{value * 100:+.1f} points (95% interval {low * 100:+.1f} to {high * 100:+.1f}, clustered by thread)"
    split = "as even as chance gives" if comparison.is_split_fair else "too uneven for chance"
    return [*lines, "", f"Effect: {effect}", f"Split: {split} (p = {comparison.split_p_value:.2g})"]
