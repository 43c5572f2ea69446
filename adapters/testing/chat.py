"""A whole Baton on the in-memory platform, which a test can talk to."""

import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from adapters.testing.platform import MemoryPlatform
from bot.app import Baton, build
from bot.events import Command, Event, Message
from bot.model.provider import Models
from bot.platform import Post
from bot.settings import Settings


@dataclass(frozen=True)
class Chat:
    """Each method returns once Baton has dealt with it."""

    baton: Baton
    platform: MemoryPlatform

    @property
    def last(self) -> Post:
        return list(self.platform.posts.values())[-1]

    async def say(
        self,
        text: str,
        to: Message | None = None,
        *,
        by: str = "alice",
        channel: str = "general",
        mention: bool = False,
    ) -> Message:
        """Write a message. `to` is a message in the thread to reply in."""
        thread = "" if channel.startswith("dm-") else None
        if to:
            channel = to.place.channel
            thread = to.place.thread
        message = self.platform.write(text, by, channel, thread, to_baton=mention)
        await self.deliver(message)
        return message

    async def ask(
        self, text: str, to: Message | None = None, *, by: str = "alice", channel: str = "general"
    ) -> Message:
        return await self.say(text, to, by=by, channel=channel, mention=True)

    async def press(self, post: Post, label: str, by: str = "alice") -> None:
        buttons = [*post.buttons, *(button for item in post.items for button in item.buttons)]
        [button] = [button for button in buttons if button.label.startswith(label)]
        await self.deliver(Command(post.place, uuid.uuid4().hex, by, button.command))

    async def deliver(self, event: Event) -> None:
        await self.baton.intake.accept(event)
        await self.baton.runner.settled()


@asynccontextmanager
async def open_chat(settings: Settings, models: Models, **extras: Any) -> AsyncIterator[Chat]:
    """Start a Baton on the in-memory platform. `extras` go to `bot.app.build`: tools, commands or a clock."""
    platform = MemoryPlatform()
    async with build(settings, [platform], models, **extras) as baton:
        yield Chat(baton, platform)
