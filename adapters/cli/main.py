"""The `baton` command. Each subcommand imports what it needs, so that `--help` loads no SDK."""

import asyncio
import logging
import os
import sys
from importlib.metadata import version

from cyclopts import App

from adapters.cli import importing
from adapters.cli.data import command as data
from adapters.cli.doctor import command as doctor
from adapters.cli.experiment import command as experiment
from adapters.cli.insights import command as insights
from adapters.cli.memory import command as memory
from adapters.cli.profile import command as profile
from adapters.cli.search import command as search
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
    from bot.settings import load_settings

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
    from bot.settings import load_settings

    settings = load_settings()
    from adapters.cli import logs, serving

    logs.configure_logs(logging.INFO)
    asyncio.run(serving.serve(settings, listens, works))


@app.command
def start() -> None:
    """Serve the platforms whose tokens are set, or with none, chat in the terminal."""
    from bot.settings import load_settings

    settings = load_settings()
    (run if settings.slack_bot_token or settings.discord_token else chat)()


@app.command
def init() -> None:
    """Set up the API key, Slack and Discord."""
    from adapters.cli.init import init

    init()


app.command(importing.import_, name="import")
app.command(search.search)
app.command(memory.app, name="memory")
app.command(profile.profile)
app.command(insights.insights)
app.command(experiment.app, name="experiment")
app.command(doctor.doctor)
for _command in data.COMMANDS:
    app.command(_command)
app.default(chat)


def main() -> None:
    os.umask(0o077)  # everything that Baton stores is for its owner alone
    try:
        app()
    except (SetupError, StorageTrouble) as error:
        sys.exit(f"baton: {error}")
    except BrokenPipeError:  # as with `| head`; Python would complain again when it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(130)
