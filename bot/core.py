"""What every feature is built from, and the lists in which it registers itself."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from bot.clock import Clock
from bot.commands.call import CommandCall
from bot.commands.registry import CommandRegistry
from bot.events import Message, Reaction
from bot.model.client import ModelClient
from bot.platform import Item
from bot.prompt.sources import ContextSources
from bot.retrieval.retriever import Retriever
from bot.runtime.access import Access
from bot.runtime.directory import Directory
from bot.runtime.jobs import Commit, Handlers, JobContext
from bot.runtime.ticks import TickTask
from bot.settings import ChannelSettings, Settings
from bot.tools.tool import ToolContext
from bot.tools.toolbox import Toolbox
from bot.transcript.retraction import RetractionListener
from storage.conversation.messages import StoredMessage
from storage.conversation.threads import Thread
from storage.conversation.turns import Turn
from storage.database import Database
from storage.places import Channel, Place


@dataclass(frozen=True, kw_only=True)
class Hooks:
    """Where features are told of what happens in a conversation."""

    # Downloads and stores a message's files, and returns their ids.
    receive_files: Callable[[JobContext, Message, ChannelSettings], Awaitable[list[int]]]
    # Each is offered a message before a turn is, and returns True if it has dealt with it and finished the job.
    on_message: list[Callable[[JobContext, Message], Awaitable[bool]]] = field(default_factory=list)
    # The same, for a reaction.
    on_reaction: list[Callable[[JobContext, Reaction], Awaitable[bool]]] = field(default_factory=list)
    # With the message that first spoke to Baton there. The caller saves the thread.
    on_new_thread: list[Callable[[Commit, Thread, StoredMessage], Awaitable[None]]] = field(default_factory=list)
    # Before a turn is stored, so that each may add to its notes.
    on_new_turn: list[Callable[[Commit, Turn], Awaitable[None]]] = field(default_factory=list)
    # In the commit of a turn's answer.
    on_answer: list[Callable[[Commit, Thread, Turn], Awaitable[None]]] = field(default_factory=list)
    # Before the thread's session number goes up.
    on_session_end: list[Callable[[Commit, Thread], Awaitable[None]]] = field(default_factory=list)
    on_retraction: list[RetractionListener] = field(default_factory=list)
    # With the workspace, a channel's former id and its new one.
    on_channel_move: list[Callable[[Commit, str, str, str], Awaitable[None]]] = field(default_factory=list)
    # After its messages have gone.
    on_channel_deletion: list[Callable[[Commit, Place], Awaitable[None]]] = field(default_factory=list)
    # Gives `read` the name and the bytes behind a reference that is a path, such as a skill's file, or else None.
    open_path: list[Callable[[ToolContext, str], Awaitable[tuple[str, bytes] | None]]] = field(default_factory=list)
    # With each message that Baton hears, in the commit that stores it, and whether it speaks to Baton.
    on_heard: list[Callable[[Commit, Channel, StoredMessage, bool], Awaitable[None]]] = field(default_factory=list)
    # Each may give a line for Baton's greeting in a channel.
    on_greeting: list[Callable[[Commit, Channel], Awaitable[str]]] = field(default_factory=list)
    # Brings the items that a place may read up to a time. It may wait for a model.
    before_reading_items: list[Callable[[Channel, float], Awaitable[None]]] = field(default_factory=list)
    # Each gives lines for the top of a person's home page.
    home_sections: list[Callable[[CommandCall], Awaitable[list[Item]]]] = field(default_factory=list)
    after_commit: list[Callable[[Commit], Awaitable[None]]] = field(default_factory=list)

    async def end_session(self, commit: Commit, thread: Thread) -> None:
        """End a thread's session, and tell the features. The caller saves the thread."""
        for listener in self.on_session_end:
            await listener(commit, thread)
        thread.session += 1


@dataclass(frozen=True, kw_only=True)
class Core:
    """The services that features share. A feature's `register(core)` adds its commands, tools, jobs and ticks."""

    settings: Settings
    clock: Clock
    db: Database
    directory: Directory
    access: Access
    model: ModelClient
    retriever: Retriever
    sources: ContextSources
    hooks: Hooks
    commands: CommandRegistry
    tools: Toolbox
    handlers: Handlers = field(default_factory=Handlers)
    ticks: list[TickTask] = field(default_factory=list)
    stack: AsyncExitStack  # closed when Baton stops
