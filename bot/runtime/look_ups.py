"""A cache of what a platform was asked."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from bot.clock import Clock
from bot.runtime.cancelling import end

T = TypeVar("T")
MAX_CACHED = 20_000
WAIT_SECONDS = 3  # the longest that an answer waits for a listing, or for something stored to be checked


@dataclass(frozen=True, slots=True)
class _Cached(Generic[T]):
    answer: asyncio.Future[T]
    since: float
    until: float
    asked: float  # by the monotonic clock


class LookUpCache(Generic[T]):
    """Callers that want the same thing at once share one look-up."""

    def __init__(self, fetch: Callable[[str, str], Coroutine[Any, Any, T]], seconds: float, clock: Clock) -> None:
        self._fetch = fetch
        self._seconds = seconds
        self._clock = clock
        self._known: dict[tuple[str, str], _Cached[T]] = {}
        self._fetching: set[asyncio.Task[T]] = set()

    async def get(self, workspace: str, name: str, *, seconds: float = 0, patience: float | None = None) -> T:
        """Wait for a shared look-up.

        Raises `TimeoutError` once the look-up is `patience` seconds old, however many wait for it. It goes on.
        """
        key = (workspace, name)
        cached = self._current(key)
        if not cached:
            task = asyncio.create_task(self._fetch(*key))
            self._fetching.add(task)
            task.add_done_callback(partial(self._fetched, key))
            cached = self._keep(key, task, seconds)
        async with asyncio.timeout(patience and cached.asked + patience - self._clock.monotonic()):
            return await asyncio.shield(cached.answer)

    def peek(self, workspace: str, name: str) -> T | None:
        cached = self._current((workspace, name))
        if cached and _has_result(cached.answer):
            return cached.answer.result()
        return None

    def put(self, workspace: str, name: str, value: T, seconds: float) -> None:
        answer = asyncio.get_running_loop().create_future()
        answer.set_result(value)
        self._keep((workspace, name), answer, seconds)

    def drop(self, workspace: str, name: str) -> None:
        self._known.pop((workspace, name), None)

    def drop_all(self, workspace: str) -> None:
        self._known = {key: cached for key, cached in self._known.items() if key[0] != workspace}

    async def close(self) -> None:
        await end(self._fetching)

    def _current(self, key: tuple[str, str]) -> _Cached[T] | None:
        """The answer that still holds, if any. A clock that was put back must not lengthen its life."""
        cached = self._known.get(key)
        if cached and cached.since <= self._clock.now() < cached.until:
            return cached
        return None

    def _keep(self, key: tuple[str, str], answer: asyncio.Future[T], seconds: float) -> _Cached[T]:
        if len(self._known) >= MAX_CACHED:
            del self._known[next(iter(self._known))]
        now = self._clock.now()
        cached = self._known[key] = _Cached(answer, now, now + (seconds or self._seconds), self._clock.monotonic())
        return cached

    def _fetched(self, key: tuple[str, str], task: asyncio.Task[T]) -> None:
        self._fetching.discard(task)
        if not _has_result(task) and key in self._known and self._known[key].answer is task:
            del self._known[key]


def _has_result(answer: asyncio.Future[Any]) -> bool:
    return answer.done() and not answer.cancelled() and not answer.exception()
