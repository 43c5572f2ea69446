"""Several Batons in this process. They share a database, and each has an adapter and a home of its own."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from adapters.cli.serving import platforms_of
from bot.app import build
from bot.clock import Clock
from bot.settings import Settings
from tests.standins.scripted import scripted_model
from tests.team import claude_at
from tests.worlds.base import until
from tests.worlds.slack import slack_world


class MovableClock(Clock):
    ahead = 0.0

    def now(self):
        return super().now() + self.ahead


class Fleet:
    def __init__(self, model, folder, settings):
        self.model, self.folder, self.settings = model, folder, settings
        self.clock, self._stacks = MovableClock(), {}

    async def start(self, name, works=True, listens=False, **changes):
        stack = self._stacks[name] = AsyncExitStack()
        settings = Settings(home=self.folder / name, semantic=False, **self.settings | changes)
        [platform] = platforms_of(settings)
        stack.push_async_callback(platform.close)
        await platform.connect()
        models = claude_at(self.model.url, settings)
        baton = await stack.enter_async_context(build(settings, [platform], models, clock=self.clock, works=works))
        if listens:
            serving = asyncio.create_task(platform.serve(baton.intake))
            stack.push_async_callback(asyncio.wait, [serving])
            stack.callback(serving.cancel)
            await until(lambda: platform.is_connected, 30)
            await baton.backfill.settled()
        return baton

    async def stop(self, *names):
        await asyncio.gather(*(self._stacks.pop(name).aclose() for name in names or list(self._stacks)))


@asynccontextmanager
async def fleet_of(folder, **settings):
    async with scripted_model() as model:
        fleet = Fleet(model, folder, settings)
        try:
            yield fleet
        finally:
            await fleet.stop()
        assert not model.refused


@pytest.fixture(autouse=True)
def _quick_rounds(postgres, monkeypatch):
    monkeypatch.setattr("bot.runtime.cluster.HEARTBEAT", 0.3)
    monkeypatch.setattr("bot.runtime.cluster.POLL", 0.1)


@pytest.fixture
async def world():
    async with slack_world() as made:
        yield made


@pytest.fixture
async def fleet(world, postgres, tmp_path):
    slack = world.settings().model_dump(exclude_unset=True)
    async with fleet_of(tmp_path, database_url=postgres.new_database(), **slack) as made:
        yield made


@pytest.fixture
async def door(fleet):
    """A Baton that only takes Slack's events."""
    return await fleet.start("door", works=False, listens=True)
