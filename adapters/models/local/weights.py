"""Reads safetensors files with numpy alone. The safetensors package needs torch for bfloat16."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class Weight:
    """One tensor, left on disk until it is read."""

    def __init__(self, path: Path, offset: int, kind: str, shape: tuple[int, ...]) -> None:
        if kind not in _STORED_AS:
            raise ValueError(f"its weights are stored as {kind}")
        self.shape = shape
        self._path = path
        self._offset = offset
        self._kind = kind

    def read(self) -> NDArray[np.float32]:
        stored = np.memmap(self._path, _STORED_AS[self._kind], "r", self._offset, self.shape)
        if self._kind == "BF16":  # the upper half of a float32
            return (np.array(stored, np.uint32) << 16).view(np.float32)
        return np.array(stored, np.float32)


def weights_in(folder: Path) -> dict[str, Weight]:
    weights = {}
    for path in sorted(folder.glob("model*.safetensors")):
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            if not 0 < length < path.stat().st_size:
                raise ValueError(f"{path.name} is damaged")
            header = json.loads(file.read(length))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            start, end = (8 + length + offset for offset in entry["data_offsets"])
            if end > path.stat().st_size:
                raise ValueError(f"{path.name} is damaged")
            weights[name] = Weight(path, start, entry["dtype"], tuple(entry["shape"]))
    return weights
