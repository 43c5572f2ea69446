"""Where a converted embedding model is kept, and whether its files are whole."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

import platformdirs

GRAPH = "encoder.onnx"
SENTENCEPIECE = "sentencepiece.bpe.model"
TOKENIZER = "tokenizer.json"
_MANIFEST = "manifest.json"


class ModelTrouble(Exception):
    """The embedding model cannot be used. The message says why, in words for an operator."""


@dataclass(frozen=True, kw_only=True)
class ModelManifest:
    """What a model's folder holds. It is written last, so a folder without one is unfinished."""

    digests: dict[str, str]  # by file name
    max_tokens: int
    pools_first_token: bool  # in place of the mean of all

    def write(self, folder: Path) -> None:
        (folder / _MANIFEST).write_text(json.dumps(asdict(self)))


def folder_of(model: str) -> Path:
    """The model's folder in the user's cache, which all homes share."""
    return platformdirs.user_cache_path("baton") / "embeddings" / re.sub(r"[^\w-]", "--", model)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checked_manifest(folder: Path) -> ModelManifest | None:
    """A folder's manifest, or None before the first download. Raises `ModelTrouble` if a file is not as it was."""
    path = folder / _MANIFEST
    if not path.exists():
        return None
    try:
        manifest = ModelManifest(**json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise ModelTrouble(f"{path} is damaged") from None
    for name, digest in manifest.digests.items():
        if not (folder / name).exists():
            raise ModelTrouble(f"{folder / name} is missing")
        if digest_of(folder / name) != digest:
            raise ModelTrouble(f"{folder / name} is damaged")
    return manifest
