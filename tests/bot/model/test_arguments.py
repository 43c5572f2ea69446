"""A call's arguments get the types of its schema."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.model.arguments import typed_arguments

SCHEMA = {
    "type": "object",
    "required": ["word"],
    "properties": {
        "word": {"type": "string"},
        "region": {"type": "string"},
        "limit": {"type": "integer"},
        "exact": {"anyOf": [{"type": "boolean"}, {"type": "null"}]},
        "code": {"type": ["string", "integer"]},
        "rows": {"type": "array", "items": {"$ref": "#/$defs/Row"}},
    },
    "$defs": {"Row": {"type": "object", "properties": {"price": {"type": "number"}, "next": {"$ref": "#/$defs/Row"}}}},
}
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from(["5", "0450", "null", "[1]", "true", "NaN", "1e999", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["price", "next"]), inner),
    max_leaves=5,
)


@pytest.mark.parametrize(
    ("loose", "typed"),
    [
        ({"word": "0450", "limit": "5", "code": "7"}, {"word": "0450", "limit": 5, "code": "7"}),
        ({"word": 450, "limit": 5.0, "exact": "True"}, {"word": "450", "limit": 5, "exact": True}),
        ({"word": "null", "region": None, "limit": "null", "exact": None}, {"word": "null", "exact": None}),
        ({"rows": '[{"price": "1.5", "next": {"price": "2"}}]'}, {"rows": [{"price": 1.5, "next": {"price": 2}}]}),
        ({"word": None, "limit": "five", "other": "5"}, {"word": None, "limit": "five", "other": "5"}),
    ],
)
def test_arguments_are_typed(loose, typed):
    assert json.dumps(typed_arguments(loose, SCHEMA)) == json.dumps(typed)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.dictionaries(st.sampled_from(list(SCHEMA["properties"])), VALUES))
def test_typing_twice_changes_nothing_and_text_stays_text(arguments):
    typed = typed_arguments(arguments, SCHEMA)
    assert json.dumps(typed_arguments(typed, SCHEMA), allow_nan=False) == json.dumps(typed)
    assert not isinstance(arguments.get("word"), str) or typed["word"] == arguments["word"]
