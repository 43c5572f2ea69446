"""Baton on Discord."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import suppress

import discord
import structlog
from discord.gateway import DiscordWebSocket
from discord.http import Route
from yarl import URL

from adapters.discord import name_search
from adapters.discord.api import LONGEST_WAIT, allow_long_windows, translated
from adapters.discord.backlog import DiscordBacklog
from adapters.discord.connection import SILENCE_SECONDS, Connection
from adapters.discord.direct_messages import DirectMessages
from adapters.discord.directory import DiscordDirectory
from adapters.discord.events import DiscordEvents
from adapters.discord.interactions import Interactions
from adapters.discord.messages import DiscordMessages
from adapters.discord.ordering import EventOrdering
from adapters.discord.outgoing import rendering
from adapters.discord.outgoing.interaction_replies import InteractionReplies
from adapters.discord.outgoing.posting import DiscordPosting
from adapters.discord.outgoing.server_clock import ServerClock
from adapters.discord.servers import DiscordServers
from adapters.discord.translation import emoji_symbol, locate
from adapters.discord.visibility import Audiences
from adapters.links import discord_link
from adapters.transfer import proxy_for
from bot.errors import SetupError
from bot.events import File, Message
from bot.platform import CommandSpec, Intake, Named, Post, Refused
from bot.settings import Settings
from storage.places import Channel, Person, Place

log = structlog.get_logger()

_API = Route.BASE
_GATEWAY = "wss://gateway.discord.gg/"
_BOT_PAGE = "your application's Bot page at https://discord.com/developers/applications"
_WRONG_TOKEN = f"Discord does not accept DISCORD_TOKEN. Press Reset Token on {_BOT_PAGE}, and use the new one."
_NO_INTENT = f"Discord does not let Baton read messages. Switch on Message Content Intent on {_BOT_PAGE}."
_AUTHENTICATION_FAILED = 4004
_TYPING_SECONDS = 8  # the indicator lasts ten
_RECONNECT_SECONDS = 5


class DiscordPlatform:
    """Connects Baton to Discord."""

    working_emoji = ""
    name = "discord"
    stream_interval = 1.2  # a channel allows about five edits in five seconds
    roster_seconds = 60.0
    refused_formats = 0  # Discord takes any Markdown
    command_prefix = channel_prefix = "/"

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        sharded = settings.discord_shard_count > 1
        server_clock = ServerClock()
        self.client = discord.Client(
            http_trace=server_clock.trace,
            intents=discord.Intents(guilds=True, messages=True, reactions=True, message_content=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_ratelimit_timeout=LONGEST_WAIT,
            heartbeat_timeout=SILENCE_SECONDS,
            enable_debug_events=True,  # the only way to see that heartbeats are answered
            shard_id=settings.discord_shard_id if sharded else None,
            shard_count=settings.discord_shard_count if sharded else None,
        )
        allow_long_windows(self.client.http)
        self._directory = DiscordDirectory(self.client)
        self._replies = InteractionReplies(self.client)
        self._reading = DiscordMessages(self.client, self._directory)
        self._posting = DiscordPosting(self.client, self._directory, self._replies, server_clock)
        self._audiences = Audiences(self.client, self._directory, settings.discord_everyone_role)
        self._servers = DiscordServers(self.client, self._directory)
        self._connection = Connection()
        self._commands: Sequence[CommandSpec] = ()
        self.backlog = DiscordBacklog(self.client, self._directory, self._connection)

    @property
    def is_connected(self) -> bool:
        return self._connection.is_alive

    async def connect(self) -> None:
        settings = self._settings
        if not settings.discord_token:
            raise SetupError(f"DISCORD_TOKEN is missing. Copy it from {_BOT_PAGE}.")
        # discord.py takes its addresses only from these class attributes.
        Route.BASE = (settings.discord_api_url or _API).rstrip("/")
        DiscordWebSocket.DEFAULT_GATEWAY = URL(settings.discord_gateway_url or _GATEWAY)
        self.client.http.proxy = proxy_for(URL(Route.BASE))
        try:
            with translated():
                await self.client.login(settings.discord_token.get_secret_value())
        except discord.LoginFailure:
            raise SetupError(_WRONG_TOKEN) from None
        except Refused as error:
            raise SetupError(f"Cannot log in at {Route.BASE} (DISCORD_API_URL). {error}") from None

    def offer_commands(self, commands: Sequence[CommandSpec]) -> None:
        self._commands = commands

    async def serve(self, intake: Intake) -> None:
        if self.client.shard_count and self.client.shard_id is None:
            raise SetupError("DISCORD_SHARD_COUNT needs DISCORD_SHARD_ID: the shard whose events this process takes.")
        relay = EventOrdering()
        direct = DirectMessages(self.client, self._directory, self._reading, self._replies, intake)
        self.backlog.direct = direct
        self._connection.listen(self.client, intake)
        audiences = self._audiences
        pin = self._settings.pin_emoji
        DiscordEvents(
            directory=self._directory, audiences=audiences, direct=direct, relay=relay, intake=intake, pin_emoji=pin
        ).listen(self.client)
        await Interactions(
            client=self.client, audiences=audiences, direct=direct, replies=self._replies, relay=relay, intake=intake
        ).listen(self._commands)
        try:
            await self._stay_connected()
        finally:
            self._connection.ended()

    async def overhear(self, connected: Callable[[], None], heard: Callable[[str], None]) -> None:
        @self.client.event
        async def on_ready() -> None:
            connected()

        @self.client.event
        async def on_message(message: discord.Message) -> None:
            if message.author.id == self._directory.baton:
                heard(str(message.id))

        await self._stay_connected()

    async def _stay_connected(self) -> None:
        while not self.client.is_closed():
            try:
                await self.client.connect()
            except discord.PrivilegedIntentsRequired:
                raise SetupError(_NO_INTENT) from None
            except discord.ConnectionClosed as error:
                refusal = f"Discord's gateway turned Baton away with code {error.code}."
                raise SetupError(_WRONG_TOKEN if error.code == _AUTHENTICATION_FAILED else refusal) from None
            except AttributeError:
                # discord.py reconnects by itself, but trips over its missing socket if the very first try fails.
                if self.client.ws is not None:
                    raise
                log.warning("discord.gateway_unreachable", address=str(DiscordWebSocket.DEFAULT_GATEWAY))
                await asyncio.sleep(_RECONNECT_SECONDS)

    async def close(self) -> None:
        await self._audiences.close()
        await self._servers.close()
        await self.client.close()

    def owns(self, workspace: str) -> bool:
        return workspace.isdecimal()

    def link(self, place: Place, message_id: str) -> str:
        in_forum = place.channel.isdecimal() and self._directory.is_forum(int(place.channel))
        return discord_link(place, message_id, in_forum)

    def locate(self, url: str) -> tuple[Place, str] | None:
        return locate(url)

    def fits(self, text: str) -> bool:
        return rendering.fits(text)

    async def channel(self, workspace: str, channel_id: str) -> Channel:
        with translated():
            return await self._audiences.channel(workspace, channel_id)

    async def parent(self, channel_id: str) -> str:
        with translated():
            thread = await self._directory.channel(int(channel_id))
        return str(thread.parent_id) if isinstance(thread, discord.Thread) else ""

    async def person(self, workspace: str, user_id: str) -> Person:
        if not user_id.isdecimal():  # people can type anything between <@ and >
            raise Refused(f"{user_id} is no Discord user")
        with translated():
            return await self._audiences.person(workspace, user_id)

    async def roster(self, workspace: str, known: Collection[str], after_gap: bool) -> AsyncIterator[Sequence[Channel]]:
        with translated():
            channels = await self._audiences.roster(workspace, known)
        yield channels

    def people(self, workspace: str) -> Mapping[str, Person]:
        return self._audiences.people(workspace)

    async def with_names(self, workspace: str, text: str) -> str:
        return await self._audiences.with_names(workspace, text)

    async def can_read(self, workspace: str, channel_id: str, user_id: str) -> bool:
        with suppress(Refused), translated():
            return await self._audiences.can_read(workspace, channel_id, user_id)
        return False

    def local_time(self, time: float) -> str:
        return f"<t:{int(time)}:F>"

    async def can_post(self, workspace: str, channel_id: str, user_id: str, in_thread: bool) -> bool:
        with suppress(Refused), translated():
            return await self._audiences.can_post(workspace, channel_id, user_id, in_thread)
        return False

    async def readable_by(self, workspace: str, user_id: str, channels: Sequence[Channel]) -> Collection[str]:
        with translated():
            return await self._audiences.readable_by(workspace, user_id, channels)

    async def servers(self) -> list[str]:
        with translated():
            return await self._servers.ids()

    async def has_owner_in(self, workspace: str) -> bool:
        with suppress(Refused), translated():
            return await self._servers.has_owner_in(workspace)
        return False

    async def is_public(self, workspace: str) -> bool:
        with suppress(Refused), translated():
            return await self._servers.is_public(workspace)
        return True  # the stricter answer

    async def roles(self, workspace: str) -> Mapping[str, str]:
        with translated():
            return await self._servers.roles(workspace)

    async def named(self, kind: Named, names: Sequence[str]) -> list[tuple[str, str]]:
        return await name_search.named(self.client, kind, names)

    async def direct(self, workspace: str, user_id: str) -> Place:
        with translated():
            return Place(workspace, str((await self.client.create_dm(discord.Object(user_id))).id))

    async def message(self, place: Place, message_id: str) -> Message | None:
        with translated():
            return await self._reading.message(place, message_id)

    async def is_deleted(self, place: Place, message_id: str) -> bool:
        return message_id.isdecimal() and await self.message(place, message_id) is None

    async def earlier(self, place: Place, limit: int) -> list[Message]:
        with translated():
            return await self._reading.earlier(place, limit)

    async def history(self, place: Place, before: float, limit: int) -> list[Message]:
        with translated():
            return await self._reading.history(place, before, limit)

    async def send(self, post: Post) -> str:
        with translated():
            return await self._posting.send(post)

    async def download(self, workspace: str, file: File, limit: int) -> bytes:
        with translated():
            return await self._reading.download(file, limit)

    async def upload(self, post: Post, name: str, data: bytes, again: bool) -> None:
        with translated():
            await self._posting.upload(post, name, data, again)

    async def find(self, post: Post) -> str | None:
        with translated():
            return await self._posting.find(post)

    async def edit(self, post: Post, message_id: str) -> None:
        with translated():
            await self._posting.edit(post, message_id)

    async def delete(self, place: Place, message_id: str) -> None:
        with translated(), suppress(discord.NotFound):
            if not place.thread and self._directory.is_forum(int(place.channel)):  # the message is a whole post there
                place = Place(place.workspace, place.channel, message_id)
            thread = await self._directory.thread(place) if message_id == place.thread else None
            if thread:
                try:
                    await thread.delete()
                except discord.Forbidden:  # that takes Manage Threads, but whoever started a thread may archive it
                    await self._posting.change(place, message_id, lambda message: message.delete())
                    await thread.edit(archived=True)
                    return
            await self._posting.change(place, message_id, lambda message: message.delete())

    async def open_thread(self, post: Post, again: bool) -> Place:
        with translated():
            return await self._posting.open_thread(post, again)

    async def react(self, place: Place, message_id: str, emoji: str, on: bool) -> None:
        symbol = emoji_symbol(emoji)
        if not symbol:
            raise Refused(f"No standard emoji is called {emoji}")
        with translated():
            if on:
                await self._posting.change(place, message_id, lambda message: message.add_reaction(symbol))
                return
            baton = discord.Object(self._directory.baton)
            with suppress(discord.NotFound):
                await self._posting.change(place, message_id, lambda message: message.remove_reaction(symbol, baton))

    async def show_working(self, place: Place, message_id: str) -> None:
        while True:
            await self.try_status(place)
            await asyncio.sleep(_TYPING_SECONDS)

    async def try_status(self, place: Place) -> None:
        with translated():
            thread = await self._directory.thread(place)
            await self.client.get_partial_messageable(thread.id if thread else int(place.channel)).typing()
