"""The live checks of a platform. They go through the same adapter as Baton's own posts."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Protocol, Self, TypeVar

from adapters.cli.doctor.result import CheckResult, failed, fine, note
from bot.errors import SetupError
from bot.events import File
from bot.platform import Button, HasHistory, HasNameSearch, Item, Platform, Post, Refused, Unavailable
from bot.runtime.cancelling import end
from bot.runtime.outbox import new_key
from storage.places import Place

T = TypeVar("T")
WAIT_SECONDS = 15.0  # for what a platform does in its own time: connecting, sending an event, sharing a file
_POLL_SECONDS = 0.05  # at first
_FILE = "baton-doctor.txt", b"This file was posted by baton doctor.\n"
_ANSWER = (
    "**Checked**\n\n| Step | State |\n|---|---|\n| edit | **final** |\n\n```\n@channel.listener\nif a < b: pass\n```"
)

# By step: what to change on Slack, and on Discord.
_FIXES = {
    "post": ("Type /invite @Baton in the channel.", "Give Baton View Channel and Send Messages there."),
    "thread": (
        "Let apps reply in threads there.",
        "Give Baton Create Public Threads, Send Messages in Threads and Read Message History there.",
    ),
    "reaction": ("Add the scope reactions:write, and reinstall the app.", "Give Baton Add Reactions there."),
    "upload": ("Add the scope files:write, and let apps upload files.", "Give Baton Attach Files there."),
    "download": (
        "Add the scope files:read, and let this host reach files.slack.com.",
        "Let this host reach cdn.discordapp.com.",
    ),
    "history": (
        "Add the :history scopes of manifest.yml, and reinstall the app.",
        "Give Baton Read Message History there.",
    ),
    "event": (
        "Stop any running Baton, and subscribe the app to the events in manifest.yml. Over HTTP, check its URL.",
        "Let this host reach gateway.discord.gg, and run this on the shard that has the server.",
    ),
    "clean-up": ("Delete them by hand.",) * 2,
}
_UNEXPECTED = ("Baton expects this to work, so please report this line.",) * 2


class TriedPlatform(Platform, HasHistory, HasNameSearch, Protocol):
    """What the live checks need of a platform, beyond what the core does."""

    @property
    def refused_formats(self) -> int:
        """How often a post has had to go in a plainer form."""

    async def overhear(self, connected: Callable[[], None], heard: Callable[[str], None]) -> None:
        """Until cancelled, report the ids of Baton's own posts as their events come. No other event is taken."""

    async def try_status(self, place: Place) -> None:
        """Show the sign of working once, and let any refusal through."""

    async def delete(self, place: Place, message_id: str) -> None:
        """Remove one of Baton's messages, with its files and its thread."""


async def find_channel(platform: TriedPlatform, given: str) -> Place | None:
    name = given.removeprefix("#")
    if name.isdecimal() or (name.isalnum() and name.isupper()):
        ids = [name]
    else:
        ids = [found for found, shown in await platform.named("channel", [name]) if shown.casefold() == name.casefold()]
    if len(ids) > 1:
        raise SetupError(f"Several channels are called {given}. Give the id of one.")
    for workspace, _ in await platform.named("workspace", []) if ids else ():
        # Only Discord's ids are numbers.
        if workspace.isdecimal() == ids[0].isdecimal():
            with suppress(Refused):
                return Place(workspace, (await platform.channel(workspace, ids[0])).id)
    return None


class _Skipped(Exception):
    """A step needs what an earlier one failed to make."""


