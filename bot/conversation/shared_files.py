"""Reads the files that people share without calling Baton, so that search finds what is in them."""

from dataclasses import dataclass, field
from typing import ClassVar

from bot.core import Core
from bot.events import File, Message
from bot.retrieval.files import index_file_words
from bot.runtime.inbox import Job
from bot.runtime.jobs import Commit, JobContext

WITHOUT_TEXT = ("image/", "video/", "audio/")


@dataclass(frozen=True)
class SharedFiles:
    """A message's files. Their names and addresses stay out of the job's key, which outlives the message."""

    files: tuple[File, ...] = field(repr=False)


@dataclass(frozen=True)
class ReadSharedFiles(Job):
    """Download and index the files of one message."""

    kind: ClassVar[str] = "read shared files"
    message: str  # the platform's id
    shared: SharedFiles

    @property
    def lane_key(self) -> str:
        return "shared files"


async def read_later(commit: Commit, message: Message) -> None:
    """Have those of a message's files read that may hold text."""
    files = tuple(file for file in message.files if not file.media_type.startswith(WITHOUT_TEXT))
    if files:
        await commit.enqueue(ReadSharedFiles(message.place, message.id, SharedFiles(files)))


async def read_shared_files(core: Core, job: JobContext, work: ReadSharedFiles) -> None:
    before = await job.db.read.messages.find(work.place, work.message)
    settings = core.settings.of(work.place.channel)
    if not before or not before.text or "files" in settings.tools_off:
        await job.finish()
        return
    # As from a bot, because nobody waits to be told what could not be read.
    message = Message(work.place, work.message, before.author, "", before.time, from_bot=True, files=work.shared.files)
    received = await core.hooks.receive_files(job, message, settings)
    async with job.commit() as commit:
        await commit.tx.lock("retraction")
        stored = await commit.tx.messages.find(work.place, work.message)
        # A message's text names its files. It may have been deleted meanwhile, or have lost one in an edit.
        kept = {file.id for file in work.shared.files if stored and stored.text and file.name in stored.text}
        outlines = await commit.tx.blobs.outlines(received)
        standing = [blob.id for blob in outlines if blob.key.removeprefix(f"{work.message}/").split("/")[0] in kept]
        gone = set(received) - set(standing) - set(stored.files if stored else ())
        await commit.tx.blobs.remove_many(gone)
        commit.has_deleted = bool(gone)
        if stored and standing:
            stored.files = list(dict.fromkeys([*stored.files, *standing]))
            await commit.tx.messages.save(stored)
    await index_file_words(job.db)
