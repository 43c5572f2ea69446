"""The fallback, a model for each channel and the caps, between a loopback Claude and a Chat Completions server."""

import asyncio
import json

import pytest

from adapters.cli.doctor import models as doctor
from adapters.testing.platform import MemoryPlatform
from bot.errors import SetupError
from bot.events import ChannelChange
from bot.model.abilities import fit_to_model
from bot.model.names import named_models, route
from bot.model.prices import price_in_words
from bot.model.provider import Model, Request
from bot.platform import Unavailable
from bot.settings import Settings
from storage.conversation.steps import Media, Step, Text, user_step
from storage.errors import StorageTrouble
from storage.places import Place
from storage.usage import ModelCalls
from tests.bot.model.servers import Verdict, side_calls
from tests.standins.chat_completions import calling, refusal, saying
from tests.standins.model import error
from tests.standins.scripted import Calls, Fails, Stalls, flat

BUSY = Fails(529, "overloaded_error")


async def test_a_thread_moves_to_the_fallback_and_back_and_is_told_once(world):
    claude, box = world.claude, world.box
    async with world.chat(fallback_model="openai/spare") as chat:
        claude.script = [Calls("search_history", {"query": "walrus"}), "First."]
        root = await chat.ask("one")
        claude.otherwise = BUSY
        box.script = [
            calling("search_history", '{"query": '),
            calling("search_history", {"query": "x"}),
            saying("2nd."),
        ]
        await chat.ask("two", root)
        assert chat.last.text.startswith("2nd.") and "`openai/spare` answers" in chat.last.text
        assert all(word in json.dumps(box.bodies[-1]) for word in ("walrus", "First.", "not a valid JSON"))
        assert sum(world.clock.waits) <= 1
        await chat.ask("three", root)
        assert chat.last.text == "OK"
        claude.otherwise = "Mine."
        await chat.ask("four", root)
        assert chat.last.text == "Mine.\n\n_`claude-sonnet-5-6` is back._" and "2nd." in claude.prompt
        await chat.ask("five", root)
        assert chat.last.text == "Mine." and not claude.refused


async def test_one_error_is_no_outage_but_no_credit_is(world):
    async with world.chat(fallback_model="openai/spare") as chat:
        world.claude.script = [BUSY, "Mine."]
        await chat.ask("one")
        assert chat.last.text == "Mine." and not world.box.bodies
        world.claude.refuses = lambda _: error(400, "invalid_request_error", "Your credit balance is too low")
        await chat.ask("two")
        assert chat.last.text.startswith("OK")
        world.box.script = [refusal(401, "Bad key")]
        await chat.ask("three")
        assert "out of credit" in chat.last.text and "OPENAI_API_KEY" in chat.last.text


async def test_a_silent_model_gives_way_and_rests(world, monkeypatch):
    monkeypatch.setattr("bot.model.waiting.SILENCE_SECONDS", 0.3)
    monkeypatch.setattr("bot.model.waiting.QUICK_SECONDS", 0.2)
    async with world.chat(fallback_model="openai/spare") as chat:
        world.claude.script = [stall := Stalls("Half")]
        root = await chat.ask("one")
        stall.go.set()
        assert chat.last.text.startswith("OK")
        monkeypatch.undo()
        await chat.ask("two", root)
        assert chat.last.text == "OK"
        world.clock.passed += 61
        await chat.ask("three", root)
        assert "is back" in chat.last.text


async def test_the_deadline_counts_the_time_that_attempts_take(world):
    def slowly(_):
        world.clock.passed += 250
        return BUSY

    async with world.chat() as chat:
        world.claude.otherwise = slowly
        await chat.ask("one")
        assert len(world.claude.asked) == 3 and "busy or out of reach" in chat.last.text


async def test_setting_the_clock_does_not_bring_the_deadline(world):
    def busy_once(_):
        world.clock.ahead += 3_600
        world.claude.otherwise = answering
        return BUSY

    async with world.chat() as chat:
        answering, world.claude.otherwise = world.claude.otherwise, busy_once
        await chat.ask("one")
        assert len(world.claude.asked) == 2 and "busy" not in chat.last.text


async def test_a_server_that_never_answers_is_mentioned_and_given_up_on(world, monkeypatch):
    for name, seconds in {"DEADLINE": 0.5, "SILENCE": 0.1, "MENTION": 0.01}.items():
        monkeypatch.setattr(f"bot.model.waiting.{name}_SECONDS", seconds)
    mentions = []
    monkeypatch.setattr("bot.conversation.turn._TurnTask.on_wait", lambda *_: mentions.append(1))
    async with world.chat(model="openai/big", providers={"openai": {"local": False}}) as chat:
        world.box.script = [never := asyncio.Event()]
        await chat.ask("one")
        never.set()
        assert mentions and "busy or out of reach" in chat.last.text


