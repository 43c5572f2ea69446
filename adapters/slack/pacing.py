"""Shares the rate of `chat.update`, about 50 a minute for a whole workspace, between drafts and finished posts."""

import time
from collections.abc import Callable

from bot.platform import Unavailable

_PER_SECOND = 0.5
_BURST = 10.0


class EditBudget:
    """A token bucket. Every edit draws on it, but only a draft is ever turned away."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._tokens = _BURST
        self._counted = now()

    def spend(self, draft: bool) -> None:
        self._refill()
        if draft and self._tokens < 1:
            raise Unavailable("drafts are being edited too often", retry_after=(1 - self._tokens) / _PER_SECOND)
        self._tokens = max(self._tokens - 1, min(self._tokens, -_BURST))

    def pause(self, seconds: float) -> None:
        """Slack has set a limit: when it lifts, finished posts go first."""
        self._refill()
        self._tokens = min(self._tokens, -seconds * _PER_SECOND)

    def _refill(self) -> None:
        now = self._now()
        self._tokens = min(_BURST, self._tokens + (now - self._counted) * _PER_SECOND)
        self._counted = now
