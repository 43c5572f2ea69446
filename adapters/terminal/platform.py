"""The terminal as a platform: one open channel, one person, and this launch's messages."""

import asyncio
import getpass
import re
import time
import uuid
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from adapters.links import stored_link
from adapters.terminal.commands import OWN_COMMANDS
from adapters.terminal.files import TerminalFiles
from adapters.terminal.screen import Screen, is_interactive
from bot.events import File, Message
from bot.platform import CommandSpec, Intake, Post, Refused
from storage.places import Channel, Person, Place, Visibility

if TYPE_CHECKING:  # commands that only need the names below should not load an HTTP client
    from adapters.local_models import LocalModels

WORKSPACE = "terminal"
CHANNEL = "chat"
_DIRECT = "direct"  # for what is sent privately, such as a review; it is shown on the same screen
_SAVED = "floppy_disk"
_ECHO = re.compile(r"\S+ (?:asks|delegates):")  # tells a channel what a command said; here it is on the line above


def new_id() -> str:
    return uuid.uuid4().hex[:16]


class TerminalPlatform:
    """Lets one person talk to Baton in a terminal."""

    working_emoji = ""
    name = "terminal"
    stream_interval = 0.05
    command_prefix = channel_prefix = "/"
    is_connected = True
    backlog = None

    def __init__(self, model: str, home: Path, screen: Screen | None = None) -> None:
        """`model` is the name to greet with."""
        self.screen = screen or screen_for(model)
        self.user = login_name()
        self.files = TerminalFiles(home / "downloads")
        self.unanswered: set[str] = set()  # the reply tokens of commands whose responses are not shown
        self._messages: dict[str, Message] = {}
        self._posts: dict[str, Post] = {}
        self._receipts: set[str] = set()  # responses to commands, which `/pin` passes over
        self._saved: set[str] = set()
        self._working = 0
        self._latest: Place | None = None  # where Baton last posted
        self._visited: set[str] = set()  # threads
        self.commands = OWN_COMMANDS
        self.start_thread()

    def offer_commands(self, commands: Sequence[CommandSpec]) -> None:
        self.commands = {command.name: command for command in commands} | OWN_COMMANDS

    def start_thread(self) -> None:
        self.enter_thread(new_id())
        self._root_id = self.place.thread

    def enter_thread(self, thread: str) -> None:
        self.place = Place(WORKSPACE, CHANNEL, thread)
        self._root_id = ""
        self._visited.add(thread)

    def is_in_view(self, place: Place) -> bool:
        """Whether a place is part of this launch's chat, as against a thread that was left long ago."""
        if place.workspace != WORKSPACE:
            return False
        return place.channel == _DIRECT or not place.thread or place.thread in self._visited

    def write(self, text: str, *files: File) -> Message:
        """Add the person's message to the current thread. As on any platform, the first one's id is the thread's."""
        message = Message(
            self.place, self._root_id or new_id(), self.user, text, time.time(), to_baton=True, files=files
        )
        self._root_id = ""
        self._messages[message.id] = message
        return message

    def write_privately(self, text: str) -> Message | None:
        """The person's reply to a private post, such as a review, if that is the last thing on the screen."""
        if not self._latest or self._latest.channel != _DIRECT:
            return None
        return Message(self._latest, new_id(), self.user, text, time.time(), to_baton=True)

    def last_message(self, from_baton: bool) -> Message | None:
        messages = (
            m for m in reversed(self._messages.values()) if m.place == self.place and m.id not in self._receipts
        )
        return next((message for message in messages if message.from_baton == from_baton), None)

    def set_reactions(self, message_id: str, reactions: tuple[str, ...]) -> None:
        self._messages[message_id] = replace(self._messages[message_id], reactions=reactions)

    async def connect(self) -> None:
        """There is nothing to log in to."""

    async def serve(self, intake: Intake) -> None:
        """Events come from `chat`, which ends when the person leaves."""
        await asyncio.Event().wait()

    async def close(self) -> None:
        """Nothing is held open."""

    def owns(self, workspace: str) -> bool:
        return workspace == WORKSPACE

    def link(self, place: Place, message_id: str) -> str:
        """Only a message that was imported from Slack or Discord has one."""
        return stored_link(place, message_id)

    def locate(self, url: str) -> tuple[Place, str] | None:
        return None

    def fits(self, text: str) -> bool:
        return True

    async def channel(self, workspace: str, channel_id: str) -> Channel:
        if channel_id == _DIRECT:
            return Channel(workspace, channel_id, visibility=Visibility.DIRECT, partner=self.user)
        if channel_id != CHANNEL:
            raise Refused(f"the terminal has no channel {channel_id}")
        return Channel(workspace, channel_id, CHANNEL, Visibility.OPEN)

    async def person(self, workspace: str, user_id: str) -> Person:
        return Person(workspace, user_id, user_id, is_admin=user_id == self.user)

    async def direct(self, workspace: str, user_id: str) -> Place:
        return Place(workspace, _DIRECT)

    async def message(self, place: Place, message_id: str) -> Message | None:
        return self._messages.get(message_id)

    async def earlier(self, place: Place, limit: int) -> list[Message]:
        messages = [m for m in self._messages.values() if m.place == place and m.id not in self._receipts]
        return messages[:1] + messages[max(len(messages) - limit, 1) :]

    async def send(self, post: Post) -> str:
        message_id = new_id()
        if (post.reply_token or post.only_for) and not post.draft:
            self._receipts.add(message_id)
        await self.edit(post, message_id)
        return message_id

    async def download(self, workspace: str, file: File, limit: int) -> bytes:
        return await asyncio.to_thread(self.files.read, file, limit)

    async def upload(self, post: Post, name: str, data: bytes, again: bool) -> None:
        path = await asyncio.to_thread(self.files.save, name, data)
        if post.text:
            await self.screen.show(post)
        await self.screen.note(f"Saved to {path}")

    async def find(self, post: Post) -> str | None:
        return next((message_id for message_id, sent in self._posts.items() if post.key and sent.key == post.key), None)

    async def edit(self, post: Post, message_id: str) -> None:
        before = self._posts.get(message_id)
        self._posts[message_id] = post
        self._latest = post.place
        known = self._messages.get(message_id) or Message(
            post.place, message_id, "baton", "", time.time(), author_name="Baton", from_bot=True, from_baton=True
        )
        self._messages[message_id] = replace(known, text=post.full_text)
        if post.reply_token in self.unanswered or (post.reply_token and _ECHO.match(post.text)):
            return
        if post.draft:
            self.screen.preview(post.text)
        elif before and before.draft:
            self.screen.preview("")
            await self.screen.show(post)
        elif not before or before.full_text != post.full_text:  # what is printed cannot change, only be printed anew
            await self.screen.show(post)

    async def open_thread(self, post: Post, again: bool) -> Place:
        thread = await self.find(post) if again else None
        if not thread:
            thread = new_id()
            await self.edit(replace(post, place=Place(WORKSPACE, CHANNEL, thread)), thread)
        self.enter_thread(thread)
        return self.place

    async def react(self, place: Place, message_id: str, emoji: str, on: bool) -> None:
        if emoji != _SAVED:
            return
        if on and message_id not in self._saved:
            self._saved.add(message_id)
            await self.screen.note("Pinned to MEMORY.md.")
        elif not on and message_id in self._saved:
            self._saved.remove(message_id)
            await self.screen.note("Taken out of MEMORY.md.")

    def show_found(self, lines: Sequence[str]) -> None:
        self.screen.show_found(lines)

    async def show_working(self, place: Place, message_id: str) -> None:
        self._working += 1
        self.screen.set_working(True)
        try:
            await asyncio.Event().wait()
        finally:
            self._working -= 1
            self.screen.set_working(self._working > 0)


def screen_for(model: str, local: "LocalModels | None" = None, hint: str = "") -> Screen:
    """The screen for a terminal, or the one for pipes.

    Each is imported only when chosen, since a script should not wait for the line editor to load.
    """
    if is_interactive():
        from rich.console import Console

        from adapters.terminal.display import Display

        return Display(model, Console(), local, hint)
    from adapters.terminal.pipes import Pipes

    return Pipes(local)


def login_name() -> str:
    """The name of whoever is logged in. It becomes a folder's name, so only plain characters are kept."""
    try:
        return re.sub(r"[^\w-]", "_", getpass.getuser())
    except (KeyError, OSError):  # a container's user may have no name
        return "you"
