"""Waiting for a model: how long it may be silent, when the fallback steps in, and when Baton gives up."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

import structlog

from bot.clock import Clock
from bot.model.budget import CapReached
from bot.model.provider import CannotServe, Model, ModelFailure, ModelUnavailable, PromptTooLong, Stream
from bot.retries import Backoff

log = structlog.get_logger()
T = TypeVar("T")

PAUSES = Backoff(first=1, longest=15, jitter=0.25)
DEADLINE_SECONDS = 600
MENTION_SECONDS = 10  # of silence, before the person is told
SILENCE_SECONDS = 20  # before the fallback steps in, and the least that a reply gets at the deadline
LOCAL_SECONDS = 900  # a CPU takes minutes to read a prompt, and may have other calls to finish first
QUICK_SECONDS = 5  # a failure within this is cheap enough to risk again
REST_SECONDS = 60  # for which a model is passed over that failed slowly
PAID_TRIES = 3  # replies that one model may begin, and be paid for, without finishing
UNWRITTEN_TRIES = 6  # if they break off before their text, as when a service is overloaded


class Watcher(Protocol):
    """Whoever waits for an answer."""

    def on_text(self, text: str) -> None:
        """Called with the whole text so far, which starts over if the stream breaks."""

    def on_wait(self, cause: str = "") -> None:
        """Called when the model has been unavailable for long enough to mention, with the reason if there is one."""


@dataclass(kw_only=True)
class AnswerWait(Generic[T]):
    """One wait for one reply, from the main model or else from the fallback."""

    main: Model
    fallback: Model | None
    call: Callable[[Model, Stream], Awaitable[T]]
    watcher: Watcher
    clock: Clock
    outages: dict[str, float]  # shared by all waits: when each model that is down is next worth a try
    began: float = 0
    paused: float = 0
    cause: str = ""  # of the latest failure
    broken_off: Counter[str] = field(default_factory=Counter)  # paid replies, by model
    given_up: dict[str, CannotServe] = field(default_factory=dict)  # by model
    fell_silent: set[str] = field(default_factory=set)  # models
    lasting_cause: str = ""  # why the main model cannot answer, if waiting will not mend it

    async def run(self) -> T:
        self.began = self.clock.monotonic()
        return await PAUSES.run(self._round, ModelUnavailable, self._pause)

    @property
    def _left(self) -> float:
        return DEADLINE_SECONDS - max(self.paused, self.clock.monotonic() - self.began)

    async def _pause(self, seconds: float) -> None:
        if seconds > self._left:
            raise ModelFailure(f"the model's service is busy or out of reach ({self.cause})")
        log.info("the model is unavailable", wait=round(seconds, 1))
        if DEADLINE_SECONDS - self._left >= 2 or seconds >= 5:  # a hiccup is not worth a post
            self.watcher.on_wait(self.cause)
        await self.clock.sleep(seconds)
        self.paused += seconds

    async def _round(self) -> T:
        if not self.fallback:
            return await self._attempt(self.main)
        name = self.main.full_name
        began = self.clock.monotonic()
        trouble: Exception = ModelUnavailable("it is resting")
        if began >= self.outages.get(name, 0):
            try:
                reply = await self._attempt(self.main, has_relief=True)
            except (ModelUnavailable, CannotServe) as error:
                trouble = error
                self.lasting_cause = str(error) if isinstance(error, CannotServe) else ""
                is_news = name not in self.outages
                is_quick = self.clock.monotonic() - began < QUICK_SECONDS
                rest = min(getattr(error, "retry_after", None) or 0, REST_SECONDS) if is_quick else REST_SECONDS
                self.outages[name] = self.clock.monotonic() + rest
                if is_news and isinstance(error, ModelUnavailable) and not rest:
                    raise  # one error is no outage yet
                log.warning("the fallback model steps in", model=self.fallback.full_name)
            else:
                self.outages.pop(name, None)
                return reply
        try:
            # Its stream may stall too, and a new one may not. After that it gets all the time that is left.
            return await self._attempt(self.fallback, has_relief=self.fallback.full_name not in self.fell_silent)
        except ModelUnavailable as error:
            raise ModelUnavailable(str(error)) from error  # its `retry_after` says nothing of the main model
        except (CapReached, PromptTooLong):
            raise
        except ModelFailure as error:
            if isinstance(trouble, CannotServe):
                raise ModelFailure(f"{trouble}, and the fallback failed too: {error}") from error
            raise trouble from error

    async def _attempt(self, model: Model, has_relief: bool = False) -> T:
        name = model.full_name
        if name in self.given_up:
            raise self.given_up[name]
        stream = Stream(self.watcher.on_text)
        try:
            async with self._watched(model, stream, has_relief):
                return await self.call(model, stream)
        except TimeoutError:
            self.fell_silent.add(name)
            trouble = ModelUnavailable("it fell silent")
            log.warning("a call to the model failed", model=name, reason=str(trouble))
        except ModelUnavailable as error:
            trouble = error
        self.cause = str(trouble)
        if stream.usage:
            self.broken_off[name] += 1
            if self.broken_off[name] >= (PAID_TRIES if stream.text else UNWRITTEN_TRIES):
                reason = f"the model's reply broke off {self.broken_off[name]} times ({trouble})"
                self.given_up[name] = CannotServe(reason)
                raise self.given_up[name]
        raise trouble

    @asynccontextmanager
    async def _watched(self, model: Model, stream: Stream, has_relief: bool) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()

        def patience(may_pause: bool) -> float:
            if model.is_local:
                return LOCAL_SECONDS
            if has_relief and not may_pause:
                return SILENCE_SECONDS
            return max(self._left, SILENCE_SECONDS)

        def on_event(may_pause: bool) -> None:
            mention.cancel()
            if not silence.expired():
                silence.reschedule(loop.time() + patience(may_pause))

        mention = loop.call_later(DEADLINE_SECONDS if model.is_local else MENTION_SECONDS, self.watcher.on_wait)
        try:
            async with asyncio.timeout(patience(False)) as silence:
                stream.on_event = on_event
                yield
        finally:
            mention.cancel()
