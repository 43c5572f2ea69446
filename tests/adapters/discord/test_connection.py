"""Reconnecting, with the whole of Baton and discord.py, over a real gateway."""

import asyncio
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
from structlog.testing import capture_logs

from adapters.discord.platform import DiscordPlatform
from bot.app import build
from bot.settings import Settings
from tests.standins.discord import BATON, DiscordStandin, discord_standin
from tests.standins.scripted import scripted_model
from tests.team import FastClock, claude_at
from tests.worlds.base import until

MENTION = f"<@{BATON['id']}>"


class FailingGateway(DiscordStandin):
    def __init__(self):
        super().__init__()
        self.opened = []
        self.awake = asyncio.Event()
        self.awake.set()

    async def _gateway(self, request):
        await self.awake.wait()
        return await super()._gateway(request)

    async def _operate(self, socket, frame):
        if socket not in self.opened:
            self.opened.append(socket)
        if self.awake.is_set():
            await super()._operate(socket, frame)

    def go_silent(self):
        """The socket stays open, and nothing more comes down it."""
        self.awake.clear()
        self.sessions.clear()

    async def ready_again(self):
        await self._identify(self.sockets[-1])
        del self.sessions[str(self.identified - 1)]


@pytest.fixture
async def running(tmp_path, monkeypatch):
    monkeypatch.setattr("discord.backoff.ExponentialBackoff.delay", lambda self: 0)
    async with AsyncExitStack() as stack:
        gateway = await stack.enter_async_context(discord_standin(FailingGateway()))
        model = await stack.enter_async_context(scripted_model())
        settings = Settings(home=tmp_path, semantic=False, **gateway.settings)
        platform = DiscordPlatform(settings)
        platform.client._connection.guild_ready_timeout = 0.2
        platform.client.before_identify_hook = lambda shard, initial: asyncio.sleep(0)  # it waits 5 s otherwise
        stack.push_async_callback(platform.close)
        await platform.connect()
        models = claude_at(model.url, settings)
        baton = await stack.enter_async_context(build(settings, [platform], models, clock=FastClock()))
        assert not platform.is_connected
        stack.callback(asyncio.create_task(platform.serve(baton.intake)).cancel)
        await until(lambda: platform.is_connected and platform.client.is_ready())

        async def settled():
            await baton.backfill.settled()
            await baton.runner.settled()

        await settled()
        yield SimpleNamespace(gateway=gateway, platform=platform, settled=settled)


async def test_twelve_drops_and_then_silence(running, monkeypatch):
    gateway, platform = running.gateway, running.platform
    asked = []
    with capture_logs() as logs:
        for number in range(1, 13):
            if number == 12:
                platform.client._connection.heartbeat_timeout = 2
            await gateway.drop()
            asked.append(await gateway.say(f"{MENTION} question {number}"))
            await until(lambda number=number: gateway.resumed == number and platform.is_connected)
    assert "caught up" not in [entry["event"] for entry in logs]  # a resumed session loses nothing

    platform.client._connection.heartbeat_timeout = 60
    gateway.go_silent()
    asked.append(await gateway.say(f"{MENTION} are you there?"))
    with monkeypatch.context() as patch:
        patch.setattr("adapters.discord.connection.SILENCE_SECONDS", 0.1)
        await until(lambda: not platform.is_connected)
    await until(lambda: all(socket.closed for socket in gateway.opened), 30)
    gateway.awake.set()
    await until(lambda: len(gateway.posts()) >= len(asked), 30)
    await running.settled()
    assert sorted(post["channel_id"] for post in gateway.posts()) == asked
    assert platform.is_connected
    assert sum(not socket.closed for socket in gateway.opened) == 1


async def test_ready_three_times_is_one_catch_up(running):
    gateway = running.gateway
    session = gateway.sessions["1"]
    socket, session.socket = session.socket, None
    missed = await gateway.say(f"{MENTION} anyone?")
    session.socket = socket
    with capture_logs() as logs:
        for _ in range(3):
            await gateway.ready_again()
        await until(gateway.posts)
        await running.settled()
    assert [post["channel_id"] for post in gateway.posts()] == [missed]
    assert [entry["found"] for entry in logs if entry["event"] == "caught up"] == [1]
