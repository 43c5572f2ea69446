"""One use of a command."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from bot.errors import UsageError
from bot.events import Command, Message
from bot.platform import Button, Item, Post
from bot.runtime.jobs import Commit, JobContext
from bot.text.strings import plain, shorten
from storage.conversation.threads import Thread
from storage.places import Channel, Person, Place


class ActionCommit(AsyncExitStack):
    """The one commit of an action. Its handler may open it, and `perform` closes it once the receipt is in it."""

    def __init__(self, on_open: Callable[[Commit], Awaitable[None]] | None = None) -> None:
        super().__init__()
        self.opened: Commit | None = None
        self._on_open = on_open

    async def open(self, job: JobContext, ends_job: bool) -> Commit:
        if not self.opened:
            self.opened = await self.enter_async_context(job.commit(last=ends_job))
            if self._on_open:
                await self._on_open(self.opened)
        return self.opened


@dataclass(frozen=True, slots=True)
class CommandCall:
    """Who ran which command where, with the ways to reply."""

    job: JobContext
    command: Command
    text: str  # what follows the command's name
    person: Person
    channel: Channel
    typed: Message | None  # the message that it was typed in, if it was
    by_model: bool = False  # the model gives it for the person, and `typed` stands for their request in words
    was_approved: bool = False  # the model gave it, and the person pressed Approve
    commit: ActionCommit = field(default_factory=ActionCommit)

    @property
    def place(self) -> Place:
        return self.command.place

    async def begin(self) -> Commit:
        """Open the transaction that holds this action's changes and its receipt.

        Other writers wait for it, so call models and platforms first. An error takes all of it back.
        """
        return await self.commit.open(self.job, ends_job=not self.by_model)

    def spelled(self, line: str) -> str:
        """A command line as it is typed here."""
        platform = self.job.platform
        if self.place.thread or self.channel.partner:
            return f"`{platform.command_prefix}{line}`"
        return f"`{platform.channel_prefix}{line}`"

    def unknown(self, what: str, word: str, guess: str, lister: str) -> UsageError:
        """The error for a word that names nothing. `guess` and `lister` are command lines."""
        way = f"Did you mean {self.spelled(guess)}?" if guess else f"{self.spelled(lister)} shows what there is."
        return UsageError(f"I have no {what} “{plain(shorten(word, 40))}”. {way}")

    def reply(
        self, text: str, private: bool = False, items: tuple[Item, ...] = (), buttons: tuple[Button, ...] = ()
    ) -> Post:
        only_for = self.person.id if private else ""
        return Post(
            self.place, text, items=items, buttons=buttons, only_for=only_for, reply_token=self.command.reply_token
        )

    async def answer(self, text: str, items: tuple[Item, ...] = (), buttons: tuple[Button, ...] = ()) -> None:
        """Finish with a reply that is as public as the command was."""
        await self.job.finish(self.reply(text, self.typed is None, items, buttons))

    async def thread(self) -> Thread:
        thread = await self.job.db.read.threads.at(self.place)
        if thread:
            return thread
        if self.channel.partner or self.place.thread:
            raise UsageError("We haven't talked here yet. Ask me something first.")
        line = self.job.platform.command_prefix + self.command.line.split()[0]
        raise UsageError(f"That works inside a thread: type `{line}` there.")
