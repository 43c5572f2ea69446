"""Builds a Baton from platforms, models, and any tools and commands of your own."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import structlog

from bot.clock import Clock
from bot.commands.registry import ChatCommand, CommandRegistry
from bot.conversation import feature as conversation
from bot.conversation.status import StatusCommand
from bot.core import Core, Hooks
from bot.features import notes, responses, search, why
from bot.features.admin import feature as admin
from bot.features.attachments import feature as attachments
from bot.features.attachments.blocks import file_blocks
from bot.features.attachments.receiving import receive
from bot.features.catchup import feature as catchup
from bot.features.connections import feature as connections
from bot.features.connections.gateway import ProgramGateway
from bot.features.delegation import feature as delegation
from bot.features.help_channel import feature as help_channel
from bot.features.insights import feature as insights
from bot.features.integrations import feature as integrations
from bot.features.memory import feature as memory
from bot.features.memory.promotion import promote
from bot.features.memory.reader import MemoryReader
from bot.features.posts import feature as posts
from bot.features.posts.offering import Offering
from bot.features.profiles import feature as profiles
from bot.features.schedules import feature as schedules
from bot.features.skills import feature as skills
from bot.features.tracking import feature as tracking
from bot.features.watches import feature as watches
from bot.model.client import ModelClient
from bot.model.provider import Models
from bot.platform import HasCommandMenu, Platform
from bot.prompt.sources import ContextSources
from bot.retrieval.meaning.service import Meaning
from bot.retrieval.retriever import Retriever
from bot.runtime.access import Access
from bot.runtime.backfill_tracker import BackfillTracker, FetchMissedReplies, fetch_missed_replies
from bot.runtime.directory import Directory
from bot.runtime.intake import EventIntake
from bot.runtime.lanes import LaneRunner, LaneWorker
from bot.runtime.name_binding import NameBinder
from bot.runtime.outbox import OutboxSender
from bot.runtime.served_servers import note_first_start
from bot.runtime.ticks import Ticker
from bot.settings import Settings
from bot.tools.commands import action_tools
from bot.tools.tool import Tool
from bot.tools.toolbox import Toolbox, check_switches
from storage.database import Database, open_database

log = structlog.get_logger()
# Their order is that of the tools in the prompt.
FEATURES = (
    search,
    catchup,
    tracking,
    why,
    memory,
    profiles,
    attachments,
    skills,
    delegation,
    schedules,
    notes,
    posts,
    responses,
    help_channel,
    connections,
    watches,
    integrations,
    insights,
    admin,
)


@dataclass(frozen=True, kw_only=True)
class Baton:
    """A Baton that is ready for events. Pass `intake` to each platform's `serve`, and start the `scheduler`."""

    db: Database
    intake: EventIntake
    runner: LaneRunner
    scheduler: Ticker
    status: StatusCommand
    backfill: BackfillTracker
    commands: CommandRegistry
    programs: ProgramGateway  # for an MCP server
    meaning: Meaning | None  # None if search goes by words alone


@asynccontextmanager
async def build(
    settings: Settings,
    platforms: Sequence[Platform],
    models: Models,
    *,
    tools: Sequence[Tool] = (),
    commands: Sequence[ChatCommand] = (),
    clock: Clock | None = None,
    works: bool = True,
) -> AsyncIterator[Baton]:
    """Build a Baton on connected platforms, and resume unfinished work. Without `works`, it only takes events in."""
    async with AsyncExitStack() as stack:
        core = await _core(settings, platforms, models, clock or Clock(), stack)
        check_switches(settings, tools)
        status = conversation.register(core)
        for feature in FEATURES:
            await feature.register(core)
        core.commands.add(*commands)
        core.tools.add(*action_tools(core.commands), *tools)
        for platform in platforms:
            if isinstance(platform, HasCommandMenu):
                platform.offer_commands(list(core.commands.by_name.values()))

        db = core.db
        clock = core.clock
        runner = await _runner(core, works)
        backfill = BackfillTracker(db=db, access=core.access, runner=runner, clock=clock)
        stack.push_async_callback(backfill.close)
        resuming = [] if db.is_shared else [runner.resume]  # workers do so with each heartbeat
        ticker = Ticker(
            runner,
            [*resuming, core.directory.tick, backfill.tick, *core.ticks],
            db,
            clock,
            seconds=settings.tick_seconds,
        )
        stack.push_async_callback(ticker.close)
        await runner.resume()
        intake = EventIntake(
            db=db, runner=runner, tracker=backfill, commands=core.commands, settings=settings, clock=clock
        )
        yield Baton(
            db=db,
            intake=intake,
            runner=runner,
            scheduler=ticker,
            status=status,
            backfill=backfill,
            commands=core.commands,
            programs=ProgramGateway(core, Offering(core.access).offer_for_program, runner.wake),
            meaning=core.retriever.meaning,
        )


@asynccontextmanager
async def open_gateway(
    settings: Settings, platforms: Sequence[Platform], models: Models
) -> AsyncIterator[ProgramGateway]:
    """Build only what other programs call. It works on no queue, so it can run beside a Baton that does."""
    async with AsyncExitStack() as stack:
        core = await _core(settings, platforms, models, Clock(), stack)
        for feature in FEATURES:
            if feature is not integrations:  # which would start the MCP servers that Baton uses
                await feature.register(core)
        yield ProgramGateway(core, Offering(core.access).offer_for_program, wake=lambda lane: None)


async def _core(
    settings: Settings, platforms: Sequence[Platform], models: Models, clock: Clock, stack: AsyncExitStack
) -> Core:
    for provider in {models.main.provider, models.helper.provider}:
        stack.push_async_callback(provider.aclose)
    db = await stack.enter_async_context(open_database(settings.database))
    binder = NameBinder(platforms, db)
    settings = await binder.resolve(settings)
    await binder.keep()
    for problem in binder.problems:
        log.error("a name in the settings stands for nobody", reason=problem)
    model = ModelClient(models, db, settings, clock)
    directory = Directory(db, platforms, clock, settings.admins, model.router)
    stack.push_async_callback(directory.close)
    for platform in platforms:
        await note_first_start(db, platform, settings.allow_workspaces)
    access = Access(directory, settings)
    retriever = Retriever(db.read)
    return Core(
        settings=settings,
        clock=clock,
        db=db,
        directory=directory,
        access=access,
        model=model,
        retriever=retriever,
        sources=ContextSources(
            memory=MemoryReader(db, directory, retriever), file_blocks=file_blocks, keep_findings=promote
        ),
        hooks=Hooks(receive_files=receive),
        commands=CommandRegistry(access),
        tools=Toolbox(settings, model.main),
        stack=stack,
    )


async def _runner(core: Core, works: bool) -> LaneRunner:
    db = core.db
    directory = core.directory
    clock = core.clock
    core.handlers.on(FetchMissedReplies, fetch_missed_replies)
    sender = OutboxSender(db, directory, clock)
    worker = LaneWorker(
        db=db,
        directory=directory,
        sender=sender,
        handlers=core.handlers,
        after_commit=core.hooks.after_commit,
        clock=clock,
    )
    if not db.is_shared:
        runner = LaneRunner(worker)
        core.stack.push_async_callback(runner.close, grace=0)
        return runner
    from bot.runtime.cluster import ClusterRunner  # it needs the `postgres` extra

    cluster = ClusterRunner(worker)
    await core.stack.enter_async_context(cluster.running(works))
    return cluster
