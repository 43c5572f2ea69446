"""The time, as something that can be passed in."""

import asyncio
import time


class Clock:
    """Tells the time and waits. A test passes in its own."""

    def now(self) -> float:
        return time.time()

    def monotonic(self) -> float:
        """Seconds for measuring how long something has lasted. Setting the system's clock does not move it."""
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        """Wait before trying something again."""
        await asyncio.sleep(seconds)
