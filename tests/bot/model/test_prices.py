"""What a call costs, and which models count as hosted."""

import pytest

from bot.model.budget import cap_of
from bot.model.names import ModelName, route
from bot.model.prices import cost
from bot.model.profile import is_local
from bot.model.provider import Model, Models, Usage
from bot.settings import Price, Settings

OWN = {"claude-sonnet-5-6": Price(input=0, output=1)}
BOX = "http://192.168.1.20:4000/v1"


@pytest.mark.parametrize(
    ("name", "used", "own", "dollars"),
    [
        ("claude-sonnet-5-6", Usage(1_000, 1_000, 1_000, 1_000), {}, 0.002 + 0.0025 + 0.0001 + 0.01),
        ("claude-sonnet-5-6", Usage(cache_writes=1_000, hour_writes=1_000, searches=2), {}, 0.004 + 0.02),
        ("claude-haiku-4-5-20251001", Usage(1_000, 1_000, 1_000, 1_000), {}, 0.001 + 0.00125 + 0.0001 + 0.005),
        ("claude-haiku-5-5", Usage(fresh=200_000), {}, 5 * 0.02),
        ("gpt-5-mini", Usage(fresh=1_000, output=1_000), {}, 0.00025 + 0.002),
        ("openai/gpt-5-mini", Usage(cache_writes=1_000), {}, 0.00025),
        ("unheard-of", Usage(1_000, 1_000, 1_000, 1_000), {}, 0.008 + 0.01 + 0.0002 + 0.04),
        ("gpt-5-mini", Usage(fresh=1_000, dollars=0.5), {}, 0.5),
        ("claude-sonnet-5-6", Usage(1_000, 1_000, 1_000, 1_000, dollars=0.5), OWN, 0.001),
    ],
)
def test_a_calls_cost(name, used, own, dollars):
    assert cost(Model(None, name, provider_name="box"), used, own) == pytest.approx(dollars)


@pytest.mark.parametrize(
    ("name", "table", "prices", "is_on_own_machines"),
    [
        ("qwen3:8b", {}, {}, True),
        ("deepseek-r1:8b", {}, {}, True),
        ("openai/gpt-oss-20b", {}, {}, True),
        ("qwen3:8b", {"key": "k"}, {}, False),
        ("qwen3:8b", {}, {"box/qwen3:8b": {"input": 1, "output": 1}}, False),
        ("claude-sonnet-5-6", {}, {}, False),
        ("openai/gpt-5-mini", {}, {}, False),
        ("gpt-oss:120b-cloud", {}, {}, False),
        ("glm:cloud", {}, {}, False),
        ("gpt-5-mini", {"key": "k", "local": True}, {}, True),
    ],
)
def test_what_counts_as_local_at_a_private_address(name, table, prices, is_on_own_machines):
    settings = Settings(providers={"box": {"url": BOX, **table}}, prices=prices)
    assert is_local(settings, ModelName("box", name)) is is_on_own_machines


def test_a_key_gives_a_channels_own_server_no_hosted_helper_or_fallback():
    hosted = {"anthropic_api_key": "k", "helper_model": "claude-haiku-5-5", "fallback_model": "claude-opus-5-6"}
    settings = Settings(providers={"box": {"url": BOX, "key": "k"}}, channels={"C1": {"model": "box/m"}}, **hosted)
    assert route(settings, settings.channels["C1"]) == (("box", "m"), ("box", "m"), None)


def test_a_local_helper_never_falls_back_to_a_hosted_model():
    local, other, hosted = Model(None, "a", is_local=True), Model(None, "b", is_local=True), Model(None, "c")
    assert Models(local, local, hosted).helper_fallback is None
    assert Models(local, local, other).helper_fallback is other


def test_the_installations_cap_is_twice_a_workspaces_unless_it_is_set():
    settings = Settings(workspace_daily_cap=7, monthly_cap=0)
    assert (cap_of(settings, "installation", "daily"), cap_of(settings, "installation", "monthly")) == (14, 0)
