import asyncio
import os
import sys
from urllib.parse import urlsplit

import aiohttp
import anthropic
import huggingface_hub
import pytest

from adapters.cli.download import shown_local_model
from adapters.models.failures import local_http
from adapters.models.local.cache import model_file
from adapters.models.local.convert import convert
from adapters.models.local.server import local_model
from bot.errors import SetupError
from tests.adapters.models.local.checkpoint import WINDOW, make_checkpoint

# Read before `no_certificates` hides them: the hub is the one server here that is not on loopback.
CERTIFICATES = {name: os.environ.get(name) for name in ("SSL_CERT_FILE", "SSL_CERT_DIR")}


def quiet(*_):
    """Ignores progress."""


@pytest.fixture
def tiny(tmp_path):
    make_checkpoint(tmp_path / "model")
    convert(tmp_path / "model", tmp_path / "tiny.gguf", quiet)
    return tmp_path / "tiny.gguf"


@pytest.fixture
def real(monkeypatch):
    for name, value in CERTIFICATES.items():
        monkeypatch.delenv(name, raising=False)
        if value:
            monkeypatch.setenv(name, value)
    huggingface_hub.close_session()  # an earlier test may have opened one without them
    try:
        return str(model_file("HuggingFaceTB/SmolLM2-135M-Instruct", quiet))
    except SetupError as error:
        if "Cannot reach" in str(error) or "hub will serve" in str(error):
            pytest.skip(f"The real model cannot be downloaded: {error}")
        raise


def client(server, key=None):
    return anthropic.AsyncAnthropic(
        base_url=server.address, api_key=key or server.key, max_retries=0, http_client=local_http()
    )


def request(text, max_tokens=24):
    return {
        "model": "local",
        "max_tokens": max_tokens,
        "system": [{"type": "text", "text": "You are a helpful assistant.", "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": "user", "content": [{"type": "text", "text": text}]}],
    }


async def test_it_serves_silently_on_loopback_to_the_key_holder_until_closed(tiny, capfd):
    async with local_model(str(tiny), quiet) as server:
        address = urlsplit(server.address)
        assert (address.hostname, server.window, server.calls_tools) == ("127.0.0.1", WINDOW, False)
        async with client(server) as own, client(server, "wrong") as stranger:
            counted = await own.messages.count_tokens(model="local", messages=[{"role": "user", "content": "Hi"}])
            assert counted.input_tokens > 0
            with pytest.raises(anthropic.AuthenticationError):
                await stranger.messages.create(**request("Hi"))
    with pytest.raises(ConnectionRefusedError):
        await asyncio.open_connection(address.hostname, address.port)
    assert capfd.readouterr() == ("", "")


async def test_smollm3_is_shown_its_tools_and_its_earlier_calls_and_begins_by_naming_its_step(tmp_path):
    make_checkpoint(tmp_path / "model", model_type="smollm3")
    convert(tmp_path / "model", path := tmp_path / "tiny.gguf", quiet)
    call = {"id": "1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Is it raining?"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Snow"},
    ]
    tools = [{"type": "function", "function": {"name": "weather", "description": "The sky", "parameters": {}}}]
    prompts = []
    async with local_model(str(path), quiet) as server, aiohttp.ClientSession(server.address) as http:
        for length in (2, 4):
            body = {"messages": messages[:length], "tools": tools}
            async with http.post("/apply-template", json=body, headers={"X-Api-Key": server.key}) as response:
                prompts.append((await response.json())["prompt"])
    first, second = prompts
    assert server.calls_tools
    assert "The sky" in first
    assert first.endswith("<think>\nNext step:")
    written = '<tool_call>\n{"name": "weather", "arguments": {"city": "Oslo"}}\n</tool_call>'
    assert second.startswith(f"{first} weather\n</think>\n{written}")
    assert "<tool_response>\nSnow\n</tool_response>" in second


async def test_a_model_that_calls_no_tools_says_so_in_one_line(tiny, capsys):
    async with shown_local_model(str(tiny)):
        [line] = capsys.readouterr().err.splitlines()
    assert "calls no tools" in line


@pytest.mark.parametrize("kept", [0, 3, 500, -5_000])
async def test_a_damaged_file_is_named(tiny, kept):
    tiny.write_bytes(tiny.read_bytes()[:kept])
    with pytest.raises(SetupError, match=r"Cannot load .*tiny\.gguf"):
        await local_model(str(tiny), quiet).__aenter__()


async def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(SetupError, match=r"install .*\[local"):
        await local_model("team/model", quiet).__aenter__()


async def test_the_real_model_streams_an_answer_and_caches_the_prompt(real):
    question = request("What is the capital of France?")
    async with local_model(real, quiet) as server, client(server) as api:
        async with api.messages.stream(**question) as stream:
            pieces = [piece async for piece in stream.text_stream]
        again = await api.messages.create(**question)
    assert len(pieces) > 1
    assert "Paris" in "".join(pieces)
    assert again.usage.cache_read_input_tokens > 0


async def test_a_cancelled_request_stops_generating(real):
    endless = request("Go on counting: " + ", ".join(map(str, range(30))), max_tokens=2_000)
    async with local_model(real, quiet) as server, client(server) as api, aiohttp.ClientSession() as http:
        async with api.messages.stream(**endless) as stream:
            await anext(stream.text_stream)
        while True:
            async with http.get(f"{server.address}/slots", headers={"X-Api-Key": server.key}) as response:
                (slot,) = await response.json()
            if not slot["is_processing"]:
                break
    assert slot["next_token"][0]["has_next_token"]  # it was cut off, and did not reach the answer's end
