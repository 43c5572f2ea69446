"""The one back-off loop."""

import asyncio
import math
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, retry_if_exception_type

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
        """Await the call until it succeeds. `retries` tells which errors are worth another try; the last is raised."""
        retry = retry_if_exception_type(retries) if isinstance(retries, type) else retry_if_exception(retries)

        async def attempt() -> T:  # tenacity awaits only what is declared async, which a lambda is not
            return await call()

        retrying = AsyncRetrying(retry=retry, wait=self._pause, stop=self._is_over, sleep=sleep, reraise=True)
        return await retrying(attempt)

    def _is_over(self, state: RetryCallState) -> bool:
        return state.attempt_number >= self.attempts or state.idle_for + state.upcoming_sleep > self.seconds

    def _pause(self, state: RetryCallState) -> float:
        asked = getattr(state.outcome and state.outcome.exception(), "retry_after", None)
        usual = min(self.first * 2.0 ** min(state.attempt_number - 1, 30), self.longest)
        return asked or usual * random.uniform(1 - self.jitter, 1)
