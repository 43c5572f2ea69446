"""Opens the providers and models that the settings name. Each SDK takes about a second to import, so only these are."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager

from adapters.models.failures import ProviderLabels
from adapters.models.local.server import LocalServer, local_model
from adapters.models.trial import CheckableProvider
from bot.model.names import LOCAL, ModelName, named_models, provider_settings, routes
from bot.model.profile import as_set_by_operator, model_of
from bot.model.provider import Model, Models, Provider
from bot.settings import Settings

LocalStarter = Callable[[str], AbstractAsyncContextManager[LocalServer]]


def _quietly(name: str) -> AbstractAsyncContextManager[LocalServer]:
    return local_model(name, lambda *_: None)


@asynccontextmanager
async def open_models(settings: Settings, start_local: LocalStarter = _quietly) -> AsyncIterator[Models]:
    """Open every model that the settings name. `start_local` fetches and serves a model of the provider `local`."""
    async with AsyncExitStack() as stack:
        providers: dict[str, Provider] = {}
        opened: dict[ModelName, Model] = {}
        for name in named_models(settings):
            if name.provider == LOCAL:
                server = await stack.enter_async_context(start_local(name.model))
                opened[name] = as_set_by_operator(_served_here(name.model, server), settings)
                stack.push_async_callback(opened[name].provider.aclose)
                continue
            if name.provider not in providers:
                providers[name.provider] = open_provider(settings, name.provider)
                stack.push_async_callback(providers[name.provider].aclose)
            opened[name] = model_of(settings, name, providers[name.provider])
        yield routes(settings, opened)


def _served_here(name: str, server: LocalServer) -> Model:
    from adapters.models.openai import OpenAIProvider

    labels = ProviderLabels(LOCAL, "Baton's own key", "BATON_LOCAL_MODEL")
    return Model(
        provider=OpenAIProvider(f"{server.address}/v1", server.key, is_local=True, labels=labels),
        name=name,
        window=server.window,
        capable=server.calls_tools,
        provider_name=LOCAL,
        cannot=frozenset(["images", "pdfs", "web", "code"]),
        is_local=True,
        size=server.size,
    )


def open_provider(settings: Settings, name: str) -> CheckableProvider:
    """Make the client of one provider. The caller closes it."""
    server = provider_settings(settings, name)
    if name in ("anthropic", "openai"):
        labels = ProviderLabels(name, f"{name.upper()}_API_KEY", f"{name.upper()}_BASE_URL")
    else:
        is_cloud = server.kind in ("bedrock", "vertex") and not server.key
        key = f"this machine's {server.kind} credentials" if is_cloud else f"the key of [providers.{name}]"
        labels = ProviderLabels(name, key, f"[providers.{name}]")
    if server.kind == "openai":
        from adapters.models.openai import OpenAIProvider

        return OpenAIProvider(server.url, server.secret, is_local=server.is_local, labels=labels)
    from adapters.models.anthropic import AnthropicProvider
    from adapters.models.anthropic_clients import client_for

    return AnthropicProvider(client_for(server, name), labels)
