"""One call to one model: fitted to its window, checked against the caps, and billed."""

import math
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial

from bot.clock import Clock
from bot.model.abilities import PROMPT_SHARE, fit_to_model
from bot.model.arguments import with_typed_calls
from bot.model.budget import Allowance, CapGuard, CapUsage
from bot.model.causes import log_failure
from bot.model.prices import cost, is_free
from bot.model.provider import (
    Model,
    ModelFailure,
    ModelUnavailable,
    PromptTooLong,
    Request,
    StopReason,
    Stream,
    Usage,
)
from bot.model.windows import ModelWindows
from bot.settings import Settings
from bot.text.strings import tokens
from storage.conversation.steps import Block, HostedCall, Media, ToolCall, blocks_in
from storage.database import Database
from storage.errors import StorageTrouble
from storage.places import Place
from storage.usage import ModelCall

SHRINKS = 6  # of a request that a server finds too long. A refusal costs nothing
UNDERCOUNT = 1.25  # by which a refused prompt is taken to be larger, if the server gives no count
HOPELESS_SHARE = 1.5  # of a window: no estimate errs so high
USUAL_REPLY = 1_000  # tokens, for guessing what a call will cost
SIZE_STEP = 500  # tokens. That guess is rounded up to it, so that its price is seldom worked out anew
CUT_PROMPT = "_The model has room for only the latest part of this thread._"


@dataclass(frozen=True, slots=True)
class BilledTo:
    """Whom a call is for, and what for."""

    place: Place
    person: str
    purpose: str


@dataclass(frozen=True, slots=True)
class Reply:
    """A completion with its bill."""

    content: list[Block]
    stop: StopReason
    sandbox: str
    call: ModelCall  # the caller stores it, by passing it to the commit that holds what it makes of the reply
    caps: list[CapUsage]  # before this call
    notice: str = ""  # for the thread, such as that a fallback model answered
    lost_thinking: bool = False  # the request's thinking was refused, so later ones should leave it out

    @property
    def goes_on(self) -> bool:
        is_calling = any(isinstance(block, ToolCall | HostedCall) for block in self.content)
        return is_calling and self.stop in (StopReason.WANTS_TOOLS, StopReason.PAUSED)


class Oversized(PromptTooLong):
    """A request did not fit its model. Unless that `is_final`, another try may fit."""

    def __init__(self, model: Model, missed: int = 0, is_final: bool = False) -> None:
        super().__init__(
            f"this is too long for `{model.full_name}`, which holds {model.window:,} tokens. "
            "Send less at once, or ask whoever runs Baton for a larger window",
            model.window,
        )
        self.missed = missed  # tokens by which the request is larger than it seemed
        self.is_final = is_final


class ModelCaller:
    """Makes single calls. Whether to try again, and with which model, is for its caller to decide."""

    def __init__(self, db: Database, settings: Settings, clock: Clock) -> None:
        self.windows = ModelWindows(db, clock)
        self._db = db
        self._prices = settings.prices
        self._clock = clock
        self._caps = CapGuard(db, settings, clock)

    async def complete(self, assumed: Model, whole: Request, billed_to: BilledTo, stream: Stream) -> Reply:
        """One call that fits the model's window. Raises `Oversized` if the request must be made smaller first."""
        model = await self.windows.checked(assumed)
        if model.window < assumed.window and whole.size > model.window * PROMPT_SHARE:
            raise Oversized(model)
        request = fit_to_model(whole, model)
        if self.windows.cuts_silently(model) and request.size > model.window * HOPELESS_SHARE:
            raise Oversized(model, is_final=True)
        try:
            reply = await self._billed(model, request, billed_to, stream)
        except PromptTooLong as refusal:
            await self.windows.learn(model, request, refusal)
            smaller = self.windows.applied(model)
            if smaller.window < model.window:
                raise Oversized(smaller) from refusal
            # The window was known, so the estimate was too low.
            missed = max((refusal.counted or 0) - request.size, 0) or int(request.size * (UNDERCOUNT - 1))
            retry = fit_to_model(replace(whole, expected=whole.size + missed), model)
            if retry == replace(request, expected=retry.expected) and len(request.steps) == 1:
                raise Oversized(model, is_final=True) from refusal
            raise Oversized(model, missed=missed) from refusal
        if len(request.steps) < len(whole.steps):
            return replace(reply, notice=CUT_PROMPT)
        return reply

    async def _billed(self, model: Model, request: Request, billed_to: BilledTo, stream: Stream) -> Reply:
        """Call the provider within the caps. A failure is logged, and billed if it was paid for."""
        rough_size = math.ceil(request.size / SIZE_STEP) * SIZE_STEP
        expected = cost(model, Usage(fresh=rough_size, output=USUAL_REPLY), self._prices)
        async with (
            nullcontext(Allowance([], 0))
            if is_free(model, self._prices)
            else self._caps.allowing(billed_to.place, billed_to.person, expected, partial(stream.on_event, True))
        ) as allowance:
            try:
                done = await model.provider.complete(model.name, request, stream)
                call = self._bill(model, billed_to, stream.usage or Usage())
                cut_to = self.windows.cut_window(model, request, call.input_tokens)
                if cut_to and not blocks_in(request.steps, Media):  # their tokens are hard to guess
                    raise PromptTooLong("the model's server cut the prompt", cut_to)
            except BaseException as error:
                if isinstance(error, ModelFailure | ModelUnavailable):
                    log_failure(model, request, billed_to.purpose, error)
                if stream.usage:  # what was stopped or cut off is billed all the same
                    used = replace(stream.usage, output=max(stream.usage.output, tokens(stream.text)))
                    call = self._bill(model, billed_to, used)
                    allowance.spent = call.dollars
                    with suppress(StorageTrouble):
                        await self.store(call)
                raise
            allowance.spent = call.dollars
        content = with_typed_calls(done.content, request.tools)
        return Reply(content=content, stop=done.stop, sandbox=done.sandbox, call=call, caps=allowance.caps)

    async def store(self, call: ModelCall) -> None:
        async with self._db.write() as tx:
            await tx.calls.add(call)

    def _bill(self, model: Model, billed_to: BilledTo, used: Usage) -> ModelCall:
        return ModelCall(
            *billed_to.place.parts,
            person=billed_to.person,
            purpose=billed_to.purpose,
            model=model.full_name,
            time=self._clock.now(),
            fresh_tokens=used.fresh,
            cache_writes=used.cache_writes,
            cache_reads=used.cache_reads,
            output_tokens=used.output,
            dollars=cost(model, used, self._prices),
        )
