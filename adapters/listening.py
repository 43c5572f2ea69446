"""The error for a port that cannot be opened."""

import os

from bot.errors import SetupError

LISTENING_ERRORS = (OSError, UnicodeError)  # the second is for a host's name that cannot be encoded


def cannot_listen(host: str, port: int | None, error: Exception, prefix: str) -> SetupError:
    """`prefix` is that of the two settings, as in PREFIX_HOST and PREFIX_PORT."""
    number = getattr(error, "errno", None) or 0
    cause = os.strerror(number) if number > 0 else "no such host"  # a failed look-up has a negative number
    return SetupError(f"Baton cannot listen on {host}:{port}: {cause}. Change {prefix}_PORT or {prefix}_HOST.")
