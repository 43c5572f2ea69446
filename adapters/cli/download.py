"""Shows how the download of a local model is going."""

import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import structlog

from adapters.models.local.progress import Progress, in_words
from adapters.models.local.server import LocalServer, local_model

log = structlog.get_logger()
NO_TOOLS = (
    "This model calls no tools: it cannot look things up or act for you, though /commands work. "
    "The default, HuggingFaceTB/SmolLM3-3B, can."
)


def _in_lines(write: Callable[[str], None], every: int) -> Progress:
    """Report each step whenever it has gone on by `every` per cent."""
    reached: dict[str, int] = {}

    def report(step: str, done: int, total: int) -> None:
        if not reached:
            write("Fetching the local model. This happens once, and goes on from where it stops.")
        mark = 100 * done // max(total, done, 1) // every
        if reached.get(step) != mark:
            reached[step] = mark
            write(in_words(step, done, total))

    return report


def progress_on_stderr() -> Progress:
    return _in_lines(lambda line: print(line, file=sys.stderr, flush=True), every=5)


def progress_in_log() -> Progress:
    return _in_lines(lambda line: log.info("the local model is being fetched", progress=line), every=25)


@asynccontextmanager
async def shown_local_model(name: str) -> AsyncIterator[LocalServer]:
    """Serve a local model for a command that cannot begin without it."""
    async with local_model(name, progress_on_stderr()) as server:
        if not server.calls_tools:
            print(NO_TOOLS, file=sys.stderr)
        yield server
