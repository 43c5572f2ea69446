"""The sign that Baton is working: an agent's session status, the status line under the thread, or 👀 on the message.

Each is used where Slack refuses the one before it, so a sign remains when the status line's method is retired.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from adapters.slack.api import SlackApi
from adapters.slack.outgoing.rendering import mrkdwn
from adapters.slack.rate_limits import TokenBucket
from bot.platform import Refused, Unavailable
from bot.retries import Backoff
from bot.text.strings import shorten
from storage.places import Place

EMOJI = "eyes"
_DELAY_SECONDS = 0.3  # a quick answer needs no sign, and costs no calls
_THINKING = "is thinking…"
_CHANGE_SECONDS = 1.0  # a line stands at least this long
_RENEW_SECONDS = 60  # Slack takes a line away after two minutes
_EARLY_SECONDS = 2  # a line that was set this long before the sign appears belongs to the same turn
_MOST_LINES = 1_000
_REMOVAL = Backoff(first=1, longest=1, attempts=5)


class WorkingIndicator:
    """Shows that Baton is working on a message."""

    def __init__(
        self, api: SlackApi, react: Callable[[Place, str, str, bool], Awaitable[None]], is_agent: bool = False
    ) -> None:
        self._api = api
        self._is_agent = is_agent
        self._react = react
        # Each sign is taken away again: a line within the same 600 calls a minute, and a reaction within 20.
        self._line_allowance = TokenBucket(per_minute=240, burst=60)
        self._emoji_allowance = TokenBucket(per_minute=12, burst=8)
        self._lines: dict[Place, tuple[str, float]] = {}  # each with when it was set
        self._showing: set[asyncio.Task[None]] = set()

    def set_status(self, place: Place, doing: str) -> None:
        self._lines.pop(place, None)
        self._lines[place] = doing, time.monotonic()
        if len(self._lines) > _MOST_LINES:
            del self._lines[next(iter(self._lines))]

    async def show(self, place: Place, message_id: str) -> None:
        await asyncio.sleep(_DELAY_SECONDS)
        over = asyncio.Event()
        # In a task of its own, clearing holds up no answer, and cannot overtake the call that it undoes.
        task = asyncio.create_task(self._show_until(place, message_id, over))
        self._showing.add(task)
        task.add_done_callback(self._showing.discard)
        try:
            await over.wait()
        finally:
            over.set()

    async def close(self) -> None:
        """Give signs that are being cleared a moment to go."""
        if self._showing:
            for task in (await asyncio.wait(self._showing, timeout=2))[1]:
                task.cancel()

    async def try_once(self, place: Place) -> None:
        """Show the first choice of sign and take it away. Any refusal is raised."""
        if self._is_agent:
            await self._put_session(place, "processing")
            await self._put_session(place, "active")
        else:
            await self.put_line(place, "is checking…")
            await self.put_line(place, "")

    async def _put_session(self, place: Place, status: str) -> None:
        await self._api.call(
            "agents.sessions.setStatus", channel_id=place.channel, thread_ts=place.thread, status=status
        )

    async def _show_session(self, place: Place, over: asyncio.Event) -> bool:
        """Show an agent's status, which brings Slack's Stop button. False if Slack does not take it."""
        is_shown = False
        try:
            with suppress(Unavailable):  # it may have gone through
                await self._put_session(place, "processing")
                is_shown = True
        except Refused:
            return False
        if is_shown:
            await over.wait()
        with suppress(Refused, Unavailable):  # it would linger for an hour
            await _REMOVAL.run(partial(self._put_session, place, "active"), Unavailable)
        return is_shown

    async def put_line(self, place: Place, line: str) -> None:
        """Set a thread's status line. An empty line clears it."""
        status = mrkdwn(shorten(line, 100))
        await self._api.call(
            "assistant.threads.setStatus", channel_id=place.channel, thread_ts=place.thread, status=status
        )

    async def _show_until(self, place: Place, message_id: str, over: asyncio.Event) -> None:
        # A line belongs to a thread, and the top level of a DM is none.
        if place.thread and self._is_agent and await self._show_session(place, over):
            return
        if place.thread and await self._show_line(place, over):
            return
        if message_id and not over.is_set():
            with suppress(Refused, Unavailable):
                self._emoji_allowance.take()
                with suppress(Unavailable):  # it may have gone through
                    await self._react(place, message_id, EMOJI, True)
                await over.wait()
                await _REMOVAL.run(partial(self._react, place, message_id, EMOJI, False), Unavailable)

    async def _show_line(self, place: Place, over: asyncio.Event) -> bool:
        """Show a status line. False if Slack does not take the first line."""
        since = time.monotonic() - _EARLY_SECONDS
        shown = ""
        shown_at = 0.0
        while not over.is_set():
            doing, set_at = self._lines.get(place, ("", 0))
            line = doing if doing and set_at > since else _THINKING
            if line != shown or time.monotonic() - shown_at > _RENEW_SECONDS:
                if await self._try_line(place, line):
                    shown = line
                    shown_at = time.monotonic()
                elif not shown:
                    return False
            with suppress(TimeoutError):
                async with asyncio.timeout(_CHANGE_SECONDS):
                    await over.wait()
        self._lines.pop(place, None)
        if shown:  # only a new post clears it, and an answer may end in an edit
            with suppress(Refused, Unavailable):
                await self.put_line(place, "")
        return True

    async def _try_line(self, place: Place, line: str) -> bool:
        with suppress(Refused, Unavailable):
            self._line_allowance.take()
            try:
                await self.put_line(place, line)
            except Unavailable as trouble:
                if trouble.retry_after:
                    self._line_allowance.back_off(trouble.retry_after)
                raise
            return True
        return False
