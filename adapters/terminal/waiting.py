"""What the terminal chat waits for, and how a wait is made known."""

import asyncio
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from storage.places import Place
from storage.queues import URGENT
from storage.store import Store

QUIET_SECONDS = 5  # a shorter wait is not worth a line
BACKGROUND_WORK = "the model to finish its background work"
_FIRST_PAUSE_SECONDS = 0.005
_LONGEST_PAUSE_SECONDS = 0.1


async def until_answered(store: Store, is_in_view: Callable[[Place], bool]) -> None:
    """Wait until what was written in these places has its answer. Background work has other lanes, and goes on."""

    async def is_busy() -> bool:
        for queue in (store.inbox, store.outbox, store.inbox):  # twice, since a delivery can fill the inbox again
            if any(lane.key in ("", URGENT) and is_in_view(lane.place) for lane in await queue.lanes()):
                return True
        return False

    pause = _FIRST_PAUSE_SECONDS
    while await is_busy():
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


@contextmanager
def waiting_for(what: str) -> Iterator[None]:
    """Say on standard error what Baton is waiting for, if that takes long."""

    def announce() -> None:
        print(f"baton: waiting for {what}.", file=sys.stderr, flush=True)

    timer = asyncio.get_running_loop().call_later(QUIET_SECONDS, announce)
    try:
        yield
    finally:
        timer.cancel()
