"""What passes between Baton and a model, in a form that belongs to no provider. Turns and subtasks store these."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from storage.credentials import masked


@dataclass(frozen=True, slots=True)
class Opaque:
    """A block as its provider wrote it. Only that provider reads it, and every other one leaves it out."""

    provider: str
    data: dict[str, Any]
    tokens: int = 0  # what it costs in a request, by estimate


@dataclass(frozen=True, slots=True)
class Citation:
    """A web page, or a page of a PDF, that a passage rests on."""

    url: str = ""
    page: int = 0


@dataclass(frozen=True, slots=True)
class Text:
    """Words, by a person or by the model."""

    text: str
    citations: tuple[Citation, ...] = ()
    opaque: Opaque | None = None  # the citations, which their provider wants back
    kind: Literal["text"] = "text"


@dataclass(frozen=True, slots=True)
class Media:
    """An image or a PDF in a request."""

    media_type: str
    base64: str = field(repr=False)
    tokens: int
    citable: bool = False
    kind: Literal["media"] = "media"
    text: str = field(default="", repr=False)  # a PDF's words, for a model that cannot see it


@dataclass(frozen=True, slots=True)
class Thinking:
    """The model's hidden reasoning. It is valid only while everything before it stays the same."""

    opaque: Opaque
    kind: Literal["thinking"] = "thinking"


@dataclass(frozen=True, slots=True)
class ToolCall:
    """The model asks Baton to run a tool."""

    id: str
    name: str
    arguments: dict[str, Any]
    kind: Literal["call"] = "call"
    is_broken: bool = False  # what the model wrote as arguments was no JSON object


@dataclass(frozen=True, slots=True)
class ToolResult:
    """Baton's answer to a `ToolCall`."""

    call_id: str
    text: str
    is_error: bool = False
    interrupted: bool = False  # its turn broke off, which is no fault of the tool
    kind: Literal["result"] = "result"

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", masked(self.text))


@dataclass(frozen=True, slots=True)
class HostedCall:
    """The model used a tool that its provider runs, such as web search."""

    name: str
    arguments: dict[str, Any]
    opaque: Opaque
    kind: Literal["hosted call"] = "hosted call"


@dataclass(frozen=True, slots=True)
class HostedResult:
    """What came of a `HostedCall`."""

    gist: str  # for a person who reads the trail
    opaque: Opaque
    error: str = ""
    files: tuple[str, ...] = ()  # the provider's ids of the files that code made
    kind: Literal["hosted result"] = "hosted result"


Block = Text | Media | Thinking | ToolCall | ToolResult | HostedCall | HostedResult
B = TypeVar("B", bound=Block)


@dataclass(slots=True)
class Step:
    """One message of a request: the model's, or what it was told."""

    role: Literal["user", "assistant"]
    content: list[Annotated[Block, Field(discriminator="kind")]]

    @property
    def text(self) -> str:
        return "".join(block.text for block in self.content if isinstance(block, Text))


def user_step(text: str) -> Step:
    return Step("user", [Text(text)])


def blocks_in(steps: Iterable[Step], kind: type[B]) -> list[B]:
    return [block for step in steps for block in step.content if isinstance(block, kind)]


def unanswered(steps: list[Step]) -> list[ToolCall]:
    return blocks_in(steps[-1:], ToolCall)


def without_thinking(steps: Iterable[Step]) -> list[Step]:
    kept = (Step(step.role, [block for block in step.content if not isinstance(block, Thinking)]) for step in steps)
    return [step for step in kept if step.content]


def without_credentials(steps: Iterable[Step]) -> list[Step]:
    """The steps with credentials masked in the model's words. An earlier release let it read and repeat them."""
    return [Step(step.role, [_masked_block(block) for block in step.content]) for step in steps]


def _masked_block(block: Block) -> Block:
    if isinstance(block, Text) and masked(block.text) != block.text:
        return Text(masked(block.text))
    if isinstance(block, ToolCall):
        return replace(block, arguments=masked_arguments(block.arguments))
    return block


def masked_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """A tool call's arguments with credentials masked, at any depth."""
    return {name: _masked_value(value) for name, value in arguments.items()}


def _masked_value(value: object) -> object:
    if isinstance(value, dict):
        return masked_arguments(value)
    if isinstance(value, list):
        return [_masked_value(item) for item in value]
    return masked(value) if isinstance(value, str) else value
