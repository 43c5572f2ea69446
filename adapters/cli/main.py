"""The `baton` command. Each subcommand imports what it needs, so that `--help` loads no SDK."""

import asyncio
import difflib
import gc
import logging
import os
import sys
from importlib.metadata import version
from typing import Annotated, Literal

from cyclopts import App, Parameter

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
    from adapters.cli.chatting import chat_here

    chat_here()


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
    gc.set_threshold(20_000)  # by default, a sixth of the start goes on collecting while the SDKs are imported
    from adapters.cli import logs
    from bot.config import load_settings

    logs.configure_logs(logging.INFO)
    with logs.logging_failure():
        settings = load_settings()
        from adapters.cli import serving

        asyncio.run(serving.serve(settings, listens=listens, works=works))


@app.command
def start() -> None:
    """Serve the platforms whose tokens are set, or with none, chat in the terminal."""
    from bot.config import load_settings

    settings = load_settings()
    if settings.slack_bot_token or settings.discord_token:
        run()
    else:
        chat()


@app.command
def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print the script that completes Baton's commands and flags in this shell."""
    print(app.generate_completion(shell=shell))


# Named by their import paths, so that each is loaded only when it is run.
_COMMANDS = {
    "init": ("init.main:init", "Set up the model, Slack and Discord."),
    "demo": ("chatting:demo", "Try Baton in the terminal, on a small made-up team."),
    "move": ("moving:move", "Move history that was imported into the terminal to the real workspace."),
    "import": (
        "importing:import_",
        "Bring in a Slack or Discord export, or another assistant's transcripts and memory.",
    ),
    "search": ("search:search", "Search a workspace's messages, results and memory, private channels included."),
    "track": ("track:track", "Read unread messages, and list the decisions, promises and questions in them."),
    "memory": ("memory:app", "List or change what Baton remembers."),
    "profile": ("profile:profile", "List the people who have a profile, or show one person's USER.md."),
    "insights": ("insights.report:insights", "Show how sessions go: errors, corrections, context and cost."),
    "experiment": ("experiment:app", "Test whether guidance and context refresh help."),
    "usage": ("reports:usage", "Show spending, and how near each cap is."),
    "audit": ("reports:audit", "List who had Baton change, send or run what, and when."),
    "config": ("reports:config", "Show every setting in force and where it came from."),
    "mcp": ("mcp:app", "Serve Baton's tools over stdio, or sign in to hosted MCP servers."),
    "manifest": ("manifest:manifest", "Print the Slack app's manifest."),
    "doctor": ("doctor.main:doctor", "Check the set-up, and say how to mend what is wrong."),
    "backup": ("data:backup", "Save the database and the Markdown files in one archive."),
    "restore": ("data:restore", "Put a backup in place."),
    "export": ("data:export", "Write out messages, threads, entries and profiles."),
    "erase": ("data:erase", "Erase one person from all that Baton stores."),
    "remove-secrets": ("data:remove_secrets", "Remove the credentials that an earlier release stored."),
    "compact": ("data:compact", "Rewrite the SQLite file, so that it holds no fragment of deleted text."),
}
for _name, (_path, _summary) in _COMMANDS.items():
    app.command(f"adapters.cli.{_path}", name=_name, help=_summary)


@app.default
def _without_a_command(word: Annotated[str, Parameter(show=False)] = "", /) -> None:
    if word:
        guess = difflib.get_close_matches(word, list(app), n=1)
        way = f"Did you mean `baton {guess[0]}`?" if guess else "`baton --help` lists them."
        raise SetupError(f"There is no command {word!r}. {way}")
    chat()


def main() -> None:
    os.umask(0o077)  # everything that Baton stores is for its owner alone
    try:
        app()
    except (SetupError, StorageTrouble) as error:
        from adapters.terminal.text import inert

        sys.exit(inert(f"baton: {error}"))  # it may name people, whose names can hold escape codes
    except BrokenPipeError:  # as with `| head`; Python would complain again when it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(130)
