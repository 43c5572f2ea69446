"""The two ways that Slack reaches Baton, both through one Bolt app."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog
from aiohttp import ClientWebSocketResponse, WSMessage, web
from slack_bolt import BoltResponse
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.web.async_client import AsyncWebClient

from adapters.listening import LISTENING_ERRORS, cannot_listen
from adapters.slack.text import Json

EVENTS_PATH = "/slack/events"

_PATIENCE_SECONDS = 30  # for the SDK to connect, or to reconnect by itself
_PING_SECONDS = 5
_MISSED_PINGS = 4  # as many as make the SDK reconnect
_REFRESH_SECONDS = 10  # a new socket that comes this soon after Slack asked for one has missed next to nothing

Connected = Callable[[bool], Awaitable[None]]  # is told whether the gap was only a routine refresh

log = structlog.get_logger()


def bolt_app(client: AsyncWebClient, signing_secret: str, receive: Callable[[Json], Awaitable[None]]) -> AsyncApp:
    async def authorize() -> AuthorizeResult:
        """Give Bolt the identity that is known already.

        Without this, the first events would wait for an `auth.test`, and lose their order.
        """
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


class Transport:
    """Receives Slack's events over Socket Mode or HTTP."""

    def __init__(self) -> None:
        self._listening = False
        self._socket: SocketModeClient | None = None
        self._greeted: ClientWebSocketResponse | None = None  # the latest connection that Slack has spoken on
        self._greeted_at = 0.0
        self._refresh_until = 0.0

    @property
    def is_alive(self) -> bool:
        socket = self._socket
        session = self._greeted
        if socket is None or session is None:
            return self._listening
        last_sign = max(socket.last_ping_pong_time or 0, self._greeted_at)
        is_current = session is socket.current_session and not (session.closed or socket.stale)
        return is_current and time.time() - last_sign < _PING_SECONDS * _MISSED_PINGS

    async def serve_socket(self, app: AsyncApp, app_token: str, connected: Connected) -> None:
        """Take events over Socket Mode until cancelled.

        When the SDK fails to connect, it tries the same short-lived address for ever. A new client asks afresh.
        """

        async def on_frame(frame: WSMessage) -> None:
            if self._socket and self._socket.current_session is not self._greeted:
                await connected(time.monotonic() < self._refresh_until)
                self._greeted = self._socket.current_session
                self._greeted_at = time.time()
                self._refresh_until = 0
            if (
                isinstance(frame.data, str)
                and '"disconnect"' in frame.data
                and frame.json().get("type") == "disconnect"
            ):
                self._refresh_until = time.monotonic() + _REFRESH_SECONDS

        while True:
            socket = self._socket = AsyncSocketModeHandler(app, app_token, ping_interval=_PING_SECONDS).client
            socket.proxy = app.client.proxy
            socket.on_message_listeners.append(on_frame)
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
                self._socket = None
                await socket.close()  # type: ignore[no-untyped-call]

    async def serve_http(self, app: AsyncApp, host: str, port: int, connected: Connected) -> None:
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
            except LISTENING_ERRORS as error:
                raise cannot_listen(host, port, error, "SLACK") from None
            await connected(False)
            self._listening = True
            log.info(
                "slack connected", transport="http", address=f"http://{host}:{runner.addresses[0][1]}{EVENTS_PATH}"
            )
            await asyncio.Event().wait()
        finally:
            self._listening = False
            await runner.cleanup()
