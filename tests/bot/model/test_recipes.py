"""Each recipe in docs/models.md, with its server's address changed to a loopback one."""

import re
import tomllib
from pathlib import Path

import pytest

from adapters.models.configured import open_models
from bot.model.prices import price_in_words
from bot.settings import Settings
from tests.bot.model.servers import ChatWire, ResponsesWire, team_served_by

PAGE = (Path(__file__).parents[3] / "docs" / "models.md").read_text()


@pytest.mark.parametrize("service", ["OpenAI", "OpenRouter", "Gemini", "Ollama", "vLLM"])
async def test_a_recipe_gives_an_answer_after_a_tool_call(service, tmp_path):
    recipe = tomllib.loads(re.search(rf"### {service}\n\n```toml\n(.*?)```", PAGE, re.DOTALL)[1])
    async with open_models(Settings(**recipe)) as models:  # which makes no request
        assert models.main.is_local == (service in ("Ollama", "vLLM"))
        assert models.main.can("web") == (service == "OpenAI")
        assert "unknown" not in price_in_words(models.main, {}) + price_in_words(models.helper, {})
    server = ResponsesWire() if service == "OpenAI" else ChatWire()
    async with team_served_by(server, tmp_path) as team:
        [table] = recipe["providers"].values()
        table["url"] = server.url
        await team.restart(**recipe)
        server.script = [server.calling("search_history", {"query": "ferry"}), server.saying("At nine.")]
        await team.ask("When does the ferry leave?")
        assert team.last.text == "At nine." and recipe["model"].partition("/")[2] in server.prompt
