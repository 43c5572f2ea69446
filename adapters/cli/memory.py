"""`baton memory`. Whoever can run it can read the files too, so they count as an admin."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from cyclopts import App, Parameter
from rich.console import Console
from rich.markdown import Markdown

from adapters.cli.asking import Flag
from adapters.cli.stored import pick_channel, pick_workspace, stored
from adapters.terminal.platform import CHANNEL, TerminalPlatform
from adapters.terminal.platform import WORKSPACE as TERMINAL_WORKSPACE
from adapters.terminal.text import inert
from bot.audience import readable_scopes, whole_workspace
from bot.clock import Clock
from bot.commands.call import CommandCall
from bot.commands.parsing import number, split
from bot.commands.registry import CommandRegistry, actions_of
from bot.config import load_settings
from bot.errors import SetupError, UsageError
from bot.events import Command
from bot.features.memory.commands import MemoryChanges
from bot.features.memory.files.sync import MarkdownFiles
from bot.features.memory.formatting import TERMINAL, described
from bot.features.memory.listing import MemoryViews
from bot.features.memory.pins import Pins
from bot.features.memory.reader import MemoryReader
from bot.retrieval.retriever import Retriever
from bot.runtime.access import Access
from bot.runtime.directory import Directory
from bot.runtime.jobs import JobContext
from bot.runtime.outbox import new_key
from bot.text.times import day
from storage.database import Database
from storage.memory.entries import Entry
from storage.places import Channel, Person, Place, Visibility
from storage.queues import Lane

BATCH = 1_000
JSON_FIELDS = "id", "text", "original", "active", "channel", "time", "link"

app = App(name="memory", help="List or change what Baton remembers.")


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Options:
    """The flags that every `baton memory` command takes."""

    channel: str | None = None
    """Work with what this channel reads and writes, by name or id. The default is the workspace's memory."""
    workspace: str | None = None
    """Needed only if several are stored."""
    json: Flag = False
    """Print one JSON object a line."""


@app.command(name="list")
def list_(*, options: Options | None = None) -> None:
    """List the entries, newest first."""
    asyncio.run(_run(options, lambda memory: memory.listing()))


@app.command(help=MemoryChanges.remember.summary)
def add(text: str, /, *more: str, options: Options | None = None) -> None:
    asyncio.run(_run(options, lambda memory: memory.change("memory add", text, *more), creating=True))


@app.command(help=MemoryChanges.edit.summary)
def edit(number: str, text: str, /, *more: str, options: Options | None = None) -> None:
    asyncio.run(_run(options, lambda memory: memory.change("memory edit", number, text, *more)))


@app.command(help=MemoryChanges.forget.summary)
def forget(number: str, /, *, options: Options | None = None) -> None:
    asyncio.run(_run(options, lambda memory: memory.change("memory forget", number)))


@app.command(help=MemoryViews.history.summary)
def history(number: str, /, *, options: Options | None = None) -> None:
    asyncio.run(_run(options, lambda memory: memory.history(number)))


@app.command(help=MemoryChanges.undo.summary)
def undo(number: str = "", /, *, options: Options | None = None) -> None:
    asyncio.run(_run(options, lambda memory: memory.change("memory undo", number)))


app.default(list_)


async def _run(options: Options | None, work: Callable[["_Memory"], Awaitable[None]], creating: bool = False) -> None:
    options = options or Options()
    settings = load_settings()
    clock = Clock()
    async with stored(settings, creating) as db:
        files = MarkdownFiles(settings.home, db, clock, settings.mirror_files)
        await files.sync_changed()
        if creating and options.workspace in (None, TERMINAL_WORKSPACE) and not await db.read.channels.workspaces():
            async with db.write() as tx:  # a workspace is known by its channels
                await tx.channels.put(Channel(TERMINAL_WORKSPACE, CHANNEL, CHANNEL, Visibility.OPEN))
        workspace = await pick_workspace(db, options.workspace, to_change=True)
        here = whole_workspace(workspace)
        if options.channel is not None:
            here = await pick_channel(db, workspace, options.channel)
        try:
            await work(_Memory(db, Access(Directory(db, [], clock), settings), clock, here, options.json))
        except UsageError as mistake:
            hint = " A channel's own entries need --channel." if options.channel is None and not creating else ""
            raise SetupError(f"{mistake}{hint}") from None
        await files.sync_changed()


class _CommandLine(TerminalPlatform):
    """The terminal, with commands spelled as a shell takes them."""

    command_prefix = channel_prefix = "baton "


@dataclass(frozen=True)
class _Memory:
    """One workspace's or channel's memory, as the command line lists and changes it."""

    db: Database
    access: Access
    clock: Clock
    here: Channel
    as_json: bool

    async def listing(self) -> None:
        shown = 0
        while entries := await self.db.read.entries.page(readable_scopes(self.here), shown, BATCH):
            for entry in entries:
                self._show(entry)
            shown += len(entries)
        if not shown and not self.as_json:
            print("Nothing is saved here yet. Add a fact with `baton memory add TEXT`.")

    async def history(self, which: str) -> None:
        entry = await self.db.read.entries.get(number(which) or 0)
        if not entry or entry.scope not in readable_scopes(self.here):
            raise UsageError("No such entry. `baton memory` lists their numbers.")
        changes: list[dict[str, Any]] = [
            {"time": change.time, "change": await described(self.db.read, entry.workspace, change), "text": change.text}
            for change in await self.db.read.changes.of(entry.id)
        ]
        self._show(entry, history=changes)
        if self.as_json:
            return
        for change in changes:
            print("  " + _one_line(f"{day(change['time'])}, {change['change']}: {change['text']}".rstrip(": ")))
        if entry.original:
            print(f"Original:\n{inert(entry.original)}")

    async def change(self, *words: str) -> None:
        """Run the action that chat would run for these words, and print its receipt."""
        directory = self.access.directory
        views = MemoryViews(self.db, MemoryReader(self.db, directory, Retriever(self.db.read)), self.access.settings)
        registry = CommandRegistry(self.access)
        registry.add(*actions_of(MemoryChanges(views, Pins(directory, self.access))))
        call = self._call(" ".join(words))
        receipt = await registry.perform(call, registry.resolve(call))
        if receipt.items:  # it asks which of them is meant
            raise UsageError("\n".join(["Give one number:", *map(_described, receipt.sources)]))
        if self.as_json:
            for entry in receipt.sources:
                self._show(entry)
        else:
            Console(soft_wrap=True).print(Markdown(inert(receipt.text)))

    def _call(self, line: str) -> CommandCall:
        place = Place(self.here.workspace, self.here.id)
        platform = _CommandLine("", self.access.settings.home)
        return CommandCall(
            job=JobContext(
                lane=Lane(place), platform=platform, directory=self.access.directory, db=self.db, clock=self.clock
            ),
            command=Command(place, new_key(), TERMINAL, line),
            text=split(line)[1],
            person=Person(place.workspace, TERMINAL, "", is_admin=True),
            channel=self.here,
            typed=None,
        )

    def _show(self, entry: Entry, **more: Any) -> None:
        if self.as_json:
            record = {name: getattr(entry, name) for name in JSON_FIELDS} | {"how": entry.origin}
            print(json.dumps(record | {"author": entry.author_name} | more))
        else:
            print(_described(entry))


def _described(entry: Entry) -> str:
    source = ", ".join(filter(None, [entry.author_name, day(entry.time), entry.link]))
    return _one_line(f"#{entry.id} {entry.text} ({source})")


def _one_line(text: str) -> str:
    return inert(" ".join(text.split()))