class PlatformTrial:
    """One run of the live checks in one channel. Leaving it removes what it posted, also after Ctrl-C."""

    def __init__(self, platform: TriedPlatform, channel: Place) -> None:
        self._platform = platform
        self._channel = channel
        self._began = time.time()
        self._is_connected = False
        self._heard: set[str] = set()
        self._posted: list[str] = []
        self._thread: Place | None = None
        self._draft: tuple[Post, str] | None = None
        self._file: File | None = None
        self._is_uploaded = False

    async def __aenter__(self) -> Self:
        def connected() -> None:
            self._is_connected = True

        async def is_ready() -> bool:
            return self._is_connected or self._listening.done()

        self._listening = asyncio.create_task(self._platform.overhear(connected, self._heard.add))
        await _soon(is_ready)
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            with suppress(Refused, Unavailable):
                await self._clean_up()
        finally:
            await end([self._listening])

    def steps(self) -> Iterator[tuple[str, Callable[[], Awaitable[CheckResult]], str]]:
        """Each with its name, and what to do if it fails."""
        for name, step in {
            "post": self._post,
            "event": self._event,
            "thread": self._reply,
            "stream": self._stream,
            "edit": self._edit,
            "buttons": self._buttons,
            "reaction": self._reaction,
            "status": self._status,
            "upload": self._upload,
            "download": self._download,
            "history": self._history,
            "clean-up": self._clean_up,
        }.items():
            on_slack, on_discord = _FIXES.get(name, _UNEXPECTED)
            yield name, partial(self._attempt, step), on_discord if self._platform.name == "discord" else on_slack

    async def _attempt(self, step: Callable[[], Awaitable[CheckResult]]) -> CheckResult:
        refused = self._platform.refused_formats
        try:
            result = await step()
        except _Skipped:
            return note("Not tried, since it needs a step that failed.")
        if self._platform.refused_formats > refused:
            return note("Its format was refused, so it went in a plainer one. Please report this line.")
        return result

    def _new(self, text: str, place: Place | None = None) -> Post:
        return Post(place or _needed(self._thread), text, new_key(), title="Baton's live check", time=self._began)

    async def _send(self, post: Post) -> str:
        sent = await self._platform.send(post)
        self._posted.append(sent)
        return sent

    async def _post(self) -> CheckResult:
        opener = self._new("`baton doctor` is trying this channel, and will delete what it posts.", self._channel)
        self._thread = await self._platform.open_thread(opener, again=False)
        if not self._thread.thread:  # a DM, or a channel in which no thread can be opened
            self._thread = replace(self._channel, thread=await self._platform.find(opener) or "")
        self._posted.append(self._thread.thread)
        return fine("A message was posted.")

    async def _event(self) -> CheckResult:
        root = _needed(self._thread).thread

        async def is_over() -> bool:
            return root in self._heard or self._listening.done()

        if not self._is_connected and not self._listening.done():
            return failed("No connection for events could be opened.")
        await _soon(is_over)
        if self._listening.done():
            self._listening.result()
        if root in self._heard:
            return fine("The post came back as an event.")
        return failed("No event came for the post.")

    async def _reply(self) -> CheckResult:
        thread = _needed(self._thread)
        message = await self._platform.message(thread, await self._send(self._new("A reply.")))
        if not message or message.place != thread or message.reply_to:
            return failed("The reply is not in a thread under the post.")
        return fine("A reply is in the post's thread.")

    async def _stream(self) -> CheckResult:
        draft = replace(self._new("A draft"), draft=True)
        self._draft = draft, await self._send(draft)
        await asyncio.sleep(self._platform.stream_interval)
        await self._platform.edit(replace(draft, text="A draft that grows"), self._draft[1])
        if await self._shows(self._draft[1], "grows"):
            return fine("A draft grew in place.")
        return failed("The draft did not change.")

    async def _edit(self) -> CheckResult:
        draft, sent = _needed(self._draft)
        final = replace(draft, text=_ANSWER, draft=False)
        await self._platform.edit(final, sent)
        if not await self._shows(sent, "final"):
            return failed("The draft did not become the answer.")
        if await self._platform.find(final) != sent:
            return failed("The answer cannot be found again, so a crash could double it.")
        return fine("The draft became an answer with a table and code, and was found again.")

    async def _buttons(self) -> CheckResult:
        button = Button("Help", "help")
        items = (Item("1. An item", (button,)),)
        await self._send(replace(self._new("A list"), items=items, buttons=(button,), feedback=(button, button)))
        return fine("A list with buttons was taken. Only a person can try pressing one.")

    async def _reaction(self) -> CheckResult:
        thread = _needed(self._thread)
        for on in (True, False):
            await self._platform.react(thread, thread.thread, "floppy_disk", on)
        return fine("A reaction was added and removed.")

    async def _status(self) -> CheckResult:
        try:
            await self._platform.try_status(_needed(self._thread))
        except Refused as refusal:
            if not self._platform.working_emoji:
                raise
            return note(f"There is no status line ({refusal}), so Baton will show a reaction while it works.")
        return fine("The sign that Baton is working was taken.")

    async def _upload(self) -> CheckResult:
        thread = _needed(self._thread)

        async def is_shared() -> bool:
            for message in await self._platform.history(thread, float("inf"), 20):
                if message.from_baton and message.files:
                    self._file = message.files[0]
                    self._posted.append(message.id)
            return bool(self._file)

        await self._platform.upload(self._new("A file"), *_FILE, again=False)
        self._is_uploaded = True
        if not await _soon(is_shared):
            return failed("The file was taken, but does not show in the thread.")
        return fine("A file was posted.")

    async def _download(self) -> CheckResult:
        data = await self._platform.download(self._channel.workspace, _needed(self._file), 10_000)
        if data == _FILE[1]:
            return fine("The file came back whole.")
        return failed("Something else came instead of the file.")

    async def _history(self) -> CheckResult:
        thread = _needed(self._thread)
        backlog = _needed(self._platform.backlog)
        if not {message.id for message in await self._platform.earlier(thread, 20)} >= set(self._posted):
            return failed("The thread's history lacks some of its messages.")
        latest = await backlog.read(self._channel, self._began - 600, 100)
        if thread.thread not in [message.id for message in latest.messages] and thread not in latest.threads:
            return failed("The channel's history lacks the post. Check this machine's clock.")
        return fine("The channel and the thread were read back.")

    async def _clean_up(self) -> CheckResult:
        trouble: Exception | None = None
        for sent in reversed(list(filter(None, dict.fromkeys(self._posted)))):
            try:
                await self._platform.delete(self._thread or self._channel, sent)
                self._posted = [each for each in self._posted if each != sent]
            except (Refused, Unavailable) as error:
                trouble = error
        if trouble:
            return failed(f"{len(self._posted)} messages are left: {trouble}.")
        if self._is_uploaded and not self._file:
            return failed("The file and its message could not be found, and may be left.")
        return fine("All that was posted is deleted.")

    async def _shows(self, message_id: str, word: str) -> bool:
        message = await self._platform.message(_needed(self._thread), message_id)
        return bool(message and word in message.text)


def _needed(value: T | None) -> T:
    if value is None:
        raise _Skipped
    return value


async def _soon(holds: Callable[[], Awaitable[bool]]) -> bool:
    deadline = time.monotonic() + WAIT_SECONDS
    pause = _POLL_SECONDS
    while not await holds():
        if time.monotonic() > deadline:
            return False
        pause = min(2 * pause, 2)
        await asyncio.sleep(pause)
    return True
