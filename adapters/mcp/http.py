"""Serves the MCP tools over HTTP, to whoever holds a token from `connect`."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import structlog
import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import AnyHttpUrl

from adapters.listening import LISTENING_ERRORS, cannot_listen
from adapters.mcp.tools import baton_server
from bot.errors import UsageError
from bot.features.connections.gateway import ProgramGateway
from bot.features.connections.tokens import server_url
from bot.settings import Settings
from storage.places import Person

log = structlog.get_logger()
MAX_REQUEST_BYTES = 128 * 1024  # the longest post, with every character escaped
LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class _TokenVerifier:
    """Tells the SDK which tokens hold. It answers any other with 401."""

    gateway: ProgramGateway

    async def verify_token(self, token: str) -> AccessToken | None:
        person = await self.gateway.owner_of(token)
        if not person:
            return None
        return AccessToken(token=token, client_id=f"{person.workspace}/{person.id}", scopes=[])

    async def caller(self) -> Person:
        given = get_access_token()
        person = await self.gateway.owner_of(given.token) if given else None
        if not person:
            raise UsageError("This token has ended.")
        return person


class _EmbeddedServer(uvicorn.Server):
    """Leaves signals to Baton, which stops this server with everything else."""

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


@asynccontextmanager
async def serving_mcp(settings: Settings, gateway: ProgramGateway) -> AsyncIterator[int]:
    """Serve `/mcp`, and give its port."""
    verifier = _TokenVerifier(gateway)
    url = server_url(settings)
    # Tokens come from `connect`, so no OAuth server is advertised.
    auth = AuthSettings(issuer_url=AnyHttpUrl(url), resource_server_url=None)
    server = baton_server(gateway, verifier.caller, token_verifier=verifier, auth=auth)
    app = server.streamable_http_app(
        stateless_http=True,  # so that any process can take any request, and a restart ends no session
        json_response=True,
        max_request_body_size=MAX_REQUEST_BYTES,
        host=settings.mcp_host,
        transport_security=_allowed_hosts(settings),
    )
    config = uvicorn.Config(app, log_config=None, log_level="warning", access_log=False, timeout_graceful_shutdown=1)
    web = _EmbeddedServer(config)
    with _listening(settings) as listener:
        task = asyncio.create_task(web.serve([listener]))
        log.info("the MCP server is on", address=url)
        try:
            yield listener.getsockname()[1]
        finally:
            web.should_exit = True
            await task


def _allowed_hosts(settings: Settings) -> TransportSecuritySettings | None:
    """On loopback the SDK takes only loopback's names. A proxy in front passes on the public one."""
    if not settings.mcp_url or settings.mcp_host not in LOOPBACK:
        return None
    return TransportSecuritySettings(
        allowed_hosts=[urlsplit(settings.mcp_url).netloc, "127.0.0.1:*", "localhost:*", "[::1]:*"]
    )


def _listening(settings: Settings) -> socket.socket:
    host = settings.mcp_host
    port = settings.mcp_port or 0
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except LISTENING_ERRORS as error:
        raise cannot_listen(host, port, error, "BATON_MCP") from None
