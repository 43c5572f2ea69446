"""Baton learns each server's window, and no answer comes from a prompt that the server cut."""

import json

import httpx2
import pytest

from adapters.cli.doctor import models as doctor
from adapters.models.failures import ProviderLabels, failure
from bot.model.provider import PromptTooLong
from bot.settings import Settings
from tests.bot.model.servers import ChatWire, team_served_by
from tests.standins.chat_completions import refusal
from tests.standins.model import prose

LLAMA = "request ({} tokens) exceeds the available context size (8192 tokens), try increasing it"


def size(body):
    return len(json.dumps([body["messages"], body.get("tools")], ensure_ascii=False)) // 4


class SmallServer(ChatWire):
    """Counts each prompt, and lets `too_long` refuse it."""

    def __init__(self, too_long=lambda body: None, count=size):
        super().__init__()
        self.too_long, self.count, self.refused = too_long, count, 0

    def side_reply(self, body):
        self.usage = {"prompt_tokens": self.count(body), "completion_tokens": 5}
        words = self.too_long(body)
        self.refused += bool(words)
        return refusal(400, words) if words else super().side_reply(body)


async def grow(team, turns, chars):
    root = await team.ask("never touch the billing cluster")
    for n in range(turns):
        await team.ask(prose(chars, n), root)
    assert not team.posts("couldn't answer") and len(team.posts("OK")) == turns + 1
    return root


@pytest.mark.parametrize(
    ("words", "window", "counted"),
    [
        (LLAMA.format(9001), 8192, 9001),
        ("prompt is too long: 210000 tokens > 200000 maximum", 200_000, 210_000),
        ("input length and `max_tokens` exceed context limit: 190000 + 16000 > 200000", 200_000, 190_000),
        ("This model's maximum context length is 16,385 tokens. Your messages resulted in 20,001.", 16_385, 20_001),
        ("'max_tokens' is too large: 16000. The maximum context length is 8192 tokens and your request has 3000 input",
         8192, 3000),
        ("The input token count (40000) exceeds the maximum number of tokens allowed (32768).", 32_768, 40_000),
        ("Prompt contains 40000 tokens, too large for model with 32768 maximum context length", 32_768, 40_000),
        ("Input is too long for requested model.", None, None),
        ("Your input exceeds the context window of this model.", None, None),
    ],
)  # fmt: skip
def test_a_refusal_is_read_for_its_figures(words, window, counted):
    error = failure(ProviderLabels("box", "KEY", "URL"), "big", 400, words, httpx2.Headers())
    assert isinstance(error, PromptTooLong) and (error.window, error.counted) == (window, counted)


async def test_a_stated_window_is_refused_once_and_outlasts_a_restart(tmp_path, database_url):
    server = SmallServer(lambda body: size(body) > 8_192 and LLAMA.format(size(body)))
    async with team_served_by(server, tmp_path, database_url=database_url) as team:
        await grow(team, 5, 6_000)
        assert "billing cluster" in server.prompt
        await team.restart()
        await team.ask("hello")
        assert server.refused == 1 and json.loads(server.prompt)["max_tokens"] < 8_192
        await team.restart(providers={"openai": {"window": 64_000}})  # the operator has enlarged it
        await team.ask("hello")
        assert json.loads(server.prompt)["max_tokens"] == 16_000


async def test_a_refusal_with_no_figure_shrinks_the_thread_until_it_fits(tmp_path):
    server = SmallServer(lambda body: size(body) > 8_192 and "Input is too long for requested model.")
    async with team_served_by(server, tmp_path) as team:
        await grow(team, 5, 6_000)


async def test_a_server_that_counts_more_and_the_reply_too_gets_a_shorter_reply(tmp_path):
    def too_long(body):
        return 2 * size(body) + body["max_tokens"] > 12_000 and "This model's maximum context length is 12000 tokens."

    server = SmallServer(too_long, count=lambda body: 2 * size(body))
    async with team_served_by(server, tmp_path, providers={"openai": {"window": 12_000}}) as team:
        await grow(team, 1, 2_000)


async def test_what_can_never_fit_is_explained(tmp_path):
    server = SmallServer(lambda body: "maximum context length is 2048 tokens")
    async with team_served_by(server, tmp_path) as team:
        await team.ask("hello")
        assert "holds 2,048 tokens" in team.last.text and "larger window" in team.last.text


async def test_ollama_is_asked_before_the_first_prompt_and_doctor_says_how_to_enlarge_it(tmp_path):
    server = SmallServer()
    async with team_served_by(server, tmp_path, model="openai/small") as team:
        loaded = [{"name": "small:latest", "context_length": 4_096}]
        server.more_routes["/api/ps"] = lambda: {"models": loaded if server.bodies else []}
        await grow(team, 4, 1_500)
        assert max(map(size, server.bodies)) <= 4_096 and "billing cluster" in server.prompt
        settings = Settings(model="openai/small", openai_base_url=server.url)
        assert "OLLAMA_CONTEXT_LENGTH" in (await doctor.checks(settings)["Model"]).text


async def test_a_reply_to_a_prompt_that_was_cut_unannounced_is_not_posted(tmp_path):
    server = SmallServer(count=lambda body: min(size(body), 4_000))
    async with team_served_by(server, tmp_path) as team:
        server.script = [server.saying("From half a prompt.")]
        await team.ask(prose(30_000, 1))
        assert not team.posts("half a prompt") and size(json.loads(server.prompt)) < 4_096


@pytest.mark.parametrize(
    ("models", "routes"),
    [
        ([{"id": "big", "max_model_len": 8_192}], {}),
        ([{"id": "a.gguf", "owned_by": "llamacpp"}], {"/props": {"default_generation_settings": {"n_ctx": 8_192}}}),
    ],
)
async def test_a_server_that_tells_its_window_never_has_to_refuse(tmp_path, models, routes):
    server = SmallServer(lambda body: size(body) + body["max_tokens"] > 8_192 and LLAMA.format(size(body)))
    async with team_served_by(server, tmp_path) as team:
        server.models, server.more_routes = models, routes
        await team.ask(prose(30_000, 1))
        assert not server.refused and team.posts("OK")
