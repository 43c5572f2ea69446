"""`write_file`: a document, a table or a script, attached after the answer."""

import csv
import io
import mimetypes
import re
from dataclasses import dataclass
from datetime import UTC
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Any

from bot.errors import UsageError
from bot.prompt.citations import sourced, with_links
from bot.runtime.inbox import Job
from bot.runtime.jobs import JobContext
from bot.tools.tool import Brief, Tool, ToolContext, strings
from storage.conversation.steps import Step, ToolCall, ToolResult, blocks_in

MAX_LENGTH = 100_000  # characters
MAX_FILES = 5  # in one answer
_NOT_TEXT = {".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".pdf", ".png", ".jpg", ".jpeg", ".gif", ".zip"}
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d\s.,%$€£+-]*$))")


@dataclass(frozen=True)
class AttachFiles(Job):
    """Posts the files that a turn wrote. Their text is in its calls, and so goes when those do."""

    kind = "attach files"
    turn: int


async def _write(ctx: ToolContext, arguments: dict[str, Any]) -> str:
    name = _file_name(arguments["name"])
    if PurePosixPath(name).suffix.lower() in _NOT_TEXT:
        raise UsageError("Only text can be written. Use .md for a document, or .csv for a table.")
    if not arguments["text"].strip() or len(arguments["text"]) > MAX_LENGTH:
        raise UsageError(f"Give the file's whole content as text, in at most {MAX_LENGTH:,} characters.")
    calls = (call for call in blocks_in(ctx.turn.steps, ToolCall) if call.name == WRITE_FILE.name)
    names = list(dict.fromkeys(_file_name(str(call.arguments.get("name"))) for call in calls))
    if names.index(name) >= MAX_FILES:
        raise UsageError(f"One answer can have {MAX_FILES} files.")
    async with ctx.job.commit(last=False) as commit:
        await commit.enqueue(AttachFiles(ctx.thread.place, ctx.turn.id))
    return f"{name} will be attached to your answer. Do not repeat its content."


async def attach_files(job: JobContext, due: AttachFiles) -> None:
    turn = await job.db.read.turns.get(due.turn)
    if not turn:
        return await job.finish()
    given = await job.db.read.messages.many({*turn.notes.recalled, *turn.sources.messages})
    here = await job.directory.channel(due.place.workspace, due.place.channel)
    sources = await sourced(job.directory, given.values(), here)
    async with job.commit() as commit:
        for name, text in _written(turn.steps).items():
            content = _content(name, with_links(text, sources, UTC) if name.endswith(".md") else text)
            await commit.post_file(due.place, name, content, mimetypes.guess_type(name)[0] or "text/plain")
    return None


def _written(steps: list[Step]) -> dict[str, str]:
    """The files that a turn wrote, by name. A file that was written twice is posted as it was last."""
    files = {}
    for asking, answering in pairwise(steps):
        succeeded = {result.call_id for result in blocks_in([answering], ToolResult) if not result.is_error}
        for call in blocks_in([asking], ToolCall):
            if call.name == WRITE_FILE.name and call.id in succeeded and call.arguments:
                files[_file_name(call.arguments["name"])] = call.arguments["text"]
    return files


def _file_name(given: str) -> str:
    return re.sub(r"[^\w .()+-]", "_", PurePosixPath(given.replace("\\", "/")).name).strip(" .")[-100:] or "file.txt"


def _content(name: str, text: str) -> bytes:
    """A file's bytes. A table's cells may hold people's words, which a spreadsheet must not run as formulas."""
    if not name.lower().endswith((".csv", ".tsv")):
        return text.encode(errors="replace")
    header = text.partition("\n")[0]
    out = io.StringIO()
    delimiter = "\t" if name.lower().endswith(".tsv") else max(",;", key=header.count)
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    csv.writer(out, delimiter=delimiter).writerows(
        [f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows
    )
    # Without the mark, Excel reads it in the local code page.
    return out.getvalue().encode("utf-8" if text.isascii() else "utf-8-sig", errors="replace")


WRITE_FILE = Tool(
    "write_file",
    "Attach a text file to your answer: a document, a table or a script.",
    strings("name", "text", name="Such as plan.md or costs.csv", text="The whole content"),
    _write,
    switch="files",
    status="is writing a file…",
    reads_outside=False,
    brief=Brief("Write a file: a document, table or script.", ("name", "text")),
)
