"""The doctor's checks of the models. None costs anything, or fetches a model."""

import asyncio
from collections.abc import Awaitable
from contextlib import aclosing, suppress
from importlib.util import find_spec

from adapters.cli.doctor.address import is_dead_end
from adapters.cli.doctor.result import CheckResult, failed, fine, note
from adapters.models.configured import open_provider
from adapters.models.local.cache import is_fetched
from bot.errors import SetupError
from bot.model.abilities import limits_in_words
from bot.model.names import LOCAL, ROLES, ModelName, main_model, model_settings, named_models, provider_settings, route
from bot.model.prices import price_in_words
from bot.model.profile import model_of, sign_of_hosting
from bot.model.provider import (
    KeyRefused,
    Model,
    ModelFailure,
    ModelUnavailable,
    ServerWindow,
    TellsWindow,
    UnknownModel,
)
from bot.settings import Settings, variable

PATIENCE_SECONDS = 10
LOADING_SECONDS = 6  # of those, for Ollama to load a model
ROOMY_WINDOW = 16_384  # tokens


def checks(settings: Settings) -> dict[str, Awaitable[CheckResult]]:
    """A check for each model that the settings name."""
    try:
        names = named_models(settings)
    except SetupError as error:
        return {"Model": asyncio.sleep(0, failed(str(error)))}
    usual = route(settings, None)
    by_title: dict[str, Awaitable[CheckResult]] = {}
    for number, name in enumerate(names, 1):
        if name in usual:
            title = ("Model", "Helper model", "Fallback")[usual.index(name)]
            by_title[title] = model(settings, name, variable(ROLES[usual.index(name)]))
        else:
            by_title[f"Model {number}"] = model(settings, name, "its name in config.toml")
    return by_title


async def model(settings: Settings, name: ModelName, setting: str) -> CheckResult:
    if name.provider == LOCAL:
        return _local(settings, name)
    server = provider_settings(settings, name.provider)
    provider = open_provider(settings, name.provider)
    address = provider.labels.url
    try:
        async with aclosing(provider), asyncio.timeout(PATIENCE_SECONDS):
            is_checked = await provider.check(name.model)
            told = await _window(provider, name.model)
    except (ModelUnavailable, TimeoutError) as trouble:
        return failed(
            f"{name} is out of reach ({str(trouble) or 'no answer'}). Check the network, any proxy and {address}."
        )
    except UnknownModel:
        return failed(f"The service does not know {name.model}. Set {setting} to a model that the key may use.")
    except ModelFailure as failure:
        remedy = " `baton init` takes a new key." if isinstance(failure, KeyRefused) else ""
        return failed(f"{name} cannot be used: {failure}.{remedy}")
    is_checked = is_checked or bool(told)  # llama.cpp's one model answers to any name
    used = model_of(settings, name, provider)
    first = f"The server offers {name}." if server.kind == "openai" else f"The key works for {name}."
    if not is_checked and await is_dead_end(server):
        return failed(f"Nothing at {address} serves models: every path is answered with 404. Correct that address.")
    if not is_checked:
        first = (
            f"The service answers, but has no free way to check the key and {name}. "
            f"Try `echo Hello | baton`, and if that fails, check {address}."
        )
    lines = [first, limits_in_words(used), price_in_words(used, settings.prices).replace("`", "")]
    if used.is_local and server.local is None and model_settings(settings, name).local is None:
        lines.append(
            f"If it is a proxy to a paid model, set local = false in [providers.{name.provider}], and a price."
        )
    sign = sign_of_hosting(settings, name)
    if sign:
        lines.append(
            f"It counts as hosted and paid, since {sign}. If it runs on your own machines, set local = true in "
            f"[providers.{name.provider}]."
        )
    lines.append(_about_window(used, told, settings))
    if any(lines[1:]) or not is_checked:
        return note("\n".join(filter(None, lines)))
    return fine(first)


async def _window(provider: object, name: str) -> ServerWindow | None:
    if isinstance(provider, TellsWindow):
        with suppress(ModelUnavailable, TimeoutError):
            async with asyncio.timeout(LOADING_SECONDS):
                return await provider.window(name)
    return None


def _about_window(model: Model, told: ServerWindow | None, settings: Settings) -> str:
    """How to enlarge a window that is too small for the context budget, or nothing."""
    if not told:
        if model.is_local and model.window > settings.context_budget:
            return (
                "Its server did not tell its window. Baton learns it at the first prompt that is too long, or you can "
                f"set window in [providers.{model.provider_name}]."
            )
        return ""
    if told.tokens >= min(model.window, settings.context_budget):
        return ""
    size = f"Its window is {told.tokens:,} tokens, so threads are compressed early."
    if told.tokens >= ROOMY_WINDOW:
        return size
    if told.cuts_silently:
        return f"{size} To enlarge it, restart Ollama with OLLAMA_CONTEXT_LENGTH={ROOMY_WINDOW} or more."
    return f"{size} To enlarge it, start llama-server with -c {ROOMY_WINDOW}, or vLLM with --max-model-len."


def _local(settings: Settings, name: ModelName) -> CheckResult:
    is_default = name == main_model(settings) and not settings.model.startswith(LOCAL)
    why = "ANTHROPIC_API_KEY is not set and BATON_MODEL names no other provider. " if is_default else ""
    if not find_spec("xllamacpp"):
        return failed(f"{why}A local model needs its extra, as in `pip install '.[local]'`. Or run `baton init`.")
    fetching = "" if is_fetched(name.model) else ", and fetch it at the first start"
    return note(
        f"{why}Baton will run {name.model} on this machine for free{fetching}. "
        "It is slow on a CPU, and cannot search the web, run code or see images. `baton init` offers others."
    )
