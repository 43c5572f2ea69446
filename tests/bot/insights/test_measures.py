import json
import random

import numpy as np
import pytest

from adapters.cli.insights import report
from adapters.cli.insights import report as insights_cli
from benchmarks.insights import fill
from bot.features.insights import loading
from bot.features.insights.analyse import analyse
from bot.features.insights.measures.combined import Measures
from bot.features.insights.measures.errors import ONE_HALF
from bot.features.insights.measures.statistics import difference, paired, ratio, share, stratified
from bot.features.insights.report import Estimate
from bot.features.insights.session import Role, Session, SessionMessage
from bot.settings import Settings
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.conversation.signals import Signal, SignalKind
from storage.conversation.steps import Step, Text, ToolCall, ToolResult
from storage.conversation.summaries import ContextReduction, SummaryKind
from storage.conversation.threads import Thread, ThreadState
from storage.conversation.turns import Turn, TurnOutcome
from storage.database import open_database
from storage.insights.transcripts import Transcript
from storage.places import Channel, Visibility
from storage.usage import ModelCall
from tests.standins.scripted import Calls

ASK, ANSWER = SessionMessage(Role.PERSON, "Please carry on"), SessionMessage(Role.ASSISTANT)
RUNS = 1000


@pytest.fixture
async def db(tmp_path):
    async with open_database(tmp_path / "baton.db") as opened:
        yield opened


def result(failed, tool="search"):
    return SessionMessage(Role.TOOL, results=((tool, failed),))


def measured(sessions):
    measures = Measures()
    for moments in sessions:
        measures.add(Session("W", "C", 0.0, moments))
    return measures.report()


def section(report, key):
    return next(each for each in report.sections if each.key == key)


def covered(estimates, truth):
    return np.mean([each.low <= truth <= each.high for each in estimates])


@pytest.mark.parametrize("count", [15, 200])
def test_intervals_cover_the_truth_when_errors_cluster_by_session(count):
    rng, shares, naive = np.random.default_rng(count), [], []
    for _ in range(RUNS):
        trials = rng.integers(2, 40, count)
        errors = rng.binomial(trials, rng.beta(1.5, 3.5, count))
        shares.append(share(errors, trials))
        naive.append(share(np.arange(trials.sum()) < errors.sum(), np.ones(trials.sum())))
    assert 0.93 <= covered(shares, 0.3) <= 0.975
    assert covered(naive, 0.3) < 0.75


def test_intervals_for_changes_and_means_cover_the_truth():
    rng, within, by_tool, between, means = np.random.default_rng(1), [], [], [], []
    sessions, tools = np.repeat(np.arange(100), 2), np.tile([0, 1], 100)
    for _ in range(RUNS):
        before = 0.05 + 0.5 * rng.beta(1, 3, 100)[sessions] + 0.1 * tools
        after = before + rng.uniform(-0.05, 0.17, 100)[sessions]
        early, late = rng.integers(1, 12, (2, 200))
        counts = np.stack([rng.binomial(early, before), early, rng.binomial(late, after), late], axis=1)
        within.append(paired(counts[::2]))
        by_tool.append(stratified(sessions, tools, counts))
        between.append(difference(share(*counts[:100:2, :2].T), share(*counts[100::2, 2:].T)))
        means.append(ratio(early * rng.normal(500, 100, 200), early))
    for estimates, truth in ((within, 0.06), (by_tool, 0.06), (between, 0.06), (means, 500)):
        assert 0.93 <= covered(estimates, truth) <= 0.975


def test_no_events_and_few_sessions_give_no_certainty():
    assert share([], []) == Estimate(None)
    assert share([1, 3], [400, 400]) == Estimate(0.005)
    none = share([0] * 30, [5] * 30)
    assert none.value == none.low == 0 and 0.05 < none.high < 0.2
    unchanged = paired(np.array([[0, 2, 0, 2]] * 20))
    assert unchanged.low < -0.03 and unchanged.high > 0.03


def test_positions_and_halves_are_counted_from_one():
    moments = [ANSWER] * 101
    for position, failed in {10: False, 11: True, 50: True, 51: True, 101: False}.items():
        moments[position - 1] = result(failed)
    assert measured([moments]).figures["tool_errors"] == {
        "by_position": {
            "1-10": {"errors": 0, "calls": 1},
            "11-50": {"errors": 2, "calls": 2},
            "51+": {"errors": 1, "calls": 2},
        },
        "halves": {"first": {"errors": 2, "calls": 3}, "second": {"errors": 1, "calls": 2}},
    }


