"""The terminal chat: turns each line into an event, and waits for what comes of it."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from adapters.terminal.commands import OWN_COMMANDS, own_help, parse, spelled, split_path
from adapters.terminal.platform import TerminalPlatform, new_id
from adapters.terminal.screen import is_interactive
from adapters.terminal.text import inert
from bot.commands.parsing import number
from bot.conversation.about import help_line_for
from bot.events import Command, Event, File, Message, Reaction
from bot.features.profiles.review.answers import read_answer
from bot.platform import Intake, Post, Refused
from bot.text.strings import nearest
from storage.conversation.threads import Threads
from storage.places import Place

_LAST_THREAD = "terminal.last_thread"


async def chat(
    platform: TerminalPlatform,
    intake: Intake,
    *,
    answered: Callable[[], Awaitable[None]],
    settled: Callable[[], Awaitable[None]],
    home: Path,
    pin_emoji: str,
    status: Callable[[Place], Awaitable[str]],
    threads: Threads | None = None,
) -> bool:
    """Talk until the person leaves, and return whether they leave for the made-up team.

    `answered` returns once each line has its answer, and `settled` once the background work is done too.
    """
    conversation = _Conversation(
        platform=platform,
        intake=intake,
        answered=answered,
        settled=settled,
        pin_emoji=pin_emoji,
        previous_thread=await intake.mark(_LAST_THREAD),
        threads=threads,
    )
    async for typed in platform.screen.lines(home, platform.commands, lambda: status(platform.place)):
        line = inert(typed).strip()
        if not line:
            continue
        command = parse(line, platform.commands)
        if command == ("quit", ""):
            return False
        if command == ("demo", "") and is_interactive():
            return True
        if command:
            await conversation.command(*command)
        else:
            await conversation.say(line)
    return False


class _Conversation:
    def __init__(
        self,
        platform: TerminalPlatform,
        intake: Intake,
        answered: Callable[[], Awaitable[None]],
        settled: Callable[[], Awaitable[None]],
        pin_emoji: str,
        previous_thread: str | None,
        threads: Threads | None,
    ) -> None:
        self._platform = platform
        self._screen = platform.screen
        self._intake = intake
        self._answered = answered
        self._settled = settled
        self._pin_emoji = pin_emoji
        self._previous_thread = previous_thread
        self._threads = threads
        self._was_private = False  # the line before
        self._pins: dict[str, Message] = {}

    async def say(self, text: str, *files: File) -> None:
        """Send a typed line to Baton.

        The line after a review answers it, in any words. Further ones do only if they plainly are answers.
        """
        may_answer = not files and (not self._was_private or read_answer(text))
        answer = self._platform.write_privately(text) if may_answer else None
        self._was_private = answer is not None
        if answer:
            await self._submit(answer)
        else:
            await self._mark_thread()
            if not help_line_for(text):
                await self._screen.before_question(self._settled)
            await self._submit(self._platform.write(text, *files))

    async def command(self, name: str, argument: str) -> None:
        match name, argument.lower():
            case "pin", "" | "me":
                await self._pin(from_baton=not argument)
            case "unpin", "":
                await self._unpin()
            case "attach", _ if argument:
                await self._attach(*split_path(argument))
            case "new", "":
                self._platform.start_thread()
                await self._screen.note("This is a new thread.")
            case "demo", "":
                await self._screen.note("With piped input, run `baton demo`.")
            case "resume", "":
                await self._resume()
            case "resume", which:
                await self._reopen(number(which.removeprefix("@thread:")) or 0)
            case "help", topic if spec := OWN_COMMANDS.get(topic.lstrip("/!")):
                await self._screen.note(f"{spelled(spec)}: {spec.summary}.")
            case _ if spec := OWN_COMMANDS.get(nearest(name, self._platform.commands)):
                await self._screen.note(f"Did you mean {spelled(spec)}?")
            case _:
                if argument and name in ("ask", "delegate"):
                    await self._screen.before_question(self._settled)
                await self._submit(self._command(f"{name} {argument}".strip()))
                if name == "help" and not argument:
                    await self._screen.show(Post(self._platform.place, own_help()))
                elif name in ("ask", "delegate"):
                    await self._mark_thread()

    async def _attach(self, path: str, text: str) -> None:
        try:
            file = self._platform.files.attach(path)
        except Refused as error:
            await self._screen.note(f"{path} was not attached: {error}.")
        else:
            await self.say(f"{text}\n[file: {file.name}]".strip(), file)

    async def _pin(self, from_baton: bool) -> None:
        message = self._platform.last_message(from_baton)
        if not message:
            await self._screen.note("There is nothing to pin yet. /remember TEXT saves a fact.")
        elif message.id in self._pins:
            await self._screen.note("That is pinned already.")
        else:
            self._pins[message.id] = message
            await self._react(message, added=True)

    async def _unpin(self) -> None:
        if self._pins:
            await self._react(self._pins.popitem()[1], added=False)
        else:
            await self._screen.note("Nothing has been pinned since Baton started. /forget takes out older entries.")

    async def _react(self, message: Message, added: bool) -> None:
        self._platform.set_reactions(message.id, (self._pin_emoji,) if added else ())
        await self._submit(
            Reaction(
                place=message.place,
                id=new_id(),
                message=message.id,
                user=self._platform.user,
                emoji=self._pin_emoji,
                added=added,
            )
        )

    async def _resume(self) -> None:
        if self._previous_thread:
            self._platform.enter_thread(self._previous_thread)
            await self._screen.note("Back in the thread from last time.")
        else:
            await self._screen.note("There is no earlier thread to go back to.")

    async def _reopen(self, thread_id: int) -> None:
        thread = await self._threads.get(thread_id) if self._threads else None
        here = self._platform.place
        if thread and (thread.workspace, thread.channel) == (here.workspace, here.channel):
            self._platform.enter_thread(thread.thread)
            await self._screen.note(f"Back in “{inert(thread.title)}”.")
        else:
            await self._screen.note("There is no such thread here. /threads lists them; for @thread:3, type /resume 3.")

    async def _mark_thread(self) -> None:
        """Remember the thread for the next start. Only a thread in which something was asked is worth resuming."""
        await self._intake.set_mark(_LAST_THREAD, self._platform.place.thread)

    async def _submit(self, event: Event) -> None:
        await self._intake.accept(event)
        await self._screen.wait(self._answered, self._interrupt)

    async def _interrupt(self) -> None:
        command = self._command("stop")
        self._platform.unanswered.add(command.reply_token)  # the answer itself says that it stopped
        await self._intake.accept(command)

    def _command(self, line: str) -> Command:
        command_id = new_id()
        return Command(self._platform.place, command_id, self._platform.user, line, reply_token=command_id)
