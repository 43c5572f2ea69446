"""One use of a command."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bot.errors import Mistake
from bot.events import Command, Message
from bot.jobs import Job
from bot.platform import Button, Form, Item, Post
from storage.places import Channel, Person, Place
from storage.threads import Thread


@dataclass(frozen=True, slots=True)
class Call:
    job: Job
    command: Command
    text: str  # what follows the command's name
    person: Person
    channel: Channel
    typed: Message | None  # the message that it was typed in, if it was

    @property
    def place(self) -> Place:
        return self.command.place

    def spelled(self, line: str) -> str:
        return f"`{self.job.platform.command_prefix}{line}`"

    def reply(
        self, text: str, private: bool = False, items: tuple[Item, ...] = (), buttons: tuple[Button, ...] = ()
    ) -> Post:
        only_for = self.person.id if private else ""
        return Post(self.place, text, "", items, buttons, only_for, self.command.reply_token)

    async def answer(self, text: str, items: tuple[Item, ...] = (), buttons: tuple[Button, ...] = ()) -> None:
        """Finish with a reply that is as public as the command was."""
        await self.job.finish(self.reply(text, self.typed is None, items, buttons))

    async def thread(self) -> Thread:
        if thread := await self.job.db.read.threads.at(self.place):
            return thread
        if self.channel.partner or self.place.thread:
            raise Mistake("We haven't talked here yet. Ask me something first.")
        raise Mistake(f"That works inside a thread: type {self.spelled(self.command.line.split()[0])} there.")


Handler = Callable[[Call], Awaitable[None]]
FormMaker = Callable[[Place, str, str], Awaitable[Form | None]]  # from the place, the user id and the command's text
