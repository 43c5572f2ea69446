"""What people see while an answer is being written. None of it is stored, and none of it may fail a turn."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Self

from bot.platform import HasStatusLine, Post, Refused, Unavailable
from bot.prompt.citations import unlinked
from bot.runtime.cancelling import end
from bot.runtime.jobs import JobContext
from bot.runtime.outbox import Send
from bot.text.splitting import first_piece
from storage.errors import Superseded

# An answer that is complete sooner needs only its one post.
INDICATOR_DELAY = 0.5
DRAFT_DELAY = 0.4
# People are notified of a new post and not of an edit, so the model's unchecked words only ever come as an edit.
OPENING = "_Writing…_"


class Draft:
    """The post that shows an answer while it streams."""

    def __init__(self, job: JobContext, post: Post, asked: str, asker: str) -> None:
        self._platform = job.platform
        self._post = post
        self._asked = asked
        self._asker = asker
        self._maybe_posted = job.is_retry
        self._check_lease = job.check_lease
        self._id = ""
        self.text = ""
        self._notice = ""
        self._urgent = False
        self._lines: dict[str, str] = {}
        self._finished = asyncio.Event()
        self._writer: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        self._indicator = asyncio.create_task(self._indicate())
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self._finished.set()
        try:
            # A post in flight must land first, or the answer would stand beside it. But nothing may hold up a
            # shutdown, and a stale draft must not overwrite the answer of whoever has the lane now.
            if self._writer and not isinstance(error, asyncio.CancelledError):
                self._check_lease()
                await self._writer
        finally:
            await end(filter(None, [self._writer, self._indicator]))

    def show(self, text: str, notice: str = "", urgent: bool = False) -> None:
        """Show the model's `text`, which gets no links until it has been checked, and below it Baton's own `notice`."""
        self.text = text
        self._notice = notice
        self._urgent = urgent
        self._writer = self._writer or asyncio.create_task(self._write())

    def progress(self, key: str, line: str) -> None:
        self._lines[key] = line
        self.show(self.text, self._notice)

    def show_status(self, doing: str) -> None:
        if isinstance(self._platform, HasStatusLine):
            self._platform.set_status(self._post.place, doing)

    def final(self, sends: list[Send]) -> list[Send]:
        """A turn's last posts, of which the first takes the draft's place."""
        own = self._post
        placed = []
        for number, send in enumerate(sends):
            key = f"{own.key}#after{number}" if number else own.key
            placed.append(replace(send, post=replace(send.post, key=key, title=own.title, time=own.time)))
        placed[0] = replace(placed[0], drafted=self._maybe_posted, draft_id=self._id, owed_to=self._asker)
        return placed

    async def _indicate(self) -> None:
        await asyncio.sleep(INDICATOR_DELAY)
        with suppress(Unavailable, Refused, Superseded):
            self._check_lease()
            await self._platform.show_working(self._post.place, self._asked)

    async def _write(self) -> None:
        shown = ""
        pause = DRAFT_DELAY
        while await self._goes_on_for(pause):
            pause = self._platform.stream_interval
            unchecked = unlinked(self.text, self._platform)
            parts = unchecked, self._notice, *self._lines.values()
            piece = first_piece("\n\n".join(filter(None, parts)), self._platform.fits)
            try:
                if unchecked and not self._id:
                    await self._put(replace(self._post, text=OPENING, draft=True, urgent=self._urgent))
                if piece and piece != shown:
                    await self._put(replace(self._post, text=piece, draft=True, urgent=self._urgent))
                    shown = piece
            except Unavailable as trouble:
                pause = max(pause, trouble.retry_after or 0)
            except (Refused, Superseded):
                return

    async def _put(self, post: Post) -> None:
        if self._maybe_posted and not self._id:
            self._id = await self._platform.find(post) or ""
        self._check_lease()
        if self._id:
            await self._platform.edit(post, self._id)
            return
        self._maybe_posted = True
        try:
            self._id = await self._platform.send(post)
        except Unavailable as trouble:
            self._maybe_posted = trouble.retry_after is None  # looking for it would draw on a rate limit too
            raise

    async def _goes_on_for(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._finished.wait()
        return not self._finished.is_set()
