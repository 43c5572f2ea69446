"""The live checks of a model. They are paid for, and nothing that the model writes is shown."""

import base64
import io
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from PIL import Image
from pydantic import BaseModel, ValidationError

from adapters.cli.doctor.result import CheckResult, failed, fine, note
from adapters.models.trial import try_tool_call
from bot.model.names import ModelName, provider_settings
from bot.model.prices import hosted_cost
from bot.model.profile import is_local
from bot.model.provider import Model, Request, Stream, SystemText, Usage
from bot.runtime.outbox import new_key
from bot.settings import Ability, Settings
from storage.conversation.steps import Media, Step, Text, user_step

CALLS = 5
_MOST_OUTPUT = 2_000  # tokens in each call, thinking included
_MOST_INPUT = 20_000  # tokens in all of them
_NOTES = 600  # lines, to pass the 4,096 tokens below which some models cache nothing


class Sum(BaseModel):
    """The answer to a sum."""

    total: int


def most_dollars(settings: Settings, name: ModelName) -> float:
    """The most that the live checks of one model can cost."""
    if is_local(settings, name):
        return 0
    most = Usage(cache_writes=_MOST_INPUT, output=CALLS * _MOST_OUTPUT)
    return hosted_cost(name, provider_settings(settings, name.provider).url or "", most, settings.prices)


def steps(model: Model) -> Iterator[tuple[str, Callable[[], Awaitable[CheckResult]], str]]:
    """Each with its name, and what to do if it fails."""
    trials: list[tuple[str, Ability | None, Callable[[Model], Awaitable[CheckResult]]]] = [
        ("tool call", "tools", _tool_call),
        ("schema", "schemas", _schema),
        ("cache", None, _cache),
        ("image", "images", _image),
    ]
    for name, ability, trial in trials:
        fix = "Check that no gateway on the way drops `cache_control`."
        if ability:
            fix = f'Pick another model, or add "{ability}" to `cannot` under [providers.{model.provider_name}].'
        is_able = not ability or model.can(ability)
        yield name, partial(trial if is_able else _unable, model), fix


async def _unable(model: Model) -> CheckResult:
    return note("Not tried, since Baton does not ask this of it.")


async def _tool_call(model: Model) -> CheckResult:
    if await try_tool_call(model):
        return fine("It called a tool.")
    return failed("It called no tool when told to.")


async def _schema(model: Model) -> CheckResult:
    request = Request([SystemText("You add numbers.")], [user_step("What is 20 + 22?")], shape=Sum, cache_seconds=0)
    try:
        Sum.model_validate_json((await _ask(model, request))[0])
    except ValidationError:
        return failed("Its reply did not fit the schema.")
    return fine("Its reply fitted a schema.")


async def _cache(model: Model) -> CheckResult:
    if model.is_local:
        return note("Not tried, since it runs on your own machines.")
    # The key keeps an earlier run's cache out of it.
    notes = "\n".join([new_key(), *(f"Shelf {number} holds {number * 7} boxes." for number in range(_NOTES))])
    for _ in range(2):
        _, stream = await _ask(model, Request([SystemText(notes, is_stable=True)], [user_step("Reply with OK.")]))
    if stream.usage and stream.usage.cache_reads:
        return fine(f"A repeated prompt read {stream.usage.cache_reads:,} tokens from the cache.")
    missed = "A repeated prompt read nothing from the cache, so long threads will cost several times more."
    return failed(missed) if "claude" in model.name else note(missed)  # other providers promise no hit


async def _image(model: Model) -> CheckResult:
    picture = io.BytesIO()
    Image.new("RGB", (200, 200), "blue").save(picture, "PNG")
    image = Media("image/png", base64.b64encode(picture.getvalue()).decode(), 100)
    asked = Step("user", [image, Text("What colour is this picture? Reply with one English word.")])
    reply, _ = await _ask(model, Request([SystemText("You describe pictures.")], [asked], cache_seconds=0))
    if "blue" in reply.lower():
        return fine("It saw an image.")
    return failed("It did not name the colour of an image.")


async def _ask(model: Model, request: Request) -> tuple[str, Stream]:
    request.max_tokens = _MOST_OUTPUT
    stream = Stream(lambda _: None)
    reply = await model.provider.complete(model.name, request, stream)
    return Step("assistant", reply.content).text, stream
