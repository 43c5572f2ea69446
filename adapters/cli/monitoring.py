"""`/healthz` and `/metrics`. Figures are read from the database when asked for, so a turn pays nothing for them."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import prometheus_client as prometheus
import structlog
from aiohttp import web

from adapters.listening import LISTENING_ERRORS, cannot_listen
from bot.platform import Platform
from bot.settings import Settings
from bot.text.times import HOUR
from storage.conversation.turns import TurnOutcome
from storage.database import Database, check_writable
from storage.engines.health import health_of
from storage.errors import StorageTrouble

log = structlog.get_logger()
PATIENCE_SECONDS = 3


@asynccontextmanager
async def monitoring(settings: Settings, db: Database, platforms: Sequence[Platform]) -> AsyncIterator[str]:
    """Serve the health check and the metrics, and give their address."""
    named = {platform.name: platform for platform in platforms}
    figures = await asyncio.to_thread(_Figures, settings.database)
    scraping = asyncio.Lock()

    async def health(_: web.Request) -> web.Response:
        reasons = [f"{name} is not connected" for name, platform in named.items() if not platform.is_connected]
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await check_writable(db)  # reads go on even while it is locked or the disk is full
        except (StorageTrouble, TimeoutError) as trouble:
            reasons.append(f"the database does not answer writes: {str(trouble) or 'it is locked or too slow'}")
        return web.Response(text="\n".join(reasons or ["ok"]) + "\n", status=503 if reasons else 200)

    async def metrics(_: web.Request) -> web.Response:
        async with scraping:
            body = await asyncio.to_thread(
                figures.read, {name: platform.is_connected for name, platform in named.items()}
            )
        return web.Response(body=body, headers={"Content-Type": prometheus.CONTENT_TYPE_LATEST})

    app = web.Application()
    app.add_routes([web.get("/healthz", health), web.get("/metrics", metrics)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    try:
        host = settings.metrics_host
        port = settings.metrics_port
        try:
            await web.TCPSite(runner, host, port).start()
        except LISTENING_ERRORS as error:
            raise cannot_listen(host, port, error, "BATON_METRICS") from None
        shown_host = f"[{host}]" if ":" in host else host
        address = f"http://{shown_host}:{runner.addresses[0][1]}"
        log.info("monitoring is on", address=address)
        yield address
    finally:
        await runner.cleanup()


class _Figures:
    """Counters start at zero with the process, and each reading adds the calls that were stored since the last."""

    def __init__(self, database: Path | str) -> None:
        self._database = database
        self._registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> prometheus.Gauge:
            return prometheus.Gauge(f"baton_{name}", meaning, labels, registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> prometheus.Counter:
            return prometheus.Counter(f"baton_{name}", meaning, ("model", "purpose", *labels), registry=registry)

        self._connected = gauge("platform_connected", "1 while events can arrive", "platform")
        self._readable = gauge("database_up", "0 if the figures from the database are stale")
        self._depth = gauge("queue_depth", "Items waiting or in progress", "queue")
        self._age = gauge("queue_oldest_seconds", "Age of the oldest such item", "queue")
        self._turns = gauge("turns_last_hour", "Turns begun in the last hour", "outcome")
        self._calls = counter("model_calls", "Calls to the model")
        self._dollars = counter("model_dollars", "Estimated cost of those calls")
        self._tokens = counter("model_tokens", "Tokens of those calls", "kind")
        with health_of(database, PATIENCE_SECONDS) as vitals:
            self._last_call = vitals.last_call()

    def read(self, connected: dict[str, bool]) -> bytes:
        for platform, is_connected in connected.items():
            self._connected.labels(platform).set(is_connected)
        try:
            self._read_database()
        except StorageTrouble:
            self._readable.set(0)
        else:
            self._readable.set(1)
        return prometheus.generate_latest(self._registry)

    def _read_database(self) -> None:
        now = time.time()
        with health_of(self._database, PATIENCE_SECONDS) as vitals:
            backlogs = vitals.backlogs(now)
            outcomes = vitals.outcomes(now - HOUR)
            used = vitals.usage(self._last_call)
        for backlog in backlogs:
            self._depth.labels(backlog.queue).set(backlog.depth)
            self._age.labels(backlog.queue).set(backlog.age)
        for outcome in TurnOutcome:
            self._turns.labels(outcome.value).set(outcomes.get(outcome, 0))
        for usage in used:
            self._last_call = max(self._last_call, usage.last_call)
            self._calls.labels(usage.model, usage.purpose).inc(usage.calls)
            self._dollars.labels(usage.model, usage.purpose).inc(usage.dollars)
            for kind, count in usage.tokens.items():
                self._tokens.labels(usage.model, usage.purpose, kind.removesuffix("_tokens")).inc(count)
