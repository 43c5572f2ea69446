"""Plugins and `serve`. `check_wheel.py` installs the same plugin from its package."""

import asyncio
import os
import signal
import socket
from pathlib import Path

import aiohttp
import pytest

from adapters.cli import serving
from adapters.testing.chat import Chat
from adapters.testing.model import ScriptedProvider, calls
from adapters.testing.platform import MemoryPlatform
from bot.errors import SetupError
from bot.plugins import installed_plugins
from bot.settings import Settings
from bot.tools.tool import Tool


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Make an entry point visible, as an installer does."""

    def install(target):
        (folder := tmp_path / "site" / "plugin-1.dist-info").mkdir(parents=True)
        (folder / "METADATA").write_text("Name: plugin\nVersion: 1\n")
        (folder / "entry_points.txt").write_text(f"[baton.plugins]\non_call = {target}\n")
        monkeypatch.syspath_prepend(Path(__file__).with_name("on_call_plugin"))
        monkeypatch.syspath_prepend(folder.parent)

    return install


@pytest.mark.parametrize(
    ("target", "cause"),
    [("no_such_module:PLUGIN", "ModuleNotFoundError"), ("baton_on_call:on_call", "offers a function")],
)
def test_a_broken_plugin_is_named_with_its_cause(install, target, cause):
    install(target)
    with pytest.raises(SetupError, match=f"on_call.*{cause}"):
        installed_plugins()


def test_a_plugin_may_be_one_command(install):
    install("baton_on_call:rota")
    assert [command.name for command in installed_plugins().commands] == ["rota"]


async def test_tools_off_takes_a_plugins_tool_and_refuses_a_typo(install, tmp_path):
    install("baton_on_call:PLUGIN")
    platform = MemoryPlatform()
    model = ScriptedProvider()
    settings = Settings(home=tmp_path / "home", semantic=False, tools_off=["page"])
    async with serving.running(settings, [platform], models=model.models) as baton:
        model.script = [lambda request: " ".join(tool.name for tool in request.tools)]
        chat = Chat(baton, platform)
        await chat.ask("Which tools do you have?")
        assert {"on_call", "page"} & set(chat.last.text.split()) == {"on_call"}

    settings = Settings(home=tmp_path / "home", semantic=False, tools_off=["pager"])
    with pytest.raises(SetupError, match=r"“pager” is none of .*on_call, page"):
        async with serving.running(settings, [MemoryPlatform()], models=model.models):
            pass


class Listening(MemoryPlatform):
    def __init__(self):
        super().__init__()
        self.intake = asyncio.get_running_loop().create_future()

    async def serve(self, intake):
        self.intake.set_result(intake)
        await super().serve(intake)

    async def answers(self, question, expected):
        await (await self.intake).accept(self.write(question, "alice", "general", None, to_baton=True))
        while not any(expected in post.text for post in self.posts.values()):  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def test_one_call_serves_with_plugins_a_lock_metrics_and_signals(install, tmp_path, monkeypatch):
    def weather(city: str) -> str:
        """The forecast."""
        return f"Snow in {city}"

    install("baton_on_call:PLUGIN")
    monkeypatch.setattr(serving, "guard_logs", lambda settings: None)  # it would take pytest's hooks
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = Settings(home=tmp_path / "home", semantic=False, metrics_port=port)
    platform, model = Listening(), ScriptedProvider()
    served = asyncio.create_task(
        serving.serve(settings, platforms=[platform], models=model.models, tools=[Tool.from_function(weather)])
    )
    await platform.answers("!rota", "payments: Marta")
    model.script = [calls("weather", city="Oslo"), lambda request: request.steps[-1].content[0].text]
    await platform.answers("Will it snow?", "Snow in Oslo")
    model.script = [calls("page", team="search")]
    await platform.answers("Wake search", "page")
    assert "Paged" not in model.shown

    with pytest.raises(SetupError, match="already running"):
        await serving.serve(settings, platforms=[MemoryPlatform()], models=model.models)
    async with aiohttp.ClientSession() as http, http.get(f"http://127.0.0.1:{port}/metrics") as response:
        assert response.status == 200
    os.kill(os.getpid(), signal.SIGTERM)
    await served
