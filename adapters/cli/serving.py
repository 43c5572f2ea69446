"""Running Baton as a process: its lock, its platforms and models, and its signals."""

import asyncio
import signal
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress

import structlog
from filelock import Timeout

from adapters.cli.download import progress_in_log
from adapters.cli.ignored import ignored_settings
from adapters.cli.logs import guard_logs
from adapters.cli.stored import process_lock
from adapters.imports.moving import UNMOVED, tried_channels
from adapters.local_models import LocalModels
from bot.app import Baton, build
from bot.commands.registry import ChatCommand
from bot.config import load_settings
from bot.errors import SetupError
from bot.model.prices import price_in_words
from bot.model.provider import Models
from bot.platform import Platform, Unavailable
from bot.plugins import installed_plugins
from bot.settings import Settings
from bot.tools.tool import Tool

log = structlog.get_logger()
GRACE_SECONDS = 5


async def serve(
    settings: Settings | None = None,
    *,
    tools: Sequence[Tool] = (),
    commands: Sequence[ChatCommand] = (),
    platforms: Sequence[Platform] | None = None,
    models: Models | None = None,
    listens: bool = True,
    works: bool = True,
) -> None:
    """Serve Baton until SIGTERM or SIGINT, as `baton run` does: with its lock, its metrics and the installed plugins.

    The settings, platforms and models that are not given come from the environment and config.toml.
    """
    settings = settings or load_settings()
    guard_logs(settings)
    if not models:
        for line in ignored_settings(settings):
            log.warning("a setting has no effect", reason=line)
    if not (settings.shares_database or (listens and works)):
        command = "baton worker" if works else "baton run --no-work"
        raise SetupError(f"`{command}` needs PostgreSQL: set BATON_DATABASE_URL. On SQLite, `baton run` does it all.")
    platforms = platforms or platforms_of(settings)
    if not platforms:
        raise SetupError("Set SLACK_BOT_TOKEN or DISCORD_TOKEN. `baton init` walks through both.")
    listening = platforms if listens else []
    async with AsyncExitStack() as stack:
        if not settings.shares_database:
            stack.enter_context(sole_process(settings))
        starting = running(
            settings,
            platforms,
            models=models,
            tools=tools,
            commands=commands,
            works=works,
        )
        baton = await stack.enter_async_context(starting)
        if settings.metrics_port is not None:
            from adapters.cli.monitoring import monitoring

            await stack.enter_async_context(monitoring(settings, baton.db, listening))
        if settings.mcp_port is not None and listens:
            from adapters.mcp.http import serving_mcp

            await stack.enter_async_context(serving_mcp(settings, baton.programs))
        if await tried_channels(baton.db):
            log.warning("imported history is not in use", reason=UNMOVED)
        stopping = _event_on_signals(stack)
        log.info("Baton is running", home=str(settings.home), listens=listens, works=works)
        await _listen_until(stopping, baton, listening)
    log.info("Baton has stopped")


def _event_on_signals(stack: AsyncExitStack) -> asyncio.Event:
    """An event that SIGTERM and SIGINT set, for as long as the stack is open."""
    stopping = asyncio.Event()
    loop = asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGINT):
        with suppress(NotImplementedError):  # on Windows, Ctrl-C cancels the serving task instead
            loop.add_signal_handler(number, stopping.set)
            stack.callback(loop.remove_signal_handler, number)
    return stopping


async def _listen_until(stopping: asyncio.Event, baton: Baton, platforms: Sequence[Platform]) -> None:
    """Take the platforms' events until told to stop. If a platform fails, all stop and its error is raised."""
    tasks: list[asyncio.Task[object]] = [asyncio.create_task(stopping.wait())]
    tasks += [asyncio.create_task(platform.serve(baton.intake)) for platform in platforms]
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=2)
        await baton.runner.close(GRACE_SECONDS)
    for task in ended:
        task.result()


def platforms_of(settings: Settings) -> list[Platform]:
    """The platforms whose tokens are set. Each SDK takes about a second to import, so only those in use are."""
    platforms: list[Platform] = []
    if settings.slack_bot_token:
        from adapters.slack.platform import SlackPlatform

        platforms.append(SlackPlatform(settings))
    if settings.discord_token:
        from adapters.discord.platform import DiscordPlatform

        platforms.append(DiscordPlatform(settings))
    return platforms


@asynccontextmanager
async def running(
    settings: Settings,
    platforms: Sequence[Platform],
    *,
    models: Models | None = None,
    tools: Sequence[Tool] = (),
    commands: Sequence[ChatCommand] = (),
    works: bool = True,
) -> AsyncIterator[Baton]:
    """Connect the platforms, open the models, and build a Baton whose ticks run."""
    plugins = installed_plugins()
    if plugins.names:
        log.info("plugins are loaded", plugins=", ".join(plugins.names))
    async with AsyncExitStack() as stack:
        with _using_home(settings):
            settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for platform in platforms:
            stack.push_async_callback(platform.close)
            try:
                await platform.connect()
            except Unavailable as trouble:
                raise SetupError(f"A platform cannot be reached: {trouble}") from None
        if not models:
            models = await stack.enter_async_context(LocalModels(progress_in_log()).open(settings))
        _warn_of_unknown_prices(settings, models)
        building = build(
            settings,
            platforms,
            models,
            tools=[*plugins.tools, *tools],
            commands=[*plugins.commands, *commands],
            works=works,
        )
        baton = await stack.enter_async_context(building)
        baton.scheduler.start()
        yield baton


def _warn_of_unknown_prices(settings: Settings, models: Models) -> None:
    for choice in models.choices.values():
        reason = price_in_words(choice.main, settings.prices)
        if reason and not choice.main.is_local:
            log.warning("a model has no price", model=choice.main.full_name, reason=reason)


@contextmanager
def sole_process(settings: Settings) -> Iterator[None]:
    lock = process_lock(settings.home)
    with _using_home(settings):
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _using_home(settings: Settings) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise SetupError(f"Baton is already running on {settings.home}. Stop it, or set another BATON_HOME.") from None
    except OSError as error:
        raise SetupError(f"BATON_HOME ({settings.home}) cannot be used: {error.strerror}.") from None
