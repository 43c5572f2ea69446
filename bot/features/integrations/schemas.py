"""Rewrites a tool's schema in the part of JSON Schema that every provider takes.

One schema that a provider refuses would fail every turn. The result may allow more than the original, and the server
still checks each call.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import jsonschema

MAX_DEPTH = 8
MAX_NODES = 2_000  # references are written out, which can multiply them
_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_TYPES = "string", "number", "integer", "boolean", "object", "array", "null"
_COPIED = {
    *("type", "description", "enum", "const", "default", "required"),
    *("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"),
}
# These become words. A pattern may not compile here, or take very long, and some providers know only a few formats.
_TOLD = "pattern", "format", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"
_VALIDATOR = jsonschema.Draft202012Validator(jsonschema.Draft202012Validator.META_SCHEMA)

Schema = dict[str, Any]


@dataclass
class AdaptedSchema:
    """A tool's schema as the model gets it, and what had to change."""

    given: Any
    schema: Schema = field(init=False)
    renamed: dict[str, str] = field(default_factory=dict)  # the server's name for an argument, by the model's
    changes: set[str] = field(default_factory=set)  # those that an operator may want to know of
    _nodes: int = 0

    def __post_init__(self) -> None:
        root = self._node(self.given, ())
        if root.get("type") != "object" and "anyOf" not in root:
            self.changes.add("its arguments were not described as an object")
        properties = root.get("properties", {})
        for branch in root.get("anyOf", ()):
            self.changes.add("alternatives at the top were merged")
            for name, one in branch.get("properties", {}).items():
                properties[name] = _either(properties.get(name), one)
        names = {name: self._plain_name(name, properties) for name in properties}
        self.schema = {"type": "object", "properties": {names[name]: one for name, one in properties.items()}}
        required = [names[name] for name in root.get("required", ()) if name in names]
        if required:
            self.schema["required"] = required
        if "additionalProperties" in root:
            self.schema["additionalProperties"] = root["additionalProperties"]

    def for_server(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return {self.renamed.get(name, name): value for name, value in arguments.items()}

    def _plain_name(self, name: str, taken: Schema) -> str:
        if _NAME.fullmatch(name):
            return name
        plain = re.sub(r"[^A-Za-z0-9_.-]+", "_", name).strip("_")[:56] or "argument"
        while plain in taken or plain in self.renamed:
            plain = f"{plain[:56]}_{len(self.renamed) + len(plain)}"
        self.renamed[plain] = name
        self.changes.add("an argument was renamed")
        return plain

    def _node(self, given: Any, path: tuple[str, ...]) -> Schema:
        """Simplify one level of a schema.

        `path` has an item for each level above: the reference that led there, or nothing.
        """
        self._nodes += 1
        if not isinstance(given, dict):
            return {}
        if path.count("") > MAX_DEPTH or self._nodes > MAX_NODES:
            self.changes.add("a very large part takes any value")
            return {}
        node = self._keywords(given)
        self._add_children(node, given, (*path, ""))
        parts = [self._node(part, (*path, "")) for part in _listed(given.get("allOf"))]
        reference = given.get("$ref")
        if isinstance(reference, str):
            parts.append(self._referenced(reference, path))
        for part in parts:
            merged = part.get("properties", {}) | node.get("properties", {})
            required = list(dict.fromkeys([*part.get("required", ()), *node.get("required", ())]))
            node = part | node
            if merged:
                node["properties"] = merged
            if required:
                node["required"] = required
            if merged != part.get("properties", {}):  # one part's ban on other names would forbid the rest's
                node.pop("additionalProperties", None)
        return node

    def _keywords(self, given: Schema) -> Schema:
        node = {key: value for key, value in given.items() if key in _COPIED}
        for key in [key for key, value in node.items() if not _is_valid(key, value)]:
            self.changes.add(f"an invalid `{key}` was dropped")
            del node[key]
        if given.get("nullable") is True and node.get("type") in _TYPES[:-1]:
            node["type"] = [node["type"], "null"]
        told = [f"{key}: {given[key]}" for key in _TOLD if key in given]
        if told:
            node["description"] = f"{node.get('description', '')} ({'; '.join(told)})".strip()
        return node

    def _add_children(self, node: Schema, given: Schema, path: tuple[str, ...]) -> None:
        properties = given.get("properties")
        if isinstance(properties, dict):
            node["properties"] = {name: self._node(one, path) for name, one in properties.items()}
        branches = _listed(given.get("anyOf")) or _listed(given.get("oneOf"))
        if branches:
            node["anyOf"] = [self._node(branch, path) for branch in branches]
        others = given.get("additionalProperties")
        if isinstance(others, dict | bool) and "patternProperties" not in given:
            node["additionalProperties"] = others if isinstance(others, bool) else self._node(others, path)
        if "array" in (_listed(node.get("type")) or [node.get("type")]):  # some providers insist on `items`
            node["items"] = {} if "prefixItems" in given else self._node(given.get("items"), path)

    def _referenced(self, reference: str, path: tuple[str, ...]) -> Schema:
        target = self.given if reference == "#" or reference.startswith("#/") else None
        for step in reference.split("/")[1:]:
            steps = {str(n): item for n, item in enumerate(target)} if isinstance(target, list) else target
            key = unquote(step).replace("~1", "/").replace("~0", "~")
            target = steps.get(key) if isinstance(steps, dict) else None
        if target is None or reference in path or len(path) > MAX_DEPTH * 4:
            self.changes.add("a reference that leads elsewhere or back to itself takes any value")
            return {}
        return self._node(target, (*path, reference))


def _is_valid(key: str, value: Any) -> bool:
    # The validator is slow, so the commonest keywords do without it.
    if key == "description":
        return isinstance(value, str)
    if key == "default" or (key == "type" and value in _TYPES):
        return True
    return _VALIDATOR.is_valid({key: value}) and (key, value) != ("enum", [])


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _either(first: Schema | None, second: Schema) -> Schema:
    if first is None or json.dumps(first) == json.dumps(second):
        return second
    return {"anyOf": [*first.get("anyOf", [first]), second]}
