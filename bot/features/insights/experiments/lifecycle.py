"""An experiment from its start to its verdict."""

import secrets
from enum import StrEnum

from bot.errors import SetupError
from bot.features.insights.arms import ARMS
from bot.features.insights.experiments.analysis import ArmComparison, compare
from bot.features.insights.experiments.planning import tallies
from bot.text.times import DAY
from storage.database import Database
from storage.insights.experiments import Experiment, ExperimentPlan


class ExperimentStage(StrEnum):
    """How far an experiment has come."""

    ENROLLING = "assigning threads"
    FOLLOWING = "following its last threads"
    COMPLETE = "complete"
    STOPPED = "stopped early"


RUNNING = ExperimentStage.ENROLLING, ExperimentStage.FOLLOWING


def ends(experiment: Experiment) -> float:
    return experiment.filled + experiment.plan.days * DAY


def stage_of(experiment: Experiment, now: float) -> ExperimentStage:
    if experiment.stopped:
        return ExperimentStage.STOPPED
    if not experiment.filled:
        return ExperimentStage.ENROLLING
    if experiment.final or now > ends(experiment):
        return ExperimentStage.COMPLETE
    return ExperimentStage.FOLLOWING


async def start(db: Database, kind: str, plan: ExperimentPlan, now: float) -> Experiment:
    async with db.write() as tx:
        for other in await tx.experiments.all():
            if stage_of(other, now) in RUNNING:
                raise SetupError(f"Experiment {other.id} is still running. `baton experiment stop` ends it.")
        return await tx.experiments.add(Experiment(kind, plan, secrets.token_hex(16), now))


async def stop(db: Database, now: float) -> Experiment:
    async with db.write() as tx:
        for experiment in await tx.experiments.all():
            if stage_of(experiment, now) in RUNNING:
                experiment.stopped = now
                await tx.experiments.save(experiment)
                return experiment
    raise SetupError("No experiment is running.")


async def measure(db: Database, experiment: Experiment, now: float) -> ArmComparison:
    counted = experiment.final or await tallies(db.read, experiment)
    if not experiment.final and stage_of(experiment, now) == ExperimentStage.COMPLETE:
        experiment.final = counted
        async with db.write() as tx:
            await tx.experiments.save(experiment)
    return compare(counted, ARMS[experiment.kind])


def verdict(stage: ExperimentStage, comparison: ArmComparison) -> str:
    if stage == ExperimentStage.STOPPED:
        return "No verdict: it was stopped early, and the choice of when to stop can make chance look like an effect."
    if stage != ExperimentStage.COMPLETE:
        return "No verdict: this is an early look, and the figures can still move either way."
    if not comparison.is_split_fair:
        return "No verdict: the arms are too uneven for chance, so the assignment cannot be trusted."
    if comparison.p_value is None:
        return "No verdict: there is too little data, or too little variation, for an interval."
    if not comparison.differs:
        return "Verdict: no difference was shown. An effect anywhere in the interval remains possible."
    way = "less" if comparison.treated.rate < comparison.control.rate else "more"
    arms = f"“{comparison.treated.arm}” than with “{comparison.control.arm}”"
    return f"Verdict: turns went wrong {way} often with {arms} (p = {comparison.p_value:.2g})."
