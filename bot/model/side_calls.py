"""Side calls: one question to the helper model, whose reply is JSON of a given shape."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import TypeVar

import structlog
from pydantic import BaseModel, ValidationError

from bot.clock import Clock
from bot.model.abilities import PROMPT_SHARE
from bot.model.budget import CapReached
from bot.model.calls import SHRINKS, BilledTo, ModelCaller, Oversized, Reply
from bot.model.provider import (
    Model,
    ModelFailure,
    Models,
    ModelUnavailable,
    PromptTooLong,
    Request,
    RequestRejected,
    StopReason,
    Stream,
    SystemText,
)
from bot.model.routing import ModelRouter
from bot.model.waiting import LOCAL_SECONDS, REST_SECONDS
from bot.retries import Backoff
from bot.text.strings import tokens
from storage.conversation.steps import Step, Text, user_step
from storage.errors import StorageTrouble

log = structlog.get_logger()
S = TypeVar("S", bound=BaseModel)

SIDE_CALL_SECONDS = 60
SIDE_CALL_TOKENS = 4_000
UNTIL_STORED = Backoff(longest=2)


def example_turn(text: str, reply: BaseModel) -> list[Step]:
    """A made-up question with its right reply. A small model follows these far better than a list in its prompt."""
    return [user_step(text), Step("assistant", [Text(reply.model_dump_json())])]


class SideCalls:
    """Asks helpers, and remembers which are down and which form of a request each takes."""

    def __init__(self, caller: ModelCaller, router: ModelRouter, clock: Clock) -> None:
        self._caller = caller
        self._router = router
        self._clock = clock
        # Each by the model's full name.
        self._helper_rests: dict[str, float] = {}  # when a helper that has failed is next tried
        self._first_form: dict[str, int] = {}

    async def ask(
        self, instructions: str, steps: list[Step], shape: type[S], billed_to: BilledTo, seconds: float | None
    ) -> S | None:
        request = Request([SystemText(instructions)], steps, shape=shape, max_tokens=SIDE_CALL_TOKENS, cache_seconds=0)
        request.estimate = sum(map(tokens, [instructions, request.shape_in_words, *(step.text for step in steps)]))
        try:
            models = self._router.for_call(billed_to.place.channel)
            reply = await self._reply(models, request, billed_to, seconds)
            await UNTIL_STORED.run(partial(self._caller.store, reply.call), StorageTrouble, self._clock.sleep)
            if reply.stop is StopReason.FINISHED:
                reason = Step("assistant", reply.content).text  # a model that no schema holds may wrap it in words
                return shape.model_validate_json(reason[reason.find("{") : reason.rfind("}") + 1])
        except (ModelUnavailable, ModelFailure, TimeoutError, ValidationError) as error:
            log.info("a side call failed", purpose=billed_to.purpose, cause=type(error).__name__)
        return None

    async def _reply(self, models: Models, request: Request, billed_to: BilledTo, seconds: float | None) -> Reply:
        """The helper's reply, or else its fallback's. A helper that has failed is passed over for a while."""
        name = models.helper.full_name
        fallback = models.helper_fallback
        if fallback and self._clock.monotonic() < self._helper_rests.get(name, 0):
            return await self._shaped(fallback, request, billed_to, seconds)
        try:
            return await self._shaped(models.helper, request, billed_to, seconds)
        except CapReached:
            raise
        except (ModelUnavailable, ModelFailure, TimeoutError) as error:
            is_hurried = isinstance(error, TimeoutError) and seconds is not None
            if not isinstance(error, RequestRejected) and not is_hurried:
                self._helper_rests[name] = self._clock.monotonic() + REST_SECONDS
            if not fallback or seconds is not None:
                raise
        return await self._shaped(fallback, request, billed_to, seconds)

    async def _shaped(self, model: Model, request: Request, billed_to: BilledTo, seconds: float | None) -> Reply:
        """Ask for JSON, with little reasoning. Servers refuse either in words of their own, so plainer forms follow."""
        in_words = replace(request, system=[*request.system, SystemText(request.shape_in_words)], shape=None)
        forms = [replace(request, is_simple=True), request, in_words]
        if seconds is None:
            seconds = LOCAL_SECONDS if model.is_local else SIDE_CALL_SECONDS
        async with asyncio.timeout(seconds):
            form = self._first_form.get(model.full_name, 0)
            while True:
                try:
                    reply = await self._side_call(model, forms[form], billed_to)
                except RequestRejected as rejection:
                    form += 1
                    if form == len(forms) or isinstance(rejection, PromptTooLong):
                        raise
                else:
                    self._first_form[model.full_name] = form
                    return reply

    async def _side_call(self, model: Model, request: Request, billed_to: BilledTo) -> Reply:
        """One side call. It is sent again if only the room for its reply was too large."""
        for _ in range(SHRINKS):
            model = await self._caller.windows.checked(model)
            if request.size > model.window * PROMPT_SHARE:
                break
            try:
                return await self._caller.complete(model, request, billed_to, Stream(lambda _: None))
            except Oversized as oversized:
                if oversized.is_final:
                    raise
                request = replace(request, expected=request.size + oversized.missed)
        raise Oversized(model)
