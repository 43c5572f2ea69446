"""A chat platform that exists only in memory."""

import asyncio
import itertools
import re
import time
from dataclasses import replace

from bot.events import File, Message
from bot.platform import Intake, Post, TooLarge
from storage.places import Channel, Person, Place, Visibility


class MemoryPlatform:
    """One workspace. Channels are open and people are members, unless `channels` or `people` says otherwise."""

    name = workspace = "memory"
    command_prefix = channel_prefix = "!"
    working_emoji = ""
    stream_interval = 1.0
    is_connected = True
    backlog = None

    def __init__(self) -> None:
        self.channels: dict[str, Channel] = {}
        self.people: dict[str, Person] = {}
        self.messages: dict[str, Message] = {}  # by id, Baton's too
        self.posts: dict[str, Post] = {}  # by id, as each stands now
        self.files: dict[str, bytes] = {}  # by name: attached, and uploaded
        self.reactions: set[tuple[str, str]] = set()  # Baton's: the message and the emoji
        self.members: dict[str, set[str]] = {}  # of those channels that not everyone can read
        self.statuses: list[str] = []  # each line that said what Baton was doing
        self._numbers = itertools.count(1)

    def write(self, text: str, author: str, channel: str, thread: str | None = None, to_baton: bool = False) -> Message:
        """A new message, for `Intake.accept`. With no `thread`, it is at the top of its channel."""
        number = str(next(self._numbers))
        place = Place(self.workspace, channel, number if thread is None else thread)
        self.messages[number] = Message(place, number, author, text, time.time(), to_baton=to_baton)
        return self.messages[number]

    async def connect(self) -> None:
        return None

    async def serve(self, intake: Intake) -> None:
        await asyncio.Event().wait()

    async def close(self) -> None:
        return None

    def owns(self, workspace: str) -> bool:
        return workspace == self.workspace

    def link(self, place: Place, message_id: str) -> str:
        return f"https://chat.invalid/{place.channel}/{message_id}"

    def locate(self, url: str) -> tuple[Place, str] | None:
        match = re.fullmatch(r"https://chat\.invalid/([^/]+)/(\w+)", url)
        return (Place(self.workspace, match[1]), match[2]) if match else None

    def fits(self, text: str) -> bool:
        return len(text) <= 12_000

    async def channel(self, workspace: str, channel_id: str) -> Channel:
        return self.channels.get(channel_id) or Channel(workspace, channel_id, channel_id, Visibility.OPEN)

    async def person(self, workspace: str, user_id: str) -> Person:
        return self.people.get(user_id) or Person(workspace, user_id, user_id, timezone="UTC")

    async def can_read(self, workspace: str, channel_id: str, user_id: str) -> bool:
        return user_id in self.members.get(channel_id, {user_id})

    async def members_of(self, workspace: str, channel_id: str, background: bool) -> set[str]:
        return self.members.get(channel_id, set())

    def set_status(self, place: Place, doing: str) -> None:
        self.statuses.append(doing)

    async def direct(self, workspace: str, user_id: str) -> Place:
        name = f"dm-{user_id}"
        self.channels[name] = Channel(workspace, name, "", Visibility.DIRECT, user_id)
        return Place(workspace, name)

    async def message(self, place: Place, message_id: str) -> Message | None:
        return self.messages.get(message_id)

    async def earlier(self, place: Place, limit: int) -> list[Message]:
        messages = [message for message in self.messages.values() if message.place == place]
        return messages[:1] + messages[1:][-limit:]

    async def send(self, post: Post) -> str:
        number = str(next(self._numbers))
        await self.edit(post, number)
        return number

    async def edit(self, post: Post, message_id: str) -> None:
        self.posts[message_id] = post
        self.messages[message_id] = Message(post.place, message_id, "baton", post.text, time.time(), from_baton=True)

    async def delete(self, place: Place, message_id: str) -> None:
        self.posts.pop(message_id, None)
        self.messages.pop(message_id, None)

    async def find(self, post: Post) -> str | None:
        return next((number for number, other in self.posts.items() if other.key == post.key), None)

    async def open_thread(self, post: Post, again: bool) -> Place:
        number = await self.find(post) or await self.send(post)
        place = replace(post.place, thread=number)
        await self.edit(replace(post, place=place), number)
        return place

    async def download(self, workspace: str, file: File, limit: int) -> bytes:
        data = self.files[file.name]
        if len(data) > limit:
            raise TooLarge(limit)
        return data

    async def upload(self, post: Post, name: str, data: bytes, again: bool) -> None:
        self.files[name] = data

    async def react(self, place: Place, message_id: str, emoji: str, on: bool) -> None:
        if on:
            self.reactions.add((message_id, emoji))
        else:
            self.reactions.discard((message_id, emoji))

    async def show_working(self, place: Place, message_id: str) -> None:
        return None