def degrading(rng, gives_up):
    """Every session gets worse as it goes on. If people give up, the badly guided ones end early."""
    badly_guided = rng.random() < 0.5
    length = rng.randint(6, 16) if (badly_guided if gives_up else rng.random() < 0.5) else rng.randint(30, 70)
    return [result(rng.random() < 0.1 + 0.3 * badly_guided + 0.12 * step / length) for step in range(length)]


def test_a_planted_survivorship_trap_is_flagged_and_plain_degradation_is_not():
    rng = random.Random(1)
    trap, plain = (measured(degrading(rng, gives_up) for _ in range(600)) for gives_up in (True, False))
    assert section(trap, "survivorship").is_warning
    assert trap.headlines[0].startswith("Survivorship warning")
    assert not any(each.is_warning for each in plain.sections)
    assert plain.headlines[0].startswith("Tool errors rise")
    assert "errors still rise" in section(plain, "within_tools").finding


def test_a_shift_to_harder_tools_is_not_called_degradation():
    rng, risk = random.Random(2), {"look": 0.02, "book": 0.4, "pay": 0.4}

    def session():
        tools = rng.choices(["look", "book"], [9, 1], k=8) + rng.choices(["look", "book", "pay"], [2, 7, 1], k=8)
        return [result(rng.random() < risk[tool], tool) for tool in tools]

    report = measured(session() for _ in range(300))
    within = section(report, "within_tools")
    assert "Tool errors rise" in section(report, "tool_errors").finding
    assert "does not show degradation" in within.finding and "1 tool is used in only one half" in within.finding
    assert [row[0] for row in within.rows if row[-1] == ONE_HALF] == ["pay"]


def test_tools_that_never_fail_do_not_vouch_for_those_that_do():
    usual = [result(False, "look")] * 3 + [result(True, "book")]
    finding = section(measured([usual] * 40 + [usual[::-1]] * 2), "within_tools").finding
    assert "2 calls in first halves and 40 in second ones: too little overlap" in finding


def test_a_session_that_ends_untroubled_counts_only_while_it_ran():
    fine, bad = result(False), result(True)
    curve = section(measured([[fine]] * 20 + [[fine, bad, fine]] * 10 + [[fine] * 3] * 10), "survival").chart
    assert curve.x == [1, 2, 3]
    assert [each.value for each in curve.series["Still running"]] == [1, 0.5, 0.5]
    assert [each.value for each in curve.series["No trouble yet"]] == [1, 0.5, 0.5]


def test_corrections_are_counted_apart_and_their_kinds_compared():
    no, wrong = (
        SessionMessage(Role.PERSON, "no", label="bare no"),
        SessionMessage(Role.PERSON, "That's wrong, you used the old price list", label="names the mistake"),
    )
    disliked = SessionMessage(Role.ASSISTANT, signals=(SignalKind.THUMBS_DOWN.value,))
    mended = [ASK, disliked, wrong, ANSWER, ASK, ANSWER]
    stuck = [ASK, ANSWER, no, ANSWER, no, ANSWER]
    report = measured([mended, stuck] * 20)
    assert section(report, "interventions").rows[0][1:3] == [60, 120]  # a 👎 and words on one answer count once
    assert report.figures["corrections"]["by_position"]["1-10"] == {"errors": 60, "answers": 80}
    assert report.figures["tool_errors"]["by_position"]["1-10"] == {"errors": 0, "calls": 0}
    assert "more often than “bare no”" in section(report, "correction_success").finding


async def test_with_too_little_data_nothing_is_claimed(db):
    empty = await analyse(db.read)
    assert json.loads(json.dumps(empty.figures))["tool_errors"]["halves"]["second"] == {"errors": 0, "calls": 0}
    for outcome in (empty, measured([[result(False)] * 50 + [result(True)] * 50] * 9)):
        assert all("too little data" in each.finding.lower() and not each.is_warning for each in outcome.sections)
        assert len(outcome.headlines) == 1 and outcome.headlines[0].startswith("Too little data")


async def say(tx, channel, key, text, voice=AuthorKind.PERSON):
    return (await tx.messages.add(StoredMessage("W", channel, "t", key, "U1", "Ada", text, 0.0, voice))).id


