"""Calls to a model: answers that outlast an outage, and quick side calls that may fail. Each is capped and billed."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel

from bot.clock import Clock
from bot.model.abilities import PROMPT_SHARE, can_serve, limits_in_words
from bot.model.calls import SHRINKS, BilledTo, ModelCaller, Oversized, Reply
from bot.model.prices import price_in_words
from bot.model.provider import (
    Model,
    Models,
    Request,
    Stream,
    ThinkingRejected,
)
from bot.model.routing import ModelRouter
from bot.model.side_calls import SideCalls
from bot.model.waiting import AnswerWait, Watcher
from bot.settings import Settings
from storage.conversation.steps import Step, user_step, without_thinking
from storage.database import Database
from storage.errors import StorageTrouble

__all__ = ["BilledTo", "ModelClient", "Reply"]

S = TypeVar("S", bound=BaseModel)

SIDE_CALL_RETRIES = (600, 3_600, 6 * 3_600, 24 * 3_600)  # seconds, for work that waits for the helper to come back
SIDE_CALL_SHARE = 0.7  # of a window; the rest is for the schema and the reply


class ModelClient:
    """The only way from the core to a model."""

    def __init__(self, models: Models, db: Database, settings: Settings, clock: Clock) -> None:
        self.models = models
        self.db = db
        self.settings = settings
        self.clock = clock
        self._caller = ModelCaller(db, settings, clock)
        self.router = ModelRouter(models, db, settings, self._caller.windows)
        self._side_calls = SideCalls(self._caller, self.router, clock)
        self._outages: dict[str, float] = {}

    def main(self, channel: str) -> Model:
        return self.router.of(channel).main

    def helper(self, channel: str) -> Model:
        return self.router.of(channel).helper

    def budget(self, channel: str) -> int:
        """The most tokens in one request."""
        return min(self.settings.of(channel).context_budget, int(self.main(channel).window * PROMPT_SHARE))

    def described(self, model: Model) -> str:
        """Its name, what it cannot do, and anything unusual about its price."""
        parts = f"`{model.full_name}`.", limits_in_words(model), price_in_words(model, self.settings.prices)
        return " ".join(filter(None, parts))

    async def answer(
        self,
        request: Request,
        billed_to: BilledTo,
        watcher: Watcher,
        rebuild: Callable[[], Awaitable[Request]] | None = None,
    ) -> Reply:
        """Get a reply, from the fallback if need be.

        If the window turns out smaller than assumed, `rebuild` lays the request out for the new `budget`. What still
        does not fit loses its oldest turns, and the thread is told.
        """
        rebuilt_for = 0  # the budget
        missed = 0  # tokens by which the server counts more than was expected
        for _ in range(SHRINKS):
            budget = self.budget(billed_to.place.channel)
            if rebuild and request.size > budget and rebuilt_for != budget:
                request = await rebuild()
                rebuilt_for = budget
            try:
                return await self._answer(replace(request, expected=request.size + missed), billed_to, watcher)
            except Oversized as oversized:
                if oversized.is_final:
                    raise
                missed += oversized.missed
                last = oversized
        raise last

    async def _answer(self, request: Request, billed_to: BilledTo, watcher: Watcher) -> Reply:
        models = self.router.for_call(billed_to.place.channel)

        async def call(model: Model, stream: Stream) -> tuple[Model, Reply]:
            try:
                return model, await self._caller.complete(model, request, billed_to, stream)
            except ThinkingRejected:
                bare = replace(request, steps=without_thinking(request.steps))
                return model, replace(await self._caller.complete(model, bare, billed_to, stream), lost_thinking=True)

        fallback = models.fallback if models.fallback and can_serve(models.fallback, request) else None
        wait = AnswerWait(
            main=models.main, fallback=fallback, call=call, watcher=watcher, clock=self.clock, outages=self._outages
        )
        model, reply = await wait.run()
        if fallback and billed_to.purpose == "turn" and not reply.goes_on:
            notices = await self._fallback_notice(models.main, model, wait.lasting_cause, billed_to), reply.notice
            reply = replace(reply, notice="\n".join(filter(None, notices)))
        return reply

    def has_helper(self, channel: str = "") -> bool:
        return self.helper(channel).can("tools")

    def retry_after(self, attempt: int, channel: str = "") -> float | None:
        """How long work should wait whose side call failed, or None if it should not be tried again."""
        if self.has_helper(channel) and attempt < len(SIDE_CALL_RETRIES):
            return SIDE_CALL_RETRIES[attempt]
        return None

    def helper_room(self, channel: str) -> int:
        """The most tokens that a side call's instructions and text may take together."""
        return int(self.helper(channel).window * SIDE_CALL_SHARE)

    async def ask_helper(
        self,
        instructions: str,
        text: str,
        shape: type[S],
        billed_to: BilledTo,
        *,
        seconds: float | None = None,
        examples: Sequence[Step] = (),
    ) -> S | None:
        """Ask the helper model once, and its fallback if it fails. None means that the caller must do without.

        With `seconds`, only one model is asked, for at most that long. A text that does not fit the model's window
        is never cut: it gets None. `examples` are made-up turns that come before the text.
        """
        await self.router.refresh(billed_to.place)
        if not self.has_helper(billed_to.place.channel) or not text.strip():
            return None
        return await self._side_calls.ask(instructions, [*examples, user_step(text)], shape, billed_to, seconds)

    async def _fallback_notice(self, main: Model, answered: Model, cause: str, billed_to: BilledTo) -> str:
        """What a thread is told when another model answers than did last time."""
        stand_in = "" if answered is main else answered.full_name
        told = ""
        with suppress(StorageTrouble):
            told = await self.db.read.fallback_notices.model_in(billed_to.place)
        if told == stand_in:
            return ""
        with suppress(StorageTrouble):
            async with self.db.write() as tx:
                await tx.fallback_notices.note(billed_to.place, stand_in, self.clock.now())
        if answered is main:
            return f"_`{main.full_name}` is back._"
        notice = f"_`{main.full_name}` is unavailable, so `{stand_in}` answers until it is back._"
        if cause:
            return f"{notice} The cause: {cause}."
        return notice
