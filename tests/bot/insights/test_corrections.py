import random
import re

import pytest

from bot.features.insights.corrections import corrections, ended_well, worked
from bot.features.insights.labelling import Corrections
from bot.features.insights.measures.guidance import HabitComparison
from bot.features.insights.session import Role, Session, SessionMessage

ANSWER, DISLIKED = SessionMessage(Role.ASSISTANT), SessionMessage(Role.ASSISTANT, signals=("thumbs down",))
FAILURE, SUCCESS = (SessionMessage(Role.TOOL, results=(("book", failed),)) for failed in (True, False))


def session(*moments, closed=False):
    labels = {"that's wrong": "bare no", "nope": "bare no", "I meant the other one": "gives the right value"}
    messages = [SessionMessage(Role.PERSON, m, label=labels.get(m)) if isinstance(m, str) else m for m in moments]
    return Session("w", "c", 0, messages, closed=closed)


def test_words_that_the_helper_has_not_labelled_are_no_correction():
    assert corrections(session("go", ANSWER, "No, you forgot the index")) == [None] * 3


def test_words_count_only_after_an_answer_and_signals_count_too():
    found = corrections(session("that's wrong", DISLIKED, "that's wrong"))
    assert [each and each.kinds for each in found] == [None, ("thumbs down",), ("bare no",)]


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ([], None),
        ([ANSWER], None),
        ([ANSWER, "thanks"], True),
        ([ANSWER, "that's wrong"], False),
        ([DISLIKED], False),
        (["I meant the other one", ANSWER, "thanks"], True),
        ([ANSWER, "ok", ANSWER, "next", ANSWER, "nope"], True),
    ],
)
def test_whether_a_correction_worked(rest, expected):
    talk = session("go", ANSWER, "nope", *rest)
    assert worked(talk, corrections(talk), 2) is expected


@pytest.mark.parametrize(
    ("talk", "expected"),
    [
        (session("go"), False),
        (session("go", ANSWER), True),
        (session("go", DISLIKED, closed=True), False),
        (session("go", ANSWER, "nope"), False),
        (session("go", ANSWER, "nope", ANSWER), False),
        (session("go", ANSWER, "nope", ANSWER, closed=True), True),
        (session("go", ANSWER, "nope", ANSWER, "thanks"), True),
        (session("go", ANSWER, FAILURE, ANSWER), False),
        (session("go", ANSWER, FAILURE, ANSWER, SUCCESS, ANSWER), True),
    ],
)
def test_ending_well(talk, expected):
    assert ended_well(talk, corrections(talk)) is expected


def mined(count, with_goal, without):
    miner, chance = HabitComparison(), random.Random(1)
    for number in range(count):
        opening, rate = ("Goal: ship it", with_goal) if number % 2 else ("ship it", without)
        talk = session(opening, ANSWER if chance.random() < rate else DISLIKED)
        miner.add(talk, corrections(talk))
    return miner.sections()[0]


def test_a_planted_habit_is_found_and_called_association():
    section = mined(600, 0.8, 0.5)
    assert section.rows[0][-1].low < 0.3 < section.rows[0][-1].high
    assert "more often with “states a goal”" in section.finding and "not cause" in section.finding


def test_nothing_is_claimed_without_an_effect_or_with_little_data():
    assert mined(600, 0.6, 0.6).finding.startswith("No habit")
    few = mined(30, 1, 0)
    assert few.finding.startswith("Too little data") and few.rows[0][-1].value is None


async def test_the_helper_labels_a_session_and_code_checks_its_quotes(chat):
    def verdict(request):
        first, second = re.findall(r'<message id="(\d+)"', request.steps[0].content[0].text)
        proposed = [(first, "falsche Port"), (second, "never written")]
        return Corrections(corrections=[{"message": n, "quote": q, "kind": "names the mistake"} for n, q in proposed])

    chat.model.side[Corrections] = verdict
    root = await chat.ask("Welcher Port?")
    await chat.ask("Das ist der falsche Port", root)
    await chat.ask("the build is still red", root)
    await chat.ask("!done", root)
    assert list((await chat.baton.db.read.corrections.of(list(range(20)))).values()) == ["names the mistake", ""]
