"""`stop`: the way from a command's lane to the turn that is running in another."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from storage.places import Place

T = TypeVar("T")


class Stopped(Exception):
    pass


class Interrupts:
    def __init__(self) -> None:
        self._running: dict[Place, asyncio.Task[Any]] = {}

    async def run(self, place: Place, work: Coroutine[Any, Any, T]) -> T:
        task = asyncio.create_task(work)
        self._running[place] = task
        try:
            return await task
        except asyncio.CancelledError:
            if (own := asyncio.current_task()) and own.cancelling():  # Baton is shutting down
                raise
            raise Stopped from None
        finally:
            del self._running[place]

    def is_running(self, place: Place) -> bool:
        return place in self._running

    def stop(self, place: Place) -> bool:
        return place in self._running and self._running[place].cancel()
