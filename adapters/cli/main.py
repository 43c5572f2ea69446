"""The `baton` command. Each subcommand imports what it needs, so that `--help` loads no SDK."""

import asyncio
import difflib
import logging
import os
import sys
from importlib.metadata import version
from typing import Annotated, Literal

from cyclopts import App, Parameter

from adapters.cli import garbage
from adapters.cli.data.command import backup, compact, erase, export, restore
from adapters.cli.doctor.command import doctor
from adapters.cli.experiment.command import app as experiment
from adapters.cli.importing import import_
from adapters.cli.insights.command import insights
from adapters.cli.mcp import app as mcp
from adapters.cli.memory.command import app as memory
from adapters.cli.profile.command import profile
from adapters.cli.reports.command import audit, config, usage
from adapters.cli.search.command import search
from bot.errors import SetupError
from storage.errors import StorageTrouble

app = App(
    name="baton",
    help="An assistant for Slack and Discord that stays sharp on long work. With no command, it chats here.",
    version=lambda: version("baton-bot"),
)


@app.command
def chat() -> None:
    """Chat in the terminal. Piped input is answered line by line."""
    from adapters.cli import logs, serving
    from bot.config import load_settings

    logs.configure_logs(logging.ERROR)
    asyncio.run(serving.chat(load_settings()))


@app.command
def run(*, work: bool = True) -> None:
    """Serve every platform whose tokens are set.

    Parameters
    ----------
    work
        With --no-work, only take events, and leave them to workers. That needs PostgreSQL.
    """
    _serve(listens=True, works=work)


@app.command
def worker() -> None:
    """Only work on the events that other processes take. It needs PostgreSQL."""
    _serve(listens=False, works=True)


def _serve(listens: bool, works: bool) -> None:
    from adapters.cli import logs
    from bot.config import load_settings

    garbage.hold_for_launch()
    logs.configure_logs(logging.INFO)
    with logs.logging_failure():
        settings = load_settings()
        from adapters.cli import serving

        if sys.platform == "win32":
            from asyncio import run as run_loop
        else:  # a turn waits on the database and sockets some forty times, and this loop wakes it sooner
            from uvloop import run as run_loop

        run_loop(serving.serve(settings, listens, works))


@app.command
def start() -> None:
    """Serve the platforms whose tokens are set, or with none, chat in the terminal."""
    from bot.config import load_settings

    settings = load_settings()
    (run if settings.slack_bot_token or settings.discord_token else chat)()


@app.command
def init() -> None:
    """Set up the API key, Slack and Discord."""
    from adapters.cli.init import init

    init()


@app.command
def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print the script that completes Baton's commands and flags in this shell."""
    print(app.generate_completion(shell=shell))


app.command(import_, name="import")
app.command(search)
app.command(memory, name="memory")
app.command(profile)
app.command(insights)
app.command(experiment, name="experiment")
app.command(usage)
app.command(audit)
app.command(config)
app.command(mcp, name="mcp")
app.command(doctor)
app.command(backup)
app.command(restore)
app.command(export)
app.command(erase)
app.command(compact)


@app.default
def _without_a_command(word: Annotated[str, Parameter(show=False)] = "", /) -> None:
    if word:
        guess = difflib.get_close_matches(word, list(app), n=1)
        way = f"Did you mean `baton {guess[0]}`?" if guess else "`baton --help` lists them."
        raise SetupError(f"There is no command {word!r}. {way}")
    chat()


def main() -> None:
    os.umask(0o077)  # everything that Baton stores is for its owner alone
    garbage.collect_seldom()
    try:
        app()
    except (SetupError, StorageTrouble) as error:
        from adapters.terminal.text import inert

        sys.exit(inert(f"baton: {error}"))  # it may name people, whose names can hold escape codes
    except BrokenPipeError:  # as with `| head`; Python would complain again when it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(130)
