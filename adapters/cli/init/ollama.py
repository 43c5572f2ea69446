"""Looks for an Ollama that has models."""

from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx2

from adapters.terminal.screen import is_attended

PORT = 11_434
SECONDS = 1


@dataclass(frozen=True)
class Ollama:
    """An Ollama that answers."""

    url: str  # of its Chat Completions API
    models: list[str]


def find_ollama(host: str) -> Ollama | None:
    """Ask the Ollama at `host`, which is OLLAMA_HOST. The usual address is tried only for a person at a terminal."""
    if not host and not is_attended():
        return None
    try:
        address = _address(host or "localhost")
        listed = httpx2.get(f"{address}/api/tags", timeout=SECONDS, trust_env=False).json()["models"]
        models = [str(model["name"]) for model in listed]
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError, TypeError):
        return None
    models = [name for name in models if "embed" not in name]
    return Ollama(f"{address}/v1", models) if models else None


def _address(host: str) -> str:
    if "://" in host:
        return host.rstrip("/")
    parts = urlsplit(f"http://{host}")
    netloc = parts.netloc if parts.port else f"{parts.netloc}:{PORT}"
    return f"http://{netloc.replace('0.0.0.0', '127.0.0.1')}"  # the variable also says where the server listens
