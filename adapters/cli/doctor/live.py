"""`baton doctor --live`: tries what Baton relies on against the real services, and reports no token and no text."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from typing import cast

from adapters.cli.doctor import live_model, live_platform
from adapters.cli.doctor.live_platform import PlatformTrial, TriedPlatform
from adapters.cli.doctor.result import CheckResult, Verdict, failed, note
from adapters.cli.logs import masked, secrets_of
from adapters.cli.serving import platforms_of
from adapters.models.configured import open_models
from adapters.terminal.text import inert
from bot.errors import SetupError
from bot.model.names import named_models
from bot.model.provider import (
    KeyRefused,
    Model,
    ModelFailure,
    ModelUnavailable,
    NeedsWorkspace,
    OutOfCredit,
    UnknownModel,
)
from bot.platform import Refused, Unavailable
from bot.settings import Settings
from storage.places import Place

PLATFORM_SECONDS = 60
MODEL_SECONDS = 180
LOCAL_MODEL_SECONDS = 1_200
# These stop every call alike, and say nothing about the ability that was being tried.
_BLOCKING = (KeyRefused, NeedsWorkspace, OutOfCredit, UnknownModel)

Trial = Callable[[], Awaitable[CheckResult]]


def plan_of(settings: Settings, channels: Sequence[str]) -> str:
    lines = ["The live checks will:"]
    if channels:
        lines += [
            f"- post four messages and a small file in {inert(' and '.join(channels))}, and delete them again;",
            "- listen for events meanwhile. Stop Baton first: Slack gives each event to only one listener;",
        ]
    names = named_models(settings)
    dollars = sum(live_model.most_dollars(settings, name) for name in names)
    price = f"at most ${max(dollars, 0.01):.2f}, which no cap counts" if dollars else "nothing"
    return "\n".join(
        [*lines, f"- make up to {live_model.CALLS} calls to each of {', '.join(map(str, names))}, for {price}."]
    )


async def try_live(settings: Settings, channels: Sequence[str]) -> int:
    """How many checks failed."""
    failures = 0
    secrets = secrets_of(settings)
    for results in (_platforms(settings, channels), _models(settings)):
        async for name, result in results:
            text = " ".join(inert(masked(result.text, secrets)).split())
            print(f"{result.verdict:<8}{name:<18} {text}", flush=True)
            failures += result.verdict == Verdict.FAILED
    return failures


async def _platforms(settings: Settings, channels: Sequence[str]) -> AsyncIterator[tuple[str, CheckResult]]:
    unknown = dict.fromkeys(channels)
    for platform in cast(list[TriedPlatform], platforms_of(settings)):
        title = platform.name.capitalize()
        async with AsyncExitStack() as stack:
            stack.push_async_callback(platform.close)
            places: list[Place] = []
            try:
                async with asyncio.timeout(PLATFORM_SECONDS):
                    await platform.connect()
                    for channel in channels:  # each platform may have one of this name
                        place = await live_platform.find_channel(platform, channel)
                        if place:
                            unknown.pop(channel, None)
                        if place and place not in places:
                            places.append(place)
            except Exception as error:
                yield title, _failure(error, "Mend what the checks above found.")
                continue
            if not places:
                yield title, note("Nothing was tried. Name a channel that Baton is in with --channel.")
            for place in places:
                async with PlatformTrial(platform, place) as trial:
                    for name, step, fix in trial.steps():
                        yield f"{title} {name}", await _contained(step, PLATFORM_SECONDS, fix)
    for channel in unknown:
        yield "Channel", failed(f"Baton sees no channel {channel}. Add Baton to it, or give the channel's id.")


async def _models(settings: Settings) -> AsyncIterator[tuple[str, CheckResult]]:
    async with AsyncExitStack() as stack:
        try:
            models = await stack.enter_async_context(open_models(settings))
        except SetupError as error:
            yield "Model", failed(str(error))
            return
        refusing: set[str] = set()  # providers that no other model of theirs would get past
        for choice in models.choices.values():
            model = choice.main
            if model.provider_name in refusing:
                yield "Model", note(f"{model.full_name}: Not tried, since it would fail in the same way.")
                continue
            try:
                async for name, result in _model_steps(model):
                    yield f"Model {name}", CheckResult(result.verdict, f"{model.full_name}: {result.text}")
            except _BLOCKING as error:
                remedy = "`baton init` takes a new key." if isinstance(error, KeyRefused) else ""
                yield "Model", failed(f"{model.full_name}: {_failure(error, remedy).text}")
                if not isinstance(error, UnknownModel):
                    refusing.add(model.provider_name)


async def _model_steps(model: Model) -> AsyncIterator[tuple[str, CheckResult]]:
    seconds = LOCAL_MODEL_SECONDS if model.is_local else MODEL_SECONDS
    for name, step, fix in live_model.steps(model):
        yield name, await _contained(step, seconds, fix)


async def _contained(step: Trial, seconds: float, fix: str) -> CheckResult:
    try:
        async with asyncio.timeout(seconds):
            result = await step()
    except _BLOCKING:
        raise
    except Exception as error:
        return _failure(error, fix)
    if result.verdict == Verdict.FAILED:
        return failed(f"{result.text} {fix}")
    return result


def _failure(error: Exception, fix: str) -> CheckResult:
    if isinstance(error, SetupError):
        return failed(str(error))
    if isinstance(error, Unavailable | ModelUnavailable | TimeoutError):
        return failed(
            f"{_sentence(str(error) or 'no answer came in time')} Check the network and any proxy, and try again."
        )
    if isinstance(error, Refused | ModelFailure):
        return failed(f"{_sentence(str(error))} {fix}")
    # Only its type, since its text may quote what the service sent.
    return failed(f"Baton did not understand the answer ({type(error).__name__}). Please report this line.")


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."
