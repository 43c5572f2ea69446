"""A command's arguments: taken from its handler's signature, and read from what was typed."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

from bot.errors import SetupError

_NUMBER = r"#?[0-9]{1,15}"
_WORD_END = r"[.:?!]?(?=\s|\Z)"


@dataclass(frozen=True)
class Typed:
    """How an argument is typed, where its type does not tell. It goes in `Annotated`."""

    label: str = ""  # in help. By default the argument's name, in capitals
    pattern: str = ""  # its first group is the value
    keeps_mentions: bool = False  # `<@id>` is not turned into a name


Word = Annotated[str, Typed(pattern=r"(\S+)")]


@dataclass(frozen=True, kw_only=True)
class Argument:
    """One parameter of a handler: a number, several numbers, one of a few words, or text."""

    name: str
    kind: Any
    label: str
    pattern: re.Pattern[str]
    is_required: bool
    keeps_mentions: bool

    @property
    def usage(self) -> str:
        return self.label if self.is_required else f"[{self.label}]"

    def convert(self, typed: str) -> Any:
        if self.kind is int:
            return int(typed.lstrip("#"))
        if self.kind == list[int]:
            return [int(digits) for digits in re.findall("[0-9]+", typed)]
        if get_origin(self.kind) is Literal:
            return typed.lower()
        return typed.strip()


def arguments_of(handler: Callable[..., Any]) -> tuple[Argument, ...]:
    """The parameters that follow `call` in a handler's signature."""
    parameters = list(inspect.signature(handler, eval_str=True).parameters.values())
    first = 2 if parameters[0].name == "self" else 1
    return tuple(_argument(parameter) for parameter in parameters[first:])


def _argument(parameter: inspect.Parameter) -> Argument:
    kind = parameter.annotation
    typed = Typed()
    if get_origin(kind) is Annotated:
        kind, typed = get_args(kind)
    label = parameter.name.upper()
    if kind is int:
        pattern = f"({_NUMBER}){_WORD_END}"
    elif kind == list[int]:
        pattern = f"({_NUMBER}(?:(?:,? and |[, ]++){_NUMBER})*+){_WORD_END}"
    elif get_origin(kind) is Literal:
        words = [word for word in get_args(kind) if word]
        label = "|".join(words)
        pattern = f"({'|'.join(map(re.escape, words))}){_WORD_END}"
    elif kind is str:
        pattern = "(.+)"
    else:
        raise SetupError(f"A command's argument `{parameter.name}` must be a str, an int, a list[int] or a Literal.")
    return Argument(
        name=parameter.name,
        kind=kind,
        label=typed.label or label,
        pattern=re.compile(typed.pattern or pattern, re.DOTALL | re.IGNORECASE),
        is_required=parameter.default is inspect.Parameter.empty,
        keeps_mentions=typed.keeps_mentions,
    )


def read_arguments(arguments: Sequence[Argument], text: str) -> dict[str, Any] | None:
    """The values in a text by name, or None unless all of it fits the arguments."""
    values = {}
    for argument in arguments:
        match = argument.pattern.match(text)
        if match:
            values[argument.name] = argument.convert(match[1])
            text = text[match.end() :].lstrip()
        elif argument.is_required:
            return None
    return None if text else values
