"""Gives a tool call's arguments the types of its schema. Servers parse calls out of text, and often leave them text."""

import json
from dataclasses import replace
from typing import Any

from bot.model.provider import ToolSpec
from storage.conversation.steps import Block, ToolCall

_Schema = dict[str, Any]
_KINDS = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
    type(None): "null",
}
MOST_DEPTH = 16


def with_typed_calls(content: list[Block], tools: list[ToolSpec]) -> list[Block]:
    """A reply in which each call's arguments are typed."""
    schemas = {tool.name: tool.schema for tool in tools}
    typed: list[Block] = []
    for block in content:
        if isinstance(block, ToolCall) and block.name in schemas:
            typed.append(replace(block, arguments=typed_arguments(block.arguments, schemas[block.name])))
        else:
            typed.append(block)
    return typed


def typed_arguments(arguments: dict[str, Any], schema: _Schema) -> dict[str, Any]:
    """Convert what has the wrong type and plainly means a value of the right one. All else stays, for validation."""
    typed: dict[str, Any] = _typed(arguments, schema, schema, MOST_DEPTH)
    return typed


def _typed(value: Any, schema: Any, root: _Schema, depth: int) -> Any:
    choices = _choices(schema, root, depth)
    kinds = _kinds_of(choices)
    if kinds and not _fits(value, kinds):
        value = _converted(value, kinds)
    if isinstance(value, list):
        items = [choice["items"] for choice in choices if "items" in choice]
        return [_typed(item, {"anyOf": items}, root, depth - 1) for item in value]
    if not isinstance(value, dict):
        return value
    typed = {}
    for name, given in value.items():
        wanted = {"anyOf": [each["properties"][name] for each in choices if name in each.get("properties", ())]}
        allowed = _kinds_of(_choices(wanted, root, depth))
        is_left_out = given in (None, "null") and allowed and not _fits(given, allowed) and "null" not in allowed
        if not is_left_out or any(name in choice.get("required", ()) for choice in choices):
            typed[name] = _typed(given, wanted, root, depth - 1)
    return typed


def _choices(schema: Any, root: _Schema, depth: int) -> list[_Schema]:
    """The plain schemas of which a value may fit any."""
    if not isinstance(schema, dict) or depth <= 0:
        return [{}]
    if "$ref" in schema:
        target: Any = root
        for key in str(schema["$ref"]).split("/")[1:]:
            target = target.get(key) if isinstance(target, dict) else None
        return _choices(target, root, depth - 4)  # few steps, since references may go round in circles
    options = schema.get("anyOf") or schema.get("oneOf")
    if options and "type" not in schema:
        return [choice for option in options for choice in _choices(option, root, depth - 1)]
    return [schema]


def _kinds_of(choices: list[_Schema]) -> set[str]:
    """The JSON types that are allowed. Empty if any is."""
    kinds: set[str] = set()
    for choice in choices:
        kind = choice.get("type") or [_KINDS[type(member)] for member in choice.get("enum", ())]
        if not kind:
            return set()
        kinds.update([kind] if isinstance(kind, str) else kind)
    return kinds


def _fits(value: Any, kinds: set[str]) -> bool:
    kind = _KINDS[type(value)]
    return kind in kinds or (kind == "integer" and "number" in kinds)


def _converted(value: Any, kinds: set[str]) -> Any:
    if isinstance(value, str):
        text = value.strip()
        try:
            parsed = json.loads(text.lower() if text in ("True", "False") else text)
            json.dumps(parsed, ensure_ascii=False, allow_nan=False).encode()  # or it could not be stored
        except (ValueError, RecursionError):
            return value
        return parsed if _fits(parsed, kinds) else value
    if isinstance(value, float) and value.is_integer() and "integer" in kinds:
        return int(value)
    if type(value) is int and "string" in kinds:  # not a float: 1.10 has lost a digit by now
        return str(value)
    return value