async def test_refused_thinking_gets_one_retry_without_it(world):
    refused = Fails(400, "invalid_signature_in_thinking_block")
    async with world.chat() as chat:
        root = await chat.ask("one")
        world.claude.script = [refused]
        await chat.ask("two", root)
        assert chat.last.text == "Answer 3." and '"thinking"' not in world.claude.prompt
        await chat.ask("three", root)
        assert chat.last.text == "Answer 4." and not world.claude.refused
        world.claude.script = [refused, refused]
        await chat.ask("four", root)
        assert "I couldn't answer" in chat.last.text


async def test_a_local_channel_sends_nothing_elsewhere_and_trips_no_cap(world):
    tables = {"lab": {"model": "openai/small"}}
    more = {"helper_model": "claude-haiku-4-5", "fallback_model": "claude-opus-5-6", "workspace_daily_cap": 0}
    async with world.chat(channels=tables, **more) as chat:
        world.box.script = [refusal(503, "Loading") for _ in range(3)]
        root = await chat.ask("I prefer short answers", channel="lab")
        assert chat.last.text == "OK"
        offered = {tool["function"]["name"] for body in world.box.bodies for tool in body.get("tools", ())}
        assert "search_history" in offered and offered.isdisjoint(["web", "run_code", "read_pdf"])
        await chat.say("!status", root)
        assert all(words in chat.last.text for words in ("openai/small", "cannot search the web", "costs nothing"))
        await chat.say("!done", root)
        assert any("response_format" in body for body in world.box.bodies)
        assert not world.claude.asked and not world.claude.side_calls
        await chat.ask("hello")
        assert "spending cap" in chat.last.text


async def test_an_admin_picks_a_model_and_nothing_replaces_it_unasked(world):
    offered = {"providers": {"openai": {"models": ["vendor/big:8b"]}}}
    async with world.chat(**offered) as chat:
        for line, by, words in [
            ("!model", "alice", "pick `claude-haiku-5-5`, `openai/vendor/big:8b`"),
            ("!model big", "alice", "Only an admin"),
            ("!model gpt", "root", "I have no model"),
            ("!model claude", "root", "Give the whole name"),
            ("!model big", "root", "now uses `openai/vendor/big:8b`"),
        ]:
            await chat.ask(line, by=by)
            assert words in chat.last.text
        await chat.ask("here")
        await chat.ask("there", channel="other")
        assert "there" not in flat(world.box.bodies[0]["messages"][-1]) and len(world.claude.asked) == 1
    async with world.chat() as chat:
        await chat.ask("a new question", to=await chat.say("after a restart", channel="other"))
        for _ in range(20):
            chat.platform.write("filler, so that message ids are new", "alice", "other")
        await chat.ask("secret")
        assert "no longer set up" in chat.last.text and "secret" not in flat(world.claude.asked)
        await chat.ask("!model default", by="root")
        await chat.ask("public")
        assert "public" in world.claude.prompt


@pytest.fixture(params=["by a table", "by an admin"])
async def lab(request, world, monkeypatch):
    """A chat whose channel `lab` is on a local model, and holds the channel `inner`."""

    async def parent(_, channel):
        if channel == "lost":
            raise Unavailable("no answer")
        return "lab" if channel == "inner" else ""

    monkeypatch.setattr(MemoryPlatform, "parent", parent, raising=False)
    tables = {"lab": {"model": "openai/small"}} if request.param == "by a table" else {}
    more = {"providers": {"openai": {"models": ["small"]}}, "fallback_model": "claude-opus-5-6"}
    async with world.chat(channels=tables, **more) as chat:
        if not tables:
            await chat.ask("!model small", by="root", channel="lab")
        yield chat


async def test_a_private_thread_takes_the_model_of_its_channel(world, lab):
    root = await lab.ask("a secret", channel="inner")
    await lab.say("!done", root)
    await lab.ask("another secret", channel="lost")
    assert "couldn't look up which channel" in lab.last.text
    assert len(world.box.bodies) > 1 and not world.claude.asked and not world.claude.side_calls
    await lab.ask("!model sonnet", by="root", channel="inner")
    assert "It is not local" in lab.last.text
    await lab.ask("!model default", by="root", channel="inner")
    assert "now uses `openai/small`" in lab.last.text
    await lab.ask("no secret")
    assert len(world.claude.asked) == 1


async def test_a_channel_keeps_its_model_under_a_new_id(world, lab):
    await lab.deliver(ChannelChange(Place(lab.platform.workspace, "lab2"), "1", former_id="lab"))
    await lab.ask("a secret", channel="lab2")
    await lab.ask("!model small", by="root", channel="other")  # which reads the stored choices again
    await lab.ask("another secret", channel="lab2")
    assert "another secret" in json.dumps(world.box.bodies) and not world.claude.asked


