"""The SDK's client for each place that serves Claude. What a table leaves out, it takes from the environment."""

from importlib import import_module

import anthropic
import httpx2

from adapters.models.failures import local_http
from bot.errors import SetupError
from bot.settings import ProviderSettings

ADDRESS = "https://api.anthropic.com"
SILENT_SECONDS = 300
Client = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex


def client_for(server: ProviderSettings, name: str) -> Client:
    try:
        return _client(server)
    except (ValueError, anthropic.AnthropicError) as error:
        needs = {"bedrock": "region", "vertex": "region and project"}.get(server.kind or "", "url and key")
        raise SetupError(f"The provider {name} is not set up. Set {needs} in [providers.{name}]. {error}") from None


def _client(server: ProviderSettings) -> Client:
    key = server.secret or None
    if server.kind == "bedrock":
        _need("botocore", "bedrock")  # even with an API key, to read its streams
        return anthropic.AsyncAnthropicBedrock(api_key=key, aws_region=server.region or None, base_url=server.url)
    if server.kind == "vertex":
        if not key:
            _need("google.auth", "vertex")
        region = server.region or anthropic.not_given
        project = server.project or anthropic.not_given
        return anthropic.AsyncAnthropicVertex(region=region, project_id=project, access_token=key, base_url=server.url)
    if server.kind == "foundry":
        if server.url:
            return anthropic.AsyncAnthropicFoundry(api_key=key, base_url=server.url)
        return anthropic.AsyncAnthropicFoundry(api_key=key)
    # Both are always given, or one provider's key would go to another's address in the environment.
    return anthropic.AsyncAnthropic(
        api_key=key or "none",
        base_url=server.url or ADDRESS,
        default_headers={"anthropic-workspace-id": server.workspace_id} if server.workspace_id else None,
        http_client=local_http() if server.is_local else hosted_http(),
    )


def hosted_http() -> httpx2.AsyncClient:
    """The SDK's aiohttp transport costs less for each call, but lacks its usual limit on a stream's silence."""
    return anthropic.DefaultAioHttpClient(timeout=httpx2.Timeout(SILENT_SECONDS, connect=5))


def _need(module: str, extra: str) -> None:
    """Raise if an extra is missing. The SDK would miss the package only at the first call."""
    try:
        import_module(module)
    except ImportError:
        raise SetupError(
            f"The provider {extra} needs {module}. Install Baton with the extra, as in `pip install '.[{extra}]'`."
        ) from None
