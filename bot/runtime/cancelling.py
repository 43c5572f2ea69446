"""Ending tasks. One cancellation is not always enough: a library can swallow it, and clean-up can hang."""

import asyncio
from collections.abc import Iterable
from typing import Any

WIND_UP_SECONDS = 3  # for work that has something to record or to close, such as a stream's bill


def cancel(task: asyncio.Task[Any], patience: float = 1) -> None:
    """Cancel it, and again every `patience` seconds until it has ended."""
    if task.cancel():
        task.get_loop().call_later(patience, cancel, task, patience)


async def end(tasks: Iterable[asyncio.Task[Any]], patience: float = 1) -> None:
    """Cancel them, and wait until they have ended."""
    ending = list(tasks)
    for task in ending:
        cancel(task, patience)
    await asyncio.gather(*ending, return_exceptions=True)
