import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from adapters.models.configured import open_models
from adapters.testing.chat import open_chat
from bot.settings import Settings
from storage.places import Person
from tests.standins.chat_completions import chat_completions, saying
from tests.standins.model import example
from tests.standins.scripted import scripted_model
from tests.team import FastClock


@pytest.fixture
async def world(tmp_path, database_url):
    """A loopback Claude and a Chat Completions server, and a way to chat on them."""
    async with scripted_model() as claude, chat_completions() as box:
        clock = FastClock()

        def side_reply(body):
            """Baton's own side calls use up no line of the script."""
            schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
            if schema and schema["title"] != "Verdict":
                return saying(json.dumps(example(schema, schema)))
            return None

        box.gate = side_reply

        def settings(**more):
            usual = {"anthropic_api_key": "key", "anthropic_base_url": claude.url, "openai_base_url": box.url}
            return Settings(home=tmp_path, semantic=False, database_url=database_url, **usual | more)

        @asynccontextmanager
        async def chat(**more):
            async with (
                open_models(settings(**more)) as models,
                open_chat(settings(**more), models, clock=clock) as opened,
            ):
                opened.platform.people["root"] = Person(opened.platform.workspace, "root", "Root", is_admin=True)
                yield opened

        yield SimpleNamespace(claude=claude, box=box, clock=clock, chat=chat, settings=settings)
