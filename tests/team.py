"""The whole of Baton in one of the worlds, with a scripted model and a clock that can be put forward."""

import asyncio
import re
import time
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from adapters.models.anthropic import AnthropicProvider
from adapters.models.anthropic_clients import client_for
from adapters.testing.chat import Chat, open_chat
from adapters.testing.model import ScriptedProvider
from bot.app import build
from bot.clock import Clock
from bot.model.provider import Model, Models
from bot.settings import ProviderSettings, Settings
from storage.migrations import migrate
from tests.standins.scripted import scripted_model

DAY = 86_400


def numbers_in(text):
    """Its whole numbers. Ids and links follow the clock, so any few digits turn up inside one sooner or later."""
    return re.findall(r"\d+", text)


@cache
def _empty_database():
    with TemporaryDirectory() as folder:
        engine = sa.create_engine(f"sqlite:///{folder}/baton.db", isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
        with engine.connect() as connection:
            migrate(connection)
        return Path(folder, "baton.db").read_bytes()


def with_database(settings):
    """Creating the tables would take a good part of most tests."""
    if isinstance(path := settings.database, Path) and not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        path.write_bytes(_empty_database())
    return settings


def claude_at(url, settings):
    """The models that the settings name, on a stand-in for the Messages API."""
    provider = AnthropicProvider(client_for(ProviderSettings(kind="anthropic", url=url), "anthropic"))
    return Models(Model(provider, settings.model), Model(provider, settings.helper_model))


class FastClock(Clock):
    """Waits before a retry pass at once, and are noted."""

    def __init__(self):
        self.ahead = 0.0  # as when the system's clock is set
        self.passed = 0.0
        self.waits = []

    def now(self):
        return time.time() + self.ahead + self.passed

    def monotonic(self):
        return time.monotonic() + self.passed

    async def sleep(self, seconds):
        self.waits.append(seconds)
        await asyncio.sleep(0.01)


class Team:
    """Whatever a person does here returns once Baton has dealt with it. `world` does the same without waiting."""

    def __init__(self, world, model, home):
        self.world, self.model, self.home = world, model, home
        self.clock = FastClock()
        self.settings, self.tools = {}, []
        self._running = AsyncExitStack()

    async def start(self):
        settings = with_database(Settings(home=self.home, **{"semantic": False} | self.settings))
        self.baton = await self._running.enter_async_context(
            build(
                settings, [self.world.platform], claude_at(self.model.url, settings), tools=self.tools, clock=self.clock
            )
        )
        self.db = self.baton.db
        await self.world.serve(self.baton.intake)

    async def stop(self):
        """Unfinished work is cut off where it stands, as by a crash."""
        await self._running.aclose()

    async def restart(self, **settings):
        self.settings |= settings
        await self.stop()
        self.world.changes = {name: value for name, value in self.settings.items() if name == "allow_roles"}
        await self.world.restart()
        await self.start()

    async def settled(self):
        await self.baton.runner.settled()

    async def tick(self, days=0.0):
        self.clock.ahead += days * DAY
        await self.baton.scheduler.tick()
        await self.settled()

    async def _do(self, action):
        done = await action
        await self.settled()
        return done

    async def say(self, text, to=None, **how):
        """`to` is a message in the thread to reply in."""
        return await self._do(self.world.say(text, thread=to.place if to else None, **how))

    async def ask(self, text, to=None, **how):
        return await self.say(text, to, mention=True, **how)

    async def command(self, line, to=None, **how):
        """Type a `!` command, and return the latest post."""
        await self.ask(f"!{line}", to, **how)
        return self.last

    async def slash(self, line, **how):
        await self._do(self.world.slash(line, **how))
        return self.last

    async def react(self, said, emoji="pushpin", **how):
        await self._do(self.world.react(said, emoji, **how))

    async def press(self, seen, label, **how):
        await self._do(self.world.press(seen, label, **how))
        return self.last

    async def edit(self, said, text):
        await self._do(self.world.edit(said, text))

    async def delete(self, said):
        await self._do(self.world.delete(said))

    def posts(self, holding=""):
        return self.world.posts(holding)

    @property
    def last(self):
        return self.posts()[-1]

    def path(self, name="MEMORY.md", channel=None, user=None):
        folder = self.home / self.world.workspace
        if channel:
            return folder / "channels" / self.world.channel(channel) / name
        return folder / "users" / self.world.user(user) / "USER.md" if user else folder / name

    def file(self, name="MEMORY.md", **where):
        path = self.path(name, **where)
        return path.read_text() if path.exists() else ""


@asynccontextmanager
async def team_on(platform, home, **settings):
    make = getattr(import_module(f"tests.worlds.{platform}"), f"{platform}_world")
    async with make() as world, scripted_model() as model:
        team = Team(world, model, home)
        team.settings = settings
        try:
            await team.start()
            yield team
        finally:
            await team.stop()
        assert not model.refused


async def built_in_commands(home):
    async with open_chat(Settings(home=home, semantic=False), ScriptedProvider().models) as chat:
        return chat.baton.commands.by_name


@dataclass(frozen=True)
class ScriptedChat(Chat):
    model: ScriptedProvider
    clock: FastClock

    async def tick(self, days=0.0):
        self.clock.ahead += days * DAY
        await self.baton.scheduler.tick()
        await self.baton.runner.settled()
