"""Deletes old conversations and bookkeeping."""

from bot.clock import Clock
from bot.features.admin.scrubbing import owe_scrub
from bot.text.times import DAY, HOUR
from bot.transcript.retraction import expire
from storage.database import Database

BOOKKEEPING_DAYS = 40  # longer than any platform redelivers, and than a month's cap
REST_SECONDS = HOUR
BATCH = 200  # rows of one kind in a transaction, so that no answer waits long for the database
THREADS_BATCH = 20
BATCHES_A_TICK = 10


class Retention:
    """Deletes what is older than the retention setting allows."""

    def __init__(self, db: Database, clock: Clock, days: float | None) -> None:
        self._db = db
        self._clock = clock
        self._days = days
        self._due = 0.0

    async def sweep(self) -> None:
        """Delete some of what is too old.

        A backlog is worked off over several ticks. After that, ticks do nothing for an hour.
        """
        now = self._clock.now()
        if self._due - REST_SECONDS <= now < self._due:  # a clock that was put back ends the rest
            return
        for _ in range(BATCHES_A_TICK):
            async with self._db.write() as tx:
                await tx.lock("retention")
                dropped = await tx.expiry.prune_inbox(now - BOOKKEEPING_DAYS * DAY, 10 * BATCH)
                if self._days and await expire(tx, now - self._days * DAY, BATCH, THREADS_BATCH):
                    await owe_scrub(tx)
                elif not dropped:
                    await tx.expiry.prune_spending(now - BOOKKEEPING_DAYS * DAY)
                    await tx.expiry.prune_lapsed(now)
                    self._due = now + REST_SECONDS
                    return
