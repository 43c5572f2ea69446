"""Finds the nearest vectors where there is no pgvector.

It keeps one bit of each dimension in memory, which is 76 bytes a vector with the default model. Faiss compares all
that are in scope, so unlike in a graph index, nothing out of scope can crowd out a result. The caller then compares
the best in full. A vector that has been deleted stays here until a restart, but can no longer be loaded.
"""

import heapq
from collections.abc import Sequence
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from storage.index.scope import ALWAYS, SearchScope
from storage.prepared import Row

BLOCK = 32_768  # vectors; adding one copies only the last block

_Block = dict[str, NDArray[Any]]  # by column


class SignIndex:
    """The signs of all messages' vectors, with what a search filters by."""

    def __init__(self) -> None:
        self.last = 0  # the id of the last vector that was added
        self._blocks: list[_Block] = []
        self._channels: dict[tuple[str, str], int] = {}  # a small number for each workspace and channel
        self._writers: dict[tuple[str, str], int] = {}  # and for each author's id and name

    def add(self, rows: Sequence[Row]) -> None:
        """Add rows of `Vectors.after`."""
        channels = [self._channels.setdefault((row["workspace"], row["channel"]), len(self._channels)) for row in rows]
        writers = [self._writers.setdefault((row["author"], row["author_name"]), len(self._writers)) for row in rows]
        block: _Block = {
            "id": np.array([row["id"] for row in rows], np.int64),
            "channel": np.array(channels, np.int32),
            "writer": np.array(writers, np.int32),
            "time": np.array([row["time"] for row in rows], np.float64),
            "shape": np.array([row["shape"] for row in rows], np.uint32),
            "signs": _signs([row["vector"] for row in rows]),
        }
        if self._blocks and len(self._blocks[-1]["id"]) < BLOCK:
            self._blocks[-1] = {name: np.concatenate([self._blocks[-1][name], block[name]]) for name in block}
        else:
            self._blocks.append(block)
        self.last = rows[-1]["id"]

    def nearest(self, scope: SearchScope, vector: bytes, limit: int) -> list[int]:
        """The ids of the vectors in a scope whose signs are most like this one's. It may run on a worker thread."""
        blocks = list(self._blocks)  # first, so that every channel and writer in them has its number
        channels = np.array([at == scope.workspace and name in scope.channels for at, name in list(self._channels)])
        writers = np.array([scope.admits_author(*writer) for writer in list(self._writers)])
        wanted = _signs([vector])
        faiss.omp_set_num_threads(1)  # the other cores are for turns
        found: list[tuple[int, int]] = []
        for block in blocks:
            is_in_scope = channels[block["channel"]] & writers[block["writer"]]
            if scope.period != ALWAYS:
                is_in_scope &= (block["time"] >= scope.period.start) & (block["time"] < scope.period.end)
            if scope.not_shaped:
                is_in_scope &= ~np.isin(block["shape"], list(scope.not_shaped))
            rows = np.flatnonzero(is_in_scope)
            if len(rows):
                signs = block["signs"].take(rows, axis=0)
                [distances], [best] = faiss.knn_hamming(wanted, signs, min(limit, len(rows)))
                found += zip(distances.tolist(), block["id"][rows[best]].tolist(), strict=True)
        return [number for _, number in heapq.nsmallest(limit, found)]


def _signs(vectors: Sequence[bytes]) -> NDArray[np.uint8]:
    return np.packbits(np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1) > 0, axis=1)
