"""Asks a server of OpenAI's APIs for a model's window. Each kind of server tells it in another place."""

from typing import Any

import httpx2
import openai

from adapters.models.failures import NO_ANSWER
from bot.model.provider import ModelUnavailable, ServerWindow

SECONDS = 5
# The words of OpenRouter, vLLM, Groq and Mistral in their lists of models.
_LISTED_AS = ("context_length", "max_model_len", "context_window", "max_context_length")


def listed_window(entry: dict[str, Any]) -> int | None:
    """The window in one entry of a server's list of models."""
    return next(filter(None, (_tokens(entry.get(key)) for key in _LISTED_AS)), None)


def names_for(model: str) -> list[str]:
    """How a list may name a model: Ollama adds a tag, Gemini a folder, and OpenRouter takes a variant."""
    return [model, f"{model}:latest", f"models/{model}", model.rpartition(":")[0]]


async def ask_window(client: openai.AsyncOpenAI, model: str) -> ServerWindow | None:
    listed = {entry.get("id"): entry for entry in _entries(await _get(client, "models"), "data")}
    entry: dict[str, Any] = next((listed[name] for name in names_for(model) if name in listed), {})
    window = listed_window(entry)
    if window:
        return ServerWindow(window)
    root = str(client.base_url).rstrip("/").removesuffix("/v1")
    if any(each.get("owned_by") == "llamacpp" for each in listed.values()):
        settings = (await _get(client, f"{root}/props")).get("default_generation_settings") or {}
        window = _tokens(settings.get("n_ctx"))
        return ServerWindow(window) if window else None
    return await _ask_ollama(client, root, model)


async def _ask_ollama(client: openai.AsyncOpenAI, root: str, model: str) -> ServerWindow | None:
    """Ollama tells the window only of a model that it has loaded, and a request for one token loads it."""
    running = await _get(client, f"{root}/api/ps")
    if "models" not in running or model.endswith(("-cloud", ":cloud")):
        return None
    if not _loaded(running, model):
        try:
            await client.post(
                "chat/completions",
                body={"model": model, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1},
                cast_to=httpx2.Response,
            )
        except openai.APIError as error:
            raise ModelUnavailable("the model could not be loaded") from error
        running = await _get(client, f"{root}/api/ps")
    window = _tokens(_loaded(running, model).get("context_length"))
    return ServerWindow(window, cuts_silently=True) if window else None


def _loaded(running: dict[str, Any], model: str) -> dict[str, Any]:
    names = model.lower(), f"{model.lower()}:latest"
    return next((entry for entry in _entries(running, "models") if str(entry.get("name")).lower() in names), {})


async def _get(client: openai.AsyncOpenAI, path: str) -> dict[str, Any]:
    """A JSON object, or an empty one if the server has none there."""
    try:
        found = (await client.get(path, cast_to=httpx2.Response, options={"timeout": SECONDS})).json()
    except openai.APIStatusError as error:
        if error.status_code == 503:  # it is still starting
            raise ModelUnavailable("status 503") from error
        return {}
    except (openai.APITimeoutError, ValueError):
        return {}
    except openai.APIError as error:
        raise ModelUnavailable(NO_ANSWER) from error
    return found if isinstance(found, dict) else {}


def _entries(page: dict[str, Any], key: str) -> list[dict[str, Any]]:
    entries = page.get(key)
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def _tokens(figure: object) -> int | None:
    return figure if isinstance(figure, int) and figure > 1 else None
