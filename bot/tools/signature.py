"""A typed function as a tool's schema and description."""

import inspect
from collections.abc import Callable, Collection
from typing import Any

import docstring_parser
from pydantic import BaseModel, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from bot.errors import SetupError, UsageError


class Signature:
    """The arguments of a function, described by its annotations and its docstring."""

    def __init__(self, function: Callable[..., Any], names: Collection[str]) -> None:
        docstring = docstring_parser.parse(inspect.getdoc(function) or "")
        self.description = (docstring.description or "").strip()
        descriptions = {parameter.arg_name: parameter.description for parameter in docstring.params}
        fields: dict[str, Any] = {}
        for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
            if name not in names:
                continue
            if parameter.annotation is inspect.Parameter.empty:
                raise SetupError(f"The argument `{name}` of {function.__name__} needs a type annotation.")
            default = ... if parameter.default is inspect.Parameter.empty else parameter.default
            fields[name] = parameter.annotation, Field(default, description=descriptions.get(name))
        self._model: type[BaseModel] = create_model(function.__name__, **fields)

    @property
    def schema(self) -> dict[str, Any]:
        schema = self._model.model_json_schema(schema_generator=_WithoutTitles)
        del schema["title"]
        return schema

    def values(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The model's arguments as the function's types."""
        try:
            return dict(self._model.model_validate(arguments))
        except ValidationError as error:
            first = error.errors()[0]
            raise UsageError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None


class _WithoutTitles(GenerateJsonSchema):
    """A title only repeats an argument's name, and every request would pay for it."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False
