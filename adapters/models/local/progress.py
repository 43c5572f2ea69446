"""How the slow steps of a first start are reported."""

from collections.abc import Callable

from bot.errors import SetupError

# The step's name, bytes done and bytes in all (0 if unknown). It is called from a worker thread.
Progress = Callable[[str, int, int], None]


class HubUnreachable(SetupError):
    """The download broke off or could not begin. Another try goes on from there."""


def in_words(step: str, done: int, total: int) -> str:
    """Such as "Downloading model.gguf: 41% of 1.9 GB"."""
    if not total:
        return f"{step}: {done / 1e6:,.0f} MB"
    return f"{step}: {100 * done // total}% of {total / 1e9:.1f} GB"
