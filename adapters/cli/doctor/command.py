"""`baton doctor`."""

import sys


def doctor() -> None:
    """Check the set-up, and say how to mend what is wrong."""
    import asyncio
    import logging

    from adapters.cli.doctor.checks import examine
    from adapters.cli.logs import configure_logs

    configure_logs(logging.CRITICAL)
    if failures := asyncio.run(examine()):
        sys.exit(f"baton: {failures} {'check' if failures == 1 else 'checks'} failed.")
