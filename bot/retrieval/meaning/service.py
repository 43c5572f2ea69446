"""Loads the embedding model in the background, keeps the vectors up to date, and says how far that has come."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import structlog

from bot.retrieval.meaning.embedders import Embedder, OnDownload
from bot.retrieval.meaning.model_files import ModelTrouble
from bot.retrieval.meaning.pieces import PIECE_LENGTH
from bot.runtime.cancelling import end
from storage.database import Database
from storage.places import Place

if TYPE_CHECKING:
    from bot.retrieval.meaning.indexing import Indexer
    from bot.retrieval.meaning.space import VectorSpace

log = structlog.get_logger()
QUERY_SECONDS = 2  # after that, a search goes on with words
GATHERING_SECONDS = 0.25  # so that a burst of messages is embedded in one batch
FIRST_RETRY_SECONDS = 30
LAST_RETRY_SECONDS = 3_600


@dataclass(frozen=True, slots=True)
class QueryVector:
    """A query's meaning, and the space to compare it in."""

    space: "VectorSpace"
    vector: bytes


class Meaning:
    """Search by meaning. While it cannot answer, words serve."""

    def __init__(self, db: Database, embedder: Embedder, is_local: Callable[[Place], Awaitable[bool]]) -> None:
        """`is_local` says whether a place's words must stay on the team's own machines."""
        self._db = db
        self._embedder = embedder
        self._is_local = is_local
        self._indexer: Indexer | None = None  # once the model is loaded
        self._trouble = ""
        self._downloaded: int | None = None  # percent
        self._has_work = asyncio.Event()
        self._is_past_loading = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    async def keep_up(self) -> None:
        """Have new texts embedded in the background. The first call starts loading the model."""
        self._task = self._task or asyncio.create_task(self._work())
        self._has_work.set()

    async def until_loaded(self) -> None:
        """Wait for a model that is at hand. One that must be downloaded, or cannot be used, is not waited for."""
        await self.keep_up()
        await self._is_past_loading.wait()

    async def close(self) -> None:
        await end(filter(None, [self._task]))

    async def load(self, on_download: OnDownload) -> None:
        """Load the model, after downloading it if need be. Raises `ModelTrouble`."""
        await self._embedder.load(on_download)
        # These need numpy, which would slow every start.
        from bot.retrieval.meaning.indexing import Indexer
        from bot.retrieval.meaning.space import VectorSpace

        indexer = Indexer(self._db, await VectorSpace.of(self._db, self._embedder), self._may_embed)
        await indexer.retire_other_models()
        await indexer.space.refresh()
        self._indexer = indexer
        self._is_past_loading.set()

    async def embed_waiting(self, on_batch: Callable[[int], None] = lambda count: None) -> None:
        """With the model loaded, embed every text that waits. `on_batch` is told the size of each batch."""
        assert self._indexer
        await self._indexer.space.refresh()
        while count := await self._indexer.embed_batch():
            self._trouble = ""
            await self._indexer.space.refresh()
            on_batch(count)

    async def of(self, query: str, *asked_in: Place) -> QueryVector | None:
        """A query's vector, or None if that cannot be had just now."""
        if not self._indexer or not query.strip() or not all([await self._may_embed(place) for place in asked_in]):
            return None
        try:
            async with asyncio.timeout(QUERY_SECONDS):
                [vector] = await self._indexer.space.embed([query[-PIECE_LENGTH:].encode(errors="replace").decode()])
        except (ModelTrouble, TimeoutError) as trouble:
            log.warning("a search goes by words alone", reason=str(trouble) or "the embedding model is slow")
            return None
        return QueryVector(self._indexer.space, vector)

    async def described(self, here: Place) -> str:
        """How search works just now, for people in a chat. The cause of any trouble is for the operator."""
        if not await self._may_embed(here):
            return "by words only here, since the embedding model is hosted and this channel's model is local"
        if self._trouble:
            return "by words only, since the embedding model cannot be used. The log and `baton doctor` say why"
        if self._downloaded is not None and not self._indexer:
            return f"by words only, while the embedding model downloads ({self._downloaded}%)"
        if not self._indexer:
            return "by words only, while the embedding model loads"
        waiting = await self._db.read.index_queue.without_vectors()
        if waiting:
            return f"by words and meaning; {waiting:,} texts are still found by words only"
        return "by words and meaning"

    async def _may_embed(self, place: Place) -> bool:
        return not self._embedder.is_hosted or not await self._is_local(place)

    async def _work(self) -> None:
        retry_seconds = FIRST_RETRY_SECONDS
        while True:
            self._has_work.clear()
            try:
                if not self._indexer:
                    await self.load(self._note_download)
                    self._trouble = ""
                    log.info("search goes by meaning too", model=self._embedder.name)
                await self.embed_waiting()
            except Exception as error:  # whatever it is, words go on working
                self._trouble = str(error) or type(error).__name__
                self._is_past_loading.set()
                is_expected = isinstance(error, ModelTrouble)
                log.warning("search goes by words for now", reason=self._trouble, exc_info=not is_expected)
                await asyncio.sleep(retry_seconds)
                retry_seconds = min(2 * retry_seconds, LAST_RETRY_SECONDS)
            else:
                retry_seconds = FIRST_RETRY_SECONDS
                await self._has_work.wait()
                await asyncio.sleep(GATHERING_SECONDS)

    def _note_download(self, percent: int) -> None:
        if self._downloaded is None or percent // 10 != self._downloaded // 10:
            log.info("downloading the embedding model", model=self._embedder.name, percent=percent)
        self._trouble = ""
        self._downloaded = percent
        self._is_past_loading.set()
