"""The two ONNX models of the `semantic` extra. Everything here blocks, and belongs on a worker thread."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from tokenizers import Tokenizer

EMBEDDER = "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2", "onnx/model_quint8_avx2.onnx"
MAX_TOKENS = 192
MAX_CHARACTERS = 2_000
SCALE = 255  # a unit vector of this many dimensions has no component over a half, so each fits a byte


def _fetched(repository: str, file: str, folder: Path) -> str:
    if not (path := folder / repository / file).exists():
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        huggingface_hub.utils.disable_progress_bars()  # type: ignore[attr-defined]
        huggingface_hub.hf_hub_download(repository, file, local_dir=folder / repository)
    return str(path)


class _Encoder:
    def __init__(self, repository: str, file: str, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(_fetched(repository, "tokenizer.json", folder))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores are for turns
        weights = _fetched(repository, file, folder)
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

    def __call__(self, *texts: str) -> Any:
        """One input at a time: nothing is padded, and a quantised model's output does not depend on its batch."""
        encoded = self._tokenizer.encode(*(text[:MAX_CHARACTERS] for text in texts))
        inputs = {
            "input_ids": encoded.ids,
            "attention_mask": encoded.attention_mask,
            "token_type_ids": encoded.type_ids,
        }
        return self._session.run(None, {name: np.array([row], np.int64) for name, row in inputs.items()})[0][0]


class Encoders:
    def __init__(self, folder: Path) -> None:
        self._embedder, self._reranker = _Encoder(*EMBEDDER, folder), _Encoder(*RERANKER, folder)

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """No text has no vector."""
        return [
            (self._unit(text) * SCALE).round().clip(-127, 127).astype(np.int8).tobytes() if text else b""
            for text in texts
        ]

    def cosines(self, text: str, vectors: Sequence[bytes]) -> list[float]:
        matrix = np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1)
        return list(map(float, np.einsum("ij,j->i", matrix, self._unit(text) / SCALE)))

    def relevance(self, query: str, passages: Sequence[str]) -> list[float]:
        """Logits, from about -11 to 11."""
        return [float(self._reranker(query, passage)[0]) for passage in passages]

    def _unit(self, text: str) -> NDArray[np.float32]:
        mean: NDArray[np.float32] = self._embedder(text).mean(axis=0)
        return mean / np.linalg.norm(mean)
