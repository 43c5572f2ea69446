"""The chat for scripts: lines in, plain text out."""

import codecs
import os
import re
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from pathlib import Path

from adapters.local_models import LocalModels
from adapters.models.local.detached import detached
from adapters.terminal.text import as_commands, inert
from adapters.terminal.waiting import BACKGROUND_WORK, waiting_for
from bot.platform import CommandSpec, Post


class Pipes:
    """The screen of the terminal chat when its input or output is not a terminal."""

    def __init__(self, local: LocalModels | None = None) -> None:
        self._local = local or LocalModels()
        self._reader_left = False

    async def lines(
        self, home: Path, commands: Mapping[str, CommandSpec], status: Callable[[], Awaitable[str]]
    ) -> AsyncIterator[str]:
        chunk = await detached(_read)
        encoding = "utf-16" if chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
        decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
        rest = ""
        while True:
            text = rest + decoder.decode(chunk, final=not chunk)
            *whole, rest = re.split(r"[\r\n]", text if chunk else f"{text}\n")
            for line in whole:
                yield line
                if self._reader_left:
                    return
            if not chunk:
                return
            chunk = await detached(_read)

    async def wait(self, answered: Callable[[], Awaitable[None]], stop: Callable[[], Awaitable[None]]) -> None:
        with waiting_for("the answer"):
            await answered()

    async def before_question(self, settled: Callable[[], Awaitable[None]]) -> None:
        """Wait for the model's download and for what earlier lines began, since a script cannot ask again later."""
        await self._local.until_settled()
        with waiting_for(BACKGROUND_WORK):
            await settled()

    async def show(self, post: Post) -> None:
        lines = [post.text]
        for item in post.items:
            lines.append(item.text)
            if item.buttons:
                lines.append("   " + " · ".join(as_commands(item.buttons)))
        lines.append(" · ".join(as_commands(post.buttons)))
        await self.note("\n".join(filter(None, lines)))

    async def note(self, text: str) -> None:
        encoding = sys.stdout.encoding
        try:
            print(inert(text).encode(encoding, "replace").decode(encoding), flush=True)
        except BrokenPipeError:  # as under `baton | head -1`
            self._reader_left = True
            with open(os.devnull, "wb") as nowhere:  # noqa: ASYNC230
                os.dup2(nowhere.fileno(), sys.stdout.fileno())  # or the flush at exit would fail again

    def preview(self, draft: str) -> None:
        """Show nothing, since a pipe cannot take text back."""

    def show_found(self, lines: Sequence[str]) -> None:
        """Show nothing, for the same reason."""

    def set_working(self, working: bool) -> None:
        """Show nothing, since a spinner would be noise to a script."""


def _read() -> bytes:
    # Not through sys.stdin: a thread that holds its lock at exit aborts the interpreter.
    try:
        return os.read(sys.stdin.fileno(), 65_536) if sys.stdin else b""
    except OSError:  # as under nohup
        return b""
