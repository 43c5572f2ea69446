import json
import shutil
import socket
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from adapters.cli.doctor import home as doctor_home
from adapters.cli.doctor import models as doctor_models
from adapters.cli.doctor import services as doctor_services
from adapters.discord.invite import PERMISSIONS
from bot.model.names import ModelName
from bot.settings import Settings
from storage.database import open_database
from tests.standins.discord import APPLICATION, DiscordStandin, answer
from tests.standins.model import error
from tests.standins.slack import APP_TOKEN, BOT_TOKEN


def verdicts(ran):
    return {line[8:22].strip(): line[:8].strip() for line in ran.stdout.splitlines() if line[:8].strip()}


async def test_a_sound_set_up_passes_beside_a_running_baton_and_costs_nothing(baton, slack):
    await slack.ask("hello")
    calls = len(slack.model.requests)
    ran = await baton(
        "doctor",
        SLACK_BOT_TOKEN=BOT_TOKEN,
        SLACK_APP_TOKEN=APP_TOKEN,
        SLACK_API_URL=f"{slack.world.slack.url}/slack/",
        ANTHROPIC_API_KEY="sk-planted",
        ANTHROPIC_BASE_URL=f"{slack.model.url}/anthropic",
    )
    passed = dict.fromkeys(("Settings", "Slack", "Model", "Helper model", "Database", "Permissions"), "ok")
    assert (ran.returncode, ran.stderr) == (0, "") and verdicts(ran).items() >= passed.items()
    assert len(slack.model.requests) == calls


async def test_every_fault_is_reported_at_once_with_its_remedy_and_no_secret(baton, slack, tmp_path):
    slack.world.slack.revoked.add("xoxb-planted")
    (home := tmp_path / "broken").mkdir()
    home.chmod(0o755)
    (home / "baton.db").write_text("no database" * 100)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        ran = await baton(
            "doctor",
            BATON_HOME=str(home),
            BATON_TICK_SECONDS="soon",
            SLACK_BOT_TOKEN="xoxb-planted",
            SLACK_APP_TOKEN=APP_TOKEN,
            SLACK_API_URL=f"{slack.world.slack.url}/slack/",
            ANTHROPIC_API_KEY="sk-planted",
            ANTHROPIC_BASE_URL=f"http://me:planted-too@127.0.0.1:{deaf.getsockname()[1]}",
        )
    assert (ran.returncode, ran.stderr) == (1, "baton: 6 checks failed.\n") and "planted" not in ran.stdout
    for remedy in ("BATON_TICK_SECONDS", "OAuth & Permissions", "ANTHROPIC_BASE_URL", "baton restore", "chmod go-rwx"):
        assert remedy in ran.stdout


async def test_mcp_servers_are_tried_and_what_a_broken_one_prints_is_shown(baton, tmp_path):
    python, server = (
        json.dumps(sys.executable),
        json.dumps(str(Path(__file__).parents[2] / "standins" / "mcp_server.py")),
    )
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "config.toml").write_text(f"""
        tools_off = ["tracker"]
        mcp.notes = {{ command = {python}, args = [{server}, "unused"] }}
        mcp.broken = {{ command = {python}, args = ["-c", "exit('planted is revoked')"], env = {{ KEY = "planted" }} }}
        mcp.joined = {{ command = "python server.py" }}
    """)
    ran = await baton("doctor")
    expected = {"Settings": "FAILED", "MCP notes": "ok", "MCP broken": "FAILED", "MCP joined": "FAILED"}
    assert verdicts(ran).items() >= expected.items()
    for words in ("“tracker” is none of", "6, of which 1 wait", "[secret] is revoked", "put the rest in `args`"):
        assert words in ran.stdout


