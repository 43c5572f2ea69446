"""Files on their way from a thread to the provider's sandbox, and back."""

import re
from pathlib import PurePosixPath

from bot.features.delegation import limits
from bot.model.provider import HostsFiles, Provider, SandboxFile
from bot.runtime.jobs import Commit
from bot.text.prompts import marked
from bot.tools.tool import ToolContext
from storage.conversation.attachments import FileKind, StoredFile
from storage.conversation.steps import HostedResult, Step, blocks_in
from storage.places import Place


async def upload(provider: HostsFiles, ctx: ToolContext, task: str) -> tuple[tuple[str, ...], str]:
    """The thread's attachments: those that the task names, then the newest. Returns their ids there, and a list."""
    store = ctx.job.db.read
    attaching = [message for message in await store.messages.after(ctx.thread.place, 0) if not message.withheld]
    messages = {number: message.id for message in reversed(attaching) for number in message.files}
    outlines = [
        file for file in await store.blobs.outlines(list(messages)[:1_000]) if file.file_kind != FileKind.UNREAD
    ]
    refs = set(re.findall(r"\bf\d+\b", task))
    outlines.sort(key=lambda file: file.ref not in refs and file.name.casefold() not in task.casefold())
    ids = []
    lines = []
    taken = set[str]()
    for outline in outlines[: limits.UPLOADS]:
        blob = await store.blobs.get(outline.id)
        if blob:
            ctx.turn.sources.messages.add(messages[blob.id])
            name = _file_name(blob, taken)
            file_id = await provider.upload(name, blob.media_type, blob.data)
            if file_id:
                ids.append(file_id)
            lines.append(marked("file", "", name=name, ref=blob.ref, note="" if file_id else "Its upload failed."))
    return tuple(ids), "\n".join(["Attached in the thread:", *lines]) if lines else ""


def _file_name(blob: StoredFile, taken: set[str]) -> str:
    """A file name that is safe in a shell, tells what the stored bytes are, and is not taken yet."""
    name = re.sub(r"[^\w.-]+", "_", blob.name).lstrip(".-") or "file"
    if blob.file_kind == FileKind.IMAGE:
        name = f"{PurePosixPath(name).stem}.{blob.media_type.removeprefix('image/')}"
    name = f"{blob.ref}-{name}" if name in taken else name
    taken.add(name)
    return name


async def fetch(provider: Provider, step: Step) -> list[SandboxFile | None]:
    """Download the files that code made. None for each that could not be had, or is one too many."""
    ids = dict.fromkeys(file_id for result in blocks_in([step], HostedResult) for file_id in result.files)
    return [
        await provider.download(file_id, limits.FILE_BYTES)
        if n < limits.FILES and isinstance(provider, HostsFiles)
        else None
        for n, file_id in enumerate(ids)
    ]


async def post(commit: Commit, place: Place, files: list[SandboxFile | None]) -> str:
    """Post the files that code made. Returns lines that tell the parent what became of them."""
    notes = f"Files made but not posted: {files.count(None)}.\n" if None in files else ""
    for file in filter(None, files):
        name = PurePosixPath(file.name).name or "output"
        if file.data is None:
            notes += f"{name} is over {limits.FILE_BYTES >> 20} MB and was not posted.\n"
        else:
            await commit.post_file(place, name, file.data, file.media_type)
            notes += f"{name} was posted to the thread.\n"
    return notes
