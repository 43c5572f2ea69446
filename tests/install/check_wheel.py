"""Baton as a stranger gets it: installed with no extra, and run from an empty folder.

It downloads packages, so its name keeps it out of `make test`, and `make wheel-check` runs it.
Set INSTALL_FROM to a git URL to install that with `uv pip`, in place of a wheel with `uv tool`.
"""

import asyncio
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.settings import variable
from tests.standins.discord import BATON, discord_standin
from tests.standins.scripted import Calls, scripted_model
from tests.standins.slack import APP_TOKEN, BOT_TOKEN, Slack

ROOT = Path(__file__).parents[2]
PACKAGES = ("adapters", "bot", "storage")
PLUGIN = Path(__file__).with_name("on_call_plugin")
FOREIGN = ("BATON_", "SLACK_", "DISCORD_", "ANTHROPIC_", "PYTHONPATH")

pytestmark = pytest.mark.timeout(300)


def uv(*arguments, **env):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], env=os.environ | env, check=True)


@pytest.fixture(scope="session", autouse=True)
def no_certificates():
    """Unlike the other tests, these reach a package index."""


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """uv builds the wheel from the source distribution, so that is checked too."""
    folder = tmp_path_factory.mktemp("dist")
    uv("build", ROOT, "--out-dir", folder)
    return folder


@pytest.fixture(scope="module")
def program(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tool")
    if source := os.environ.get("INSTALL_FROM"):
        uv("venv", "--python", sys.executable, folder)
        uv("pip", "install", "--python", folder, source, PLUGIN)
        return folder / "bin" / "baton"
    places = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder)}
    uv("tool", "install", "--python", sys.executable, "--with", PLUGIN, next(dist.glob("*.whl")), **places)
    return folder / "baton"


@pytest.fixture
async def model():
    async with scripted_model() as model:
        yield model


@pytest.fixture
def options(tmp_path, model):
    env = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # or every launch compiles the dependencies again
    env |= {"BATON_HOME": str(tmp_path / "home"), "ANTHROPIC_API_KEY": "key", "ANTHROPIC_BASE_URL": model.url}
    return {"cwd": tmp_path, "env": env}


@pytest.fixture
def baton(program, options):
    async def run(*arguments, stdin="", status=0):
        ran = await asyncio.to_thread(
            subprocess.run, [program, *arguments], input=stdin, capture_output=True, text=True, **options
        )
        assert ran.returncode == status and "Traceback" not in ran.stderr, ran.stderr
        return ran.stdout + ran.stderr

    return run


def test_the_wheel_holds_every_file_of_the_packages(dist):
    files = (path for package in PACKAGES for path in (ROOT / package).rglob("*") if path.suffix != ".pyc")
    wanted = {path.relative_to(ROOT).as_posix() for path in files if path.is_file()}
    with zipfile.ZipFile(next(dist.glob("*.whl"))) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == wanted | {"manifest.yml"}


def test_the_source_distribution_holds_no_environment_cache_or_secret(dist):
    with tarfile.open(next(dist.glob("*.tar.gz"))) as archive:
        parts = {part for name in archive.getnames() for part in name.split("/")}
    assert {part for part in parts if part.startswith((".", "__pycache__"))} <= {".ci", ".dockerignore", ".gitignore"}


async def test_the_command_line_and_the_terminal_chat(baton, model):
    assert "doctor" in await baton("--help")
    said = await baton(stdin="/remember the port is 6543\nwhich port?\n/guide\n")
    assert "Answer 1." in said and "/guide task" in said and "the port is 6543" in model.prompt
    assert "prefers-color-scheme" in await baton("insights", "--html")


async def test_an_installed_plugin_adds_its_tools_and_its_command(baton, model):
    model.script = [Calls("on_call", {"team": "search"})]
    output = await baton(stdin="/rota\nwho is on call for search?\n")
    assert "payments: Marta" in output
    assert model.asked[-1]["messages"][-1]["content"][0]["content"] == "Ivo"


async def test_a_missing_extra_gives_the_command_that_adds_it(baton, options, tmp_path):
    del options["env"]["ANTHROPIC_API_KEY"], options["env"]["ANTHROPIC_BASE_URL"]
    said = await baton(stdin="hello\n", status=1)
    assert "install" in said and "[local]" in said
    options["env"] |= {"ANTHROPIC_API_KEY": "key", "BATON_DATABASE_URL": f"postgresql:///baton?host={tmp_path}"}
    said = await baton("memory", status=1)
    assert "install" in said and "[postgres]" in said


async def test_it_answers_on_slack_and_discord(program, options, model, tmp_path):
    slack, app, log = Slack(), web.Application(), tmp_path / "log"
    app.add_routes(slack.routes())
    model.otherwise = lambda body: "Installed and well."

    async def until(condition):
        for _ in range(1200):
            if condition() or process.returncode is not None:
                break
            await asyncio.sleep(0.05)
        assert condition(), log.read_text()

    async with TestServer(app) as server, discord_standin() as discord:
        slack.url = str(server.make_url(""))
        settings = {"slack_bot_token": BOT_TOKEN, "slack_app_token": APP_TOKEN, "slack_api_url": f"{slack.url}/slack/"}
        options["env"] |= {variable(name): value for name, value in (settings | discord.settings).items()}
        with log.open("w") as errors:
            process = await asyncio.create_subprocess_exec(program, "run", stderr=errors, **options)
        try:
            await until(lambda: "Baton is running" in log.read_text() and slack.sockets and discord.socket)
            await slack.deliver(slack.write("hello"))
            await discord.say(f"<@{BATON['id']}> hello")
            await until(lambda: slack.posts("Installed and well."))
            await until(lambda: any("Installed and well." in post["content"] for post in discord.posts()))
        finally:
            if process.returncode is None:
                process.terminate()
            await process.wait()
    assert process.returncode == 0
