"""What the chat needs from a terminal or a pair of pipes."""

import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from bot.platform import CommandSpec, Post


def is_attended() -> bool:
    """Whether a person is there to answer a question."""
    return bool(sys.stdin) and sys.stdin.isatty()


def is_interactive() -> bool:
    """Whether a person sits at both ends, and not a pipe."""
    return is_attended() and sys.stdout.isatty()


class Screen(Protocol):
    """Where the terminal chat reads its lines and shows its posts."""

    def lines(
        self, home: Path, commands: Mapping[str, CommandSpec], status: Callable[[], Awaitable[str]]
    ) -> AsyncIterator[str]:
        """What the person writes, until the input ends. `status` gives the line for a status bar."""

    async def wait(self, answered: Callable[[], Awaitable[None]], stop: Callable[[], Awaitable[None]]) -> None:
        """Wait for a line's answer, and call `stop` if the person interrupts."""

    async def before_question(self, settled: Callable[[], Awaitable[None]]) -> None:
        """Wait for whatever a question should not be asked without. `settled` waits for the background work."""

    async def show(self, post: Post) -> None:
        """Print a finished post."""

    async def note(self, text: str) -> None:
        """Print a remark of the chat's own."""

    def preview(self, draft: str) -> None:
        """Show an unfinished answer, in a way that leaves no trace. An empty one clears it."""

    def show_found(self, lines: Sequence[str]) -> None:
        """Show the messages that the model is reading, until it has answered."""

    def set_working(self, working: bool) -> None: ...
