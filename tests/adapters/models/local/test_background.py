"""A whole Baton while its local model is on its way. The model is a made-up one with a few thousand weights."""

from contextlib import asynccontextmanager

import pytest

from adapters.local_models import LocalModels
from adapters.models.local import background
from adapters.testing.chat import open_chat
from bot.errors import SetupError
from bot.model.provider import ModelFailure, Request, Stream
from bot.retries import Backoff
from bot.settings import Settings
from storage.conversation.steps import user_step
from tests.adapters.models.local.checkpoint import make_checkpoint
from tests.team import with_database
from tests.worlds.base import until


@pytest.fixture
def opened(hub, tmp_path):
    make_checkpoint(hub.folder)

    @asynccontextmanager
    async def open_with(local, name="team/model"):
        async with local.open(Settings(home=tmp_path / "home", local_model=name)) as models:
            yield models

    return open_with


async def call(model):
    request = Request([], [user_step("Hi")], max_tokens=1)
    return await model.provider.complete(model.name, request, Stream(lambda _: None))


async def test_questions_and_commands_do_not_wait_for_the_download(hub, opened, tmp_path):
    hub.state.gate.clear()
    local = LocalModels()
    settings = with_database(Settings(home=tmp_path / "home", semantic=False))
    async with opened(local) as models, open_chat(settings, models) as chat:
        await chat.ask("Which port does staging use?")
        assert "not ready yet" in chat.last.text
        await chat.ask("!remember Staging uses port 6543")
        assert "6543" in chat.last.text
        await chat.ask("What can you do?")
        assert "not ready yet" in chat.last.text and "Remind me" not in chat.last.text

        hub.state.gate.set()
        await local.until_settled()
        assert not local.absence and await call(models.main)


async def test_piped_input_downloads_nothing_until_a_question_comes(hub, opened):
    steps = set()
    local = LocalModels(lambda step, *_: steps.add(step), on_demand=True)
    async with opened(local) as models:
        with pytest.raises(ModelFailure, match="not downloaded yet"):
            await call(models.helper)
        assert not hub.requests
        await local.until_settled()
        assert await call(models.main)
    assert steps == {"Downloading model.safetensors", "Converting"}


async def test_a_hub_that_was_away_is_tried_again(opened, monkeypatch):
    monkeypatch.setattr(background, "UNTIL_FETCHED", Backoff(first=0.01, longest=0.01))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    local = LocalModels()
    async with opened(local):
        await local.until_settled()
        assert "Cannot reach" in local.absence
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        await until(lambda: not local.absence)


async def test_a_wrong_name_is_reported(opened):
    with pytest.raises(SetupError, match="no such file"):
        await opened(LocalModels(), "nowhere.gguf").__aenter__()
    local = LocalModels()
    async with opened(local, "team/misspelt") as models:
        await local.until_settled()
        with pytest.raises(ModelFailure, match="Check the spelling"):
            await call(models.main)


async def test_the_prompt_is_warmed_once(opened, tmp_path, monkeypatch):
    read = []

    async def note(self, request, stream):
        read.append(request)

    monkeypatch.setattr(background.LocalProvider, "_call", note)
    settings = with_database(Settings(home=tmp_path / "home", semantic=False))
    async with opened(LocalModels()) as models, open_chat(settings, models) as chat:
        await chat.baton.scheduler.tick()
        await until(lambda: read)
        warmed = list(read)
        await chat.baton.scheduler.tick()
        assert read == warmed and {request.max_tokens for request in read} == {1}
        assert any("You are Baton" in request.system[0].text for request in read)
