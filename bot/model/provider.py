"""The protocol between the core and a provider of models."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import Any, Protocol, runtime_checkable

from pydantic import BaseModel

from bot.settings import Ability
from bot.text.strings import tokens
from storage.conversation.steps import Block, Step

LARGEST_SMALL_MODEL = 4  # billions of parameters


class ModelFailure(Exception):
    """No answer will come. Its text finishes the sentence "I couldn't answer: ..."."""


class RequestRejected(ModelFailure):
    """The provider will not take the request as it stands."""

    def __init__(self, reason: str, about_media: bool = False) -> None:
        super().__init__(reason)
        self.about_media = about_media  # it blames an image or a PDF


class ThinkingRejected(RequestRejected):
    """The provider will not take back a thinking block of the request."""


class PromptTooLong(RequestRejected):
    """The request does not fit the model's window."""

    def __init__(self, reason: str, window: int | None = None, counted: int | None = None) -> None:
        super().__init__(reason)
        self.window = window  # in tokens, if the server says
        self.counted = counted  # the prompt's tokens, if the server says


class CannotServe(ModelFailure):
    """This model will answer no request. Waiting will not help, but another model may."""


class OutOfCredit(CannotServe):
    """The account cannot pay."""


class KeyRefused(ModelFailure):
    """The provider does not accept the credentials."""


class NeedsWorkspace(ModelFailure):
    """The key can act in several Anthropic workspaces, and no valid one is named."""


class UnknownModel(CannotServe):
    """The provider has no model of that name, or has retired it, or its address is wrong."""


class ModelUnavailable(Exception):
    """The provider is busy or out of reach, or its stream broke off. Another try may work."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


@dataclass(frozen=True, slots=True)
class SystemText:
    """One part of the system prompt."""

    text: str
    is_stable: bool = False  # other requests begin the same way up to here, so it is worth caching


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """A tool, as the model is told of it."""

    name: str
    description: str
    schema: dict[str, Any]

    @property
    def tokens(self) -> int:
        return tokens(json.dumps([self.name, self.description, self.schema], ensure_ascii=False)) + 15


@dataclass(frozen=True, slots=True)
class WebAccess:
    """How much of the provider's own web search and fetch one request may use."""

    searches: int
    fetches: int
    page_tokens: int


@dataclass(slots=True)
class Request:
    """Everything that a model is given for one reply."""

    system: list[SystemText]
    steps: list[Step]
    tools: list[ToolSpec] = field(default_factory=list)
    web: WebAccess | None = None
    sandbox: str | None = None  # lets it run code at the provider: in a new sandbox if empty, or else in this one
    shape: type[BaseModel] | None = None  # the reply must be JSON of this shape
    max_tokens: int = 16_000
    stop_at: tuple[str, ...] = ()
    cache_seconds: int = 300  # how long the same prompt is likely to be wanted again; 0 for never
    estimate: int = 0  # its tokens, if they have been worked out
    uploads: tuple[str, ...] = ()  # the provider's ids of the files that the sandbox starts with
    expected: int = 0  # the estimate as corrected by the provider's counts of this thread, if there are any
    is_simple: bool = False  # it needs little reasoning

    @property
    def size(self) -> int:
        """The best guess at its tokens."""
        return self.expected or self.estimate

    @property
    def shape_in_words(self) -> str:
        """The schema as an instruction, for a model that is not shown it or not held to it."""
        if self.shape:
            return f"Reply with only a JSON object that fits this schema:\n{_schema_text(self.shape)}"
        return ""


@lru_cache(maxsize=64)  # pydantic works a schema out anew each time, and every answer needs two
def _schema_text(shape: type[BaseModel]) -> str:
    return json.dumps(shape.model_json_schema(), ensure_ascii=False, separators=(",", ":"))


class StopReason(StrEnum):
    """Why a model ended its reply."""

    FINISHED = "finished"
    WANTS_TOOLS = "wants tools"
    PAUSED = "paused"  # in the middle of the provider's own tools; the same steps go on
    OUT_OF_ROOM = "out of room"
    REFUSED = "refused"
    INVALID = "invalid"  # it broke its schema, so nothing in it may be used


@dataclass(frozen=True, slots=True)
class Usage:
    """What one call used, in tokens and searches."""

    fresh: int = 0
    cache_writes: int = 0
    cache_reads: int = 0
    output: int = 0
    hour_writes: int = 0  # those of the cache writes that last an hour
    searches: int = 0
    dollars: float = 0  # the server's own figure, if it gives one


