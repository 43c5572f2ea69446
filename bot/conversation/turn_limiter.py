"""Fair queueing: a limit on the turns that run at once, shared so that one person's flood starves nobody."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.model.provider import ModelFailure

MAX_WAITING = 2_000  # of one person's turns


class TurnLimiter:
    """Nobody holds more than half of them, and a free one goes to whoever holds the fewest."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._held: Counter[str] = Counter()
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    @asynccontextmanager
    async def taken_by(self, person: str) -> AsyncIterator[None]:
        queue = self._waiting.setdefault(person, deque())
        if len(queue) >= MAX_WAITING:
            raise ModelFailure(f"you have {MAX_WAITING:,} other messages waiting for an answer")
        waiter = asyncio.get_running_loop().create_future()
        queue.append(waiter)
        self._hand_out()
        try:
            await waiter
            yield
        finally:
            if not waiter.cancelled():
                self._held -= Counter([person])
                self._hand_out()

    def _hand_out(self) -> None:
        while self._waiting and self._held.total() < self._count:
            person = min(self._waiting, key=self._held.__getitem__)
            if self._held[person] >= self._count // 2:
                return
            queue = self._waiting.pop(person)
            waiter = queue.popleft()
            if not waiter.cancelled():
                waiter.set_result(None)
                self._held[person] += 1
            if queue:
                self._waiting[person] = queue  # behind the others who wait
