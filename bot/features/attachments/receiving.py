"""Fetches and stores the files of a message."""

import asyncio
from dataclasses import replace
from functools import partial

import structlog

from bot.events import File, Message
from bot.features.attachments.blocks import allot
from bot.features.attachments.formats import NAME_LENGTH, parse_file, part_key
from bot.platform import Platform, Post, Refused, Unavailable
from bot.prompt.loaded import FILES_SHARE
from bot.retries import Backoff
from bot.runtime.jobs import JobContext
from bot.settings import ChannelSettings
from bot.text.paging import clean
from bot.text.strings import plain, shorten
from storage.conversation.attachments import FileKind, StoredFile
from storage.places import Place
from storage.store import Store

log = structlog.get_logger()
MAX_FILES = 10  # in one message
MAX_MEGABYTES = 20  # in one file
MAX_BYTES = MAX_MEGABYTES << 20
DOWNLOAD_SECONDS = 60
PATIENCE = Backoff(first=0.3, attempts=3)


async def receive(job: JobContext, message: Message, settings: ChannelSettings) -> list[int]:
    """Download and store a message's files, and return their ids. A repeat stores nothing twice."""
    if not message.files:
        return []
    stored = await job.db.read.messages.find(message.place, message.id)
    if stored and not stored.text:  # its deletion came first
        return []
    files = message.files[: MAX_FILES + 1]  # one note stands for all that are over the limit
    ids: list[int] = []
    for position, file in enumerate(files):
        known = await _stored_ids(job.db.read, message.place, f"{message.id}/{file.id}")
        if known:
            ids += known
            continue
        parts = await _read(job, message, position, settings)
        async with job.commit(last=False) as commit:
            for part in parts:
                await commit.tx.blobs.keep(part)
                ids.append(part.id)
            # The notice commits with the last file, so that it is given once.
            if position + 1 == len(files) and not (message.from_bot or message.from_baton):
                notice = _notice(await commit.tx.blobs.outlines(ids), int(settings.context_budget * FILES_SHARE))
                if notice:
                    commit.post(Post(message.place, notice))
    return ids


async def _stored_ids(store: Store, place: Place, key: str) -> list[int]:
    """The ids of a file and of the parts inside it, if it is stored already."""
    ids = []
    number = await store.blobs.id_of(place.workspace, place.channel, key)
    while number:
        ids.append(number)
        number = await store.blobs.id_of(place.workspace, place.channel, part_key(key, len(ids) - 1))
    return ids


async def _read(job: JobContext, message: Message, position: int, settings: ChannelSettings) -> list[StoredFile]:
    """One of a message's files with the parts inside it, or with a note on why it was not read."""
    file = message.files[position]
    blob = StoredFile(
        workspace=message.place.workspace,
        channel=message.place.channel,
        key=f"{message.id}/{file.id}",
        name=shorten(clean(file.name), NAME_LENGTH) or "file",
        time=job.now(),
    )
    if "files" in settings.tools_off:
        blob.note = "files are switched off in this channel"
    elif position == MAX_FILES:
        more = len(message.files) - MAX_FILES - 1
        if more:
            blob.name += f" and {more} more"
        blob.note = f"the limit is {MAX_FILES} files in a message"
    else:
        return await _fetched(job.platform, file, blob)
    return [blob]


async def _fetched(platform: Platform, file: File, blob: StoredFile) -> list[StoredFile]:
    if file.size > MAX_BYTES:
        return [replace(blob, note=f"it is larger than {MAX_MEGABYTES} MB")]
    try:
        async with asyncio.timeout(DOWNLOAD_SECONDS):
            data = await PATIENCE.run(partial(platform.download, blob.workspace, file, MAX_BYTES), Unavailable)
    except (Refused, Unavailable, TimeoutError) as error:
        log.warning("download failed", channel=blob.channel, reason=str(error) or type(error).__name__)
        return [replace(blob, note="it could not be downloaded")]
    return await parse_file(blob, data)


def _notice(outlines: list[StoredFile], room: int) -> str:
    shown, _ = allot(outlines, room)
    names: dict[str, list[str]] = {}
    for blob in outlines:
        if blob.file_kind == FileKind.UNREAD:
            sentence = f"I did not read {{}}: {blob.note}."
        elif blob.file_kind == FileKind.IMAGE:
            sentence = "I have no room to look at {} here. Try sending fewer files at a time."
        else:
            sentence = "I cannot hold {} at once. It is stored whole, and I can search it or read it in pages."
        if blob.id not in shown:
            names.setdefault(sentence, []).append(plain(blob.name))
    if names:
        return " ".join(["📎", *(text.format(", ".join(named)) for text, named in names.items())])
    return ""
