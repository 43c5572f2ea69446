"""Discord's failures, sorted into those worth another try and the rest, and its rate limits."""

from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
import discord
from discord.http import HTTPClient, Ratelimit

from bot.platform import Refused, Unavailable

LONGEST_WAIT = 30  # seconds. discord.py sits out shorter limits, and the outbox longer ones

UNKNOWN_MESSAGE = 10008
ALREADY_ACKNOWLEDGED = 40060
THREAD_ARCHIVED = 50083
ALREADY_HAS_THREAD = 160004


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except discord.RateLimited as error:
        raise Unavailable("Discord's rate limit was reached", error.retry_after) from error
    except discord.HTTPException as error:
        if error.status == 429:
            wait = error.response.headers.get("Retry-After", "")
            raise Unavailable("Discord's rate limit was reached", int(wait) if wait.isdigit() else 5) from error
        # After a 401 the operator sets a new token, and what is waiting should still go out then.
        kind = Unavailable if error.status >= 500 or error.status == 401 else Refused
        raise kind(f"Discord answered {error}") from error
    except discord.InvalidData as error:
        raise Refused(str(error)) from error
    except (aiohttp.ClientError, OSError) as error:
        raise Unavailable(f"Discord cannot be reached: {str(error) or type(error).__name__}") from error


@contextmanager
def unless_answered() -> Iterator[None]:
    """Ignore the error of an interaction that was answered already.

    Every process on a shard gets an interaction, and Discord takes only the first response.
    """
    try:
        yield
    except discord.HTTPException as error:
        if error.code != ALREADY_ACKNOWLEDGED:
            raise


def is_refusal(error: discord.HTTPException) -> bool:
    return error.status in (400, 403, 404)


class _Bucket(Ratelimit):
    """discord.py refuses every call in a window that ends after `LONGEST_WAIT`, however many remain."""

    def update(self, response: aiohttp.ClientResponse, *, use_clock: bool = False) -> None:
        super().update(response, use_clock=use_clock)
        if self.remaining > 0 and self.reset_after > LONGEST_WAIT:
            self.reset_after = 0
            self.expires = None


def allow_long_windows(http: HTTPClient) -> None:
    """Let discord.py wait out long rate limits. Starting threads has a window of minutes."""
    find = http.get_ratelimit

    def get_ratelimit(key: str) -> Ratelimit:
        bucket = find(key)
        if not isinstance(bucket, _Bucket):
            bucket = http._buckets[key] = _Bucket(LONGEST_WAIT)
        return bucket

    http.get_ratelimit = get_ratelimit  # type: ignore[method-assign]
