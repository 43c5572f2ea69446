"""The terminal chat as a process: the question of the first run, the chat itself, and the made-up team."""

import asyncio
import logging
import sys
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from adapters.cli.download import NO_TOOLS, progress_on_stderr
from adapters.cli.ignored import ignored_settings, warn_of
from adapters.cli.logs import configure_logs
from adapters.cli.serving import running, sole_process
from adapters.local_models import LocalModels
from adapters.terminal.chat import chat
from adapters.terminal.demo import INTRODUCTION, made_up_home
from adapters.terminal.platform import TerminalPlatform, screen_for
from adapters.terminal.screen import is_interactive
from adapters.terminal.waiting import BACKGROUND_WORK, until_answered, waiting_for
from bot.app import Baton
from bot.config import load_settings
from bot.model.names import LOCAL, main_model
from bot.settings import Settings

EMPTY_HOME = "Nothing is stored yet. Type /demo to try Baton on a small made-up team, or /help import for your own."


def chat_here() -> None:
    """Chat in the home that the settings name."""
    settings = _prepared_settings()
    if asyncio.run(chat_with(settings, EMPTY_HOME if _is_empty(settings) else "")):
        asyncio.run(_chat_with_made_up_team(settings))


def demo() -> None:
    """Chat in the terminal about a small made-up team. Nothing of it is kept, and your own data is not touched."""
    asyncio.run(_chat_with_made_up_team(_prepared_settings()))


def _prepared_settings() -> Settings:
    configure_logs(logging.ERROR)
    settings = load_settings()
    warn_of(ignored_settings(settings))
    is_chosen = main_model(settings).provider != LOCAL or settings.model_fields_set & {"model", "local_model"}
    if is_chosen or not is_interactive():
        return settings
    from adapters.cli.init.main import ask_for_model

    ask_for_model()
    return load_settings()


def _is_empty(settings: Settings) -> bool:
    return isinstance(settings.database, Path) and not settings.database.exists()


async def _chat_with_made_up_team(settings: Settings) -> None:
    async with made_up_home(settings) as apart:
        while await chat_with(apart, INTRODUCTION):
            pass


async def _ready_for_question(baton: Baton) -> None:
    """A script asks at once, and would otherwise be answered by words alone."""
    if baton.meaning:
        await baton.meaning.until_loaded()
    await baton.runner.settled()


async def chat_with(settings: Settings, hint: str = "") -> bool:
    """Chat until the person leaves, and return whether they leave for the made-up team."""
    main = main_model(settings)
    name = main.model if main.provider == LOCAL else str(main)
    local = LocalModels() if is_interactive() else LocalModels(progress_on_stderr(), on_demand=True)
    terminal = TerminalPlatform(name, settings.home, screen_for(name, local, hint))
    async with AsyncExitStack() as stack:
        stack.enter_context(sole_process(settings))  # on any database, or two chats would take each other's turns
        with waiting_for("the model to load"):
            models = await stack.enter_async_context(local.open(settings))
        if main.provider == LOCAL and not models.main.can("tools"):
            print(NO_TOOLS, file=sys.stderr)
        baton = await stack.enter_async_context(running(settings, [terminal], models=models))
        wants_demo = await chat(
            platform=terminal,
            intake=baton.intake,
            answered=partial(until_answered, baton.db.read, terminal.is_in_view),
            settled=partial(_ready_for_question, baton),
            home=settings.home,
            pin_emoji=settings.pin_emoji,
            status=baton.status.line,
            threads=baton.db.read.threads,
        )
        # A local model takes minutes and costs nothing, so what it has not finished is left for the next start.
        if not is_interactive() and not models.helper.is_local:
            with waiting_for(BACKGROUND_WORK):
                await baton.runner.settled()
    if local.failure and not is_interactive():  # a script must not take quoted messages for the model's answer
        raise local.failure
    return wants_demo
