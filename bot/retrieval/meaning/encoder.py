"""Runs a converted embedding model. Everything here blocks, and belongs on a worker thread."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray

from bot.retrieval.meaning.model_files import GRAPH, SENTENCEPIECE, TOKENIZER, ModelManifest

TOKENS_AT_ONCE = 512  # more is no quicker, and takes more memory


class Encoder:
    """Turns texts into vectors, on one core."""

    def __init__(self, folder: Path, manifest: ModelManifest) -> None:
        self._pools_first_token = manifest.pools_first_token
        if SENTENCEPIECE in manifest.digests:
            self._tokenize = _sentencepiece(folder / SENTENCEPIECE, manifest.max_tokens)
        else:
            self._tokenize = _tokenizer(folder / TOKENIZER, manifest.max_tokens)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores are for turns
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, providers=["CPUExecutionProvider"])

    def encode(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """A vector for each text. Texts of one length are run together, so nothing is padded."""
        tokens = [self._tokenize(text) for text in texts]
        by_length = defaultdict(list)
        for position, ids in enumerate(tokens):
            by_length[len(ids)].append(position)
        vectors: dict[int, NDArray[np.float32]] = {}
        for length, positions in by_length.items():
            step = max(TOKENS_AT_ONCE // length, 1)
            for start in range(0, len(positions), step):
                batch = positions[start : start + step]
                vectors.update(zip(batch, self._run([tokens[position] for position in batch]), strict=True))
        return [vectors[position] for position in range(len(texts))]

    def _run(self, tokens: list[list[int]]) -> NDArray[np.float32]:
        inputs = {"tokens": np.array(tokens, np.int64), "positions": np.arange(len(tokens[0]), dtype=np.int64)}
        states: NDArray[np.float32] = self._session.run(None, inputs)[0]
        if self._pools_first_token:
            return states[:, 0]
        return np.asarray(states.mean(axis=1))


def _sentencepiece(path: Path, max_tokens: int) -> Callable[[str], list[int]]:
    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(model_file=str(path))
    # XLM-R's numbering: four special tokens come first, and each piece has SentencePiece's number plus one.
    start = 0
    end = 2
    unknown = 3

    def tokenize(text: str) -> list[int]:
        numbers = pieces.encode(text)[: max_tokens - 2]
        return [start, *(number + 1 if number else unknown for number in numbers), end]

    return tokenize


def _tokenizer(path: Path, max_tokens: int) -> Callable[[str], list[int]]:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.enable_truncation(max_tokens)
    tokenizer.no_padding()
    return lambda text: list(tokenizer.encode(text).ids)
