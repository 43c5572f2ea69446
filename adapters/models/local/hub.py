"""Lists and downloads a repository's files from the Hugging Face hub, and explains its failures."""

import hashlib
import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub
from huggingface_hub import errors
from huggingface_hub.file_download import http_get
from huggingface_hub.utils._headers import build_hf_headers
from tqdm import tqdm  # type: ignore[import-untyped]

from adapters.models.local.progress import HubUnreachable, Progress
from bot.errors import SetupError

_TIMEOUT = 20  # seconds; by default, a listing waits for ever


class NotServed(SetupError):
    """The hub has no such repository or file, or will not give it to us."""


def list_files(repository: str) -> list[str]:
    with _explained(repository):
        return [file.rfilename for file in huggingface_hub.model_info(repository, timeout=_TIMEOUT).siblings or ()]


def download(repository: str, file: str, folder: Path, progress: Progress | None = None) -> Path:
    """Download a file into a folder, going on from where an earlier try broke off.

    `hf_hub_download` throws a partial file away, so this calls the function beneath it. The caller holds a lock.
    """
    target = folder / Path(file).name
    if target.exists():
        return target

    class Meter(tqdm):  # type: ignore[misc]
        """The hub's client reports progress only to a tqdm."""

        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "file": io.StringIO(), "disable": False})

        def update(self, n: int = 1) -> None:
            self.n += n
            if progress:
                progress(f"Downloading {file}", int(self.n), int(self.total or 0))

    folder.mkdir(parents=True, exist_ok=True)
    with _explained(repository):
        url = huggingface_hub.hf_hub_url(repository, file)
        about = huggingface_hub.get_hf_file_metadata(url, timeout=_TIMEOUT)
        # Named after the file's version, so that no two versions are joined.
        part = folder / hashlib.sha256(f"{file} {about.etag}".encode()).hexdigest()
        if part.exists() and part.stat().st_size > (about.size or 0):
            part.unlink()
        with part.open("ab") as stream:
            http_get(
                url,
                stream,
                resume_size=stream.tell(),
                headers=build_hf_headers(),
                expected_size=about.size,
                tqdm_class=Meter,
            )
    return part.replace(target)


@contextmanager
def _explained(repository: str) -> Iterator[None]:
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # its warnings would break up the bar
    try:
        yield
    except errors.GatedRepoError:
        raise NotServed(f"{repository} is gated. Accept its terms on huggingface.co, and set HF_TOKEN.") from None
    except (httpx2.HTTPError, errors.EntryNotFoundError, errors.OfflineModeIsEnabled) as error:
        if isinstance(error, errors.HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            raise NotServed(
                f"BATON_LOCAL_MODEL is {repository}, which is neither a file here nor a repository that the hub "
                "will serve. Check the spelling; a private repository needs HF_TOKEN."
            ) from None
        raise HubUnreachable(
            f"Cannot reach the Hugging Face hub to download {repository} ({type(error).__name__}). What has arrived "
            "is kept. Check the connection, or set BATON_LOCAL_MODEL to a GGUF file, or set ANTHROPIC_API_KEY."
        ) from None
