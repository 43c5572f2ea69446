"""Fetches and starts a local model in the background. Until it is ready, its calls fail at once."""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import structlog

from adapters.models.local.cache import is_fetched, model_file
from adapters.models.local.detached import detached
from adapters.models.local.progress import HubUnreachable, Progress, in_words
from adapters.models.local.server import HOST, MAX_WINDOW, LocalServer, local_model, require_runtime
from bot.errors import SetupError
from bot.model.abilities import fit_to_model
from bot.model.profile import size_in_name
from bot.model.provider import (
    LARGEST_SMALL_MODEL,
    Completion,
    Model,
    ModelFailure,
    ModelUnavailable,
    Request,
    Stream,
)
from bot.retries import Backoff
from bot.runtime.cancelling import end

log = structlog.get_logger()
UNTIL_FETCHED = Backoff(first=5, longest=300)


class _Abandoned(Exception):
    """Ends the thread of a download that nobody needs any more."""


class LocalModel:
    """One model that Baton runs itself, from its download on."""

    def __init__(self, name: str, progress: Progress) -> None:
        self.name = name
        self.server: LocalServer | None = None  # once it can answer
        self.failure: SetupError | None = None
        self.wanted = asyncio.Event()  # the download begins when this is set
        self.settled = asyncio.Event()  # it is ready, or a try has failed
        self.ready = asyncio.Event()
        self._progress = progress
        self._step = "Starting the download"
        self._is_closed = False

    @property
    def absence(self) -> str:
        """Why it cannot answer now, or nothing."""
        if self.server:
            return ""
        if self.failure:
            return f"the local model is not available. {str(self.failure).rstrip('.')}"
        if not self.wanted.is_set():
            return "the local model is not downloaded yet. The first question fetches it"
        return f"the local model is not ready yet ({self._step})"

    @asynccontextmanager
    async def running(self) -> AsyncIterator[LocalServer]:
        """Serve a model that is on disk. For any other, give the address that it will have, and a guess at the rest."""
        if is_fetched(self.name):
            async with local_model(self.name, self._progress) as server:
                self._announce(server)
                yield server
            return
        require_runtime()
        key = secrets.token_urlsafe(32)
        with socket.socket() as reserved:
            reserved.bind((HOST, 0))
            arriving = asyncio.create_task(self._arrive(reserved, key))
            try:
                yield LocalServer(
                    address=f"http://{HOST}:{reserved.getsockname()[1]}",
                    key=key,
                    window=MAX_WINDOW,
                    size=size_in_name(self.name) or LARGEST_SMALL_MODEL,
                    calls_tools=True,
                )
            finally:
                self._is_closed = True
                await end([arriving])

    async def _arrive(self, reserved: socket.socket, key: str) -> None:
        await self.wanted.wait()
        try:
            await UNTIL_FETCHED.run(self._fetch, HubUnreachable)
            self._step = "Loading it"
            port = reserved.getsockname()[1]
            reserved.close()
            async with local_model(self.name, self._progress, port=port, key=key) as server:
                self._announce(server)
                log.info("the local model is ready", model=self.name)
                await asyncio.Event().wait()
        except SetupError as error:
            self._fail(error)
        except Exception as error:  # nobody awaits this task, so a piped question would wait for ever
            log.exception("the local model could not be started")
            self._fail(SetupError(f"It could not be started ({type(error).__name__})."))

    async def _fetch(self) -> None:
        try:
            await detached(lambda: model_file(self.name, self._report))
        except HubUnreachable as error:
            self._fail(error)
            raise

    def _report(self, step: str, done: int, total: int) -> None:
        if self._is_closed:
            raise _Abandoned
        self.failure = None
        self._step = in_words(step, done, total)
        self._progress(step, done, total)

    def _announce(self, server: LocalServer) -> None:
        self.server = server
        self.failure = None
        self.ready.set()
        self.settled.set()

    def _fail(self, error: SetupError) -> None:
        log.warning("the local model is not available", model=self.name, reason=str(error))
        self.failure = error
        self.settled.set()


class LocalProvider:
    """Passes calls on to a local model once it is ready, and has it read the prompt's fixed start beforehand."""

    def __init__(self, local: LocalModel, model: Model, warms: bool) -> None:
        self._local = local
        self._model = model
        self._warms = warms
        self._warming: list[asyncio.Task[None]] = []

    @property
    def absence(self) -> str:
        return self._local.absence

    async def complete(self, model: str, request: Request, stream: Stream) -> Completion:
        if not self._local.server:
            raise ModelFailure(self.absence)
        self._warms = False
        await end(self._warming)  # what it has read so far stays in the server's cache
        return await self._call(request, stream)

    def warm(self, requests: Sequence[Request]) -> None:
        if self._warms:
            self._warms = False
            self._warming.append(asyncio.create_task(self._read(requests)))

    async def aclose(self) -> None:
        await end(self._warming)
        await self._model.provider.aclose()

    async def _read(self, requests: Sequence[Request]) -> None:
        await self._local.ready.wait()
        for request in requests:
            with suppress(ModelFailure, ModelUnavailable):
                await self._call(replace(request, max_tokens=1), Stream(lambda _: None))

    async def _call(self, request: Request, stream: Stream) -> Completion:
        server = self._local.server
        assert server
        # The request may have been laid out by the guess that was made before the download.
        actual = replace(self._model, window=server.window, capable=self._model.capable and server.calls_tools)
        return await self._model.provider.complete(self._model.name, fit_to_model(request, actual), stream)
