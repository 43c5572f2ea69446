"""Servers as they really behave: odd schemas, structured results, and hundreds of tools."""

import json
import random
import re
import sys
from pathlib import Path

import jsonschema
import pytest
from mcp.types import CallToolResult, TextContent

from adapters.cli.doctor.tools import checks
from adapters.testing.chat import open_chat
from adapters.testing.model import ScriptedProvider, calls
from bot.features.integrations import mcp
from bot.features.integrations.schemas import AdaptedSchema
from bot.features.integrations.tool_search import ToolSearch
from bot.settings import Settings
from bot.tools.tool import Tool, strings
from bot.tools.toolbox import Toolbox
from storage.conversation.steps import ToolCall, ToolResult, blocks_in

ODD = {"odd": {"command": sys.executable, "args": [str(Path(__file__).parents[2] / "standins" / "odd_mcp_server.py")]}}


async def result_of(chat, model, tool, /, **arguments):
    model.script = [ToolCall("call", tool, arguments)]
    await chat.ask("go")
    return blocks_in(model.requests[-1].steps, ToolResult)[-1]


async def test_every_tool_of_an_odd_server_runs_and_gives_its_data(tmp_path, monkeypatch):
    monkeypatch.setattr(mcp, "START_SECONDS", 60)
    model, settings = ScriptedProvider(), Settings(home=tmp_path, semantic=False, mcp=ODD)
    async with open_chat(settings, model.models) as chat:
        results = [await result_of(chat, model, f"odd__{name}") for name in ("shelves", "bare", "garbled")]
        results.append(await result_of(chat, model, "odd__echo", filter="é"))
    assert not any(result.is_error for result in results)
    assert [result.text[:34] for result in results] == [
        'Two matched.\n{"found": ["quince"]}',
        '{"result": ["larch"]}',
        "The call ran, but its result canno",
        '{"$filter": "\\u00e9"}',
    ]
    assert sum("Count in crates." in tool.description for tool in model.requests[-1].tools) == 1
    report = await checks(settings)["MCP odd"]
    assert report.verdict == "note" and "Tools: 4" in report.text
    assert "echo was adapted: an argument was renamed; an invalid `required` was dropped" in report.text


@pytest.mark.parametrize(
    ("given", "properties", "required"),
    [
        (
            {"oneOf": [{"properties": {"by": {"const": n}}, "required": ["by"]} for n in ("id", "name")]},
            {"by": {"anyOf": [{"const": "id"}, {"const": "name"}]}},
            None,
        ),
        (
            {"allOf": [{"properties": {n: {}}, "required": [n], "additionalProperties": False} for n in "ab"]},
            {"a": {}, "b": {}},
            ["b", "a"],
        ),
        (
            {"$ref": "#/definitions/A", "definitions": {"A": {"properties": {"next": {"$ref": "#/definitions/A"}}}}},
            {"next": {}},
            None,
        ),
        (
            {"properties": {"a": {"type": "array", "nullable": True, "x-own": 1}, "b": {"$ref": "other.json#/b"}}},
            {"a": {"type": ["array", "null"], "items": {}}, "b": {}},
            None,
        ),
        (
            {"properties": {"$top": {"type": "int", "pattern": "(?<n>a)"}, "top": True}, "required": ["$top", "gone"]},
            {"top_3": {"description": "(pattern: (?<n>a))"}, "top": {}},
            ["top_3"],
        ),
    ],
)
def test_an_odd_schema_keeps_its_arguments(given, properties, required):
    expected = {"type": "object", "properties": properties} | ({"required": required} if required else {})
    assert AdaptedSchema(given).schema == expected


@pytest.mark.parametrize(("texts", "data"), [(["a\n"], {"content": "a\n"}), (["1", "2"], {"result": [1, 2]})])
def test_data_that_only_wraps_the_text_is_not_given_twice(texts, data):
    result = CallToolResult(content=[TextContent(text=text) for text in texts], structured_content=data)
    assert mcp._result_text(result) == "\n".join(texts)


