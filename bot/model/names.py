"""Which models the settings name, and which of them each channel uses."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from bot.errors import SetupError
from bot.model.provider import Model, Models
from bot.settings import KINDS, ChannelSettings, ModelSettings, ProviderSettings, Settings, variable

ANTHROPIC = "anthropic"
LOCAL = "local"
ROLES = ("model", "helper_model", "fallback_model")


class ModelName(NamedTuple):
    """A provider, and that provider's name for a model."""

    provider: str
    model: str

    def __str__(self) -> str:
        if self.provider == ANTHROPIC:
            return self.model
        return f"{self.provider}/{self.model}"


_Route = tuple[ModelName, ModelName, ModelName | None]  # in the order of ROLES


def provider_settings(settings: Settings, name: str) -> ProviderSettings:
    """A `[providers.NAME]` table. One that is named after its kind is overridden by that kind's variables."""
    variables: dict[str, dict[str, object]] = {
        "anthropic": {
            "key": settings.anthropic_api_key,
            "url": settings.anthropic_base_url,
            "workspace_id": settings.anthropic_workspace_id,
        },
        "openai": {"key": settings.openai_api_key, "url": settings.openai_base_url},
    }
    own = settings.providers.get(name) or ProviderSettings()
    filled = {key: value for key, value in variables.get(name, {}).items() if value}
    return own.model_copy(update={**filled, "kind": own.kind or (name if name in KINDS else "openai")})


def model_settings(settings: Settings, name: ModelName) -> ModelSettings:
    """A model's `[models."provider/name"]` table, or an empty one."""
    return settings.models.get(str(name)) or settings.models.get("/".join(name)) or ModelSettings()


def may_be_local(settings: Settings, name: ModelName) -> bool:
    """Whether a model's server is on the team's own machines. It may still be a proxy: see `profile.is_local`."""
    stated = model_settings(settings, name).local
    if stated is not None:
        return stated
    return name.provider == LOCAL or provider_settings(settings, name.provider).is_local


def main_model(settings: Settings) -> ModelName:
    if "model" not in settings.model_fields_set and not provider_settings(settings, ANTHROPIC).key:
        return ModelName(LOCAL, settings.local_model)
    return _parse(settings, settings.model, "BATON_MODEL")


def named_models(settings: Settings) -> list[ModelName]:
    """Each once, the main model first. Raises `SetupError` if one has no provider that could be reached."""
    used = [name for own in (None, *settings.channels.values()) for name in route(settings, own) if name]
    listed = [
        _parse(settings, f"{name}/{model}", f"providers.{name}.models in config.toml")
        for name, server in settings.providers.items()
        for model in server.models
    ]
    names = list(dict.fromkeys(used + listed))
    for table in settings.models:
        if _parse(settings, table, f'[models."{table}"] in config.toml') not in names:
            in_use = ", ".join(map(str, names))
            raise SetupError(f'[models."{table}"] in config.toml describes no model in use. Those are: {in_use}.')
    return names


def routes(settings: Settings, opened: Mapping[ModelName, Model]) -> Models:
    """The models of each channel. `opened` holds every one of `named_models`."""

    def models(names: _Route) -> Models:
        main, helper, fallback = names
        return Models(opened[main], opened[helper], opened.get(fallback) if fallback else None)

    def offered(own: ChannelSettings | None) -> Models:
        choices = {str(name): models(route(settings, own, name)) for name in opened}
        return replace(models(route(settings, own)), choices=choices)

    return replace(offered(None), channels={named_in(own): offered(own) for own in settings.channels.values()})


def named_in(table: ChannelSettings) -> tuple[str | None, ...]:
    """The key of a channel's models. Its id will not do: the table may name a channel that is not looked up yet."""
    return tuple(getattr(table, role) if role in table.model_fields_set else None for role in ROLES)


def route(settings: Settings, own: ChannelSettings | None, chosen: ModelName | None = None) -> _Route:
    """The main model, the helper and the fallback: in general, or under a channel's table, or with one `chosen`."""

    def given(table: ChannelSettings | None, role: str) -> ModelName | None:
        if not table or role not in table.model_fields_set or not getattr(table, role):
            return None
        return _parse(settings, getattr(table, role), variable(role) if table is settings else f"a channel's {role}")

    usual = main_model(settings)
    main = chosen or given(own, "model") or usual
    # What the operator named beside another model is no consent to send a local model's threads there.
    is_usual = main == usual and not given(own, "model")
    shared = settings if is_usual or not may_be_local(settings, main) else None
    helper = given(own, "helper_model") or given(shared, "helper_model")
    if not helper and main.provider == usual.provider == ANTHROPIC:
        helper = ModelName(ANTHROPIC, settings.helper_model)
    fallback = given(own if own and "fallback_model" in own.model_fields_set else shared, "fallback_model")
    return main, helper or main, fallback if fallback != main else None


def _parse(settings: Settings, text: str, setting: str) -> ModelName:
    provider, slash, model = text.partition("/")
    known = [*KINDS, LOCAL, *settings.providers]
    if text == LOCAL:
        return ModelName(LOCAL, settings.local_model)
    if not slash:
        if "claude" not in text and not provider_settings(settings, ANTHROPIC).url:
            raise SetupError(
                f"{setting} is {text}, but a name with no provider must be one of Claude's. Write openai/{text} if "
                "it is OpenAI's, or on the server in OPENAI_BASE_URL. `baton init` walks through that."
            )
        provider = ANTHROPIC
        model = text
    if provider not in known or not model:
        raise SetupError(
            f"{setting} is not valid: “{text}” must be provider/model, and the providers are "
            f"{', '.join(dict.fromkeys(known))}. A model on the server in OPENAI_BASE_URL is openai/NAME, and one on "
            "the server in ANTHROPIC_BASE_URL is anthropic/NAME."
        )
    server = provider_settings(settings, provider)
    has_address = server.url or (server.key and (provider in KINDS or server.kind == ANTHROPIC))
    if provider != LOCAL and server.kind in (ANTHROPIC, "openai") and not has_address:
        needs = f"{provider.upper()}_API_KEY" if provider in KINDS else f"providers.{provider}.url in config.toml"
        raise SetupError(f"{setting} is {text}, which needs {needs}. `baton init` walks through that.")
    return ModelName(provider, model)
