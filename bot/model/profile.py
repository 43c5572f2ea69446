"""Works out a model's profile. The operator's word comes first, then the server's, then the model's name."""

import re
from dataclasses import replace

from bot.model.names import LOCAL, ModelName, may_be_local, model_settings, provider_settings
from bot.model.prices import listing, own_price
from bot.model.provider import Model, Provider
from bot.settings import Ability, Kind, Settings

# Such as 8b, 3.8B, 8x7b or 360M. In 30b-a3b and 7b-instruct-1m, only the first number is a size.
_SIZE = re.compile(r"(?<![a-z\d.])(?:(?:(\d+)x)?(\d+(?:\.\d+)?)b|(\d{3})m)(?![a-z\d])", re.IGNORECASE)
# What else a server lacks, its provider finds out.
_LACKING: dict[Kind | None, tuple[Ability, ...]] = {
    "openai": ("pdfs",),
    "bedrock": ("web", "code"),
    "vertex": ("code",),
}


def size_in_name(name: str) -> float | None:
    """The billions of parameters that a model's name states, if it does."""
    sizes = []
    for experts, billions, millions in _SIZE.findall(name.rpartition("/")[2]):
        if millions:
            sizes.append(int(millions) / 1_000)
        else:
            sizes.append(int(experts or 1) * float(billions))
    return max(sizes, default=None)


def is_local(settings: Settings, name: ModelName) -> bool:
    """Whether a model runs on the team's own machines."""
    return may_be_local(settings, name) and not sign_of_hosting(settings, name)


def sign_of_hosting(settings: Settings, name: ModelName) -> str:
    """Why a model at a private address counts as hosted all the same, or nothing."""
    server = provider_settings(settings, name.provider)
    if name.provider == LOCAL or model_settings(settings, name).local is not None or server.local is not None:
        return ""
    if not server.is_local:
        return ""
    if name.model.endswith(("-cloud", ":cloud")):
        return "Ollama runs a model of that name on its own service"
    if server.key:
        return "its server has a key"
    price = own_price(str(name), settings.prices)
    if price:
        return "it has a price" if price.input or price.output else ""
    # Open weights are for sale too, but a name with a size or with Ollama's usual tag is that of a download.
    is_download = size_in_name(name.model) is not None or name.model.endswith((":latest", ".gguf"))
    if not is_download and listing(name.model):
        return "that is the name of a paid model"
    return ""


def model_of(settings: Settings, name: ModelName, provider: Provider) -> Model:
    """The profile of a model on a server that the settings name."""
    server = provider_settings(settings, name.provider)
    model = Model(
        provider=provider,
        name=name.model,
        window=server.window or (128_000 if server.kind == "openai" else 200_000),
        capable="tools" not in server.cannot,
        provider_name=name.provider,
        cannot=server.cannot.union(_LACKING.get(server.kind, ())),
        is_local=is_local(settings, name),
        size=size_in_name(name.model),
        address=server.url or "",
    )
    return as_set_by_operator(model, settings)


def as_set_by_operator(model: Model, settings: Settings) -> Model:
    """Apply the model's own table in config.toml."""
    table = model_settings(settings, ModelName(model.provider_name, model.name))
    return replace(
        model,
        window=table.window or model.window,
        capable=model.capable and "tools" not in table.cannot,
        cannot=model.cannot | table.cannot,
        is_local=model.is_local if table.local is None else table.local,
        size=table.size or model.size,
    )
