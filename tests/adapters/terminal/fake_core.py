"""A core that echoes, for the terminal's tests. Run as a module, it chats on the real stdin and stdout."""

import asyncio
import sys
from dataclasses import replace
from pathlib import Path

from adapters.terminal.chat import chat
from adapters.terminal.platform import TerminalPlatform
from bot.events import Command, Message, Reaction
from bot.platform import Button, CommandSpec, Item, Post


class FakeCore:
    def __init__(self, platform, marks=None):
        self.platform = platform
        names = "ask", "delegate", "done", "help", "profile", "remember", "status", "stop"
        platform.offer_commands([CommandSpec(name, "", "") for name in names])
        self.marks = {} if marks is None else marks
        self.events = []
        self.fetched = []
        self.answering = asyncio.Event()
        self._stopped = asyncio.Event()
        self._tasks = []

    async def accept(self, event):
        self.events.append(event)
        self._tasks.append(asyncio.create_task(self._handle(event)))

    async def settled(self):
        while self._tasks:
            await asyncio.shield(self._tasks.pop(0))

    async def mark(self, name):
        return self.marks.get(name)

    async def set_mark(self, name, value):
        self.marks[name] = value

    async def status(self, place):
        return f"{len(self.events)} events"

    async def chat(self, home, threads=None):
        await chat(
            self.platform,
            self,
            answered=self.settled,
            settled=self.settled,
            home=home,
            pin_emoji="pushpin",
            status=self.status,
            threads=threads,
        )

    async def _handle(self, event):
        match event:
            case Message():
                draft = Post(event.place, "You sa", key=event.id, draft=True)
                message_id = await self.platform.send(draft)
                if event.text == "go on for ever":
                    self.answering.set()
                    await self._stopped.wait()
                for _ in range(2):  # delivery may repeat
                    await self.platform.edit(replace(draft, text=f"You said: {event.text}", draft=False), message_id)
            case Reaction():
                self.fetched.append(await self.platform.message(event.place, event.message))
                await self.platform.react(event.place, event.message, "floppy_disk", event.added)
            case Command(line="stop"):
                await self.platform.send(Post(event.place, "Stopping.", reply_token=event.reply_token))
                self._stopped.set()
            case Command(line="profile review"):
                item = Item("1. Likes tabs", (Button("Keep 1", "profile keep 12"), Button("Edit 1", "edit 12", True)))
                await self.platform.send(Post(event.place, "Review", items=(item,), buttons=(Button("All", "ok"),)))
            case Command() if event.line.startswith("delegate"):
                await self.platform.open_thread(Post(event.place, "Subtask", key=event.id), again=False)
            case Command():
                await self.platform.send(Post(event.place, f"Did {event.line}", reply_token=event.reply_token))


if __name__ == "__main__":
    asyncio.run(FakeCore(TerminalPlatform("echo", Path(sys.argv[1]))).chat(Path(sys.argv[1])))
