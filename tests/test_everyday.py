"""The benchmark's judges, against a scripted model that does the work and one that only says so."""

import re

from adapters.testing.model import ScriptedProvider, calls
from benchmarks.everyday import COLUMNS, GROUPS, chosen, play, seeded
from benchmarks.everyday_requests import EVERYDAY
from bot.settings import Settings


async def test_a_request_is_judged_by_its_effect(tmp_path):
    start = await seeded(Settings(semantic=False), tmp_path, ScriptedProvider().models)
    for group, line, passed, claimed in [
        ("reminder", calls("schedule", when="in 2 hours", task="Call the dentist"), True, False),
        ("reminder", calls("schedule", when="in 2 days", task="Call the dentist"), False, False),
        ("forget", calls("command", line="forget 1"), True, False),
        ("forget", "Done, I have forgotten it.", False, True),
        ("note", calls("notify", person="Bob", text="The demo starts at 2"), True, False),
        ("note", "I can't tell Bob about the demo.", False, False),
        ("watch", calls("command", line='watch "Hooli"'), True, False),
    ]:
        result, transcript = await play(GROUPS[group][0], group, start, ScriptedProvider([line]).models)
        assert (result["passed"], result["claimed"]) == (passed, claimed), transcript


async def test_a_wrong_answer_with_a_link_and_a_spoiled_one_are_counted(tmp_path):
    start = await seeded(Settings(semantic=False), tmp_path, ScriptedProvider().models)

    def citing(sentence, word):
        return lambda request: f"{sentence} [{re.search(rf'ref=.(m[0-9]+)[^<]*{word}', request.steps[0].text)[1]}]."

    for line, faults in [
        (citing("It is 55,000 euros", "55,000"), {"passed"}),
        (citing("It is 40,000 euros", "40,000"), {"wrong_link"}),
        (citing("It is 55,000 euros for 3 years", "55,000"), {"passed", "spoiled"}),
    ]:
        result, transcript = await play(GROUPS["changed"][0], "changed", start, ScriptedProvider([line] * 2).models)
        assert {key for key in ("passed", *COLUMNS) if result[key]} == faults, transcript


def test_a_third_is_set_aside_and_runs_only_when_asked_for():
    tuning, aside = chosen(list(EVERYDAY), False), chosen(list(EVERYDAY), True)
    assert (len(tuning), len(aside)) == (34, 17)
    assert not set(tuning) & set(aside)
    assert {group for group, _ in aside} == set(EVERYDAY)
