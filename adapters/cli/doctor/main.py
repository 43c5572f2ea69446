"""`baton doctor`."""

import asyncio
import logging
import sys
from typing import Annotated

from cyclopts import Parameter

from adapters.cli.asking import Flag, agrees
from adapters.cli.doctor.checks import examine
from adapters.cli.logs import configure_logs
from adapters.terminal.screen import is_attended
from bot.config import load_settings


def doctor(
    *, live: Flag = False, channel: Annotated[tuple[str, ...], Parameter(negative="")] = (), yes: Flag = False
) -> None:
    """Check the set-up, and say how to mend what is wrong.

    Parameters
    ----------
    live
        Also try what Baton relies on against the real services. It says first what it will post and spend.
    channel
        The id or name of the channel in which --live may post. Give one for each platform.
    yes
        Start --live without asking.
    """
    if (channel or yes) and not live:
        sys.exit("baton: --channel and --yes go with --live.")
    configure_logs(logging.CRITICAL)
    failures = asyncio.run(examine())
    if live:
        from adapters.cli.doctor.live import plan_of, try_live

        settings = load_settings()
        print(f"\n{plan_of(settings, channel)}\n", flush=True)
        if not yes and not is_attended():
            sys.exit("baton: nothing was posted or spent. Nobody can be asked here, so add --yes to go on.")
        if not yes and not agrees("Go on?"):
            sys.exit("baton: nothing was posted or spent.")
        failures += asyncio.run(try_live(settings, channel))
    if failures:
        sys.exit(f"baton: {failures} {'check' if failures == 1 else 'checks'} failed.")
