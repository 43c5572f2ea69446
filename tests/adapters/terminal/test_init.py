import asyncio
import io
import os
import sys
import tomllib

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from adapters.cli.init.main import ask_for_model, init
from adapters.discord.invite import invite_link
from adapters.slack.manifest import manifest_link
from bot.config import load_settings
from bot.errors import SetupError
from bot.model.names import provider_settings
from storage.database import open_database
from tests.adapters.imports.conftest import Importer
from tests.adapters.imports.samples import slack_export
from tests.standins.chat_completions import ChatCompletions, calling, chat_completions, refusal
from tests.standins.discord import APPLICATION, discord_standin
from tests.standins.discord import TOKEN as DISCORD
from tests.standins.model import error
from tests.standins.scripted import Calls, scripted_model
from tests.standins.slack import Slack


@pytest.fixture
def config(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("BATON_", "SLACK_", "DISCORD_", "ANTHROPIC_", "OPENAI_", "OLLAMA_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BATON_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "config.toml"


@pytest.fixture
async def claude(monkeypatch):
    async with scripted_model() as model:
        model.otherwise = Calls("look_up", {"question": "port"})
        monkeypatch.setattr("adapters.models.anthropic_clients.ADDRESS", model.url)
        yield model


@pytest.fixture
async def office(config, monkeypatch):
    """The Slack stand-in. Every token is tried, so both platforms' addresses must lead to stand-ins."""
    monkeypatch.setitem(APPLICATION, "flags", 1 << 19)  # Message Content Intent
    slack = Slack()
    app = web.Application()
    app.add_routes(slack.routes())
    async with TestServer(app) as server, discord_standin() as discord:
        slack.url = str(server.make_url("")).rstrip("/")
        monkeypatch.setenv("SLACK_API_URL", f"{slack.url}/slack/")
        monkeypatch.setenv("DISCORD_API_URL", discord.settings["discord_api_url"])
        slack.stop = server.close
        yield slack


@pytest.fixture
def run(config, claude, office, monkeypatch, capsys):
    """Gives the output. If the command fails, that ends with "FAILED: " and the reason."""

    async def answer(*lines, command=init):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\n".join(lines).encode())) if lines else None)
        try:
            await asyncio.to_thread(command)
        except SetupError as failure:
            return f"{capsys.readouterr().out}FAILED: {failure}"
        return capsys.readouterr().out

    return answer


async def test_tokens_are_saved_privately_and_links_are_whole(run, config):
    output = await run("sk-ant-one", "xoxb-two", "xapp-three", DISCORD)
    assert load_settings().slack_app_token.get_secret_value() == "xapp-three"
    assert config.stat().st_mode & 0o777 == 0o600
    assert {manifest_link(), invite_link(DISCORD)} <= set(output.splitlines())
    assert not any(secret in output for secret in ("sk-ant-one", "xoxb-two", DISCORD))
    assert output.count("It works") == 4 and "Next: start Baton" in output and "/invite @Baton" in output


async def test_a_malformed_token_is_asked_for_again(run, config):
    output = await run("hunter2", " 'sk-ant-one' ", "", "a.b.c")
    assert output.count("does not look like") == 2
    assert tomllib.loads(config.read_text()) == {"anthropic_api_key": "sk-ant-one"}


async def test_the_file_keeps_everything_else_even_while_invalid(run, config):
    config.write_text(
        '# Ours\nSLACK_BOT_TOKEN = "wrong" # mend\nanthropic_api_key = "sk-ant-old"\n\n[channels.C1]\nnonsense = 1\n'
    )
    output = await run("", "xoxb-new", "xapp-new")
    assert config.read_text().startswith('# Ours\nSLACK_BOT_TOKEN = "xoxb-new" # mend\n')
    assert tomllib.loads(config.read_text()) == {
        "SLACK_BOT_TOKEN": "xoxb-new",
        "anthropic_api_key": "sk-ant-old",
        "slack_app_token": "xapp-new",
        "channels": {"C1": {"nonsense": 1}},
    }
    assert "Before Baton can start" in output


async def test_a_file_that_is_not_toml_is_kept_and_reported(run, config):
    config.write_text("model = oops\n")
    assert "not valid TOML" in await run("sk-ant-one")
    assert config.read_text() == 'anthropic_api_key = "sk-ant-one"\nmodel = oops\n'


async def test_closed_stdin_still_prints_the_links(run, config, monkeypatch):
    monkeypatch.setenv("DISCORD_TOKEN", DISCORD)
    assert {manifest_link(), invite_link(DISCORD)} <= set((await run()).splitlines())
    assert not config.exists()


async def test_a_key_that_needs_a_workspace_is_asked_for_one(run, claude):
    claude.refuses = lambda request: (
        "anthropic-workspace-id" not in request.headers
        and error(400, "invalid_request_error", "anthropic-workspace-id is required when authenticating")
    )
    output = await run("sk-ant-one", "wrkspc_01")
    assert load_settings().anthropic_workspace_id == "wrkspc_01" and "It works." in output


async def test_a_servers_models_are_listed_and_the_choice_is_tried(run):
    async with chat_completions() as server:
        server.script = [calling("look_up", {"question": "port"})]
        output = await run("o", server.url, "", "7", "1")
    settings = load_settings()
    assert (settings.model, settings.providers["openai"].window) == ("openai/vendor/big:8b", 32_000)
    assert "2  small" in output and "No model has that number" in output and "It works." in output
    assert server.bodies[0]["model"] == "vendor/big:8b" and "Before Baton can start" not in output


async def test_a_model_without_tools_is_named_as_such(run):
    async with chat_completions() as server:
        server.script = [refusal(400, "small does not support tools")]
        output = await run("o", server.url, "key", "small", "8,192")
    assert 'cannot = ["tools"]' in output and load_settings().providers["openai"].window == 8_192


async def test_the_usual_slips_with_a_server_are_caught(run):
    async with chat_completions() as server:
        server.script = [calling("look_up", {"question": "port"})]
        without_v1 = server.url.removesuffix("/v1")
        output = await run("1", "O", without_v1, "", "o", server.url, "", "openai/small", "8k", "8192")
    assert all(words in output for words in ("none of the letters", "end in /v1", "Give a number", "It works."))
    assert (load_settings().model, load_settings().providers["openai"].window) == ("openai/small", 8_192)


async def test_a_new_server_gets_neither_the_key_nor_the_window_of_the_last(run):
    async with chat_completions() as first, chat_completions() as second:
        await run("o", first.url, "first-key", "1")
        await run("o", first.url, "", "1")
        assert first.headers[-1]["Authorization"] == "Bearer first-key"
        await run("o", second.url, "", "small", "")
    assert "first-key" not in second.headers[-1]["Authorization"]
    assert load_settings().openai_api_key is None and not provider_settings(load_settings(), "openai").window


async def test_the_local_model_without_its_extra_is_no_success(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    assert "[local]" in (await run("l")).partition("FAILED")[2]


async def test_a_cloud_is_saved_as_a_table_and_a_later_key_takes_its_place(run, claude):
    assert "It works." in await run("f", claude.url, "azure-key", "")
    settings = load_settings()
    assert (settings.model, settings.providers["foundry"].secret) == ("foundry/claude-sonnet-5-6", "azure-key")
    await run("sk-ant-one")
    assert load_settings().model == "claude-sonnet-5-6"


async def test_the_local_model_is_offered_with_its_size(run):
    output = await run("l")
    assert "SmolLM3-3B" in output and "1.9 GB" in output
    assert (load_settings().model, load_settings().local_model) == ("local", "HuggingFaceTB/SmolLM3-3B")


async def test_each_refused_key_and_token_is_asked_for_again(run, claude, office):
    claude.refuses = lambda request: (
        "sk-ant-stale" in str(request.headers) and error(401, "authentication_error", "invalid x-api-key")
    )
    office.revoked |= {"xoxb-stale", "xapp-stale"}
    typed = ["sk-ant-stale", "sk-ant-one", "xoxb-stale", "xoxb-two", "xapp-stale", "xapp-three"]
    output = await run(*typed, "MTAw.stale.token", DISCORD)
    settings = load_settings()
    saved = [settings.anthropic_api_key, settings.slack_bot_token, settings.slack_app_token, settings.discord_token]
    assert [token.get_secret_value() for token in saved] == ["sk-ant-one", "xoxb-two", "xapp-three", DISCORD]
    assert "SLACK_BOT_TOKEN does not work" in output and "SLACK_APP_TOKEN does not work" in output
    assert "FAILED" not in output


async def test_what_was_refused_is_not_saved_and_is_no_success(run, claude, office, config):
    claude.refuses = lambda request: error(401, "authentication_error", "invalid x-api-key")
    office.revoked.add("xoxb-stale")
    before, _, reason = (await run("sk-ant-stale", "", "xoxb-stale", "", "MTAw.stale.token")).partition("FAILED")
    assert all(name in reason for name in ("ANTHROPIC_API_KEY", "SLACK_BOT_TOKEN", "DISCORD_TOKEN", "Next:"))
    assert "start Baton" not in before and not config.exists()


async def test_a_saved_token_that_was_revoked_is_reported_and_kept(run, office, config):
    config.write_text('slack_bot_token = "xoxb-old"\nslack_app_token = "xapp-old"\n')
    office.revoked.add("xoxb-old")
    assert "SLACK_BOT_TOKEN does not work" in (await run()).partition("FAILED")[2]
    assert "xoxb-old" in config.read_text()


async def test_a_token_that_cannot_be_tried_is_kept_and_is_no_success(run, office):
    await office.stop()
    assert "could not be tried" in (await run("", "xoxb-two", "xapp-three")).partition("FAILED")[2]
    assert load_settings().slack_app_token


async def test_half_a_slack_app_and_a_discord_without_its_intent_are_named(run, monkeypatch):
    monkeypatch.setitem(APPLICATION, "flags", 0)
    reason = (await run("", "xapp-swapped", "xoxb-two", "", "", DISCORD)).partition("FAILED")[2]
    assert "app-level token too" in reason and "Message Content Intent" in reason


async def test_pasted_fences_and_whole_lines_give_the_token(run):
    await run("```sh", 'export ANTHROPIC_API_KEY="sk-ant-one"', "```", "\u00a0`xoxb-two`\u200b", "“xapp-three”")
    settings = load_settings()
    saved = [settings.anthropic_api_key, settings.slack_bot_token, settings.slack_app_token]
    assert [token.get_secret_value() for token in saved] == ["sk-ant-one", "xoxb-two", "xapp-three"]


async def test_another_providers_key_is_recognised(run, monkeypatch):
    async with chat_completions() as server:
        monkeypatch.setattr("adapters.cli.init.model.OPENROUTER", server.url)
        server.script = [calling("look_up", {"question": "port"})]
        assert "It works." in await run("sk-or-v1-abc", "1")
    assert (load_settings().model, load_settings().anthropic_api_key) == ("openai/vendor/big:8b", None)


async def test_the_first_run_offers_an_ollama_that_it_finds(run, monkeypatch):
    async def tags(request):
        return web.json_response({"models": [{"name": "nomic-embed-text"}, {"name": "qwen3:8b"}]})

    ollama = ChatCompletions()
    ollama.script = [calling("look_up", {"question": "port"})]
    app = web.Application()
    app.add_routes([*ollama.routes(), web.get("/api/tags", tags)])
    async with TestServer(app) as server:
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{server.port}")
        output = await run("m", "", command=ask_for_model)
    assert "which has qwen3:8b" in output and "It works." in output and load_settings().model == "ollama/qwen3:8b"


async def test_enter_at_the_first_run_takes_the_local_model_and_leaves_room_for_a_later_key(run, config):
    await run("", command=ask_for_model)
    assert tomllib.loads(config.read_text()) == {"local_model": "HuggingFaceTB/SmolLM3-3B"}


@pytest.mark.parametrize(("answer", "where"), [("y", "T1"), ("", "terminal")])
async def test_history_that_was_tried_in_the_terminal_is_offered_to_the_workspace(run, tmp_path, answer, where):
    async with open_database(tmp_path / "baton.db") as db:
        importer = Importer(db, tmp_path)
        await importer(slack_export(), workspace="terminal")
        output = await run("", "xoxb-two", "xapp-three", "", answer)
        assert {message.workspace for message in await importer.messages()} == {where}
    assert "Move it there now?" in output


@pytest.mark.parametrize(
    ("model", "answer", "in_force"),
    [
        ("local", "sk-ant-old", "claude-sonnet-5-6"),
        ("anthropic/claude-opus-5", "sk-ant-new", "anthropic/claude-opus-5"),
    ],
)
async def test_a_pasted_key_chooses_claude_and_keeps_which_one(run, config, model, answer, in_force):
    config.write_text(f'anthropic_api_key = "sk-ant-old"\nmodel = "{model}"\n')
    assert "It works." in await run(answer)
    assert load_settings().model == in_force


async def test_a_pasted_key_that_loses_to_the_environments_model_is_not_passed_over(run, monkeypatch):
    monkeypatch.setenv("BATON_MODEL", "local")
    assert "BATON_MODEL is set in the environment or .env, which wins" in await run("sk-ant-one")


async def test_a_local_model_that_is_no_file_is_a_problem(run, config):
    config.write_text('local_model = "nowhere.gguf"\n')
    output = await run("l")
    assert "FAILED: Before Baton can start:\n- BATON_LOCAL_MODEL is nowhere.gguf, and there is no such file" in output
    assert "Baton runs the model" not in output


async def test_a_switch_that_would_stop_the_start_is_a_problem(run, config):
    config.write_text('tools_off = ["wep"]\n')
    assert "wep" in (await run("sk-ant-one")).partition("FAILED: Before Baton can start:")[2]
