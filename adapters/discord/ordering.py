"""The way from a gateway event to the core: in order, and with more than one try."""

import asyncio
from collections.abc import Awaitable, Callable
from weakref import WeakValueDictionary

import structlog

from adapters.discord.api import translated
from bot.platform import Refused
from bot.retries import Backoff
from storage.errors import StorageTrouble

log = structlog.get_logger()

_PATIENCE = Backoff(first=0.5, attempts=6)
_UNTIL_STORED = Backoff(first=1, longest=1)  # however long the database is away, since this is the only copy


class EventOrdering:
    """Hands gateway events to the core in order, and retries those that fail."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    async def run_for(self, message_id: int, channel_id: int, step: Callable[[], Awaitable[object]]) -> bool:
        """Run the work for a new message in order.

        A thread on it has its id, and must not overtake it while its channel is held up.
        """
        if message_id == channel_id:  # a forum's post
            return await self.run(channel_id, step)
        async with self._locks.setdefault(message_id, asyncio.Lock()):
            return await self.run(channel_id, step)

    async def run(self, channel_id: int, step: Callable[[], Awaitable[object]]) -> bool:
        """Run a step that is safe to repeat, and say whether it worked. Discord never sends an event twice.

        discord.py starts a task for each event, in order. A lock is fair, so calling this before any other `await`
        keeps that order within the channel.
        """

        async def attempt() -> None:
            with translated():
                await _UNTIL_STORED.run(step, StorageTrouble, _wait_for_database)

        async with self._locks.setdefault(channel_id, asyncio.Lock()):
            try:
                await _PATIENCE.run(
                    attempt, lambda error: isinstance(error, Exception) and not isinstance(error, Refused)
                )
            except Exception:
                log.exception("discord.event_lost", channel=channel_id)
                return False
        return True


async def _wait_for_database(seconds: float) -> None:
    log.warning("discord.event_waits_for_database")
    await asyncio.sleep(seconds)
