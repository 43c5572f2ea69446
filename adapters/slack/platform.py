"""Slack, as the core's `Platform`."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AsyncExitStack
from functools import partial

from adapters.links import slack_link
from adapters.slack import name_search
from adapters.slack.api import SlackApi, TokenRejected, ignoring
from adapters.slack.backlog import SlackBacklog
from adapters.slack.connection import Connected, Transport, bolt_app
from adapters.slack.directory import SlackDirectory
from adapters.slack.events import SlackEvents
from adapters.slack.manifest import AGENT_SCOPE, bot_scopes
from adapters.slack.messages import SlackMessages
from adapters.slack.outgoing import home, rendering
from adapters.slack.outgoing.posting import SlackPosting
from adapters.slack.outgoing.working_indicator import EMOJI, WorkingIndicator
from adapters.slack.text import Json
from adapters.slack.translation import SlackTranslator
from bot.clock import Clock
from bot.errors import SetupError
from bot.events import File, Message
from bot.platform import Intake, Named, Post, Refused, Unavailable
from bot.settings import Settings
from storage.places import Channel, Person, Place

FREE_PLAN_SECONDS = 89 * 86_400  # a day short of the history that a free plan shows


class SlackPlatform:
    """Connects Baton to Slack."""

    working_emoji = EMOJI
    name = "slack"
    stream_interval = 1.0
    roster_seconds = 600.0
    channel_prefix = "/baton "
    command_prefix = "!"  # Slack allows no slash command in a thread

    def __init__(self, settings: Settings, clock: Clock | None = None) -> None:
        self._settings = settings
        self._clock = clock or Clock()
        self._opened = AsyncExitStack()
        self._workspace: str | None = None
        self._transport = Transport()

    @property
    def is_connected(self) -> bool:
        return self._transport.is_alive

    @property
    def backlog(self) -> SlackBacklog:
        return SlackBacklog(self._api, self._translator, self._messages)

    @property
    def refused_formats(self) -> int:
        return self._api.refused_formats

    async def connect(self) -> None:
        token = self._settings.slack_bot_token
        if not token:
            raise SetupError("SLACK_BOT_TOKEN is missing: copy it from the app's OAuth & Permissions page.")
        async with AsyncExitStack() as opened:
            self._api = SlackApi(token.get_secret_value(), self._settings.slack_api_url, self._clock)
            opened.push_async_callback(self._api.close)
            identity = await self._check_bot_token()
            await self._check_app_token()
            self._workspace = identity["team_id"]
            self._site = str(identity["url"]).rstrip("/")
            self._translator = SlackTranslator(
                identity["team_id"], identity["user_id"], identity["bot_id"], is_agent=identity["is_agent"]
            )
            self._directory = SlackDirectory(
                self._api,
                identity["team_id"],
                enterprise=identity["enterprise_id"] or "",
                with_groups=bool(self._settings.allow_roles),
            )
            self._posting = SlackPosting(self._api, self._translator)
            self._messages = SlackMessages(self._api, self._translator)
            opened.push_async_callback(self._messages.close)
            self._indicator = WorkingIndicator(self._api, self.react, is_agent=identity["is_agent"])
            opened.push_async_callback(self._indicator.close)
            self._opened = opened.pop_all()

    async def _check_bot_token(self) -> Json:
        try:
            answer = await self._api.request("auth.test")
        except (Refused, TokenRejected) as error:
            raise SetupError(
                f"SLACK_BOT_TOKEN does not work: {error}. Copy the Bot User OAuth Token from the app's "
                "OAuth & Permissions page."
            ) from None
        granted = answer.headers.get("X-OAuth-Scopes") or ""
        # Without an allow-list of roles, that scope only gives groups their names.
        needed = bot_scopes() - (set() if self._settings.allow_roles else {"usergroups:read"})
        missing = needed - {scope.strip() for scope in granted.split(",")}
        if granted and missing:
            raise SetupError(
                f"SLACK_BOT_TOKEN lacks these scopes: {', '.join(sorted(missing))}. Add them on the app's "
                "OAuth & Permissions page, then reinstall the app."
            )
        identity = {name: answer.get(name) for name in ("team_id", "url", "user_id", "bot_id", "enterprise_id")}
        return identity | {"is_agent": AGENT_SCOPE in granted}

    async def _check_app_token(self) -> None:
        token = self._settings.slack_app_token
        if token:
            try:
                await self._api.call("apps.connections.open", token=token.get_secret_value())
            except (Refused, TokenRejected) as error:
                raise SetupError(
                    f"SLACK_APP_TOKEN does not work: {error}. Turn Socket Mode on, and make an app-level token with "
                    "the scope connections:write on the app's Basic Information page."
                ) from None

    async def serve(self, intake: Intake) -> None:
        inbound = SlackEvents(self._api, self._translator, self._directory, self._messages, intake)
        await self._listen(inbound.receive, partial(intake.may_have_missed, [self._translator.workspace]))

    async def overhear(self, connected: Callable[[], None], heard: Callable[[str], None]) -> None:
        async def receive(body: Json) -> None:
            event = body.get("event") or {}
            if not self._translator.is_own(event.get("message") or event.get("previous_message") or event):
                raise Unavailable("this is for a running Baton")  # so it is not acknowledged, and comes again
            heard(event.get("ts", ""))

        async def on_connected(briefly: bool) -> None:
            connected()

        await self._listen(receive, on_connected)

    async def _listen(self, receive: Callable[[Json], Awaitable[None]], connected: Connected) -> None:
        settings = self._settings
        secret = settings.slack_signing_secret.get_secret_value() if settings.slack_signing_secret else ""
        app = bolt_app(self._api.client, secret, receive)
        if settings.slack_app_token:
            await self._transport.serve_socket(app, settings.slack_app_token.get_secret_value(), connected)
        else:
            await self._transport.serve_http(app, settings.slack_host, settings.slack_port, connected)

    async def close(self) -> None:
        await self._opened.aclose()

    def owns(self, workspace: str) -> bool:
        return workspace == self._workspace

    def link(self, place: Place, message_id: str) -> str:
        return slack_link(place, message_id, self._site)

    def locate(self, url: str) -> tuple[Place, str] | None:
        return self._translator.locate(url)

    def fits(self, text: str) -> bool:
        return rendering.fits(text)

    async def channel(self, workspace: str, channel_id: str) -> Channel:
        return await self._directory.channel(channel_id)

    async def person(self, workspace: str, user_id: str) -> Person:
        return await self._directory.person(user_id)

    def roster(self, workspace: str, known: Collection[str], after_gap: bool) -> AsyncIterator[Sequence[Channel]]:
        return self._directory.roster(known, after_gap)

    def people(self, workspace: str) -> Mapping[str, Person]:
        return self._directory.people

    async def can_read(self, workspace: str, channel_id: str, user_id: str) -> bool:
        return await self._directory.can_read(channel_id, user_id)

    async def can_post(self, workspace: str, channel_id: str, user_id: str, in_thread: bool) -> bool:
        return await self._directory.can_post(channel_id, user_id, in_thread)

    async def members_of(self, workspace: str, channel_id: str, background: bool) -> Collection[str]:
        return await self._directory.members_of(channel_id, background)

    async def named(self, kind: Named, names: Sequence[str]) -> list[tuple[str, str]]:
        return await name_search.named(self._api, kind)

    async def direct(self, workspace: str, user_id: str) -> Place:
        return await self._posting.direct(workspace, user_id)

    async def message(self, place: Place, message_id: str) -> Message | None:
        return await self._messages.message(place, message_id)

    async def is_deleted(self, place: Place, message_id: str) -> bool:
        message = await self._api.message(place.channel, message_id)
        if message:
            return message.get("subtype") == "tombstone"
        if self._clock.now() - float(message_id) < FREE_PLAN_SECONDS:
            return True
        # A free plan hides old messages without deleting them. If a still older one shows, that is not the cause.
        older = await self._api.call("conversations.history", channel=place.channel, latest=message_id, limit=1)
        return bool(older["messages"])

    async def earlier(self, place: Place, limit: int) -> list[Message]:
        return await self._messages.earlier(place, limit)

    async def history(self, place: Place, before: float, limit: int) -> list[Message]:
        return await self._messages.history(place, before, limit)

    async def with_names(self, workspace: str, text: str) -> str:
        return await self._messages.with_names(text)

    async def send(self, post: Post) -> str:
        return await self._posting.send(post)

    async def find(self, post: Post) -> str | None:
        return await self._posting.find(post)

    async def download(self, workspace: str, file: File, limit: int) -> bytes:
        return await self._messages.download(file, limit)

    async def upload(self, post: Post, name: str, data: bytes, again: bool) -> None:
        await self._posting.upload(post, name, data, again)

    async def edit(self, post: Post, message_id: str) -> None:
        await self._posting.edit(post, message_id)

    async def delete(self, place: Place, message_id: str) -> None:
        message = await self._api.message(place.channel, message_id)
        await self._posting.delete(place, message_id)
        for file in (message or {}).get("files") or []:
            with ignoring("file_not_found", "file_deleted"):
                await self._api.call("files.delete", file=file["id"])

    async def open_thread(self, post: Post, again: bool) -> Place:
        return await self._posting.open_thread(post, again)

    async def react(self, place: Place, message_id: str, emoji: str, on: bool) -> None:
        with ignoring("already_reacted", "no_reaction"):
            method = "reactions.add" if on else "reactions.remove"
            await self._api.call(method, channel=place.channel, timestamp=message_id, name=emoji)

    async def show_working(self, place: Place, message_id: str) -> None:
        await self._indicator.show(place, message_id)

    async def try_status(self, place: Place) -> None:
        await self._indicator.try_once(place)

    def set_status(self, place: Place, doing: str) -> None:
        self._indicator.set_status(place, doing)

    async def show_home(self, post: Post, page: int) -> None:
        await self._api.call("views.publish", user_id=post.only_for, view=home.view(post, page))
