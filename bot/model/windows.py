"""How many tokens each model's server really takes: what it tells, and what its refusals have shown."""

import asyncio
import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import structlog

from bot.clock import Clock
from bot.model.names import LOCAL
from bot.model.provider import Model, ModelUnavailable, PromptTooLong, Request, ServerWindow, TellsWindow
from bot.text.times import DAY
from storage.database import Database
from storage.errors import StorageTrouble
from storage.model_windows import LearntWindow

log = structlog.get_logger()

SMALLEST_WINDOW = 2_048  # tokens
ASK_AGAIN_SECONDS = 600  # a server may be restarted with another window
REMEMBER_SECONDS = 7 * DAY  # a server that is enlarged says nothing, so a refusal cannot count for ever
FULL_SHARE = 0.95  # of a window


class ModelWindows:
    """Keeps each model's window. It is never larger than the one in the model's profile."""

    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock
        # Each by the model's full name.
        self._profiles: dict[str, int] = {}
        self._told: dict[str, ServerWindow] = {}
        self._learnt: dict[str, LearntWindow | None] = {}
        self._next_asking: dict[str, float] = {}
        self._asking: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def applied(self, model: Model) -> Model:
        """The model with its window as far as that is known now."""
        window = self._assumed(model)
        learnt = self._learnt.get(model.full_name)
        if learnt and learnt.assumed == window and learnt.until > self._clock.now():
            window = learnt.tokens
        if window == model.window:
            return model
        return replace(model, window=window)

    async def checked(self, model: Model) -> Model:
        """The model with its window, after asking its server if that is due."""
        name = model.full_name
        async with self._asking[name]:
            if self._clock.monotonic() >= self._next_asking.get(name, -math.inf):
                with suppress(StorageTrouble):
                    self._learnt[name] = await self._db.read.learnt_windows.of(name)
                with suppress(ModelUnavailable):  # the call that follows will say what is wrong
                    await self._ask(model)
        return self.applied(model)

    async def learn(self, model: Model, request: Request, refusal: PromptTooLong) -> None:
        """Remember the window that a refusal states. If it states none, guess one well below the request."""
        guess = max(SMALLEST_WINDOW, (request.size + request.max_tokens) * 2 // 3)
        window = refusal.window or guess
        if window >= self.applied(model).window:
            return
        log.warning("a model's window is smaller than assumed", model=model.full_name, tokens=window)
        learnt = LearntWindow(
            model=model.full_name,
            tokens=window,
            assumed=self._assumed(model),
            until=self._clock.now() + REMEMBER_SECONDS,
        )
        self._learnt[model.full_name] = learnt
        with suppress(StorageTrouble):
            async with self._db.write() as tx:
                await tx.learnt_windows.put(learnt)

    def cuts_silently(self, model: Model) -> bool:
        told = self._told.get(model.full_name)
        return bool(told and told.cuts_silently)

    def cut_window(self, model: Model, request: Request, counted: int) -> int | None:
        """The window to which the server cut this prompt with no error, going by its count, or else None."""
        told = self._told.get(model.full_name)
        if model.provider_name == LOCAL or (told and not told.cuts_silently):
            return None
        if told and FULL_SHARE * told.tokens <= counted <= told.tokens:
            return told.tokens
        # A proxy in front of such a server tells nothing, but the count falls far short.
        if not told and model.is_local and SMALLEST_WINDOW * FULL_SHARE <= counted < request.size / 2:
            return 1 << (counted - 1).bit_length()
        return None

    def _assumed(self, model: Model) -> int:
        window = self._profiles.setdefault(model.full_name, model.window)
        told = self._told.get(model.full_name)
        return min(window, told.tokens) if told else window

    async def _ask(self, model: Model) -> None:
        # The window of the model that Baton runs itself is in its profile.
        if model.provider_name != LOCAL and isinstance(model.provider, TellsWindow):
            told = await model.provider.window(model.name)
            if told:  # a busy server may not answer in time, and then its last word stands
                self._told[model.full_name] = told
        self._next_asking[model.full_name] = self._clock.monotonic() + ASK_AGAIN_SECONDS
