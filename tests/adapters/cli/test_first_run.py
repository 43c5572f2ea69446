"""What a newcomer meets: settings that are nearly right, the made-up team, and `doctor` on a fresh app."""

import json
import os

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.cli.doctor import services
from adapters.cli.doctor.address import is_dead_end
from adapters.cli.ignored import near_misses, unused_model_settings
from bot.config import load_settings, without_paste_marks
from bot.errors import SetupError
from bot.settings import ProviderSettings, Settings
from tests.standins.scripted import scripted_model
from tests.standins.slack import APP_TOKEN, BOT_TOKEN
from tests.worlds.slack import slack_world


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("BATON_", "SLACK_", "DISCORD_", "ANTHROPIC_", "OPENAI_", "ALLOW_", "HF_TOKEN")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BATON_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("DISCORD_BOT_TOKEN", "DISCORD_TOKEN?"),
        ("ALLOW_CHANNELS", "BATON_ALLOW_CHANNELS?"),
        ("BATON_SLACK_BOT_TOKEN", "mean SLACK_BOT_TOKEN?"),
        ("anthropic_api_key", "ANTHROPIC_API_KEY?"),
        ("OPENAI_API_BASE", "OPENAI_BASE_URL?"),
        ("MODEL", "BATON_MODEL?"),
        ("HF_TOKEN", "no effect in .env"),
    ],
)
def test_a_near_miss_in_dotenv_is_named(folder, name, words):
    (folder / ".env").write_text(f"{name}=value\nPOSTGRES_PASSWORD=other\nBATON_TIMEZONE=UTC\n")
    [line] = near_misses()
    assert line.startswith(name) and words in line


def test_other_programs_variables_are_left_alone(folder, monkeypatch):
    for name in ("DATABASE_URL", "MODEL", "HOME", "SLACK_WEBHOOK"):
        monkeypatch.setenv(name, "value")
    assert near_misses() == []


def test_a_key_or_a_model_that_loses_to_another_choice_is_named():
    assert "BATON_MODEL names" in unused_model_settings(Settings(openai_api_key="key"))[0]
    assert "BATON_LOCAL_MODEL" in unused_model_settings(Settings(anthropic_api_key="key", local_model="a/b"))[0]
    assert not unused_model_settings(Settings(anthropic_api_key="key"))


def test_what_pasting_adds_to_settings_changes_nothing(folder):
    (folder / "config.toml").write_text('```toml\ntick_seconds\u00a0=\u00a07\nadmins = ["Ann\u00a0Lee"]\n```\n')
    (folder / ".env").write_text("```env\nBATON_TIMEZONE\u00a0=\u00a0`Europe/Lisbon`\u200b\n```\n")
    loaded = load_settings()
    assert (loaded.tick_seconds, loaded.admins, loaded.timezone) == (7, {"Ann Lee"}, "Europe/Lisbon")
    assert near_misses() == []


@settings(derandomize=True, max_examples=100, database=None, deadline=None)
@given(st.lists(st.text("a =`\u00a0\u200b", max_size=8), min_size=1, max_size=5))
def test_removing_paste_marks_keeps_the_numbers_of_lines(lines):
    cleaned = without_paste_marks("\n".join(lines))
    assert cleaned.count("\n") == len(lines) - 1 and without_paste_marks(cleaned) == cleaned


async def test_the_start_names_a_near_miss_and_is_otherwise_quiet(baton):
    async with scripted_model() as model:
        env = {"ANTHROPIC_API_KEY": "key", "ANTHROPIC_BASE_URL": model.url, "BATON_SEMANTIC": "false"}
        ran = await baton(stdin="/status\n", DISCORD_BOT_TOKEN="a.b.c", **env)
    assert ran.stderr == "baton: DISCORD_BOT_TOKEN is no setting, and is ignored. Did you mean DISCORD_TOKEN?\n"


