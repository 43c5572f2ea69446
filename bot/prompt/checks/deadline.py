"""A check's question to the helper. People wait for it, so it gets one try and little time."""

from collections.abc import Sequence
from typing import TypeVar

from pydantic import BaseModel

from bot.model.client import BilledTo, ModelClient
from storage.conversation.steps import Step

S = TypeVar("S", bound=BaseModel)

HOSTED_SECONDS = 6
LOCAL_SECONDS = 60  # a CPU reads some 20 tokens a second


async def ask_briefly(
    model: ModelClient, instructions: str, text: str, shape: type[S], billed_to: BilledTo, examples: Sequence[Step] = ()
) -> S | None:
    """The helper's answer, or None if it gave none in time."""
    await model.router.refresh(billed_to.place)
    seconds = LOCAL_SECONDS if model.helper(billed_to.place.channel).is_local else HOSTED_SECONDS
    return await model.ask_helper(instructions, text, shape, billed_to, seconds=seconds, examples=examples)
