"""OAuth, against the SDK's own authorization server on loopback."""

import asyncio
import re
import secrets
import socket
import time
import webbrowser

import httpx2
import pytest
import uvicorn
from mcp.client.oauth import StepContext
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from mcp.types import ToolAnnotations

from adapters.cli import mcp as mcp_cli
from adapters.cli.doctor.tools import checks
from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider, calls
from bot.errors import SetupError
from bot.features.integrations import mcp, sign_in
from bot.maintenance.backup import kept_files
from bot.settings import Settings
from tests.worlds.base import until


class Accounts:
    """Lets everyone in, and takes each code and each refresh token once."""

    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        given = params.model_dump(exclude={"state", "scopes"})
        code = secrets.token_hex()
        self.codes[code] = AuthorizationCode(
            code=code, scopes=[], expires_at=time.time() + 99, client_id=client.client_id, **given
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def load_refresh_token(self, client, token):
        return self.refresh.pop(token, None)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def exchange_authorization_code(self, client, grant, scopes=()):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        shared = {"client_id": client.client_id, "scopes": [], "resource": grant.resource}
        self.access[access], self.refresh[refresh] = (
            AccessToken(token=access, **shared),
            RefreshToken(token=refresh, **shared),
        )
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3_600)

    exchange_refresh_token = exchange_authorization_code


@pytest.fixture
async def hosted(request, tmp_path, monkeypatch):
    monkeypatch.setattr(mcp, "START_SECONDS", 60)
    listener, accounts = socket.create_server(("127.0.0.1", 0)), Accounts()
    origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
    auth = AuthSettings(
        issuer_url=origin,
        resource_server_url=f"{origin}/mcp",
        validate_token_resource=True,
        client_registration_options=ClientRegistrationOptions(enabled=getattr(request, "param", True)),
    )
    server = MCPServer("crm", instructions="Be brief.", auth_server_provider=accounts, auth=auth, log_level="CRITICAL")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def owner() -> dict[str, str]:
        return {"owner": "walrus"}

    running = uvicorn.Server(uvicorn.Config(server.streamable_http_app(json_response=True), log_config=None))
    task = asyncio.create_task(running.serve([listener]))
    await until(lambda: running.started)
    yield accounts, Settings(home=tmp_path, semantic=False, mcp={"crm": {"url": f"{origin}/mcp"}})
    running.should_exit = True
    await task


def paste(monkeypatch, capsys, change=lambda address: address):
    """A person opens the link elsewhere. Input blocks the loop that also serves, so the visit is made before it."""
    start = sign_in.UserAuth.start_authorization

    async def started(self, **options):
        request = await start(self, **options)
        async with httpx2.AsyncClient() as browser:
            address = (await browser.get(request.url)).headers["location"]
        monkeypatch.setattr(
            "builtins.input", lambda _: change(address) if request.url in capsys.readouterr().out else ""
        )
        return request

    monkeypatch.setattr(sign_in.UserAuth, "start_authorization", started)


async def test_a_machine_with_no_browser_signs_in_and_its_tokens_refresh(hosted, monkeypatch, capsys):
    (accounts, settings), model = hosted, ScriptedProvider()
    assert "baton mcp login crm" in (await checks(settings)["MCP crm"]).text
    paste(monkeypatch, capsys, lambda address: f" {address.removeprefix('http://')} ")
    await mcp_cli._login(settings, "crm", browser=False)
    [kept] = (settings.home / sign_in.TOKENS).iterdir()
    assert not kept.stat().st_mode & 0o077 and not kept_files(settings.home)
    async with open_chat(settings, model.models) as chat:

        async def use():
            model.script = [calls("crm__owner")]
            await chat.ask("who?")
            return model.shown

        assert (await use()).count("walrus") == 1 and "Be brief." in model.requests[-1].tools[-1].description
        accounts.access.clear()
        assert "walrus" in await use() and len(accounts.access) == 1
        await mcp_cli._logout(settings, "crm")
        assert "must run `baton mcp login crm`" in await use()


async def test_a_browser_on_this_machine_is_used(hosted, monkeypatch):
    accounts, settings = hosted
    monkeypatch.setattr(sign_in, "REDIRECT", sign_in.REDIRECT.replace("8976", "0"))
    monkeypatch.setattr(webbrowser, "get", lambda: webbrowser.GenericBrowser("firefox"))
    monkeypatch.setattr(webbrowser, "open", lambda url: httpx2.get(url, follow_redirects=True))
    await mcp_cli._login(settings, "crm", browser=True)
    assert len(accounts.access) == 1


@pytest.mark.parametrize("hosted", [False], indirect=True)
async def test_a_server_that_registers_no_clients_takes_one_from_the_settings(hosted, monkeypatch, capsys):
    accounts, settings = hosted
    with pytest.raises(SetupError, match="does not let Baton register itself") as refusal:
        await mcp_cli._login(settings, "crm", browser=False)
    redirect, issuer = re.search(r'address (\S+), then add issuer = "(\S+)"', str(refusal.value)).groups()
    client = {"client_id": "ours", "client_secret": "secret"}
    accounts.clients["ours"] = OAuthClientInformationFull(
        **client, redirect_uris=[redirect], token_endpoint_auth_method="client_secret_post"
    )
    settings = Settings(home=settings.home, mcp={"crm": {"url": settings.mcp["crm"].url, "issuer": issuer, **client}})
    with monkeypatch.context() as patch, pytest.raises(SetupError, match="Signing in to crm failed"):
        paste(patch, capsys, lambda address: address.replace("state=", "state=x"))
        await mcp_cli._login(settings, "crm", browser=False)
    paste(monkeypatch, capsys)
    await mcp_cli._login(settings, "crm", browser=False)
    assert "It answers. Tools: 1" in (await checks(settings)["MCP crm"]).text


async def test_a_name_that_needs_no_sign_in_is_explained(tmp_path):
    settings = Settings(home=tmp_path, mcp={"notes": {"command": "notes"}})
    for name, why in (("note", "It has: notes"), ("notes", "needs no sign-in")):
        with pytest.raises(SetupError, match=why):
            await mcp_cli._login(settings, name, browser=False)


async def test_named_scopes_keep_offline_access_and_a_missing_refresh_token_is_named(hosted, monkeypatch, capsys):
    accounts, settings = hosted
    config = settings.mcp["crm"].model_copy(update={"scopes": ("read",)})
    auth = sign_in.oauth_for(settings.home, config)
    discovery = await auth.discover()
    offering = discovery.authorization_server.model_copy(update={"scopes_supported": ("read", "offline_access")})
    context = StepContext(server_url=config.url, settings=await auth.get_settings())
    scopes = await sign_in._LastingSignIn().select_scopes(
        context, discovery.model_copy(update={"authorization_server": offering})
    )
    assert scopes == ["read", "offline_access"]

    async def without_refresh(client, grant):
        return OAuthToken(access_token="short-lived", expires_in=3_600)

    auth = sign_in.oauth_for(settings.home, settings.mcp["crm"])
    assert "access_type=offline" in (await auth.start_authorization(session_id="session")).url
    paste(monkeypatch, capsys)
    await mcp_cli._login(settings, "crm", browser=False)
    assert not await sign_in.expiry_warning(auth, "crm")
    accounts.exchange_authorization_code = without_refresh
    await mcp_cli._login(settings, "crm", browser=False)
    assert "no refresh token" in await sign_in.expiry_warning(auth, "crm")