async def test_the_made_up_team_is_recalled_and_leaves_nothing(baton, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    async with scripted_model() as model:
        env = {"ANTHROPIC_API_KEY": "key", "ANTHROPIC_BASE_URL": model.url, "BATON_SEMANTIC": "false"}
        ran = await baton("demo", stdin="How many bikes will we have in Porto?\n", TMPDIR=str(scratch), **env)
    assert ran.returncode == 0 and "140 bikes" in model.prompt
    assert list(tmp_path.rglob("*")) == [scratch]


async def test_doctor_says_that_baton_is_in_no_channel(monkeypatch):
    async with slack_world() as world:
        office = Settings(
            slack_bot_token=BOT_TOKEN, slack_app_token=APP_TOKEN, slack_api_url=f"{world.slack.url}/slack/"
        )
        assert (await services.slack(office)).verdict == "ok"
        usual = world.slack._answer

        def lonely(method, *rest):
            return {"channels": []} if method == "users.conversations" else usual(method, *rest)

        monkeypatch.setattr(world.slack, "_answer", lonely)
        assert "/invite @Baton" in (await services.slack(office)).text


@pytest.mark.parametrize(("kind", "path"), [("anthropic", "/v1/messages"), ("openai", "/chat/completions")])
async def test_a_wrong_address_is_told_from_a_gateway_that_lists_no_models(kind, path):
    async def refuse(request):
        return web.Response(status=401)

    app = web.Application()
    app.router.add_post(f"/right{path}", refuse)
    async with TestServer(app) as server:
        assert not await is_dead_end(ProviderSettings(kind=kind, url=str(server.make_url("/right"))))
        assert await is_dead_end(ProviderSettings(kind=kind, url=str(server.make_url("/wrong"))))


async def test_without_its_model_a_piped_question_gets_the_best_messages_and_is_no_success(baton, tmp_path):
    env = {"HF_HUB_OFFLINE": "1", "XDG_CACHE_HOME": str(tmp_path / "cache"), "BATON_SEMANTIC": "false"}
    commands = await baton("demo", stdin="/search battery\nWhat can you do?\n", **env)
    assert (commands.returncode, commands.stderr) == (0, "") and "five weeks" in commands.stdout
    assert not (tmp_path / "cache" / "baton" / "models").exists()
    asked = await baton("demo", stdin="How many bikes will we have in Porto?\n", **env)
    assert asked.returncode == 1 and "140 bikes" in asked.stdout and "Cannot reach" in asked.stderr


def test_a_line_of_dotenv_that_cannot_be_read_is_named_without_its_text(folder):
    (folder / ".env").write_text("# Ours\n\nSLACK_BOT_TOKEN xoxb-planted\nBATON_TIMEZONE=UTC\n\nxapp-planted\n")
    assert [line.partition(" is")[0] for line in near_misses()] == ["Line 3 of .env", "Line 6 of .env"]


def test_settings_in_the_wrong_folder_are_named(folder, monkeypatch):
    (home := folder / "home").mkdir()
    monkeypatch.setenv("BATON_HOME", str(home))
    (folder / "config.toml").write_text('baseURL = "/"')
    assert near_misses() == []
    (folder / "config.toml").write_text('model = "local"')
    (home / ".env").write_text("BATON_MODEL=local")
    assert len(near_misses()) == 2


def test_a_home_in_config_toml_is_named_unless_it_is_the_home(folder):
    (folder / "config.toml").write_text('home = "elsewhere"\n')
    assert near_misses() == [
        f"The home in {folder / 'config.toml'} is ignored. Set BATON_HOME in the environment or .env."
    ]
    (folder / "config.toml").write_text(f"home = '{folder}'\n")
    assert near_misses() == []


@pytest.mark.parametrize(
    ("written", "read"),
    [("#general,#ops", {"#general", "#ops"}), ('"#general, #ops"', {"#general", "#ops"}), ("C1 #general", {"C1"})],
)
def test_channels_names_are_read_from_dotenv(folder, written, read):
    (folder / ".env").write_text(f"BATON_ALLOW_CHANNELS={written}\n")
    assert load_settings().allow_channels == read


@pytest.mark.parametrize("written", ["#general, #ops", " #ops", "C1, #ops"])
def test_a_channel_that_dotenv_would_take_for_a_comment_is_refused(folder, written):
    (folder / ".env").write_text(f"BATON_ALLOW_CHANNELS={written}\n")
    with pytest.raises(SetupError, match="#ops in BATON_ALLOW_CHANNELS starts a comment"):
        load_settings()


def test_a_price_for_no_model_in_use_is_named():
    box = {"box": {"url": "http://localhost:1/v1"}}
    prices = {key: {"input": 1, "output": 2} for key in ["box/big", "big", "box/bgi"]}
    assert unused_model_settings(Settings(providers=box, model="box/big", prices=prices)) == [
        '[prices."box/bgi"] names no model in use. Those are: box/big.'
    ]


def test_a_server_that_no_model_is_on_is_named():
    box = {"box": {"url": "http://localhost:1/v1"}}
    assert unused_model_settings(Settings(providers=box)) == [
        "[providers.box] is not used until BATON_MODEL names a model, as box/NAME."
    ]
    assert unused_model_settings(Settings(anthropic_base_url="http://localhost:1")) == [
        "ANTHROPIC_BASE_URL is not used until ANTHROPIC_API_KEY is set, or BATON_MODEL names a model there."
    ]
    assert not unused_model_settings(Settings(providers=box, model="box/big"))
    assert not unused_model_settings(Settings(providers=box, embedding_model="box/small"))
    assert not unused_model_settings(Settings(openai_api_key="key", embedding_model="openai/small"))


@pytest.mark.parametrize("command", ["config", "move", "backup", "restore a.zip", "import a.zip"])
async def test_commands_on_the_data_name_a_near_miss(baton, tmp_path, command):
    (tmp_path / "a.zip").touch()
    ran = await baton(*command.split(), BATON_DATABASE_URI="sqlite:///other.db")
    assert ran.stderr.count("BATON_DATABASE_URI is no setting, and is ignored. Did you mean BATON_DATABASE_URL?") == 1


@pytest.mark.parametrize(
    ("env", "main", "helper"),
    [
        ({}, "local/HuggingFaceTB/SmolLM3-3B", "local/HuggingFaceTB/SmolLM3-3B"),
        ({"ANTHROPIC_API_KEY": "key"}, "claude-sonnet-5-6", "claude-haiku-5-5"),
        ({"OPENAI_API_KEY": "key", "BATON_MODEL": "openai/big"}, "openai/big", "openai/big"),
    ],
)
async def test_config_shows_the_models_in_force(baton, env, main, helper):
    shown = json.loads((await baton("config", "--json", **env)).stdout)
    assert (shown["BATON_MODEL"]["value"], shown["BATON_HELPER_MODEL"]["value"]) == (main, helper)


async def test_config_shows_a_model_that_cannot_be_used_and_says_why(baton):
    ran = await baton("config", "--json", BATON_MODEL="gpt-4o")
    assert (ran.returncode, json.loads(ran.stdout)["BATON_MODEL"]["value"]) == (0, "gpt-4o")
    assert "Write openai/gpt-4o" in ran.stderr


async def test_doctor_fails_a_local_model_that_is_no_file(baton):
    ran = await baton("doctor", BATON_LOCAL_MODEL="nowhere.gguf")
    assert ran.returncode == 1 and "BATON_LOCAL_MODEL is nowhere.gguf, and there is no such file" in ran.stdout
