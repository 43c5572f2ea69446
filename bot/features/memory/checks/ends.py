"""An entry that names its end leaves memory after that day."""

from contextlib import suppress
from datetime import date, timedelta

from bot.clock import Clock
from storage.database import Database
from storage.memory.entries import EntryOrigin

ENDED = "ended"
ENDED_A_TICK = 200
MAX_AHEAD = timedelta(days=5 * 366)
_DAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"


def checked_end(day: str, written: date) -> date | None:
    """Parse an entry's last day, if it is plausible.

    A day before the message was written is history, which stays true.
    """
    with suppress(ValueError):
        last = date.fromisoformat(day.strip())
        if written <= last <= written + MAX_AHEAD:
            return last
    return None


def calendar(written: date) -> str:
    """The next days in words, for the helper model, which reads days off a list better than it counts them."""
    dates = [written + timedelta(days=n) for n in range(8)]
    days = [f"{_DAYS[day.weekday()]} {day}" for day in dates]
    return f"Written on {days[0]}. The next days: {', '.join(days[1:])}."


async def retire_ended(db: Database, clock: Clock) -> None:
    if await db.read.entries.ended(clock.now(), 1):
        async with db.write() as tx:
            for entry in await tx.entries.ended(clock.now(), ENDED_A_TICK):
                await tx.entries.lock(entry.scope)
                if await tx.entries.get(entry.id) == entry:
                    entry.active = False
                    await tx.entries.write(entry, ENDED, EntryOrigin.MODEL, clock.now())
