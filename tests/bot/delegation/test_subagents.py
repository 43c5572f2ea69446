"""Subagents: what they get, what comes back, and their limits."""

import pytest

from bot.features.delegation import limits
from tests.standins.scripted import Calls, Fails, Raw, Stalls, flat
from tests.worlds.base import until

DELEGATE = Calls("delegate_task", {"task": "count the replicas", "context": "in eu-west"})
SEARCH = Calls("search_history", {"query": "childtrail"})


def is_child(body):
    return "You do one task" in body["system"][0]["text"]


def children(team):
    return [body for body in team.model.asked if is_child(body)]


def names(body):
    return {tool["name"] for tool in body["tools"]}


async def test_a_subagent_gets_memory_but_no_trail_or_profile_and_gives_only_its_result(team):
    await team.slash("profile add prefers tabs")
    await team.slash("remember the port is 6543")
    await team.slash("remember layoffs in May", channel="leads")
    (team.home / "AGENTS.md").write_text("Use metric units.")
    team.model.script = [DELEGATE, SEARCH, "Seven replicas.", "There are seven."]
    root = await team.ask("parenttrail")
    child = children(team)[0]
    assert all(text in flat(child) for text in ("count the replicas", "in eu-west", "6543", "metric units"))
    assert not any(text in flat(child) for text in ("parenttrail", "prefers tabs", "layoffs"))
    assert "search_history" in names(child) and "remember" not in names(child)
    assert "Seven replicas." in team.model.prompt and "childtrail" not in team.model.prompt
    assert "There are seven." in team.last.text and "⏳" not in team.last.text

    opened = await team.press(await team.command("subtask", root), "Open 1")
    assert "childtrail" in opened.text and "Seven replicas." in opened.text
    assert "no such subtask" in (await team.slash("subtask 1", channel="ops")).text
    assert "subtask NUMBER" in (await team.slash("subtask " + "9" * 30)).text


async def test_subagents_run_side_by_side_up_to_a_limit(slack):
    stalls = Stalls("Part", " done.")
    parts = [("delegate_task", {"task": f"part {n}"}) for n in range(limits.AT_ONCE + 1)]
    slack.model.script = [Calls(*parts[0], *parts[1:])]
    slack.model.otherwise = lambda body: stalls if is_child(body) else "All done."
    await slack.world.say("go", mention=True)
    await until(lambda: [p for p in slack.posts("(waiting)") if p.text.count("(step 1)") == limits.AT_ONCE])
    await until(lambda: len(children(slack)) == limits.AT_ONCE)
    stalls.go.set()
    await slack.settled()
    assert slack.model.prompt.count("Part done.") == len(parts)


@pytest.mark.parametrize("instructions_change", [False, True])
async def test_a_restart_resumes_a_subagent_and_repeats_no_finished_one(slack, instructions_change):
    stalls, later = Stalls("Still"), Stalls("Nearly")
    slack.model.script = [DELEGATE, SEARCH, stalls, "Seven replicas.", later, "There are seven."]
    await slack.world.say("go", mention=True)
    await until(lambda: len(slack.model.asked) == 3)
    if instructions_change:
        (slack.home / "AGENTS.md").write_text("Be brief.")
    await slack.restart()
    await until(lambda: len(slack.model.asked) == 5)
    resumed = flat(children(slack)[-1])
    assert "childtrail" in resumed and ('"thinking"' in resumed) != instructions_change
    await slack.restart()
    await slack.settled()
    stalls.go.set(), later.go.set()
    assert len(children(slack)) == 3 and "Seven replicas." in slack.model.prompt
    assert "There are seven." in slack.last.text


async def test_stop_ends_a_subagent_for_good(slack):
    slack.model.script = [DELEGATE, stalls := Stalls("Counting")]
    root = await slack.world.say("go", mention=True)
    await until(lambda: children(slack))
    thread = await slack.db.read.threads.at(root.place)
    assert await slack.db.read.subtasks.running(thread.id) == ["count the replicas"]
    await slack.command("stop", root)
    stalls.go.set()
    await slack.restart()
    assert "stopped" in (await slack.command("subtask", root)).text
    assert await slack.db.read.subtasks.running(thread.id) == [] and len(children(slack)) == 1


async def test_at_its_last_step_a_subagent_is_asked_for_what_it_has(slack):
    slack.model.script = [DELEGATE, *[SEARCH] * (limits.STEPS - 1), "At least five."]
    await slack.ask("go")
    assert ["reached a limit" in flat(body) for body in children(slack)] == [False] * (limits.STEPS - 1) + [True]
    assert "out of steps" in slack.model.prompt and "At least five." in slack.model.prompt


async def test_a_subagent_keeps_to_the_request_budget(slack):
    def wordy(body):
        call = {"type": "tool_use", "id": f"t{len(slack.model.asked)}", "name": "search_history"}
        return Raw([call | {"input": {"query": "word " * 6_000}}], "tool_use")

    slack.model.script = [DELEGATE]
    slack.model.otherwise = lambda body: wordy(body) if is_child(body) else "Done."
    await slack.ask("go")
    assert "out of room" in slack.model.prompt
    assert max(sum(request["usage"].values()) for request in slack.model.requests) <= 40_000


async def test_a_subagent_out_of_time_gives_what_it_had_written(slack, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 2)
    slack.model.script = [DELEGATE, stalls := Stalls("Three so far")]
    await slack.ask("go")
    stalls.go.set()
    assert "out of time" in slack.model.prompt and "Three so far" in slack.model.prompt


async def test_a_tree_shares_one_allowance_and_has_a_depth(slack):
    await slack.restart(prices={"claude-sonnet-5-6": {"input": 0, "output": 1e6}})  # a dollar a token
    caps = [f"{who}_{span}_cap" for who in ("person", "channel", "workspace") for span in ("daily", "monthly")]
    await slack.restart(**dict.fromkeys(caps, 1e6))
    slack.model.script = [DELEGATE, DELEGATE]
    root = await slack.ask("go")
    assert len(children(slack)) == 1 and "spending limit" in slack.model.prompt
    assert (await slack.command("subtask", root)).text.count("spending limit") == 2

    await slack.restart(prices={})
    slack.model.script = [DELEGATE, DELEGATE, "Inner.", "Outer."]
    await slack.ask("again")
    inner, outer = children(slack)[-2:]
    assert "delegate_task" in names(outer) - names(inner) and "search_history" in names(inner)
    assert "Outer." in slack.model.prompt and "Inner." not in slack.model.prompt


@pytest.mark.parametrize("reply", [Fails(400, "invalid_request_error"), Raw([], "refusal")])
async def test_a_subagent_that_fails_is_an_error_and_the_turn_goes_on(slack, reply):
    slack.model.script = [DELEGATE, reply, "I could not count them."]
    await slack.ask("go")
    assert '"is_error": true' in slack.model.prompt and "could not count" in slack.last.text


async def test_each_tool_can_be_switched_off(slack):
    await slack.restart(channels={"C2": {"tools_off": "delegation, web, code, files"}})
    ours = {"delegate_task", "web", "run_code", "read_pdf"}
    await slack.ask("hello")
    assert ours <= names(slack.model.asked[-1])
    await slack.ask("hello", channel="ops")
    assert not ours & names(slack.model.asked[-1])
