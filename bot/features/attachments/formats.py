"""Turns a file's bytes into what is stored of it.

Whatever needs a parser is read in a process of its own, which caps its memory and time and spares the event loop.
"""

import asyncio
import os
import sys
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

import structlog
from pydantic import ConfigDict, TypeAdapter, ValidationError

from bot.features.attachments import readers
from bot.features.attachments.readers import contents, kinds
from bot.features.attachments.readers.contents import Contents, Unreadable
from bot.text.paging import clean, cost
from bot.text.strings import shorten, tokens
from bot.tools.overflow import START_LENGTH, as_text
from storage.conversation.attachments import FileKind, StoredFile

log = structlog.get_logger()
READERS_AT_ONCE = 2
NAME_LENGTH = 80
IMAGE_TOKENS = 1_600  # of a fitted image, or the picture of a PDF's page
PDF_BYTES_PER_TOKEN = 400  # a floor under a PDF's cost, so that a budget also bounds the bytes of a request


async def parse_file(blob: StoredFile, data: bytes) -> list[StoredFile]:
    """Parse a file, and return it with its contents or with a note on why it has none.

    The images and PDFs inside it follow.
    """
    try:
        found = await (_read_apart(data) if kinds.needs_parser(data) else asyncio.to_thread(kinds.read, data))
    except Unreadable as reason:
        return [replace(blob, note=str(reason))]
    return await asyncio.to_thread(stored, blob, data, found)


def stored(blob: StoredFile, data: bytes, found: Contents) -> list[StoredFile]:
    blobs = [_filled(blob, data, found)]
    for number, part in enumerate(found.parts):
        name = shorten(clean(part.name.rpartition("/")[2]), NAME_LENGTH)
        blobs.append(_filled(replace(blob, key=part_key(blob.key, number), name=name), part.data, part.contents))
    return blobs


def part_key(key: str, number: int) -> str:
    return f"{key}/part/{number}"


def _filled(blob: StoredFile, data: bytes, found: Contents) -> StoredFile:
    blob = replace(blob, media_type=found.media_type, note=found.note)
    if found.image:
        return replace(blob, file_kind=FileKind.IMAGE, data=found.image, tokens=IMAGE_TOKENS)
    if found.media_type == kinds.PLAIN:
        return as_text(blob, found.text)
    text = clean(found.text)
    blob = replace(blob, data=kinds.without_lead(data), extracted=text, start=text[:START_LENGTH])
    if not found.pages:
        return replace(blob, file_kind=FileKind.DOCUMENT, tokens=cost(text))
    whole = max(found.pages * IMAGE_TOKENS + tokens(text), len(data) // PDF_BYTES_PER_TOKEN)
    return replace(blob, file_kind=FileKind.PDF, pages=found.pages, tokens=whole)


async def _read_apart(data: bytes) -> Contents:
    # It gets none of Baton's tokens, and imports nothing from the folder that Baton was started in.
    env = {name: os.environ[name] for name in ("PATH", "HOME", "SYSTEMROOT", "LD_LIBRARY_PATH") if name in os.environ}
    path = [str(Path(__file__).parents[3]), *filter(None, [os.environ.get("PYTHONPATH")])]
    env |= {"PYTHONPATH": os.pathsep.join(path), "OPENBLAS_NUM_THREADS": "1"}  # each thread would reserve memory
    command = (sys.executable, "-P", "-m", readers.__name__)
    pipe = asyncio.subprocess.PIPE
    async with _places(asyncio.get_running_loop()):
        process = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL, env=env
        )
        try:
            async with asyncio.timeout(contents.MAX_SECONDS):
                output, _ = await process.communicate(data)
        except TimeoutError:
            raise Unreadable(f"reading it takes more than {contents.MAX_SECONDS} s") from None
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
    if process.returncode:
        log.warning("a file's reader failed", status=process.returncode)
        raise Unreadable("it is damaged, or takes too much memory to read")
    try:
        outcome = await asyncio.to_thread(_outcomes().validate_json, output)
    except ValidationError:
        raise Unreadable("it is damaged") from None
    if isinstance(outcome, str):
        raise Unreadable(outcome)
    return outcome


@cache
def _outcomes() -> TypeAdapter[Contents | str]:
    """Parses what a reader wrote. A hostile file may have taken the reader over, so that is only ever data."""
    return TypeAdapter(Contents | str, config=ConfigDict(val_json_bytes="base64"))


@lru_cache(maxsize=1)
def _places(loop: asyncio.AbstractEventLoop) -> asyncio.Semaphore:
    return asyncio.Semaphore(READERS_AT_ONCE)
