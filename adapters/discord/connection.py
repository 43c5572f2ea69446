"""The state of the gateway: whether it is alive, and when it may have lost events."""

import asyncio
import time

import discord

from bot.events import ChannelChange
from bot.platform import Intake
from storage.places import Place

SILENCE_SECONDS = 60.0  # Discord answers a heartbeat about every 41 seconds
_RESUMABLE = 4000  # closing with 1000 would end the session


class Connection:
    """Tracks whether the gateway is alive, and reports gaps in its events."""

    def __init__(self) -> None:
        self.ready = asyncio.Event()  # the servers' channels and threads are in the cache
        self._open = False
        self._last_frame = 0.0

    @property
    def is_alive(self) -> bool:
        return self._open and abs(time.time() - self._last_frame) < SILENCE_SECONDS

    def ended(self) -> None:
        self._open = False

    def listen(self, client: discord.Client, intake: Intake) -> None:
        @client.event
        async def on_socket_raw_receive(frame: str) -> None:
            self._last_frame = time.time()

        @client.event
        async def on_connect() -> None:
            """Report a possible gap, since only a resumed session replays what was missed."""
            self.ready.clear()
            self._open = True
            self._last_frame = time.time()
            await intake.may_have_missed([str(guild.id) for guild in client.guilds])

        @client.event
        async def on_ready() -> None:
            self.ready.set()

        @client.event
        async def on_resumed() -> None:
            self._open = True

        @client.event
        async def on_disconnect() -> None:
            self.ended()
            if client.ws and client.ws.open:  # discord.py walks away from a silent socket without closing it
                await client.ws.close(_RESUMABLE)

        @client.event
        async def on_guild_join(guild: discord.Guild) -> None:
            if guild.system_channel:  # a bot joins a whole server, and this is where newcomers are announced
                place = Place(str(guild.id), str(guild.system_channel.id))
                await intake.accept(ChannelChange(place, "joined", joined=True))
            await intake.may_have_missed([str(guild.id)])

        @client.event
        async def on_guild_unavailable(guild: discord.Guild) -> None:
            await intake.may_have_missed([str(guild.id)])
