"""`baton init`: asks for keys and tokens, tries and saves them. It reads no `Settings` until the end, to mend them."""

import asyncio
import logging
import shutil
import sys

from adapters.cli.ignored import ignored_settings
from adapters.cli.init.config_editor import ConfigEditor
from adapters.cli.init.model import choose_model
from adapters.cli.init.platforms import Outcome, set_up_discord, set_up_slack
from adapters.cli.init.questions import read_line
from adapters.cli.logs import configure_logs
from adapters.cli.moving import history_to_move, move_and_report
from adapters.terminal.text import inert
from bot.config import load_settings
from bot.errors import SetupError
from bot.plugins import installed_plugins
from bot.settings import Settings
from bot.tools.toolbox import check_switches


def init() -> None:
    configure_logs(logging.CRITICAL)
    config = ConfigEditor()
    print(f"Tokens are saved in {config.path}. What you paste stays hidden, and Enter skips a step.")

    print("\n1. The model.")
    problems = [choose_model(config)]
    config.save()  # after each step, so that Ctrl-C loses no earlier one
    slack = set_up_slack(config)
    config.save()
    discord = set_up_discord(config)
    print(f"\nSaved {config.path}." if config.save() else "\nNothing was changed.")

    problems += [slack.problem, discord.problem]
    try:
        settings = load_settings()
        check_switches(settings, installed_plugins().tools)
        for line in ignored_settings(settings):
            print(inert(line))
    except SetupError as error:
        problems.append(str(error))
    else:
        _offer_move(settings, slack.workspaces | discord.workspaces)
    if any(problems):
        listed = "".join(f"\n- {problem}" for problem in problems if problem)
        raise SetupError(f"Before Baton can start:{listed}\nNext: mend that, and run `{_command()} init` again.")
    print(_next_steps([slack, discord]))


def ask_for_model() -> None:
    """The terminal's one question, when no model is set up."""
    config = ConfigEditor()
    print("Baton needs a model. You are asked this once, and `baton init` changes it.")
    problem = choose_model(config, default_is_saved=True)
    config.save()
    if problem:
        raise SetupError(f"{problem} `{_command()} init` asks again.")
    print()


def _offer_move(settings: Settings, workspaces: dict[str, str]) -> None:
    for workspace, name in workspaces.items():
        channels = asyncio.run(history_to_move(settings, workspace))
        if not channels:
            continue
        print(inert(f"\nHistory was imported to try Baton in the terminal. {name} cannot use it until it is moved."))
        if read_line("Move it there now? [y/N] ").lower() in ("y", "yes"):
            asyncio.run(move_and_report(settings, {workspace: channels}))
        else:
            print(f"`{_command()} move` does that later.")


def _next_steps(outcomes: list[Outcome]) -> str:
    steps = [outcome.last_step for outcome in outcomes if outcome.is_set_up]
    if not steps:
        return f"Next: chat in the terminal with `{_command()}`, or try a made-up team with `{_command()} demo`."
    return "\n".join([f"Next: start Baton with `{_command()} run`, and leave it running.", *steps])


def _command() -> str:
    """How Baton is started here. In a fresh clone it is not on the PATH."""
    if shutil.which("baton") or not sys.argv[0].endswith("baton"):
        return "baton"
    return sys.argv[0]
