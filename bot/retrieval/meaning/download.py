"""Downloads and converts an embedding model: `python -m bot.retrieval.meaning.download MODEL`.

It runs as a process of its own, which can be stopped at once and gives back the memory that converting takes.
It prints the percentage that has arrived, a line at a time. If it fails, its last line on standard error says why.
"""

import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from tqdm import tqdm  # type: ignore[import-untyped]

from bot.retrieval.meaning.model_files import (
    GRAPH,
    SENTENCEPIECE,
    TOKENIZER,
    ModelManifest,
    ModelTrouble,
    checked_manifest,
    digest_of,
    folder_of,
)

CONFIG = "config.json"
WEIGHTS = "model.safetensors"
POOLING = "1_Pooling/config.json"
MAX_TOKENS = 256
HUB_SECONDS = 10  # for its first answer


class _Percentages(tqdm):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        options.pop("name", None)
        super().__init__(*arguments, **options | {"disable": False, "file": sys.stderr, "leave": False})

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        if self.total:
            print(int(100 * self.n / self.total), flush=True)
        return False


def prepare(model: str) -> None:
    """Fill the model's folder, from the hub or from a folder of published files."""
    folder = folder_of(model)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        with suppress(ModelTrouble):
            if checked_manifest(folder):  # another process was quicker
                return
        if Path(model).is_absolute():
            _convert(Path(model), folder)
        else:
            _download(model, folder / "published")
            _convert(folder / "published", folder)
            shutil.rmtree(folder / "published")


def _download(repository: str, into: Path) -> None:
    from huggingface_hub import hf_hub_download, model_info

    # Unlike a download, this is not retried, so a machine with no network is told at once.
    offered = {file.rfilename for file in model_info(repository, timeout=HUB_SECONDS).siblings or ()}
    if not {CONFIG, WEIGHTS} <= offered:
        raise ModelTrouble(f"it has no {CONFIG} with a {WEIGHTS}")
    hf_hub_download(repository, CONFIG, local_dir=into)
    _config_in(into)  # before the large file
    for name in offered & {POOLING, SENTENCEPIECE, TOKENIZER}:
        hf_hub_download(repository, name, local_dir=into)
    hf_hub_download(repository, WEIGHTS, local_dir=into, tqdm_class=_Percentages)


def _config_in(published: Path) -> dict[str, Any]:
    config: dict[str, Any] = json.loads((published / CONFIG).read_text())
    if config.get("model_type") != "bert":
        raise ModelTrouble(f"Baton runs BERT models, and this one is {config.get('model_type')}. Put it on a server")
    return config


def _convert(published: Path, folder: Path) -> None:
    from bot.retrieval.meaning.bert import encoder_graph

    config = _config_in(published)
    (folder / GRAPH).write_bytes(encoder_graph(published))
    # For a multilingual vocabulary, SentencePiece needs a fraction of the other tokenizer's memory.
    tokenizer = SENTENCEPIECE if (published / SENTENCEPIECE).exists() else TOKENIZER
    shutil.copyfile(published / tokenizer, folder / tokenizer)
    pooling = json.loads((published / POOLING).read_text()) if (published / POOLING).exists() else {}
    manifest = ModelManifest(
        digests={name: digest_of(folder / name) for name in (GRAPH, tokenizer)},
        max_tokens=min(MAX_TOKENS, config["max_position_embeddings"]),
        pools_first_token=bool(pooling.get("pooling_mode_cls_token")),
    )
    manifest.write(folder)


if __name__ == "__main__":
    try:
        prepare(sys.argv[1])
    except ModelTrouble as trouble:
        sys.exit(f"\n{trouble}")
    except Exception as error:  # the hub's client and the converters share no base class
        sys.exit(f"\n{type(error).__name__}: {' '.join(str(error).split())[:200]}")
