"""The installation's OAuth sign-in to an MCP server. The SDK gets, stores and refreshes the tokens."""

from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

from mcp.client.oauth import (
    Discovery,
    FileOAuthStore,
    OAuthApp,
    OAuthSteps,
    RegisteredClient,
    ServerSettings,
    StepContext,
    UserAuth,
)

from bot.settings import McpServer

TOKENS = "mcp-tokens"  # a folder of the home that only its owner can read. No backup or export holds it
REDIRECT = "http://127.0.0.1:8976/{issuer_hash}/callback"  # fixed, so that a client can be registered with it by hand
OFFLINE = "offline_access"


class _LastingSignIn(OAuthSteps):
    """Asks for a refresh token also where the settings name the scopes. The SDK does so only for its own choice."""

    async def select_scopes(self, ctx: StepContext, discovery: Discovery, /) -> list[str]:
        scopes = await super().select_scopes(ctx, discovery)
        if scopes and OFFLINE not in scopes and OFFLINE in discovery.authorization_server.scopes_supported:
            scopes.append(OFFLINE)
        return scopes


def oauth_for(home: Path, config: McpServer) -> UserAuth | None:
    """A server's OAuth sign-in. None for a command, and for a server whose credentials are in the settings."""
    if not config.url or urlsplit(config.url).username or "authorization" in map(str.lower, config.headers):
        return None
    client = None
    if config.issuer and config.client_id:
        secret = config.client_secret.get_secret_value() if config.client_secret else None
        client = RegisteredClient(issuer=config.issuer, client_id=config.client_id, client_secret=secret)
    server = ServerSettings(
        client=client,
        issuer=config.issuer,
        scopes=config.scopes,
        resource=config.resource,
        assume_pkce_support=config.assume_pkce,
        # Google's way to ask for a refresh token. OAuth has every other service ignore it.
        authorization_params={"access_type": "offline"} | config.authorization_params,
    )
    app = OAuthApp(
        "Baton",
        store=FileOAuthStore(home / TOKENS, encryption_key=None),
        redirect_uri=REDIRECT,
        server_settings={config.url: server},
        steps=_LastingSignIn(),
    )
    return app.auth(config.url, user_id="installation")


async def expiry_warning(auth: UserAuth, name: str) -> str:
    """What to tell the operator if a sign-in cannot renew itself, or nothing."""
    tokens = await auth.get_tokens()
    if not tokens or tokens.refresh_token or tokens.expires_at is None:
        return ""
    end = datetime.fromtimestamp(tokens.expires_at).astimezone()
    return (
        f"{name} gave no refresh token, so this sign-in ends on {end:%Y-%m-%d %H:%M %Z}. "
        f'Add the scope that it wants for one, or authorization_params = {{prompt = "consent"}}, to [mcp.{name}], '
        "and sign in again."
    )
