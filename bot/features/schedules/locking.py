"""Reads a task for changing it. Its commands and its runs are in different lanes."""

from storage.schedules import Schedule
from storage.store import Store


async def locked(tx: Store, number: int) -> Schedule | None:
    """A task, which no other lane can change until this transaction ends."""
    await tx.lock("schedule", str(number))
    return await tx.schedules.get(number)
