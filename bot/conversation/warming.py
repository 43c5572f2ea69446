"""Has a slow model read the fixed start of the prompt while nobody is waiting."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from bot.core import Core
from bot.model.provider import Request
from bot.prompt.layout import fixed_requests


@runtime_checkable
class StartsSlowly(Protocol):
    """A provider whose model runs on this machine: it may still be on its way, and it reads slowly."""

    @property
    def absence(self) -> str:
        """Why the model cannot answer now, or nothing."""

    def warm(self, requests: Sequence[Request]) -> None:
        """Have the model read these once it is ready, until a real call comes. Only the first use counts."""


async def warm_prompt(core: Core) -> None:
    """A tick task, since the tools are known only once every feature has registered."""
    model = core.model.main("")
    if isinstance(model.provider, StartsSlowly):
        has_own_helper = core.model.helper("").full_name != model.full_name
        requests = fixed_requests(model, core.tools.of(""))
        model.provider.warm([request for request in requests if not (request.shape and has_own_helper)])
