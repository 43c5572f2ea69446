"""The Slack and Discord steps of `baton init`. Each token is tried, and one that is refused is asked for again."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from pydantic import SecretStr

from adapters.cli.doctor import services
from adapters.cli.doctor.result import Verdict
from adapters.cli.init.config_editor import ConfigEditor
from adapters.cli.init.questions import ask, read_line
from adapters.cli.serving import platforms_of
from adapters.discord.invite import invite_link
from adapters.slack.manifest import manifest_link
from adapters.terminal.screen import is_attended
from adapters.terminal.text import inert
from bot.errors import SetupError
from bot.platform import HasNameSearch, Refused, Unavailable
from bot.settings import Settings, variable


@dataclass
class Outcome:
    """How one platform's step ended."""

    is_set_up: bool = False
    problem: str = ""  # what stands between it and a first answer
    workspaces: dict[str, str] = field(default_factory=dict)  # names, by id
    last_step: str = ""  # what to do there once Baton runs


def set_up_slack(config: ConfigEditor) -> Outcome:
    # Plain `print` throughout: a link that a library wraps cannot be clicked.
    print("\n2. Slack. This link creates the app; install it in your workspace afterwards:")
    print(manifest_link())
    print("(`baton manifest --agent-view --link` gives the same with Slack's agent view, which bars guests.)")
    bot = ["slack_api_url", "slack_bot_token"]
    outcome = _until_accepted(config, "Bot token, from OAuth & Permissions", bot)
    if not outcome.is_set_up:
        return outcome
    label = "App-level token with connections:write, from Basic Information"
    socket_mode = _until_accepted(config, label, [*bot, "slack_app_token"])
    if socket_mode.is_set_up or socket_mode.problem:
        outcome.problem = outcome.problem or socket_mode.problem
    elif not ask(config, "SLACK_SIGNING_SECRET", "Signing secret, to take events over HTTP instead"):
        outcome.problem = "Slack needs the app-level token too, or a signing secret."
    outcome.last_step = "In a Slack channel, type /invite @Baton, then ask: @Baton what can you do?"
    return outcome


def set_up_discord(config: ConfigEditor) -> Outcome:
    print("\n3. Discord. Create an application, and turn on Message Content Intent on its Bot page:")
    print("https://discord.com/developers/applications")
    fields = ["discord_api_url", "discord_token"]
    outcome = _until_accepted(config, "Bot token, from that page", fields)
    if not outcome.is_set_up:
        return outcome
    print(f"This link adds Baton to a server:\n{invite_link(config.get('DISCORD_TOKEN'))}")
    outcome.last_step = "In a Discord channel, ask: @Baton what can you do?"
    if not outcome.problem:
        outcome.problem = _until_mended(_settings(config, fields))
    return outcome


def _until_accepted(config: ConfigEditor, label: str, fields: list[str]) -> Outcome:
    """Ask for the last of these settings until the platform accepts them, or the person skips it."""
    name = variable(fields[-1])
    saved = config.get(name)
    refused: dict[str, str] = {}  # the reason, by token
    while token := ask(config, name, label):
        if token in refused and token == saved:
            return Outcome(problem=refused[token])
        try:
            workspaces = asyncio.run(_log_in(_settings(config, fields)))
        except (Unavailable, Refused, TimeoutError) as trouble:
            cause = inert(str(trouble)).rstrip(".") or "no answer came"
            print(f"It could not be tried: {cause}. It is saved all the same.")
            return Outcome(is_set_up=True, problem=f"{name} could not be tried: {cause}.")
        except SetupError as error:
            refused[token] = inert(str(error))
            print(refused[token])
            if name in config.outside:
                return Outcome(problem=refused[token])
            config.restore(name, saved)
        else:
            print(inert(f"It works, for {', '.join(workspaces.values())}." if workspaces else "It works."))
            return Outcome(is_set_up=True, workspaces=workspaces)
    return Outcome(problem=f"{name} was refused, and is not saved." if refused else "")


def _until_mended(settings: Settings) -> str:
    """Show what is amiss on Discord until the person has mended it or gives up. Returns what is left of it."""
    while fault := asyncio.run(_discord_fault(settings)):
        print(fault)
        if not is_attended() or read_line("Press Enter to check again, or type s to skip: ", at_end="s"):
            break
    return fault


async def _discord_fault(settings: Settings) -> str:
    try:
        result = await services.discord(settings)
    except SetupError as error:
        return inert(str(error))
    if result.verdict == Verdict.NOTE:
        print(inert(result.text))
    return inert(result.text) if result.verdict == Verdict.FAILED else ""


async def _log_in(settings: Settings) -> dict[str, str]:
    """Log in as Baton would, and return the workspaces that the token is for."""
    [platform] = platforms_of(settings)
    assert isinstance(platform, HasNameSearch)
    try:
        async with asyncio.timeout(services.PATIENCE_SECONDS):
            await platform.connect()
            return {number: name or number for number, name in await platform.named("workspace", [])}
    finally:
        await platform.close()


def _settings(config: ConfigEditor, fields: list[str]) -> Settings:
    """Only these settings, unchecked: a bot token alone is not yet a valid set-up."""
    given: dict[str, Any] = {}
    for name in fields:
        value = config.get(variable(name))
        if value:
            given[name] = SecretStr(value) if name.endswith("_token") else value
    return Settings().model_copy(update=given)
