"""`baton doctor --live`, through the real SDKs."""

import asyncio
import json

import pytest

from adapters.cli.doctor import live_platform
from adapters.cli.doctor.live import plan_of, try_live
from adapters.cli.doctor.main import doctor
from adapters.discord.platform import DiscordPlatform
from adapters.slack.platform import SlackPlatform
from bot.settings import Settings
from tests.standins.discord import CHANNEL, discord_standin
from tests.standins.model import error
from tests.standins.scripted import Calls, scripted_model
from tests.standins.slack import APP_TOKEN, BOT_TOKEN
from tests.worlds.base import until
from tests.worlds.slack import slack_world

STEPS = [
    "post",
    "event",
    "thread",
    "stream",
    "edit",
    "buttons",
    "reaction",
    "status",
    "upload",
    "download",
    "history",
    "clean-up",
]
MODEL_STEPS = ["Model tool call", "Model schema", "Model cache", "Model image"]
KEY = "sk-planted-key"


def able(body):
    return Calls("look_up", {"question": "port"}) if body.get("tools") else "Blue, SAID-BY-MODEL"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    for platform in (SlackPlatform, DiscordPlatform):
        monkeypatch.setattr(platform, "stream_interval", 0)


@pytest.fixture
async def model():
    async with scripted_model() as made:
        made.otherwise = able
        yield made


@pytest.fixture
async def office():
    async with slack_world() as world:
        world.slack.retracted = True
        yield world.slack


@pytest.fixture
def settings(tmp_path, model):
    def make(slack=None, **more):
        tokens = {"slack_bot_token": BOT_TOKEN, "slack_app_token": APP_TOKEN} if slack else {}
        address = {"slack_api_url": f"{slack.url}/slack/"} if slack else {}
        models = dict.fromkeys(("model", "helper_model"), "claude-haiku-5-5")
        return Settings(
            home=tmp_path, anthropic_api_key=KEY, anthropic_base_url=model.url, **models | tokens | address | more
        )

    return make


def report(capsys):
    """By check, its verdict and its text."""
    out = capsys.readouterr().out
    assert not any(secret in out for secret in (KEY, BOT_TOKEN, APP_TOKEN, "SAID-BY"))
    return {
        line[8:27].strip(): (line[:8].strip(), line[27:]) for line in out.splitlines() if line[:2] in ("ok", "no", "FA")
    }


def unwell(found):
    return {name: verdict for name, (verdict, _) in found.items() if verdict != "ok"}


async def test_a_sound_slack_passes_within_the_plan_and_is_left_as_it_was(office, model, settings, capsys):
    office.write("SAID-BY-ALICE", mention=False)
    before = dict(office.messages)
    assert await try_live(settings(office), ["#general"]) == 0
    found = report(capsys)
    assert list(found) == [*(f"Slack {step}" for step in STEPS), *MODEL_STEPS] and not unwell(found)
    assert (office.messages, office.files, set(office.statuses.values())) == (before, {}, {""})
    assert (len(office.called("chat.postMessage")), len(model.requests)) == (4, 5)
    plan = plan_of(settings(office), ["#general"])
    assert (
        "four messages and a small file in #general" in plan
        and "5 calls to each of claude-haiku-5-5, for at most $0.01" in plan
    )
    assert sum(len(json.dumps(each["body"])) for each in model.requests) / 2.5 < 20_000


async def test_a_sound_discord_passes_and_keeps_its_commands(settings, capsys):
    async with discord_standin() as standin:
        standin.commands = ["as they were"]
        assert await try_live(settings(**standin.settings), [CHANNEL]) == 0
    found = report(capsys)
    assert list(found)[: len(STEPS)] == [f"Discord {step}" for step in STEPS] and not unwell(found)
    assert (standin.messages, standin.commands) == ([], ["as they were"])
    assert [each["thread_metadata"]["archived"] for each in standin.channels.values() if each["type"] == 11] == [True]


async def test_each_fault_gets_its_own_line_and_fix(office, model, settings, capsys, monkeypatch):
    monkeypatch.setattr(live_platform, "WAIT_SECONDS", 0.5)
    office.retracted, office.refused_blocks = False, {"actions"}
    office.faults = {
        "reactions.add": ["missing_scope"],
        "assistant.threads.setStatus": ["method_deprecated"],
        "files.getUploadURLExternal": ["missing_scope"],
    }
    model.otherwise, model.side["Sum"] = "SAID-BY-MODEL", "SAID-BY-MODEL"
    monkeypatch.setattr("tests.standins.model.CACHE_MINIMUM", 10**9)
    assert await try_live(settings(office), ["C1"]) == 7
    found = report(capsys)
    assert unwell(found) == {
        **dict.fromkeys(("Slack event", "Slack reaction", "Slack upload", *MODEL_STEPS), "FAILED"),
        **dict.fromkeys(("Slack buttons", "Slack status", "Slack download"), "note"),
    }
    assert "reactions:write" in found["Slack reaction"][1] and 'add "images" to `cannot`' in found["Model image"][1]
    assert office.posts() == []


@pytest.mark.parametrize(("channels", "expected"), [([], {}), (["#nowhere"], {"Channel": "FAILED"})])
async def test_nothing_is_posted_where_nobody_asked(office, settings, capsys, channels, expected):
    await try_live(settings(office), channels)
    assert unwell(report(capsys)) == {"Slack": "note", **expected} and not office.called("chat.postMessage")


async def test_an_interruption_cleans_up_and_nobodys_event_is_taken(office, settings, monkeypatch):
    monkeypatch.setattr(SlackPlatform, "stream_interval", 60)
    running = asyncio.create_task(try_live(settings(office), ["C1"]))
    await until(lambda: len(office.posts()) == 3)
    theirs = await office.deliver(office.write("a question"))
    [own] = await office.deliver([office.wrap(office.posts()[0])])
    await until(lambda: own in office.acks)
    running.cancel()
    await asyncio.gather(running, return_exceptions=True)
    assert office.posts() == [] and not office.acks.keys() & theirs


@pytest.mark.parametrize("typed", ["n\n", "\n", ""])
def test_saying_no_or_nothing_starts_nothing(typed, monkeypatch, capsys, tmp_path):
    async def sound():
        return 0

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BATON_HOME", str(tmp_path))
    monkeypatch.setattr("adapters.cli.doctor.checks.examine", sound)
    monkeypatch.setattr("adapters.cli.doctor.main.configure_logs", lambda level: None)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("sys.stdin.readline", lambda: typed)
    with pytest.raises(SystemExit, match="nothing was posted or spent"):
        doctor(live=True, channel=("ops",))
    assert "a small file in ops" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="go with --live"):
        doctor(channel=("ops",))


async def test_a_refused_key_is_one_failure_with_its_cause(model, settings, capsys):
    model.refuses = lambda request: error(401, "authentication_error", "invalid x-api-key")
    assert await try_live(settings(helper_model="claude-opus-5-6"), []) == 1
    out = capsys.readouterr().out
    assert "does not accept ANTHROPIC_API_KEY" in out and "cannot" not in out


async def test_both_platforms_are_tried_when_their_channels_have_one_name(office, settings, capsys):
    async with discord_standin() as standin:
        assert await try_live(settings(office, **standin.settings), ["general"]) == 0
    assert {"Slack post", "Discord post"} <= report(capsys).keys()


async def test_piped_live_checks_spend_nothing_without_yes(baton, model):
    ran = await baton("doctor", "--live", ANTHROPIC_API_KEY=KEY, ANTHROPIC_BASE_URL=model.url)
    assert ran.returncode == 1 and "--yes" in ran.stderr and not model.requests