@dataclass(frozen=True, slots=True)
class Completion:
    """A model's whole reply."""

    content: list[Block]
    stop: StopReason
    sandbox: str = ""  # where its code ran


@dataclass(slots=True)
class Stream:
    """A reply while it arrives. The provider keeps it up to date, so that one that breaks off is still billed."""

    on_text: Callable[[str], None]
    text: str = ""
    usage: Usage | None = None  # None until the provider has begun to charge
    # Called with each sign of life: True if silence may follow, as it does while a model thinks.
    on_event: Callable[[bool], None] = lambda _: None

    def add(self, text: str) -> None:
        self.show(self.text + text)

    def show(self, text: str) -> None:
        """Replace the text so far, as when its start turns out to have been reasoning."""
        self.text = text
        self.on_event(False)
        self.on_text(self.text)


class Provider(Protocol):
    """A service or a server that runs models."""

    async def complete(self, model: str, request: Request, stream: Stream) -> Completion:
        """Try once. Raises `ModelUnavailable` or `ModelFailure`."""

    async def aclose(self) -> None: ...


@dataclass(frozen=True, slots=True)
class SandboxFile:
    """A file that code made in the provider's sandbox."""

    name: str
    media_type: str
    data: bytes | None  # None if it is too large


@runtime_checkable
class HostsFiles(Protocol):
    """A provider that reads PDFs and runs code itself."""

    async def count(self, model: str, request: Request) -> int | None:
        """A request's tokens, for what cannot be estimated here. None if it gives no count."""

    async def download(self, file_id: str, limit: int) -> SandboxFile | None:
        """Fetch a file that code made. None if it cannot be had. `limit` is in bytes."""

    async def upload(self, name: str, media_type: str, data: bytes) -> str | None:
        """The file's id, or None if it was not taken."""


@dataclass(frozen=True, slots=True)
class ServerWindow:
    """What a server says of a model's window."""

    tokens: int
    cuts_silently: bool = False  # it shortens a longer prompt, and reports no error


@runtime_checkable
class TellsWindow(Protocol):
    """A provider that can ask its server for a model's window."""

    async def window(self, model: str) -> ServerWindow | None:
        """None if the server does not tell. Raises `ModelUnavailable` if it cannot be asked now."""


@runtime_checkable
class LearnsLimits(Protocol):
    """A provider that finds out from its server's replies whether it has web search and a sandbox."""

    def lacks(self, model: str) -> frozenset[Ability]:
        """Which of `web` and `code` the model cannot do, as far as is known now."""


@dataclass(frozen=True, slots=True)
class Model:
    """One model of one provider, and all that Baton knows about it. Ask `can` for what it is able to do."""

    provider: Provider
    name: str
    window: int = 200_000  # tokens
    capable: bool = True  # False for a model that can only talk: it calls no tools and keeps to no schema
    provider_name: str = "anthropic"
    cannot: frozenset[Ability] = frozenset()
    is_local: bool = False  # on the team's own machines: it may be slow, and is free unless it is given a price
    size: float | None = None  # billions of parameters, if that is known
    address: str = ""  # its server's, by which its price is looked up

    @property
    def full_name(self) -> str:
        """Its name as the settings write it."""
        if self.provider_name == "anthropic":
            return self.name
        return f"{self.provider_name}/{self.name}"

    @property
    def is_small(self) -> bool:
        """Whether it needs the plain prompt with examples. A model of unknown size does not."""
        return self.size is not None and self.size <= LARGEST_SMALL_MODEL

    def can(self, ability: Ability) -> bool:
        if not self.capable or ability in self.cannot:
            return False
        if ability in ("web", "code") and isinstance(self.provider, LearnsLimits):
            return ability not in self.provider.lacks(self.name)
        return True


@dataclass(frozen=True, slots=True)
class Models:
    """The model that answers, and the one that writes summaries and makes other small judgements."""

    main: Model
    helper: Model
    fallback: Model | None = None  # answers while `main` cannot
    choices: Mapping[str, "Models"] = field(default_factory=dict)  # what an admin may pick instead, by full name
    channels: Mapping[tuple[str | None, ...], "Models"] = field(default_factory=dict)  # by `names.named_in`

    @property
    def helper_fallback(self) -> Model | None:
        """The model that makes side calls while the helper cannot. It takes nothing off the team's own machines."""
        fallback = self.fallback
        if not fallback or fallback.full_name == self.helper.full_name or not fallback.can("tools"):
            return None
        if (self.main.is_local or self.helper.is_local) and not fallback.is_local:
            return None
        return fallback
