"""One model's vectors: how they are stored and compared, and which messages lie nearest to a query."""

import asyncio
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import structlog
from numpy.typing import NDArray

from bot.retrieval.meaning.embedders import Embedder
from bot.retrieval.meaning.model_files import ModelTrouble
from storage.database import Database
from storage.index.scope import SearchScope
from storage.search.sign_index import SignIndex
from storage.search.vectors import PieceVector

log = structlog.get_logger()
LOADED_AT_ONCE = 4_096  # vectors
ROUGH_PER_WANTED = 8  # signs rank only roughly, so this many times more are compared in full
# Some models give any two texts a high cosine. What these get with one another counts as no likeness at all.
UNRELATED = (
    "The invoice was paid twice in March.",
    "Our cat sleeps on the warm stairs.",
    "Which version of the compiler do we need?",
    "Heavy snow has closed the mountain pass.",
    "She plays the cello in a small orchestra.",
)
# The model knows these in all its languages, and in other words.
SMALL_TALK = (
    "Hello!",
    "Good morning, everyone.",
    "Hi, how are you doing?",
    "Thank you very much for your help!",
    "Thanks, that's great.",
    "OK, sounds good to me.",
    "Sorry, never mind.",
    "Haha, that's funny.",
    "How's it going?",
    "Well done, nice work!",
    "No worries.",
    "Bye, see you later.",
)
SMALL_TALK_LIKENESS = 0.6


@dataclass(frozen=True, slots=True)
class Likeness:
    """How close a text is to a query: 0 if it is unrelated, and 1 if it is the same."""

    value: float
    file: int  # its closest piece is in this file, or with 0 in its own text
    start: int


class VectorSpace:
    """Makes and compares the vectors of one loaded model."""

    def __init__(self, db: Database, embedder: Embedder, samples: list[bytes]) -> None:
        self._db = db
        self._embedder = embedder
        self._size = len(samples[0])
        self.model = zlib.crc32(f"{embedder.name}/{self._size}".encode())
        unrelated = _units(samples[: len(UNRELATED)])
        self._floor = min(float((unrelated @ unrelated.T)[np.triu_indices(len(UNRELATED), 1)].mean()), 0.99)
        self._small_talk = samples[len(UNRELATED) :]
        self._signs: SignIndex | None = SignIndex()  # None where pgvector does its work

    @classmethod
    async def of(cls, db: Database, embedder: Embedder) -> Self:
        samples = await embedder.embed([*UNRELATED, *SMALL_TALK])
        space = cls(db, embedder, [_stored(sample) for sample in samples])
        if db.is_shared:
            async with db.write() as tx:
                has_pgvector = await tx.vectors.set_up_pgvector(space._size)
            if has_pgvector:
                space._signs = None
            else:
                log.info("pgvector 0.8 or later cannot be used, so each process keeps an index in its memory")
        return space

    async def embed(self, texts: Sequence[str]) -> list[bytes]:
        vectors = [_stored(vector) for vector in await self._embedder.embed(texts)]
        if any(len(vector) != self._size for vector in vectors):
            raise ModelTrouble(f"the vectors of {self._embedder.name} have changed their size; restart Baton")
        return vectors

    async def refresh(self) -> None:
        """Take in the vectors that any process has stored since the last call."""
        while self._signs and (rows := await self._db.read.vectors.after(self._signs.last, self.model, LOADED_AT_ONCE)):
            self._signs.add(rows)

    async def nearest(self, query: bytes, scope: SearchScope, limit: int) -> list[int]:
        """The messages in a scope that are most like a query, best first."""
        vectors = self._db.read.vectors
        if scope.thread is not None:
            pieces = await vectors.of_thread(scope, self.model)
        elif self._signs:
            numbers = await asyncio.to_thread(self._signs.nearest, scope, query, ROUGH_PER_WANTED * limit)
            pieces = list((await vectors.many(numbers)).values())
        else:
            pieces = await vectors.nearest(scope, query, self.model, limit)
        return list(self.likeness(query, pieces))[:limit]

    def likeness(self, query: bytes, pieces: Sequence[PieceVector]) -> dict[int, Likeness]:
        """For each text that these pieces are from, its closest one. The closest text comes first."""
        if not pieces:
            return {}
        values = self._compared(query, [piece.vector for piece in pieces])
        closest: dict[int, Likeness] = {}
        for position in np.argsort(-values).tolist():
            piece = pieces[position]
            if piece.number not in closest:
                closest[piece.number] = Likeness(max(float(values[position]), 0), piece.file, piece.start)
        return closest

    def is_small_talk(self, query: bytes) -> bool:
        return bool(self._compared(query, self._small_talk).max() >= SMALL_TALK_LIKENESS)

    def _compared(self, query: bytes, vectors: Sequence[bytes]) -> NDArray[np.float32]:
        cosines = np.einsum("ij,j->i", _units(vectors), _units([query])[0])  # "@" would wake a pool of threads
        return np.asarray((cosines - self._floor) / (1 - self._floor))


def _stored(vector: Sequence[float]) -> bytes:
    """A vector in signed bytes. Only its direction is kept."""
    values = np.nan_to_num(np.asarray(vector, np.float32))
    return bytes((values * (127 / max(np.abs(values).max(), 1e-9))).round().astype(np.int8).tobytes())


def _units(vectors: Sequence[bytes]) -> NDArray[np.float32]:
    matrix = np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1).astype(np.float32)
    return np.asarray(matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1))
