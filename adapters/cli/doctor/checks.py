"""Runs the doctor's checks, one at a time: side by side, importing one SDK would use up another check's time."""

import asyncio
from collections.abc import Awaitable
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from pydantic import ValidationError

from adapters.cli.doctor import home, models, services, tools
from adapters.cli.doctor.result import CheckResult, Verdict, failed, fine, note
from adapters.cli.ignored import near_misses, unused_model_settings
from adapters.cli.logs import masked, secrets_of
from adapters.terminal.text import inert
from bot.config import given_settings, load_settings
from bot.errors import SetupError
from bot.features.memory.files.sync import size_notices
from bot.plugins import installed_plugins
from bot.runtime.name_binding import has_names
from bot.settings import Settings
from bot.tools.toolbox import check_switches

PATIENCE_SECONDS = 45  # each check has a shorter limit of its own for what it expects to be slow


async def examine() -> int:
    """How many checks failed."""
    try:
        settings = load_settings()
        check_switches(settings, installed_plugins().tools)
        first = _ignored(settings) or fine(f"They are valid. The home is {settings.home}.")
    except SetupError as error:
        settings = _valid_settings()
        first = failed("\n".join([str(error), *near_misses(), "The checks below go on without what is not valid."]))
    checks = {
        "Slack": services.slack(settings),
        "Discord": services.discord(settings),
        **({"Names": names(settings)} if has_names(settings) else {}),
        **models.checks(settings),
        **tools.checks(settings),
        "Database": asyncio.to_thread(home.database, settings.database),
        "Credentials": asyncio.to_thread(home.credentials, settings.database),
        "Search": home.search(settings),
        "Disk": asyncio.to_thread(home.disk, settings.home),
        "Permissions": asyncio.to_thread(home.permissions, settings.home, settings.database),
    }
    secrets = secrets_of(settings)
    failures = _show("Settings", first, secrets)
    for name, check in checks.items():
        failures += _show(name, await _contained(check), secrets)
    for notice in size_notices(settings.home):
        failures += _show("Memory files", failed(notice), secrets)
    return failures


def _show(name: str, finding: CheckResult, secrets: list[str]) -> int:
    """Print a result, and return 1 if it is a failure."""
    lead = f"{finding.verdict:<8}{name:<13} "
    print(lead + inert(masked(finding.text, secrets)).replace("\n", "\n" + " " * len(lead)), flush=True)
    return finding.verdict == Verdict.FAILED


async def _contained(check: Awaitable[CheckResult]) -> CheckResult:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            return await check
    except SetupError as error:
        return failed(str(error))
    except TimeoutError:
        return failed("No answer came in time. Check the network, any proxy and the disk, then try again.")
    except OSError as error:
        return failed(f"{error}. Run Baton as the user who owns its home, or set another BATON_HOME.")
    except Exception as error:
        return failed(f"The answer made no sense ({type(error).__name__}). Check any address setting, and any proxy.")


def _ignored(settings: Settings) -> CheckResult | None:
    lines = near_misses()
    with suppress(SetupError):  # the check of the model reports it
        lines += unused_model_settings(settings)
    return note("\n".join(lines)) if lines else None


def _valid_settings() -> Settings:
    """What is left of the settings once the faulty ones are dropped."""
    values = given_settings(skip_unreadable=True)
    bare = {"home": values["home"]}
    while True:
        try:
            return Settings(**values)
        except ValidationError as error:
            faulty = {str(each["loc"][0]) for each in error.errors() if each["loc"]}
            # Without its address, a service's token would go to the public one, which it may not be meant for.
            services = tuple(name.partition("_")[0] + "_" for name in faulty if name.endswith("_url"))
            dropped = services if faulty else ("slack_",)  # only Slack's settings are checked against each other
            kept = {
                name: value for name, value in values.items() if name not in faulty and not name.startswith(dropped)
            }
            values = kept if kept != values else bare


async def names(settings: Settings) -> CheckResult:
    from adapters.cli.serving import platforms_of
    from bot.runtime.name_binding import NameBinder
    from storage.database import open_database

    platforms = platforms_of(settings)
    if not platforms:
        return note("No platform is set up, so the names in the settings cannot be checked.")
    async with AsyncExitStack() as stack:
        for platform in platforms:
            stack.push_async_callback(platform.close)
            await platform.connect()
        is_stored = not isinstance(settings.database, Path) or settings.database.exists()
        db = await stack.enter_async_context(open_database(settings.database)) if is_stored else None
        binder = NameBinder(platforms, db)
        await binder.resolve(settings)
    if binder.problems:
        return failed("\n".join(binder.problems))
    return fine("Each name in the settings has one id.")
