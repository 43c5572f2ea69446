"""Opens a Baton's models so that nobody waits for the download of a local one."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from adapters.models.configured import open_models
from adapters.models.local.background import LocalModel, LocalProvider
from adapters.models.local.progress import Progress
from adapters.models.local.server import activity_of
from bot.errors import SetupError
from bot.model.names import LOCAL, named_models, routes
from bot.model.provider import Models
from bot.settings import Settings


class LocalModels:
    """Opens a Baton's models, and tells how the local ones among them are doing.

    With `on_demand`, as for piped input, nothing is downloaded until `until_settled` is called, and nothing is warmed.
    """

    def __init__(self, progress: Progress = lambda *_: None, *, on_demand: bool = False) -> None:
        self._progress = progress
        self._on_demand = on_demand
        self._by_name: dict[str, LocalModel] = {}

    @asynccontextmanager
    async def open(self, settings: Settings) -> AsyncIterator[Models]:
        """Open every model that the settings name, without waiting for a download."""
        names = named_models(settings)
        for name in names:
            if name.provider == LOCAL:
                self._by_name[name.model] = LocalModel(name.model, self._progress)
        if not self._on_demand:
            self._begin_downloads()
        async with open_models(settings, lambda name: self._by_name[name].running()) as models:
            opened = {name: models.choices[str(name)].main for name in names}
            for name, model in opened.items():
                if name.provider == LOCAL:
                    provider = LocalProvider(self._by_name[name.model], model, warms=not self._on_demand)
                    opened[name] = replace(model, provider=provider)
            yield routes(settings, opened)

    @property
    def absence(self) -> str:
        """Why one of them cannot answer now, or nothing."""
        return next((local.absence for local in self._by_name.values() if local.absence), "")

    @property
    def failure(self) -> SetupError | None:
        return next((local.failure for local in self._by_name.values() if local.failure), None)

    async def until_settled(self) -> None:
        """Wait until each is ready, or could not be fetched."""
        self._begin_downloads()
        for local in self._by_name.values():
            await local.settled.wait()

    async def activity(self) -> str:
        """What the first of them is working on, or nothing."""
        servers = [local.server for local in self._by_name.values() if local.server]
        if servers:
            return await activity_of(servers[0])
        return ""

    def _begin_downloads(self) -> None:
        for local in self._by_name.values():
            local.wanted.set()
