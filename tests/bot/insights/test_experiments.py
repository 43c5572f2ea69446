from dataclasses import replace

import pytest
from scipy import stats

from benchmarks.experiments import BASELINE, CLUSTERED, CORRELATION, INDEPENDENT, TARGET, simulate
from bot.errors import SetupError
from bot.features.insights.arms import ARMS, Arm
from bot.features.insights.experiments import lifecycle
from bot.features.insights.experiments.analysis import compare
from bot.features.insights.experiments.planning import plan_for, tallies
from bot.text.prompts import prompt
from tests.bot.insights.test_refresh import FAILING, GOAL, WRONG, label, latest

NAN = float("nan")


async def begin(team, kind, **changes):
    return await lifecycle.start(team.db, kind, replace(CLUSTERED, **changes), team.clock.now())


async def thread_in(arm, team):
    for _ in range(40):
        root = await team.ask(GOAL)
        if (await team.db.read.experiments.assignments(1))[-1].arm == arm:
            return root
    raise AssertionError(f"no thread fell in {arm}")


async def verdict(team):
    experiment, now = await team.db.read.experiments.get(1), team.clock.now()
    comparison = await lifecycle.measure(team.db, experiment, now)
    return comparison, lifecycle.verdict(lifecycle.stage_of(experiment, now), comparison)


async def test_only_a_guided_threads_first_answer_is_guided(team):
    await begin(team, "guidance")
    await thread_in(Arm.UNGUIDED, team)
    assert prompt("bot.prompt", "guided") not in team.model.prompt and "good opening" not in team.last.text
    root = await thread_in(Arm.GUIDED, team)
    assert prompt("bot.prompt", "guided") in latest(team) and "good opening" in team.last.text
    await team.ask("Go on", root)
    assert prompt("bot.prompt", "guided") not in latest(team) and "good opening" not in team.last.text


async def test_refresh_stays_off_through_a_handoff_and_a_restart_until_the_stop(slack):
    slack.model.side["Corrections"] = label
    await begin(slack, "refresh")
    root = await thread_in(Arm.REFRESH_OFF, slack)
    assigned = await slack.db.read.experiments.assignments(1)
    await slack.press(await slack.command("handoff", root), "Continue in a new thread")
    later = slack.last
    await slack.restart()
    for text in WRONG:
        await slack.ask(text, later)
    assert prompt("bot.prompt", "refresh") not in slack.model.prompt
    assert await slack.db.read.experiments.assignments(1) == assigned
    await lifecycle.stop(slack.db, slack.clock.now())
    await slack.ask(WRONG[0], later)
    assert prompt("bot.prompt", "refresh") in latest(slack)
    assert (await tallies(slack.db.read, await slack.db.read.experiments.get(1)))[-1] == (Arm.REFRESH_OFF, 2, 4)
    assert "No verdict: it was stopped" in (await verdict(slack))[1]


async def test_the_sample_is_the_planned_threads_first_turns_whenever_one_looks(slack):
    slack.model.side["Corrections"] = label
    before = await slack.ask(GOAL)
    await begin(slack, "refresh", threads=2, first_turns=2)
    await slack.ask(WRONG[0], before)
    slack.model.script = [FAILING]
    short, long = await slack.ask(GOAL), await slack.ask(GOAL)
    await slack.ask("One too many")
    for text in "Go on", *WRONG:
        await slack.ask(text, long)
    early, words = await verdict(slack)
    assert "early look" in words
    await slack.tick(days=8)
    await slack.ask(WRONG[0], short)
    final, words = await verdict(slack)
    assert final == early and "early look" not in words
    assert [each[1:] for each in (await slack.db.read.experiments.get(1)).final] == [(1, 1), (1, 2)]


async def test_the_command_runs_an_experiment_beside_a_serving_baton(slack, baton):
    async def run(*arguments):
        ran = await baton("experiment", *arguments, BATON_HOME=str(slack.home))
        return ran.stdout + ran.stderr

    assert "942 independent turns an arm" in await run("start", "guidance")
    await slack.ask(GOAL)
    assert "1 of 680 threads" in await run("status")
    with pytest.raises(SetupError, match="still running"):
        await begin(slack, "refresh")
    assert "Stopped experiment 1" in await run("stop")
    assert "No verdict" in await run("report")


def test_with_one_turn_a_thread_it_is_welchs_test():
    control, treated = [1] * 30 + [0] * 20, [1] * 12 + [0] * 33
    counted = [(arm, x, 1) for arm, xs in zip(ARMS["guidance"], (control, treated), strict=True) for x in xs]
    comparison, welch = compare(counted, ARMS["guidance"]), stats.ttest_ind(treated, control, equal_var=False)
    assert (comparison.effect.low, comparison.effect.high) == pytest.approx(tuple(welch.confidence_interval()))
    assert "less often with “guided”" in lifecycle.verdict(lifecycle.ExperimentStage.COMPLETE, comparison)
    assert "No verdict" in lifecycle.verdict(lifecycle.ExperimentStage.FOLLOWING, comparison)
    lopsided = compare(counted + counted[:50] * 3, ARMS["guidance"])
    assert "too uneven" in lifecycle.verdict(lifecycle.ExperimentStage.COMPLETE, lopsided)
    assert compare([], ARMS["guidance"]).effect.value is None


@pytest.mark.parametrize("bad", [{"baseline": 32.7}, {"target": 0.3}, {"target": 0.30001}, {"power": 1}, {"days": NAN}])
def test_an_impossible_plan_is_refused(bad):
    good = {"baseline": 0.3, "target": 0.2, "power": 0.8, "design_effect": 1, "turns_per_thread": 5, "days": 7}
    with pytest.raises(SetupError):
        plan_for("trouble", **good | bad)


def test_simulated_false_positives_and_power():
    found, naive = simulate(CLUSTERED, BASELINE, CORRELATION, runs=300, seed=1)
    assert 0.02 < found < 0.08 < naive
    assert 0.7 < simulate(CLUSTERED, TARGET, CORRELATION, runs=150, seed=1)[0] < 0.9
    assert 0.7 < simulate(INDEPENDENT, TARGET, 0, runs=100, seed=1)[0] < 0.9
