"""The two ways to turn texts into vectors: a model that runs here, and a server's."""

import asyncio
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import aiohttp
import structlog

from bot.errors import SetupError
from bot.model.names import ModelName, provider_settings
from bot.model.profile import is_local
from bot.retrieval.meaning.model_files import ModelManifest, ModelTrouble, checked_manifest, folder_of
from bot.settings import KINDS, Settings

if TYPE_CHECKING:
    from bot.retrieval.meaning.encoder import Encoder

log = structlog.get_logger()
OPENAI = "https://api.openai.com/v1"
SERVER_SECONDS = 60

OnDownload = Callable[[int], None]  # is told the percentage that has arrived


class Embedder(Protocol):
    """An embedding model. Both methods raise `ModelTrouble` when it cannot be used."""

    name: str
    is_hosted: bool  # texts leave the team's own machines

    async def load(self, on_download: OnDownload) -> None: ...

    async def embed(self, texts: Sequence[str]) -> Sequence[Any]:
        """A sequence of floats for each text."""


def embedder_of(settings: Settings) -> Embedder:
    """The model that `BATON_EMBEDDING_MODEL` names. Raises `SetupError` if it names a provider that cannot serve."""
    provider, _, model = settings.embedding_model.partition("/")
    if not model:
        raise SetupError(
            f"BATON_EMBEDDING_MODEL is not valid: “{settings.embedding_model}” must be a hub repository such as "
            "owner/name, the full path of a folder, or provider/model."
        )
    if provider not in (*KINDS, *settings.providers):
        return LocalEmbedder(settings.embedding_model)
    server = provider_settings(settings, provider)
    if server.kind != "openai":
        raise SetupError(f"BATON_EMBEDDING_MODEL is not valid: {provider} has no embeddings in OpenAI's format.")
    if not server.url and not (provider == "openai" and server.key):
        needs = "OPENAI_API_KEY or OPENAI_BASE_URL" if provider == "openai" else f"providers.{provider}.url"
        raise SetupError(f"BATON_EMBEDDING_MODEL is {settings.embedding_model}, which needs {needs}.")
    name = ModelName(provider, model)
    return ServerEmbedder(name, url=server.url or OPENAI, key=server.secret, is_hosted=not is_local(settings, name))


class LocalEmbedder:
    """A model from the hub or a folder, which runs on this machine's processor."""

    is_hosted = False

    def __init__(self, name: str) -> None:
        self.name = name
        self._encoder: Encoder | None = None

    async def load(self, on_download: OnDownload) -> None:
        folder = folder_of(self.name)
        damage = ""
        try:
            manifest = await asyncio.to_thread(checked_manifest, folder)
        except (ModelTrouble, OSError) as trouble:
            log.warning("the embedding model is fetched again", reason=str(trouble))
            damage = f"{trouble}, and "
            manifest = None
        if not manifest:
            on_download(0)
            failure = await _download(self.name, on_download)
            manifest = None if failure else await asyncio.to_thread(checked_manifest, folder)
            if not manifest:
                raise ModelTrouble(f"{damage}{self.name} could not be fetched ({failure})")
        self._encoder = await asyncio.to_thread(_encoder, folder, manifest)

    async def embed(self, texts: Sequence[str]) -> Sequence[Any]:
        assert self._encoder
        return await asyncio.to_thread(self._encoder.encode, texts)


def _encoder(folder: Path, manifest: ModelManifest) -> "Encoder":
    try:
        from bot.retrieval.meaning.encoder import Encoder  # the runtime is large, and of no use without a model

        return Encoder(folder, manifest)
    except Exception as error:  # the tokenizers and the runtime share no base class
        raise ModelTrouble(f"the model in {folder} cannot be run ({error})") from error


async def _download(model: str, on_download: OnDownload) -> str:
    """Have another process download and convert a model. Returns why that failed, or nothing."""
    path = [str(Path(__file__).parents[3]), *filter(None, [os.environ.get("PYTHONPATH")])]
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "bot.retrieval.meaning.download", model),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(path)},
    )
    assert process.stdout
    last = ""
    try:
        async for raw in process.stdout:
            line = raw.decode(errors="replace").strip()
            if line.isdecimal():
                on_download(int(line))
            elif line:
                last = line
        status = await process.wait()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if status:
        return last or f"its process ended with status {status}"
    return ""


class ServerEmbedder:
    """A model behind a server's `/embeddings`, in OpenAI's format."""

    def __init__(self, model: ModelName, *, url: str, key: str, is_hosted: bool) -> None:
        self.name = str(model)
        self.is_hosted = is_hosted
        self._model = model.model
        self._url = f"{url.rstrip('/')}/embeddings"
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}

    async def load(self, on_download: OnDownload) -> None:
        return None

    async def embed(self, texts: Sequence[str]) -> Sequence[Any]:
        request = {"model": self._model, "input": list(texts), "encoding_format": "float"}
        timeout = aiohttp.ClientTimeout(total=SERVER_SECONDS)
        try:
            async with (
                aiohttp.ClientSession(headers=self._headers, timeout=timeout, trust_env=self.is_hosted) as session,
                session.post(self._url, json=request, allow_redirects=False) as response,
            ):
                body = await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise ModelTrouble(f"the server of {self.name} cannot be reached ({type(error).__name__})") from error
        if response.status != 200:
            raise ModelTrouble(f"the server of {self.name} answered with status {response.status}")
        try:
            by_index = {item["index"]: list(map(float, item["embedding"])) for item in json.loads(body)["data"]}
            vectors = [by_index[index] for index in range(len(texts))]
        except (ValueError, TypeError, KeyError) as error:
            raise ModelTrouble(f"the server of {self.name} did not answer with a vector for each text") from error
        if len({len(vector) for vector in vectors}) != 1 or not vectors[0]:
            raise ModelTrouble(f"the server of {self.name} answered with vectors that are empty or differ in size")
        return vectors
