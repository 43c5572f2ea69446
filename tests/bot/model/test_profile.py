"""What Baton knows about a model, and who has the last word."""

import pytest

from adapters.models.configured import open_models
from bot.errors import SetupError
from bot.model.profile import size_in_name
from bot.settings import Settings

OLLAMA = {"openai_base_url": "http://127.0.0.1:11434/v1"}


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("llama3.2:3b", 3),
        ("phi3:3.8b-mini-4k-instruct-q4_0", 3.8),
        ("HuggingFaceTB/SmolLM2-360M-Instruct", 0.36),
        ("Qwen/Qwen3-30B-A3B", 30),
        ("mixtral:8x7b", 56),
        ("qwen2.5-7b-instruct-1m", 7),
        ("team-1b/latest", None),
        ("gpt-5-mini", None),
        ("claude-haiku-5-5", None),
    ],
)
def test_a_size_is_read_from_a_name(name, size):
    assert size_in_name(name) == size


async def test_a_model_on_any_server_is_small_by_its_size_alone():
    for name, is_small in {"llama3.2:3b": True, "llama3.3:70b": False, "mistral": False}.items():
        async with open_models(Settings(model=f"openai/{name}", **OLLAMA)) as models:
            assert models.main.is_small is is_small


async def test_the_operator_has_the_last_word():
    table = {"size": 3, "window": 8_192, "cannot": ["tools"], "local": False}
    async with open_models(Settings(model="openai/big:70b", models={"openai/big:70b": table}, **OLLAMA)) as models:
        main = models.main
    assert (main.is_small, main.window, main.can("tools"), main.is_local) == (True, 8_192, False, False)


async def test_a_table_for_a_model_that_is_not_in_use_is_refused():
    with pytest.raises(SetupError, match="describes no model in use"):
        await open_models(Settings(model="openai/big", models={"openai/bgi": {}}, **OLLAMA)).__aenter__()
