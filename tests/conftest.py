import asyncio
import gc
import os
import sys

import pytest
import structlog

from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider
from bot.settings import Settings
from storage.database import open_database
from tests.forked import run_baton
from tests.postgres import MISSING, binaries, postgres_server
from tests.team import FastClock, ScriptedChat, built_in_commands, team_on, with_database

structlog.configure(processors=[structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)])


@pytest.fixture(scope="session")
def postgres():
    if not binaries():
        pytest.skip(MISSING)
    with postgres_server("-c fsync=off") as server:
        yield server


@pytest.fixture
def database_url(request):
    """None for SQLite. A test that sets it to "postgres" gets an empty database there."""
    engine = getattr(request, "param", None) or request.config.getoption("engine")
    return request.getfixturevalue("postgres").new_database() if engine == "postgres" else None


def pytest_addoption(parser):
    parser.addoption("--engine", choices=["sqlite", "postgres"], default="sqlite", help="for tests that name none")


def pytest_generate_tests(metafunc):
    """The runner's contract holds on both platforms with SQLite, and on Slack with PostgreSQL too."""
    if "team" not in metafunc.fixturenames:
        return
    cases = {"slack": ("slack", None), "discord": ("discord", None)}
    if metafunc.definition.path.name == "test_threads.py" or metafunc.definition.get_closest_marker("both_databases"):
        cases["slack-postgres"] = "slack", "postgres"
    metafunc.parametrize(("team", "database_url"), cases.values(), ids=list(cases), indirect=True)


def pytest_configure(config):
    config.addinivalue_line("markers", "both_databases: a `team` test that also runs on PostgreSQL")


def pytest_collection_finish():
    """Or every full collection would walk the SDKs' classes again."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def no_certificates(tmp_path_factory):
    """Every server here is on loopback, and each new client would spend 30 ms on reading the system's certificates."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SSL_CERT_FILE", raising=False)
        patch.setenv("SSL_CERT_DIR", str(tmp_path_factory.mktemp("certificates")))
        yield


def pytest_terminal_summary(terminalreporter):
    if not binaries():
        terminalreporter.write_line(MISSING)


@pytest.fixture
async def team(request, tmp_path, database_url):
    async with team_on(request.param, tmp_path / "home", database_url=database_url) as made:
        yield made


@pytest.fixture
async def slack(tmp_path, database_url):
    """For what the core does the same on any platform, and for what only Slack does."""
    async with team_on("slack", tmp_path / "home", database_url=database_url) as made:
        yield made


@pytest.fixture
def baton(tmp_path):
    """Runs the real command in an empty folder, with none of this environment's settings."""
    foreign = ("BATON_", "SLACK_", "DISCORD_", "ANTHROPIC_", "OPENAI_", "PYTEST_")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}

    async def run(*arguments, stdin="", **env):
        env = {**clean, "BATON_HOME": str(tmp_path / "home"), "BATON_SEMANTIC": "false", **env}
        return await asyncio.to_thread(run_baton, list(map(str, arguments)), stdin, env, tmp_path, timeout=100)

    return run


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    return request.getfixturevalue("postgres").new_database() if request.param == "postgres" else tmp_path / "baton.db"


@pytest.fixture
async def db(database):
    async with open_database(database) as opened:
        yield opened


@pytest.fixture(autouse=True)
def discord_address(monkeypatch):
    """discord.py keeps its address in a class attribute, which would pass from one test to the next."""
    if http := sys.modules.get("discord.http"):
        monkeypatch.setattr(http.Route, "BASE", "https://discord.com/api/v10")


@pytest.fixture(scope="session")
def commands(tmp_path_factory):
    """Baton's own, by name."""
    return asyncio.run(built_in_commands(tmp_path_factory.mktemp("commands")))


@pytest.fixture
async def chat(tmp_path, database_url):
    """Baton on the in-memory platform. `chat.model` is its scripted model."""
    model, clock = ScriptedProvider(), FastClock()
    settings = with_database(Settings(home=tmp_path / "home", semantic=False, database_url=database_url))
    async with open_chat(settings, model.models, clock=clock) as opened:
        yield ScriptedChat(opened.baton, opened.platform, model, clock)
