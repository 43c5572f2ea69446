"""Baton's core promises, with its model behind Chat Completions and behind the Responses API."""

import asyncio

import pytest

from tests.bot.model.servers import ChatWire, ResponsesWire, team_served_by
from tests.standins.chat_completions import refusal
from tests.standins.model import prose
from tests.team import numbers_in
from tests.worlds.base import until


@pytest.fixture(params=[ChatWire, ResponsesWire])
async def served(request, tmp_path, database_url):
    async with team_served_by(request.param(), tmp_path / "home", database_url=database_url) as team:
        yield team


async def test_threads_stay_apart_and_an_aside_gets_no_answer(served):
    first, other = await served.ask("plan the offsite"), await served.ask("review my patch", by="bob")
    await served.ask("the mascot is a walrus", first)
    await served.ask("branch heron", other, by="bob")
    assert "walrus" not in served.model.prompt
    await served.say("go on", first)
    assert "walrus" in served.model.prompt and "heron" not in served.model.prompt
    await served.say("<@UALICE> lunch?", first, by="bob")
    assert len(served.posts("OK")) == 5


async def test_a_pin_is_remembered_until_it_is_taken_off(served):
    fact = await served.say("staging listens on 6543", by="bob")
    await served.react(fact)
    await served.ask("hello", channel="ops")
    assert "listens on 6543" in served.file() and "listens on 6543" in served.model.prompt
    await served.react(fact, add=False)
    assert "6543" not in numbers_in(served.file())


async def test_a_long_thread_is_handed_off(served):
    await served.restart(handoff_messages=8)
    served.model.script = [served.model.saying(prose(3_000, n)) for n in range(4)]
    root = await served.ask("investigate the slow checkout")
    for n in range(4):
        await served.say(f"part {n}", root)
    assert len(served.posts("Handoff")) == 1
    assert prose(3_000, 0) in served.model.asked[-2] and prose(3_000, 0) not in served.model.prompt


async def test_a_profile_is_reviewed_once_a_quarter(served):
    await served.command("profile add prefers metric units", channel="dm")
    before = len(served.posts("prefers metric units"))
    await served.tick(days=95)
    await served.restart()
    await served.tick()
    assert [post.place.channel for post in served.posts("prefers metric units")[before:]] == ["DALICE"]


async def test_search_gives_only_what_the_place_may_read(served):
    await served.command("remember the merger is codenamed bluefinch", channel="leads")
    await served.ask("my raise is codenamed redstart", channel="dm")
    await served.ask("the launch is codenamed goldcrest", channel="ops")
    served.model.script = [served.model.calling("search_history", {"query": "codenamed"})]
    await served.ask("look it up")
    assert [word in served.model.prompt for word in ("goldcrest", "bluefinch", "redstart")] == [True, False, False]


async def test_a_subagent_and_its_parent_see_none_of_each_others_trail(served):
    model = served.model
    root = await served.ask("parenttrail")
    model.script = [
        model.calling("delegate_task", {"task": "count the replicas"}),
        model.calling("search_history", {"query": "childtrail"}),
        model.saying("Seven replicas."),
    ]
    await served.ask("size the cluster", root)
    assert "parenttrail" not in model.asked[2] and "count the replicas" in model.asked[2]
    assert "Seven replicas." in model.prompt and "childtrail" not in model.prompt


async def test_a_rollback_restores_the_checkpoint(served):
    root = await served.ask("plan alpha")
    await served.command("checkpoint safe", root)
    await served.ask("plan omega", root)
    await served.command("rollback safe", root)
    await served.ask("go on", root)
    assert "plan alpha" in served.model.prompt and "plan omega" not in served.model.prompt


async def test_compression_keeps_identifiers(served):
    await served.restart(context_budget=10_000)
    served.model.usage = None  # so that Baton's own estimate counts
    served.model.script = [served.model.saying(prose(3_000, n)) for n in range(9)]
    root = await served.ask("look into the outage")
    await served.ask("note that INC-48213 and /etc/haproxy/edge.cfg are involved", root)
    for n in range(7):
        await served.ask(prose(1_000, n), root)
    assert served.posts("Compressed") and max(map(len, served.model.asked)) < 10_000 * 4
    assert "INC-48213" in served.model.prompt and "/etc/haproxy/edge.cfg" in served.model.prompt


async def test_an_event_that_comes_again_after_a_restart_is_answered_once(served):
    payloads = served.world.slack.write("hello", "UALICE", "C1", None, True)
    for retry in (0, 2):
        await served.world.deliver(payloads, retry=retry)
        await served.settled()
        await served.restart()
    assert len(served.posts("OK")) == 1


async def test_a_question_outlasts_a_crash(served):
    served.model.script = [never := asyncio.Event()]
    await served.world.say("hello", mention=True)
    await until(lambda: served.model.asked)
    await served.restart()
    never.set()
    await served.settled()
    assert len(served.posts("OK")) == 1 and not served.posts("Late")


async def test_what_was_asked_during_downtime_is_answered(served):
    root = await served.ask("one")
    await served.stop()
    await served.world.stop()
    await served.world.say("two", mention=True)
    await served.world.say("three", thread=root.place)
    await served.restart()
    await until(lambda: len(served.posts("OK")) == 3)


async def test_an_outage_is_waited_out(served):
    served.model.script = [refusal(503, "Overloaded") for _ in range(5)]
    await served.ask("hello")
    assert [post.text for post in served.posts()] == ["OK"]
