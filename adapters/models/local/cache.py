"""Turns a model's name into a GGUF file on this machine, fetching it the first time."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

import platformdirs
from filelock import FileLock

from adapters.models.local.progress import Progress
from bot.errors import SetupError

_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/[\w.-]*\w)(?::(?P<file>.+))?", re.ASCII)
_QUANTISATIONS = ("q4_k_m", "q4_k_s", "q5_k_m", "q4_0", "q6_k", "q8_0", "f16")  # best for a laptop first
_NOT_WHOLE = re.compile(r"mmproj|-\d{5}-of-\d{5}")  # image encoders, and parts of a split model
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
# Builds by llama.cpp's makers: under a third of the download, and nothing to convert.
_READY_MADE = {"HuggingFaceTB/SmolLM3-3B": ("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf")}


def is_fetched(name: str) -> bool:
    """Whether the model is on this machine. Raises `SetupError` for a name that is neither a file nor a repository."""
    if os.path.isfile(os.path.expanduser(name)):
        return True
    _hub_name(name)
    return os.path.isfile(f"{_cache_stem(name)}.gguf")


def model_file(name: str, progress: Progress) -> Path:
    path = os.path.expanduser(name)
    if os.path.isfile(path):
        return Path(path)
    match = _hub_name(name)
    stem = _cache_stem(name)
    target = Path(f"{stem}.gguf")
    work = Path(f"{stem}.partial")
    try:
        if not target.exists():
            stem.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{stem}.lock"):
                if not target.exists():  # another start may have fetched it meanwhile
                    _fetch(match["repository"], match["file"] or "", work, progress).replace(target)
                    shutil.rmtree(work)
    except OSError as error:
        raise SetupError(
            f"Cannot save the local model in {stem.parent}: {error.strerror or error}. "
            "Make room there, or set BATON_LOCAL_MODEL to a GGUF file elsewhere."
        ) from None
    return target


def _hub_name(name: str) -> re.Match[str]:
    match = _HUB_NAME.fullmatch(name)
    if not match or (name.lower().endswith(".gguf") and not match["file"]) or re.search(r"--|\.\.", match[1]):
        raise SetupError(
            f"BATON_LOCAL_MODEL is {name}, and there is no such file. "
            "Give a GGUF file's path, or a hub repository as owner/name or owner/name:file."
        )
    return match


def _cache_stem(name: str) -> Path:
    # Outside BATON_HOME, so that every home shares one copy.
    return platformdirs.user_cache_path("baton") / "models" / re.sub(r"[^\w.-]", "--", name).removesuffix(".gguf")


def _fetch(repository: str, wanted: str, work: Path, progress: Progress) -> Path:
    from adapters.models.local import hub

    if repository in _READY_MADE and not wanted:
        with suppress(hub.NotServed):  # a mirror may have only the original
            return hub.download(*_READY_MADE[repository], work, progress)
    files = hub.list_files(repository)
    ready = sorted((file for file in files if file.endswith(".gguf") and not _NOT_WHOLE.search(file)), key=_rank)
    matching = [file for file in ready if file == wanted] or [file for file in ready if wanted.lower() in file.lower()]
    if matching:
        return hub.download(repository, matching[0], work, progress)
    if wanted:
        raise SetupError(f"{repository} has no GGUF file {wanted}. It has: {', '.join(ready) or 'none'}.")
    try:
        return _convert(repository, files, work, progress)
    except (ValueError, LookupError, TypeError) as error:
        shutil.rmtree(work, ignore_errors=True)  # or a damaged download would be used again
        reason = f"its files lack {error}" if isinstance(error, KeyError) else error
        raise SetupError(
            f"Cannot convert {repository}: {reason}. Set BATON_LOCAL_MODEL to a repository that has it as a GGUF file."
        ) from None


def _convert(repository: str, files: list[str], work: Path, progress: Progress) -> Path:
    from adapters.models.local import hub
    from adapters.models.local.convert import convert, read_config

    weights = [file for file in files if re.fullmatch(r"model[\w-]*\.safetensors", file)]
    if not weights or not {"config.json", "tokenizer.json", "tokenizer_config.json"} <= set(files):
        raise ValueError("it holds neither a whole GGUF file nor safetensors with a config and a tokenizer")
    hub.download(repository, "config.json", work)
    read_config(work)  # refuses another architecture before its gigabytes are downloaded
    for file in _TOKENIZER_FILES:
        if file in files:
            hub.download(repository, file, work)
    for file in weights:
        hub.download(repository, file, work, progress)
    converted = work / "converted.gguf"
    convert(work, converted, progress)
    return converted


def _rank(file: str) -> tuple[int, int]:
    order = (rank for rank, kind in enumerate(_QUANTISATIONS) if kind in file.lower())
    return next(order, len(_QUANTISATIONS)), len(file)