def test_whatever_is_published_becomes_a_valid_plain_schema():
    rng = random.Random(1)
    keys = [
        "type",
        "properties",
        "items",
        "anyOf",
        "oneOf",
        "allOf",
        "$ref",
        "required",
        "enum",
        "pattern",
        "minimum",
        "additionalProperties",
        "$x",
        "é",
    ]
    leaves = [None, True, 3, "object", "array", "#", "#/properties", "#/allOf/0", "(", [], ["a", "a"], ["$x"]]

    def value(depth):
        if not depth or (roll := rng.random()) < 0.3:
            return rng.choice(leaves)
        if roll < 0.5:
            return [value(depth - 1) for _ in range(2)]
        return {key: value(depth - 1) for key in rng.sample(keys, 4)}

    for _ in range(200):
        schema = AdaptedSchema(value(4)).schema
        jsonschema.Draft202012Validator.check_schema(schema)
        assert schema.keys() <= {"type", "properties", "required", "additionalProperties"}
        assert all(re.fullmatch(r"[\w.-]{1,64}", name, re.ASCII) for name in schema["properties"])
        jsonschema.Draft202012Validator(schema).is_valid({"x": [1], "type": {}})


async def test_among_hundreds_of_tools_the_model_searches_and_the_rules_still_hold(tmp_path, monkeypatch):
    ran = []

    async def run(ctx, arguments):
        ran.append(arguments)
        return "it ran"

    async def serve(core):
        core.tools.present = ToolSearch({"crm": "Ids start with K."}).present
        names = [*(f"get_report_{n}" for n in range(300)), "findInvoice", "refund", "purge"]
        for name in names:
            schema = strings("id", id="Its id")
            core.tools.add_served(Tool(f"crm__{name}", "Does it. " * 9, schema, run, 9, "crm", name != "refund"))
        core.tools.add_served(Tool("clock__now", "The time.", strings(), run, 9, "clock", True))

    monkeypatch.setattr("bot.features.integrations.feature.register", serve)
    model, settings = ScriptedProvider(), Settings(home=tmp_path, semantic=False, tools_off="crm__purge")
    async with open_chat(settings, model.models) as chat:
        found = (await result_of(chat, model, "find_tools", query="look up invoices")).text
        assert json.loads(found.splitlines()[0])["name"] == "crm__findInvoice" and "Ids start with K." in found
        offered = model.requests[-1].tools[-3:]
        assert [tool.name for tool in offered] == ["clock__now", "find_tools", "call_tool"]
        assert sum(tool.tokens for tool in offered) < 500

        async def call(name, **arguments):
            return (await result_of(chat, model, "call_tool", name=f"crm__{name}", arguments=arguments)).text

        assert await call("findInvoice", id="K1") == "it ran"
        assert await call("findInvoice") == "Error: 'id' is a required property"
        assert "no tool called" in await call("purge", id="K1")
        assert (await result_of(chat, model, "crm__findInvoice")).text == "Error: 'id' is a required property"
        model.script = [
            calls("delegate_task", task="refund it"),
            ToolCall("inner", "call_tool", {"name": "crm__refund"}),
        ]
        await chat.ask("go")
        assert "no tool called" in blocks_in(model.requests[-2].steps, ToolResult)[-1].text
        assert "Not done yet" in await call("refund", id="K2") and len(ran) == 1
        await chat.press(next(post for post in chat.platform.posts.values() if "may I" in post.text), "Approve")
        assert ran[1:] == [{"id": "K2"}]


def test_tools_keep_one_order_whichever_server_answers_first():
    offers = []
    for names in (["b__0", "a__1", "a__0"], ["a__0", "b__0", "a__1"]):
        toolbox = Toolbox(Settings(), lambda channel: ScriptedProvider().models.main)
        toolbox.present = ToolSearch({}).present
        for name in names:
            toolbox.add_served(Tool(name, "word", {}, None, switch=name[0]))
        offers.append([tool.name for tool in toolbox.of("C1")])
    assert offers == [["b__0", "a__0", "a__1"]] * 2