async def test_transcripts_and_threads_load_alike_and_only_from_the_channels_asked_for(db, monkeypatch):
    monkeypatch.setattr(loading, "TRANSCRIPTS_A_PAGE", 2)
    call = Step("assistant", [ToolCall("a", "search", {})])

    def failed(text):
        block = ToolResult("a", text, is_error=True, interrupted="interrupted" in text)
        return Step("user", [block])

    def answer(text):
        return Step("assistant", [Text(text)])

    async with db.write() as tx:
        asked, question = await say(tx, "C", "1", "Find it"), await say(tx, "C", "2", "Again?", AuthorKind.BOT)
        steps = [("user", asked, ()), ("assistant", 0, ()), ("tool", 0, (("search", True),))]
        steps += [("assistant", question, ()), ("user", asked, ())]
        await tx.transcripts.add_many([Transcript("W", channel, "t", "s", 0.0, steps, "", "") for channel in "CDCCD"])
        thread = await tx.threads.add(Thread("W", "C", "t", "", "", asked, 0.0, ThreadState.DONE))
        first = Turn(thread.id, 1, "k", [], [asked], [], 0.0, steps=[call, failed("Error: down"), answer("Again?")])
        broken_off = [call, failed("Error: interrupted."), answer("Stopped")]
        second = Turn(thread.id, 1, "l", [], [asked], [], 1.0, steps=broken_off, outcome=TurnOutcome.STOPPED)
        await tx.turns.add_all([first, second])
        await tx.signals.add(Signal(thread.id, second.id, SignalKind.ROLLBACK, "U1", 2.0))

    imported = [each async for each in loading.imported(db.read, [("W", "C")])]
    [live] = [each async for each in loading.live(db.read, [("W", "C")])]
    assert len(imported) == 3 and live.closed
    assert live.moments == [*imported[0].moments, ANSWER, SessionMessage(Role.ASSISTANT, signals=("rollback", "stop"))]
    assert [each async for each in loading.live(db.read, threads=[thread.id])] == [live]
    assert [(await analyse(db.read, scope)).sessions for scope in (None, [("W", "D")], [("X", "C")], [])] == [
        6,
        2,
        0,
        0,
    ]


async def test_context_figures_name_no_person_and_keep_to_the_channels_asked_for(db):
    async with db.write() as tx:
        await tx.channels.put(Channel("W", "C", "ops"))
        await tx.channels.put(Channel("W", "D", "ada", Visibility.DIRECT, "U1"))
        for channel in "CD":
            thread = await tx.threads.add(Thread("W", channel, "t", "", "", 0, 0.0))
            await tx.turns.add_all([Turn(thread.id, 1, "k", [], [], [], time) for time in (10.0, 20.0)])
            for purpose, time, fresh, read in (("turn", 11, 100, 0), ("turn", 12, 50, 100), ("turn", 21, 50, 150)):
                await tx.calls.add(ModelCall("W", channel, "t", "U1", purpose, "m", time, fresh, 0, read, 9, 0.25))
            await tx.calls.add(ModelCall("W", channel, "t", "U1", "handoff", "m", 22, 550, 0, 0, 9, 0.25))
            await tx.reductions.add(ContextReduction(thread.id, SummaryKind.HANDOFF, 23.0, 1000, 200, 0.9))
    report = await analyse(db.read, [("W", "C")])
    assert [row[:4] for row in section(report, "tokens_by_turn").rows] == [["1", 1, 1, 150], ["2", 1, 1, 200]]
    assert section(report, "shrinkings").rows == [["handoff", 1, 1, Estimate(0.9), Estimate(0.8), 800]]
    assert section(report, "cost").rows == [["#ops", 1, 4, 1000, Estimate(0.25), 1.0]]
    assert {row[0] for row in section(await analyse(db.read), "cost").rows} == {"#ops", "Direct messages", "All"}


async def test_a_history_shared_with_a_second_process_gives_the_same_report(tmp_path, monkeypatch):
    await fill(tmp_path / "baton.db", 150)
    monkeypatch.setattr("adapters.cli.stored.configure_logs", lambda level: None)
    alone = await report.report_on(settings := Settings(home=tmp_path), None, None)
    monkeypatch.setattr(insights_cli, "WORTH_SHARING", 100)
    assert await report.report_on(settings, None, None) == alone and alone.sessions == 150


async def test_a_real_thread_is_measured(slack):
    slack.model.script = [Calls("no_such_tool", {}), "It is 12.", "It is 13."]
    root = await slack.ask("How many seats are left?")
    await slack.react(slack.last, "thumbsdown")
    await slack.ask("That's wrong, you counted the old hall", to=root)
    report = await analyse(slack.db.read)
    assert report.figures["tool_errors"]["halves"]["first"] == {"errors": 1, "calls": 1}
    assert section(report, "interventions").rows[0][1:3] == [1, 2]
    assert [row[:3] for row in section(report, "tokens_by_turn").rows] == [["1", 1, 1], ["2", 1, 1]]
