"""Baton in Slack, with its model on a loopback server of either of OpenAI's APIs."""

import json
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer
from pydantic import BaseModel

from adapters.models.configured import open_models
from bot.app import build
from bot.model.client import BilledTo, ModelClient
from bot.settings import Settings
from storage.places import Place
from tests.standins import chat_completions, responses
from tests.standins.model import example
from tests.team import Team, with_database
from tests.worlds.slack import slack_world


class Wire:
    """What the two servers have in common. A side call gets a reply that holds no fact, and uses up no line."""

    def start(self):
        self.gate = self.side_reply
        self.more_routes = {}  # JSON by path, or a function that gives it

    def side_reply(self, body):
        schema = self.schema_of(body)
        return self.saying(json.dumps(example(schema, schema))) if schema else None

    @property
    def asked(self):
        """The requests of turns and subagents, as text."""
        return [json.dumps(body, ensure_ascii=False) for body in self.bodies if not self.schema_of(body)]

    @property
    def prompt(self):
        return self.asked[-1]

    async def get(self, request):
        if request.path not in self.more_routes:
            raise web.HTTPNotFound
        found = self.more_routes[request.path]
        return web.json_response(found() if callable(found) else found)


class ChatWire(Wire, chat_completions.ChatCompletions):
    saying = staticmethod(chat_completions.saying)
    calling = staticmethod(chat_completions.calling)

    def schema_of(self, body):
        return body.get("response_format", {}).get("json_schema", {}).get("schema")


class ResponsesWire(Wire, responses.Responses):
    def saying(self, text):
        return [responses.reasoning("sealed"), responses.message(text)]

    def calling(self, name, arguments):
        return [responses.reasoning("sealed"), responses.function_call(name, arguments)]

    def schema_of(self, body):
        return body.get("text", {}).get("format", {}).get("schema")


class ServedTeam(Team):
    async def start(self):
        usual = {"semantic": False, "model": "openai/big", "openai_base_url": self.model.url}
        settings = with_database(Settings(home=self.home, **usual | self.settings))
        models = await self._running.enter_async_context(open_models(settings))
        self.baton = await self._running.enter_async_context(
            build(settings, [self.world.platform], models, clock=self.clock)
        )
        self.db = self.baton.db
        await self.world.serve(self.baton.intake)


@asynccontextmanager
async def team_served_by(wire, home, **settings):
    wire.start()
    app = web.Application()
    app.add_routes([*wire.routes(), web.get("/{path:.*}", wire.get)])
    async with slack_world() as world, TestServer(app) as server:
        wire.url = str(server.make_url("/v1"))
        team = ServedTeam(world, wire, home)
        team.settings = settings
        try:
            await team.start()
            yield team
        finally:
            await team.stop()


class Verdict(BaseModel):
    is_good: bool


@asynccontextmanager
async def side_calls(world, **more):
    async with world.chat(**more) as chat, open_models(settings := world.settings(**more)) as models:
        client = ModelClient(models, chat.baton.db, settings, world.clock)
        yield lambda: client.ask_helper(
            "Judge it.", "Text", Verdict, BilledTo(Place("memory", "general"), "alice", "test")
        )
