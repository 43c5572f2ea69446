"""Makes the vectors of the texts that wait in the queue."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bot.retrieval.meaning.pieces import pieces
from bot.retrieval.meaning.space import VectorSpace
from storage.database import Database
from storage.index.terms import shape
from storage.index.vectors import TextKind
from storage.memory.entries import EntryKind
from storage.places import Place
from storage.search.queue import EMBEDDED_KINDS, QueuedText
from storage.search.vectors import PieceVector

BATCH = 64  # texts in one commit, and pieces in one call to the model
RETIRED_AT_ONCE = 500
# Beyond these many pieces, a text is found by its words alone.
TEXT_PIECES = 16
FILE_PIECES = 200


@dataclass(frozen=True, kw_only=True)
class _Text:
    places: list[Place]  # whose words it holds
    text: str
    files: tuple[int, ...] = ()


@dataclass(frozen=True)
class Indexer:
    """Works through the queue, the latest text first. It may be stopped at any point."""

    db: Database
    space: VectorSpace
    may_embed: Callable[[Place], Awaitable[bool]]

    async def retire_other_models(self) -> None:
        """Queue again every text whose vectors are another model's."""
        retired = RETIRED_AT_ONCE
        while retired:
            async with self.db.write() as tx:
                retired = await tx.vectors.retire_others(self.space.model, RETIRED_AT_ONCE)

    async def embed_batch(self) -> int:
        """Embed the next few texts, and return how many left the queue."""
        for kind in EMBEDDED_KINDS:
            queued = await self.db.read.index_queue.latest(kind, BATCH)
            if queued:
                return await self._embed(kind, queued)
        return 0

    async def _embed(self, kind: TextKind, queued: list[QueuedText]) -> int:
        rows = []
        for number, text in (await self._texts(kind, [item.number for item in queued])).items():
            rows += await self._pieces_of(kind, number, text)
        readable = [(row, piece) for row, piece in rows if piece]
        for start in range(0, len(readable), BATCH):
            batch = readable[start : start + BATCH]
            for (row, _), vector in zip(batch, await self.space.embed([piece for _, piece in batch]), strict=True):
                row.vector = vector
        async with self.db.write() as tx:
            unchanged = await tx.index_queue.finish(queued)
            await tx.vectors.keep([row for row, _ in rows if row.number in unchanged])
        return len(unchanged)

    async def _texts(self, kind: TextKind, numbers: list[int]) -> dict[int, _Text]:
        store = self.db.read
        if kind is TextKind.MESSAGE:
            return {
                message.id: _Text(places=[message.place], text=message.text, files=tuple(message.files))
                for message in (await store.messages.many(numbers)).values()
            }
        if kind is TextKind.ENTRY:
            return {
                entry.id: _Text(places=[entry.place, Place(entry.workspace, entry.owner)], text=entry.text)
                for entry in (await store.entries.many(numbers)).values()
                if entry.active and entry.kind == EntryKind.MEMORY
            }
        return {
            thread.id: _Text(places=[thread.place], text=f"{thread.title}: {thread.result}")
            for thread in (await store.threads.many(numbers)).values()
            if thread.result
        }

    async def _pieces_of(self, kind: TextKind, number: int, text: _Text) -> list[tuple[PieceVector, str]]:
        """Rows that still lack their vectors, each with the words to embed."""
        model = self.space.model
        if not all([await self.may_embed(place) for place in text.places]):
            return [(PieceVector(kind=kind, number=number, model=model), "")]  # so that the next model is offered it
        found = [(0, start, piece) for start, piece in pieces(text.text, TEXT_PIECES)]
        for file_id in text.files:
            file = await self.db.read.blobs.get(file_id)
            if file:
                found += [(file_id, start, piece) for start, piece in pieces(file.text, FILE_PIECES)]
        digest = shape(text.text)
        return [
            (PieceVector(kind=kind, number=number, file=file_id, start=start, shape=digest, model=model), piece)
            for file_id, start, piece in found
        ]
