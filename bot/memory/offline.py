"""Changing memory from outside a conversation: from a file, or on the command line."""

from bot.inbox import Work
from bot.jobs import Commit
from bot.outbox import Send
from storage.store import Store


class OfflineCommit(Commit):
    """It has no platform, so it posts nothing and leaves no work that would."""

    def __init__(self, tx: Store, now: float) -> None:
        super().__init__(tx, lambda text: True, now)

    def send(self, send: Send) -> None:
        return None

    async def enqueue(self, work: Work) -> None:
        return None
