"""The one back-off loop."""

import asyncio
import math
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Backoff:
    """Tries a call again after pauses that double. An error's own `retry_after` takes the place of the pause."""

    first: float = 0.5
    longest: float = 15
    attempts: float = math.inf
    seconds: float = math.inf  # of pauses, in all
    jitter: float = 0  # the share by which a pause may be shorter, so that waiting callers spread out

    async def run(
        self,
        call: Callable[[], Awaitable[T]],
        retries: type[Exception] | Callable[[BaseException], bool],
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
    ) -> T:
        """`retries` tells which errors are worth another try. The last one is raised."""
        try:
            return await call()  # nearly every call succeeds, and tenacity takes longer to set up than a query runs
        except Exception as error:
            first = error
        retrying = AsyncRetrying(
            retry=retry_if_exception((lambda e: isinstance(e, retries)) if isinstance(retries, type) else retries),
            wait=self._pause,
            stop=lambda state: (
                state.attempt_number >= self.attempts or state.idle_for + state.upcoming_sleep > self.seconds
            ),
            sleep=sleep,
            reraise=True,
        )
        async for attempt in retrying:
            with attempt:
                if attempt.retry_state.attempt_number == 1:
                    raise first
                result = await call()
        return result

    def _pause(self, state: RetryCallState) -> float:
        asked = getattr(state.outcome and state.outcome.exception(), "retry_after", None)
        usual = min(self.first * 2.0 ** min(state.attempt_number - 1, 30), self.longest)
        return asked or usual * random.uniform(1 - self.jitter, 1)
