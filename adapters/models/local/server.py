"""Runs llama.cpp inside this process. It speaks Chat Completions, so the usual provider talks to it."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from importlib import import_module, resources
from pathlib import Path
from typing import Any

from adapters.models.local.cache import model_file
from adapters.models.local.detached import detached
from adapters.models.local.progress import Progress
from bot.errors import SetupError

HOST = "127.0.0.1"
MAX_WINDOW = 8_192  # tokens; a longer prompt takes minutes on a CPU, and its cache takes gigabytes
TINY = 1_000_000_000  # bytes


@dataclass(frozen=True, kw_only=True)
class LocalServer:
    """Where a running model listens, and what llama.cpp says about it."""

    address: str
    key: str = field(repr=False)
    window: int  # tokens
    size: float  # billions of parameters
    calls_tools: bool


def require_runtime() -> None:
    """Check that llama.cpp is installed, before a download that would be wasted without it."""
    try:
        for package in ("xllamacpp", "huggingface_hub", "gguf"):
            import_module(package)
    except ImportError as error:
        raise SetupError(
            f"The local model cannot load one of its packages ({error}). "
            "Install Baton with the extra, as in `pip install '.[local]'`, or set ANTHROPIC_API_KEY."
        ) from None


@asynccontextmanager
async def local_model(name: str, progress: Progress, *, port: int = 0, key: str = "") -> AsyncIterator[LocalServer]:
    """Serve a GGUF file, or a hub repository's model, on the loopback interface."""
    require_runtime()
    import xllamacpp

    key = key or secrets.token_urlsafe(32)  # other users of this machine can reach the port
    path = await detached(lambda: model_file(name, progress))
    # The server has no method to stop it: it stops with its last reference, which this list holds.
    running: list[Any] = []
    try:
        await asyncio.to_thread(lambda: running.append(xllamacpp.Server(_parameters(path, port, key))))
    except RuntimeError:
        raise SetupError(
            f"Cannot load {path}: it is damaged, is not a GGUF chat model, or is too large for this machine's memory. "
            "Delete it and download it again, or set BATON_LOCAL_MODEL to another model."
        ) from None
    try:
        yield await _describe(running[0].listening_address, key)
    finally:
        await asyncio.to_thread(running.clear)


def _parameters(path: Path, port: int, key: str) -> Any:
    import xllamacpp

    parameters = xllamacpp.CommonParams()
    parameters.model.path = str(path)
    parameters.hostnames = [HOST]
    parameters.port = port
    parameters.api_keys = [key]
    parameters.ui = False
    parameters.verbosity = -1
    parameters.n_ctx = MAX_WINDOW
    parameters.n_batch = parameters.n_ubatch = 128  # a cancellation or a shutdown waits for the batch in progress
    parameters.cache_prompt = True
    parameters.cache_ram_mib = 1_024  # keeps a thread's prompt while a side call has the one slot
    parameters.sampling.temp = 0.2
    parameters.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED  # slower on a CPU
    # A tiny model loops without this. With more, it avoids the very facts that it was given, and with any, a larger
    # one avoids the tool that it has just named.
    parameters.sampling.penalty_repeat = 1.05 if path.stat().st_size < TINY else 1.0
    if _is_smollm3(path):
        parameters.chat_template = (resources.files(__package__) / "smollm3.jinja").read_text("utf-8")
    return parameters


def _is_smollm3(path: Path) -> bool:
    """Read a GGUF file's architecture, which is its first field. The gguf package would take seconds to read all."""
    with path.open("rb") as file:
        return b"smollm3" in file.read(80)


async def activity_of(server: LocalServer) -> str:
    """What a running model is working on, such as "reading: 384 tokens so far". Nothing if it is idle."""
    import aiohttp

    try:
        async with aiohttp.ClientSession(server.address, headers={"Authorization": f"Bearer {server.key}"}) as http:
            slot = (await (await http.get("/slots", raise_for_status=True)).json())[0]
    except (aiohttp.ClientError, TimeoutError):
        return ""
    if not slot["is_processing"]:
        return ""
    written = slot["next_token"][0]["n_decoded"]
    if written:
        return f"writing: {written:,} tokens so far"
    read = slot["n_prompt_tokens_processed"]  # counted a batch at a time
    return f"reading: {read:,} tokens so far" if read else "reading"


async def _describe(address: str, key: str) -> LocalServer:
    import aiohttp

    async with aiohttp.ClientSession(
        address, headers={"Authorization": f"Bearer {key}"}, raise_for_status=True
    ) as http:
        # Only the server's main loop answers this. Told to stop before that loop has begun, it would run for ever.
        await (await http.get("/slots")).read()
        properties = await (await http.get("/props")).json()
        [listed] = (await (await http.get("/v1/models")).json())["data"]
    template = properties["chat_template_caps"]
    return LocalServer(
        address=address,
        key=key,
        window=properties["default_generation_settings"]["n_ctx"],  # lowered to what the model was trained for
        size=round(listed["meta"]["n_params"] / 1e9, 1),  # a model that is sold as 4B has 4.02
        # A template that cannot write tools and earlier calls into the prompt leaves the model blind to them.
        calls_tools=template["supports_tools"] and template["supports_tool_calls"],
    )
