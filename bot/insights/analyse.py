"""The way in to every measure."""

import asyncio
from importlib import import_module

from bot.insights.loading import sessions
from bot.insights.report import Report
from storage.analysis import Scope
from storage.store import Store


async def analyse(store: Store, channels: Scope = None) -> Report:
    """One pass over the sessions in these channels, or in all. Other tasks run between pages."""
    # NumPy and SciPy take a while to load, which neither a start nor other people's turns should wait for.
    await asyncio.to_thread(import_module, "bot.insights.measures.combined")
    from bot.insights.measures.combined import Measures

    measures = Measures()
    async for session in sessions(store, channels):
        measures.add(session)
    await measures.context.read(store, channels)
    return await asyncio.to_thread(measures.report)