async def test_a_side_call_waits_until_its_bill_is_stored(world, monkeypatch):
    add, tried = ModelCalls.add, []

    async def third_time(self, call):
        tried.append(call)
        if len(tried) < 3:
            raise StorageTrouble("the disk is full")
        await add(self, call)

    monkeypatch.setattr(ModelCalls, "add", third_time)
    world.box.script = [saying('Sure:\n```json\n{"is_good": true}\n```')]  # it ignores the schema
    async with side_calls(world, model="openai/small") as side:
        assert await side() == Verdict(is_good=True)
    assert [call.output_tokens for call in tried] == [7] * 3 and len(world.box.bodies) == 1


async def test_a_refused_schema_is_asked_for_in_words(world):
    refusals = [error(400, "invalid_request_error", "output_config: Extra inputs are not permitted") for _ in range(2)]
    world.claude.refuses, world.claude.otherwise = lambda _: refusals and refusals.pop(), '{"is_good": true}'
    async with side_calls(world) as side:
        assert await side() == Verdict(is_good=True)
        assert await side() == Verdict(is_good=True)
    assert len(world.claude.asked) == 2
    for body in world.claude.asked:
        assert "output_config" not in body and "is_good" in json.dumps(body["system"])


async def test_turns_that_start_together_cannot_all_pass_one_cap(world):
    prices = {"claude-sonnet-5-6": {"input": 0, "output": 1e5}}  # an answer costs about a dollar
    async with world.chat(prices=prices, workspace_daily_cap=1.5) as chat:
        await asyncio.gather(*(chat.ask("hello", by=f"person{n}") for n in range(8)))
        assert len(world.claude.asked) == 2
        assert sum("is used up" in post.text for post in chat.platform.posts.values()) == 6


async def test_doctor_names_limits_prices_windows_and_unknown_models(world):
    settings = world.settings(
        model="openai/vendor/big:8b", fallback_model="openai/typo", providers={"openai": {"local": False}}
    )
    found = {title: await check for title, check in doctor.checks(settings).items()}
    assert list(found) == ["Model", "Fallback"] and "BATON_FALLBACK_MODEL" in found["Fallback"].text
    assert all(words in found["Model"].text for words in ("cannot search", "price is unknown", "32,000 tokens"))


KEY, BOX = {"anthropic_api_key": "k"}, {"providers": {"box": {"url": "http://gpu-box:11434/v1"}}}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (KEY, "claude-sonnet-5-6 claude-haiku-5-5 None"),
        ({"openai_api_key": "k", "model": "openai/a/b:8b"}, "openai/a/b:8b openai/a/b:8b None"),
        ({"openai_api_key": "k", "local_model": "a/b"}, "local/a/b local/a/b None"),
        (
            KEY | {"anthropic_base_url": "https://gateway.example", "model": "anthropic/a/b"},
            "a/b claude-haiku-5-5 None",
        ),
        (KEY | BOX | {"model": "box/m", "fallback_model": "claude-x"}, "box/m box/m claude-x"),
        (KEY | BOX | {"fallback_model": "claude-x", "channels": {"C1": {"model": "box/m"}}}, "box/m box/m None"),
        (KEY | BOX | {"channels": {"C1": {"model": "box/m", "fallback_model": "claude-x"}}}, "box/m box/m claude-x"),
    ],
)
def test_the_models_of_a_channel(given, expected):
    settings = Settings(**given)
    assert " ".join(map(str, route(settings, settings.channels.get("C1")))) == expected


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"model": "olama/x"}, "BATON_MODEL is not valid"),
        ({"model": "gpt-4o", "openai_api_key": "k"}, "Write openai/gpt-4o"),
        ({"model": "openai/x"}, "needs OPENAI_API_KEY"),
        ({"fallback_model": "claude-x"}, "needs ANTHROPIC_API_KEY"),
        ({"model": "box/x", "providers": {"box": {"key": "k"}}}, "providers.box.url"),
    ],
)
def test_a_model_that_cannot_be_reached_is_refused_at_the_start(given, words):
    with pytest.raises(SetupError, match=words):
        named_models(Settings(**given))


@pytest.mark.parametrize(
    ("provider", "name", "is_known"),
    [
        ("bedrock", "global.anthropic.claude-haiku-4-5-20251001-v1:0", True),
        ("vertex", "claude-haiku-4-5@20251001", True),
        ("openai", "anthropic/claude-sonnet-5.6", True),
        ("anthropic", "claude-ballad-9", False),
        ("openai", "vendor/big", False),
    ],
)
def test_claudes_price_is_found_under_each_hosts_name(provider, name, is_known):
    assert ("unknown" not in price_in_words(Model(None, name, provider_name=provider), {})) == is_known


def test_a_request_is_fitted_to_a_smaller_model():
    old = [user_step("old " * 3_000), Step("assistant", [Text("Yes.")])]
    files = [Media("application/pdf", "AAAA", 10, text="The terms."), Media("image/png", "BBBB", 10)]
    small = Model(None, "small", 2_048, cannot=frozenset(["pdfs"]))
    request = fit_to_model(Request([], [*old, Step("user", files)], estimate=3_100), small)
    assert request.steps == [Step("user", [Text("The terms."), files[1]])] and request.max_tokens <= 2_048
