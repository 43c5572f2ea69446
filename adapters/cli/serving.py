"""Running Baton as a process: on Slack and Discord, or as the terminal chat."""

import asyncio
import signal
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, contextmanager, suppress

import structlog
from filelock import Timeout

from adapters.cli import garbage
from adapters.cli.logs import guard_logs
from adapters.cli.stored import process_lock
from adapters.models.configured import open_models
from bot.app import Baton, build
from bot.errors import SetupError
from bot.model.names import LOCAL, main_model, named_models
from bot.model.prices import price_in_words
from bot.model.provider import Models
from bot.platform import Platform, Unavailable
from bot.settings import Settings

log = structlog.get_logger()
GRACE_SECONDS = 5


async def serve(settings: Settings, listens: bool = True, works: bool = True) -> None:
    guard_logs(settings)
    if not (settings.shares_database or (listens and works)):
        command = "baton worker" if works else "baton run --no-work"
        raise SetupError(f"`{command}` needs PostgreSQL: set BATON_DATABASE_URL. On SQLite, `baton run` does it all.")
    platforms = platforms_of(settings)
    if not platforms:
        raise SetupError("Set SLACK_BOT_TOKEN or DISCORD_TOKEN. `baton init` walks through both.")
    async with AsyncExitStack() as stack:
        if not settings.shares_database:
            stack.enter_context(_sole_process(settings))
        baton = await stack.enter_async_context(_running(settings, platforms, not sys.stderr.isatty(), works))
        heard = platforms if listens else []
        if settings.metrics_port is not None:
            from adapters.cli.monitoring import monitoring

            await stack.enter_async_context(monitoring(settings, baton.db, heard))
        servers = [asyncio.create_task(platform.serve(baton.intake)) for platform in heard]
        servers = servers or [asyncio.create_task(_idle())]
        for number in (signal.SIGTERM, signal.SIGINT):
            with suppress(NotImplementedError):  # on Windows, Ctrl-C cancels this task instead
                asyncio.get_running_loop().add_signal_handler(number, servers[0].cancel)
        log.info("Baton is running", home=str(settings.home), listens=listens, works=works)
        try:
            ended, _ = await asyncio.wait(servers, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for server in servers:
                server.cancel()
            await asyncio.wait(servers, timeout=2)
            await baton.runner.close(GRACE_SECONDS)
        for server in ended:
            if not server.cancelled():
                server.result()
    log.info("Baton has stopped")


async def _idle() -> None:
    await asyncio.Event().wait()


async def chat(settings: Settings) -> None:
    from adapters.terminal.chat import chat
    from adapters.terminal.platform import TerminalPlatform

    main = main_model(settings)
    terminal = TerminalPlatform(main.model if main.provider == LOCAL else str(main), settings.home)
    async with AsyncExitStack() as stack:
        stack.enter_context(_sole_process(settings))  # on any database, or two chats would take each other's turns
        baton = await stack.enter_async_context(_running(settings, [terminal]))
        server = asyncio.create_task(terminal.serve(baton.intake))
        try:
            settled, threads = baton.runner.settled, baton.db.read.threads
            await chat(terminal, baton.intake, settled, settings.home, settings.pin_emoji, baton.status.line, threads)
        finally:
            server.cancel()


def platforms_of(settings: Settings) -> list[Platform]:
    """Each SDK takes about a second to import, so only those in use are."""
    platforms: list[Platform] = []
    if settings.slack_bot_token:
        from adapters.slack.platform import SlackPlatform

        platforms.append(SlackPlatform(settings))
    if settings.discord_token:
        from adapters.discord.platform import DiscordPlatform

        platforms.append(DiscordPlatform(settings))
    return platforms


@asynccontextmanager
async def _running(
    settings: Settings, platforms: Sequence[Platform], logged: bool = False, works: bool = True
) -> AsyncIterator[Baton]:
    async with AsyncExitStack() as stack:
        with _using_home(settings):
            settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for platform in platforms:
            stack.push_async_callback(platform.close)
            try:
                await platform.connect()
            except Unavailable as trouble:
                raise SetupError(f"A platform cannot be reached: {trouble}") from None
        models = await stack.enter_async_context(models_of(settings, logged))
        for model in (each.main for each in models.choices.values() if not each.main.is_local):
            if unknown := price_in_words(model, settings.prices):
                log.warning("a model has no price", model=model.full_name, reason=unknown)
        baton = await stack.enter_async_context(build(settings, platforms, models, works=works))
        baton.scheduler.start()
        garbage.resume_after_launch()
        yield baton


def models_of(settings: Settings, logged: bool = False) -> AbstractAsyncContextManager[Models]:
    """With `logged`, standard error is a log, which is no place for a progress bar."""
    if not (local := [name.model for name in named_models(settings) if name.provider == LOCAL]):
        return open_models(settings)
    if logged:
        log.info("the local model starts; the first time it is fetched", model=", ".join(local))
        return open_models(settings)
    from adapters.cli.download import shown_local_model

    return open_models(settings, shown_local_model)


@contextmanager
def _sole_process(settings: Settings) -> Iterator[None]:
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
