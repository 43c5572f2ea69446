"""The way in to every measure."""

import asyncio
from collections.abc import Awaitable
from importlib import import_module
from typing import TYPE_CHECKING

from bot.features.insights import loading
from bot.features.insights.report import Report
from storage.insights.analysis import ChannelFilter
from storage.store import Store

if TYPE_CHECKING:
    from bot.features.insights.measures.combined import Measures


async def measure_imported(store: Store, channels: ChannelFilter, ids: range) -> "Measures":
    # NumPy and SciPy take a while to load, which neither a start nor other people's turns should wait for.
    await asyncio.to_thread(import_module, "bot.features.insights.measures.combined")
    from bot.features.insights.measures.combined import Measures

    measures = Measures()
    async for session in loading.imported(store, channels, ids):
        measures.add(session)
    return measures


async def analyse(
    store: Store,
    channels: ChannelFilter = None,
    ids: range = loading.EVERY_ID,
    rest: "Awaitable[Measures] | None" = None,
) -> Report:
    """Measure the sessions in these channels, or in all, in one pass. Other tasks run between pages.

    To share the work, give the `ids` of the transcripts to read here, and the measures of the `rest`.
    """
    measures = await measure_imported(store, channels, ids)
    async for session in loading.live(store, channels):
        measures.add(session)
    await measures.context.read(store, channels)
    if rest:
        measures.merge(await rest)
    return await asyncio.to_thread(measures.report)
