"""Puts Baton together."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass

from bot.clock import Clock
from bot.commands.dispatch import Dispatcher
from bot.commands.help import show_help
from bot.commands.memory import MemoryCommands
from bot.commands.profile import ProfileCommands
from bot.commands.status import Status
from bot.commands.threads import ThreadCommands
from bot.directory import Directory
from bot.intake import Reception
from bot.memory.files import MarkdownFiles
from bot.memory.pins import Pins
from bot.memory.reading import Reader
from bot.memory.search import Searcher
from bot.model.client import Model
from bot.model.endpoint import Endpoint
from bot.outbox import Courier
from bot.platform import Platform
from bot.profiles.review import Reviews
from bot.reactions import Reactions
from bot.router import Router
from bot.runner import Runner
from bot.scheduler import Scheduler
from bot.sessions.closing import Closer
from bot.sessions.handoff import Handoffs
from bot.sessions.interrupts import Interrupts
from bot.sessions.listening import Listener
from bot.sessions.prompting import Prompter
from bot.sessions.revisions import Revisions
from bot.sessions.turn import Answerer
from bot.settings import Settings
from bot.tools.history import search_history
from bot.tools.remember import REMEMBER
from storage.database import Database, open_database

DATABASE = "baton.db"


@dataclass(frozen=True)
class Baton:
    db: Database
    intake: Reception
    runner: Runner
    scheduler: Scheduler


@asynccontextmanager
async def assemble(
    settings: Settings, platforms: Sequence[Platform], endpoint: Endpoint, clock: Clock
) -> AsyncIterator[Baton]:
    """Baton on connected platforms, with unfinished work resumed. The caller starts the ticks and the platforms."""
    async with open_database(settings.home / DATABASE) as db, aclosing(Model(endpoint, db, clock)) as model:
        directory = Directory(db, platforms, clock)
        files = MarkdownFiles(settings.home, db, clock)
        reader, pins, interrupts = Reader(db, directory), Pins(directory), Interrupts()
        prompter = Prompter(db, reader, settings, endpoint, clock)
        handoffs = Handoffs(db, model, prompter, settings)
        tools = [search_history(Searcher(db, directory)), REMEMBER]
        answerer = Answerer(db, directory, model, prompter, tools, handoffs, interrupts)
        reviews = Reviews(db, directory, clock)

        threads = ThreadCommands(db, Closer(db, model), handoffs, interrupts)
        memory, profile = MemoryCommands(db, reader, pins), ProfileCommands(db)
        handlers = {
            "ask": threads.ask,
            "delegate": threads.delegate,
            "done": threads.done,
            "threads": threads.threads,
            "stop": threads.stop,
            "handoff": threads.handoff,
            "status": Status(db, prompter, settings).show,
            "remember": memory.remember,
            "forget": memory.forget,
            "memory": memory.memory,
            "profile": profile.profile,
            "help": show_help,
        }
        commands = Dispatcher(directory, handlers, forms={"profile": profile.form})
        due = {"answer": answerer.answer, "handoff": handoffs.when_due, "review": reviews.send}
        router = Router(
            directory, Listener(db, directory), commands, Reactions(db, pins, settings), Revisions(directory), due
        )
        runner = Runner(db, directory, Courier(db, directory, clock), files, router, clock)
        scheduler = Scheduler(runner, [files.sync_changed, runner.resume, reviews.due], settings.tick_seconds)
        try:
            await files.sync_changed()
            await runner.resume()
            yield Baton(db, Reception(db, runner, commands), runner, scheduler)
        finally:
            scheduler.stop()
            await runner.close(grace=0)
