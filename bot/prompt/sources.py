"""What the context needs from the features above it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from bot.platform import Item
from bot.runtime.jobs import Commit, JobContext
from bot.tools.tool import ToolContext
from bot.transcript.exchanges import Exchange
from storage.conversation.steps import Block
from storage.conversation.summaries import Finding
from storage.memory.entries import Entry
from storage.places import Channel
from storage.store import Store


class MemorySource(Protocol):
    """Entries of MEMORY.md and USER.md that an audience may read, within a number of tokens."""

    async def snapshot(self, here: Channel, budget: int, about: str) -> tuple[list[Entry], bool]:
        """What a fresh prompt shows, and whether memory holds more."""

    async def latest(self, here: Channel, budget: int, since: float = 0.0) -> tuple[list[Entry], bool]: ...

    async def relevant(self, here: Channel, budget: int, text: str, limit: int) -> list[Entry]: ...

    async def profile(self, here: Channel, person: str) -> list[Entry]: ...

    async def readable(self, entries: list[Entry], here: Channel) -> list[Entry]: ...


@dataclass(frozen=True, kw_only=True)
class ContextSources:
    """Where memory and files come from, and where a summary's findings go."""

    memory: MemorySource
    # The ids of one message's files as blocks, within so many tokens, with or without images and PDFs.
    file_blocks: Callable[[Store, list[int], int, bool], Awaitable[list[Block]]]
    # Returns a line for each finding that became an entry.
    keep_findings: Callable[[Commit, JobContext, Channel, Sequence[Finding]], Awaitable[tuple[Item, ...]]]
    # Each may add to a new turn's notes. The turn is the last of the exchanges.
    note_takers: list[Callable[[ToolContext, list[Exchange]], Awaitable[None]]] = field(default_factory=list)
