"""What a failure costs, who steps in, and what people and the log are told."""

import asyncio

import pytest
from structlog.testing import capture_logs

from adapters.models.configured import open_models
from bot.model.client import BilledTo, ModelClient
from storage.places import Place
from tests.bot.model.servers import Verdict, side_calls
from tests.standins.chat_completions import CUT, chunk, refusal, saying
from tests.standins.scripted import Stalls

HOSTED = {"model": "openai/big", "openai_api_key": "k"}


async def test_a_reply_that_keeps_breaking_off_is_bought_three_times(world):
    world.box.gate = lambda body: [chunk(content="Half"), CUT] if body.get("tools") else None
    async with world.chat(**HOSTED) as chat:
        await chat.ask("hello")
        assert "broke off 3 times" in chat.last.text
    assert sum("tools" in body for body in world.box.bodies) == 3


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (403, "Key limit exceeded (monthly limit)"),
        (404, "No such model"),
        (400, "The model `big` has been decommissioned"),
        (500, "model requires more system memory (21 GiB) than is available"),
    ],
)
async def test_the_fallback_answers_for_a_model_that_cannot(world, status, words):
    world.box.gate = lambda body: refusal(status, words)
    async with world.chat(fallback_model="claude-opus-5-6", **HOSTED) as chat:
        await chat.ask("hello")
        assert chat.last.text.startswith("Answer 1.") and not world.clock.waits
        assert status == 404 or words in chat.last.text


@pytest.mark.parametrize("words", ["it needs 21 GiB of memory", "runner 21 GiB has gone"])
async def test_the_servers_reason_reaches_the_thread_and_the_log(world, words):
    world.box.gate = lambda body: refusal(500, words)
    async with world.chat(model="openai/big") as chat:
        with capture_logs() as logs:
            await chat.ask("hello")
        assert "21 GiB" in chat.last.text and "21 GiB" in str(logs)


async def test_an_error_that_quotes_the_prompt_is_logged_without_it(world):
    world.box.gate = lambda body: refusal(422, "Unexpected input: the walrus plan\\nleaks. Bad value 'heron'")
    async with world.chat(model="openai/big") as chat:
        with capture_logs() as logs:
            await chat.ask("the walrus plan\nleaks to a heron")
    assert "Unexpected input" in str(logs) and not any(word in str(logs) for word in ("walrus", "leaks", "heron"))


async def test_the_helper_has_a_fallback_and_rests_after_failing(world):
    world.claude.side_calls_fail = True
    world.box.script = [saying('{"is_good": true}')] * 2
    async with side_calls(world, fallback_model="openai/spare") as side:
        assert [await side(), await side()] == [Verdict(is_good=True)] * 2
    assert len(world.claude.side_calls) == 1


async def test_a_side_call_keeps_its_deadline_and_its_window(world):
    more = {"model": "openai/small", "providers": {"openai": {"window": 4_096}}}
    async with world.chat(**more) as chat, open_models(settings := world.settings(**more)) as models:
        client = ModelClient(models, chat.baton.db, settings, world.clock)
        billed_to = BilledTo(Place("memory", "general"), "alice", "test")
        assert await client.ask_helper("Judge it.", "word " * 5_000, Verdict, billed_to) is None
        assert not world.box.bodies
        world.box.script = [never := asyncio.Event()]
        assert await client.ask_helper("Judge it.", "Text", Verdict, billed_to, seconds=0.1) is None
        never.set()


async def test_a_model_that_refuses_to_reason_little_keeps_its_schema(world):
    world.box.gate = lambda body: refusal(400, "No") if "reasoning_effort" in body else saying('{"is_good": true}')
    async with side_calls(world, model="openai/small") as side:
        assert [await side(), await side()] == [Verdict(is_good=True)] * 2
    assert len(world.box.bodies) == 3 and "response_format" in world.box.bodies[-1]


async def test_all_workspaces_together_have_a_cap(world):
    world.box.usage["cost"] = 0.6
    world.box.gate = lambda body: saying('{"is_good": true}')
    more = {"workspace_daily_cap": 0.5, **HOSTED}
    async with world.chat(**more) as chat, open_models(settings := world.settings(**more)) as models:
        client = ModelClient(models, chat.baton.db, settings, world.clock)
        for workspace in ("one", "two"):
            assert await client.ask_helper("Judge.", "Text", Verdict, BilledTo(Place(workspace, "c"), "al", "test"))
        await chat.ask("hello")
        assert "whole installation" in chat.last.text and "BATON_DAILY_CAP" in chat.last.text


async def test_a_stalled_stream_gives_way_and_a_stalled_fallback_is_asked_again(world, monkeypatch):
    monkeypatch.setattr("bot.model.waiting.SILENCE_SECONDS", 0.3)
    monkeypatch.setattr("bot.model.waiting.QUICK_SECONDS", 0.2)
    world.box.script = [never := asyncio.Event()]
    world.claude.script = [stall := Stalls("Half"), "Whole."]
    async with world.chat(fallback_model="claude-opus-5-6", **HOSTED) as chat:
        await chat.ask("hello")
        never.set()
        stall.go.set()
        assert chat.last.text.startswith("Whole.")
