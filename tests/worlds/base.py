"""A workspace as its people use it, with the real adapter on the other side. One contract suite runs over each."""

import asyncio
import time
from dataclasses import dataclass
from typing import Protocol

from bot.platform import Platform
from storage.places import Place


async def until(holds, seconds=10):
    """Wait for something that another task brings about, and return it."""
    deadline = time.monotonic() + seconds
    while not (found := holds()):
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.01)
    return found


@dataclass(frozen=True)
class Said:
    place: Place
    id: str


@dataclass(frozen=True)
class Seen:
    """One of Baton's posts as it stands now."""

    place: Place
    id: str
    text: str  # everything readable but the buttons, once
    buttons: tuple[str, ...]  # their labels
    only_for: str  # the name of the person who alone sees an ephemeral post
    pings: bool  # whether the platform would notify anyone for it


class World(Protocol):
    """People are named: alice (an admin), bob, a bot called alerts, and any other name on first use.

    Channels too: general and ops are open, leads is private (alice only), vendor has an outsider, and "dm" is the
    speaker's DM. A world is made by an async context manager, and its `platform` is connected but not yet serving.
    """

    platform: Platform
    workspace: str

    async def serve(self, intake) -> None:
        """Start the adapter in the background, and return once events reach `intake`."""

    async def restart(self) -> None:
        """Stop the adapter and put a new, connected one in `platform`. The workspace stays as it is."""

    def user(self, name: str) -> str: ...

    def channel(self, name: str) -> str: ...

    async def say(
        self,
        text,
        *,
        by="alice",
        channel="general",
        thread: Place | None = None,
        mention=False,
        files: dict[str, bytes] | None = None,
    ) -> Said:
        """Before `serve`, a message is only stored. A reply makes the thread if the platform needs that."""

    async def edit(self, said: Said, text: str) -> None: ...

    async def delete(self, said: Said) -> None: ...

    async def react(self, said: Said | Seen, emoji: str, *, by="alice", add=True) -> None: ...

    async def slash(self, line: str, *, by="alice", channel="general") -> None: ...

    async def press(self, seen: Seen, label: str, *, by="alice", fill: tuple[str, ...] | None = None) -> None:
        """With `fill`, also submit the form that opens."""

    async def shortcut(self, said: Said, *, by="alice") -> None:
        """Choose "Remember this" on a message."""

    def posts(self, holding: str = "") -> list[Seen]:
        """Baton's posts that hold this text, oldest first, ephemeral ones included."""

    def uploads(self) -> list[tuple[Place, str, bytes]]:
        """The place, name and content of each file that Baton has posted, oldest first."""

    def reactions(self, said: Said) -> list[str]:
        """The emoji that Baton has on a message."""