async def test_with_nothing_set_up_nothing_is_made_or_fetched(baton, tmp_path):
    ran = await baton("doctor", XDG_CACHE_HOME=str(tmp_path / "cache"), BATON_ALLOW_ROLE="staff")
    assert "BATON_ALLOW_ROLE is no setting, and is ignored. Did you mean BATON_ALLOW_ROLES?" in ran.stdout
    assert "ANTHROPIC_API_KEY is not set" in ran.stdout and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("response", "verdict", "words"),
    [
        (lambda: error(401, "authentication_error", "invalid x-api-key"), "FAILED", "ANTHROPIC_API_KEY"),
        (lambda: error(404, "not_found_error", "model: claude-typo"), "FAILED", "BATON_HELPER_MODEL"),
        (lambda: error(400, "invalid_request_error", "anthropic-workspace-id is required"), "FAILED", "WORKSPACE_ID"),
        (lambda: error(529, "overloaded_error", "Overloaded"), "FAILED", "529"),
        (lambda: web.Response(status=404), "FAILED", "every path"),
        (lambda: web.Response(status=405), "note", "no free way"),
    ],
)
async def test_a_wrong_key_a_wrong_model_and_a_bare_endpoint_are_told_apart(response, verdict, words):
    async def handle(request):
        return response()

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handle)
    async with TestServer(app) as server:
        address = str(server.make_url(""))
        settings = Settings(anthropic_api_key="key", anthropic_base_url=address, helper_model="claude-typo")
        finding = await doctor_models.model(settings, ModelName("anthropic", "claude-typo"), "BATON_HELPER_MODEL")
    assert finding.verdict == verdict and words in finding.text


@pytest.mark.parametrize(
    ("flags", "granted", "verdict", "words"),
    [
        (1 << 19 | 1 << 15, [sum(PERMISSIONS.values())], "ok", "is on"),
        (1 << 19, [sum(PERMISSIONS.values())], "note", "Switch on Server Members Intent"),
        (0, [8], "FAILED", "Switch on Message Content Intent"),
        (1 << 18, [], "FAILED", "client_id=100"),
        (1 << 18, [sum(PERMISSIONS.values()) - PERMISSIONS["attach_files"]], "note", "lack attach files."),
    ],
)
async def test_discords_intent_servers_and_permissions(monkeypatch, flags, granted, verdict, words):
    async def servers(request):
        return answer([{"id": "200", "name": "Acme", "permissions": str(each)} for each in granted])

    monkeypatch.setitem(APPLICATION, "flags", flags)
    for name in ("http.Route.BASE", "gateway.DiscordWebSocket.DEFAULT_GATEWAY"):
        monkeypatch.setattr(f"discord.{name}", None)  # so that what connecting sets is put back
    standin = DiscordStandin()

    @web.middleware
    async def with_servers(request, handler):
        return await (servers if request.path.endswith("/users/@me/guilds") else handler)(request)

    standin.app.middlewares.append(with_servers)
    async with TestServer(standin.app) as server:
        standin.address = f"127.0.0.1:{server.port}"
        finding = await doctor_services.discord(Settings(**standin.settings, discord_everyone_role="members"))
    assert finding.verdict == verdict and words in finding.text


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("UPDATE alembic_version SET version_num = '9999'", "Upgrade Baton"),
        (
            "INSERT INTO inbox (workspace, channel, thread, key, lane_key, time, failures, payload) "
            "VALUES ('T', 'C', '', 'k', 0, 1, 0, '{}')",
            "1 in the inbox and 0 in the outbox. The oldest has waited",
        ),
        (
            "PRAGMA writable_schema = ON; UPDATE sqlite_master SET rootpage = "
            "(SELECT rootpage FROM sqlite_master WHERE name = 'turns') WHERE name = 'calls'",
            "is damaged",
        ),
    ],
)
async def test_a_newer_stuck_or_damaged_database(tmp_path, change, words):
    async with open_database(tmp_path / "baton.db"):
        pass
    with closing(sqlite3.connect(tmp_path / "baton.db")) as connection:
        connection.executescript(change)
    assert words in doctor_home.database(tmp_path / "baton.db").text


def test_a_full_disk_and_a_home_that_is_a_file(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    assert "Nothing can be written" in doctor_home.disk(tmp_path / "file").text
    usage = shutil.disk_usage(tmp_path)._replace(free=5 << 20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert doctor_home.disk(tmp_path).verdict == "FAILED"
