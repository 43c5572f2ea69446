"""Keeps drafts and background work within Slack's rate limits, so that answers do not wait for them."""

import time
from collections import defaultdict, deque
from collections.abc import Callable

from bot.clock import Clock
from bot.platform import Unavailable
from bot.text.times import HOUR

_LEAST_SHARE = 1 / 16
# Slack's documented calls a minute, for each method that is called in bulk.
_PER_MINUTE = {
    **dict.fromkeys(("users.list", "conversations.list", "usergroups.list"), 20),
    **dict.fromkeys(
        ("users.conversations", "conversations.info", "conversations.history", "conversations.replies"), 50
    ),
    **dict.fromkeys(("conversations.members", "users.info"), 100),
}
_BACKGROUND_SHARE = 0.8


class CallWindow:
    """Counts each method's calls in the last minute, so that background work leaves room for answers."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._calls: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=100))

    def count(self, method: str) -> None:
        if method in _PER_MINUTE:
            self._calls[method].append(self._clock.monotonic())

    async def wait_for_room(self, method: str) -> None:
        calls = self._calls[method]
        most = int(_PER_MINUTE[method] * _BACKGROUND_SHARE)
        while len(calls) >= most:
            wait = calls[-most] + 61 - self._clock.monotonic()
            if wait <= 0:
                return
            await self._clock.sleep(wait)


class TokenBucket:
    """A token bucket for one process. Others may use the same limit, so it halves its rate whenever Slack objects."""

    def __init__(self, per_minute: int, burst: int, now: Callable[[], float] = time.monotonic) -> None:
        self._per_second = per_minute / 60
        self._burst = burst
        self._now = now
        self._tokens = float(burst)
        self._share = 1.0  # it grows back within an hour
        self._counted = now()  # lies ahead while Slack's limit lasts

    def take(self) -> None:
        now = self._refill()
        if self._tokens < 1:
            wait = self._counted - now + (1 - self._tokens) / (self._per_second * self._share)
            raise Unavailable("Slack's rate limit is near", retry_after=wait)
        self._tokens -= 1

    def back_off(self, seconds: float) -> None:
        now = self._refill()
        if self._counted <= now:  # the calls that meet one limit together count once
            self._share = max(self._share / 2, _LEAST_SHARE)
        self._tokens = 0
        self._counted = max(self._counted, now + seconds)

    def _refill(self) -> float:
        now = self._now()
        passed = now - self._counted
        if passed > 0:
            self._share = min(1, self._share + passed / HOUR)
            most = max(1, self._burst * self._share)
            self._tokens = min(most, self._tokens + passed * self._per_second * self._share)
            self._counted = now
        return now


class DraftBudget:
    """Shares out the 50 `chat.update` calls that a workspace has in a minute.

    Every draft ends in an update that cannot be turned away, so that one is paid for when the draft starts.
    """

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self.starts = TokenBucket(per_minute=10, burst=8, now=now)
        self.updates = TokenBucket(per_minute=24, burst=8, now=now)

    def back_off(self, seconds: float) -> None:
        self.starts.back_off(seconds)
        self.updates.back_off(seconds)
