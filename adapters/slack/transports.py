"""The two ways that Slack reaches Baton, both through one Bolt app."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog
from aiohttp import web
from slack_bolt import BoltResponse
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.web.async_client import AsyncWebClient

from adapters.slack.text import Json
from bot.errors import SetupError

EVENTS_PATH = "/slack/events"

_PATIENCE_SECONDS = 30  # for the SDK to connect, or to reconnect by itself

log = structlog.get_logger()


def bolt_app(client: AsyncWebClient, signing_secret: str, receive: Callable[[Json], Awaitable[None]]) -> AsyncApp:
    async def authorize() -> AuthorizeResult:
        """Without this, the first events would wait for an `auth.test`, and lose their order."""
        return AuthorizeResult(enterprise_id=None, team_id=None, bot_token=client.token)

    async def handle(body: Json) -> BoltResponse:
        try:
            await receive(body)
        except Exception:
            log.exception("slack event not acknowledged", kind=body.get("type"))
            return BoltResponse(status=500)
        return BoltResponse(status=200)

    logger = logging.getLogger("slack_bolt")
    logger.setLevel(logging.ERROR)  # below this, Bolt logs message bodies and advice for other kinds of app
    app = AsyncApp(
        name="baton",
        logger=logger,
        client=client,
        signing_secret=signing_secret,
        authorize=authorize,
        ignoring_self_events_enabled=False,
    )
    # Not listeners: Bolt acknowledges before they finish, and never acknowledges what matches none.
    app.use(handle)
    return app


async def serve_socket(app: AsyncApp, app_token: str) -> None:
    """When the SDK fails to connect, it tries the same short-lived address for ever. A new client asks for another."""
    while True:
        handler = AsyncSocketModeHandler(app, app_token, ping_interval=5)
        socket = handler.client
        socket.proxy = app.client.proxy
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE_SECONDS) as patience:
                    await socket.connect()  # type: ignore[no-untyped-call]
                    log.info("slack connected", transport="socket")
                    while True:
                        if await socket.is_connected():
                            patience.reschedule(asyncio.get_running_loop().time() + _PATIENCE_SECONDS)
                        await asyncio.sleep(_PATIENCE_SECONDS / 3)
            log.warning("slack is out of reach; connecting afresh")
        finally:
            await socket.close()  # type: ignore[no-untyped-call]


async def serve_http(app: AsyncApp, host: str, port: int) -> None:
    async def handle(request: web.Request) -> web.Response:
        try:
            parsed = await to_bolt_request(request)  # Bolt parses the body before it checks the signature
        except (ValueError, LookupError, TypeError, AttributeError):
            raise web.HTTPBadRequest from None
        return await to_aiohttp_response(await app.async_dispatch(parsed))

    server = web.Application()
    server.router.add_post(EVENTS_PATH, handle)
    runner = web.AppRunner(server, access_log=None, shutdown_timeout=3)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise SetupError(
                f"Cannot listen on {host}:{port}: {error.strerror}. Change SLACK_HOST or SLACK_PORT."
            ) from None
        log.info("slack connected", transport="http", address=f"http://{host}:{runner.addresses[0][1]}{EVENTS_PATH}")
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()
