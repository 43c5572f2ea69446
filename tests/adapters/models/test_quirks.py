"""What particular servers do, each as their documents or their users describe it."""

import json
import random
from itertools import pairwise

import pytest
from aiohttp import web

from bot.model.provider import ModelUnavailable, RequestRejected, ThinkingRejected, Usage, WebAccess
from storage.conversation.steps import Step, ToolCall, ToolResult, blocks_in, user_step
from tests.adapters.models.test_contract import TOOL, served
from tests.standins.chat_completions import calling, chunk, refusal, saying
from tests.standins.model import error
from tests.standins.responses import function_call, message, reasoning

WEB = WebAccess(5, 4, 1_000)
FOREIGN = [user_step("Hi"), Step("assistant", [ToolCall("toolu_0123456789", "look", {})])]
FOREIGN.append(Step("user", [ToolResult("toolu_0123456789", "8443"), *user_step("A note.").content]))


@pytest.fixture
async def server():
    async with served("openai") as standin:
        yield standin


async def text_of(server, *chunks):
    server.script = [list(chunks)]
    return Step("assistant", (await server.complete()).content).text


async def round_trip(server):
    """A call, and then the request that answers it."""
    step = Step("assistant", (await server.complete(tools=[TOOL])).content)
    results = [ToolResult(call.id, "8443") for call in blocks_in([step], ToolCall)]
    await server.complete(user_step("Hi"), step, Step("user", results), tools=[TOOL])
    return server.bodies[-1]


@pytest.mark.parametrize(
    ("sent", "answer"),
    [
        ("She wants the price.\n</think>\n\nNine 🙂", "Nine 🙂"),
        ("Hm.</think>Nine", "Nine"),
        ("<thought>Hm.</thought> Nine", "Nine"),
        ("[THINK]Hm.[/THINK]<think></think>Nine", "Nine"),
        ("They end with `</think>`, or </think> in prose.", None),
        ("Like so:\n```\nHm.\n</think>\n```", None),
        ("Write <think>a</think> first.", None),
        ('{"quote": "a</think>b"}', None),
    ],
)
async def test_reasoning_is_left_out_wherever_the_chunks_end(server, sent, answer):
    units = [chr(unit) for unit in memoryview(sent.encode("utf-16-le")).cast("H")]  # as JSON may split them
    for seed in range(4):
        cuts = [0, *sorted(random.Random(seed).sample(range(1, len(units)), 5)), len(units) - 1, len(units)]
        pieces = [chunk(content="".join(units[start:end])) for start, end in pairwise(cuts)]
        assert await text_of(server, *pieces, chunk("stop")) == (answer or sent) == server.shown[-1]
        assert "\ufffd" not in "".join(server.shown)
        if answer and seed:  # by now the model is known to start with its reasoning
            assert all(answer.startswith(shown) for shown in server.shown)


async def test_content_in_parts_and_a_stream_with_no_reason_are_one_answer(server):
    thinking = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]
    parts = chunk(content=thinking), chunk(content=[{"type": "text", "text": "Cone"}]), chunk(content="\u2028six")
    assert await text_of(server, *parts) == "Cone\u2028six"


async def test_a_routers_reasoning_goes_back_whole(server):
    words = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "data": "c2VhbA==", "index": 1}
    pieces = [words | {"text": "Let me "}, words | {"text": "look."}, words | {"signature": "s"}, sealed]
    server.script = [[*(chunk(reasoning_details=[piece]) for piece in pieces), *calling("look", {})]]
    sent = (await round_trip(server))["messages"][2]["reasoning_details"]
    assert sent == [words | {"text": "Let me look.", "signature": "s"}, sealed]


async def test_gemini_takes_over_another_models_call(server):
    server.script = [web.json_response([{"error": {"message": "A call is missing a thought_signature"}}], status=400)]
    await server.complete(*FOREIGN)
    assert "skip_thought_signature_validator" in json.dumps(server.bodies[-1])


async def test_mistral_takes_over_another_models_call(server):
    server.script = [
        refusal(400, "Tool call id was toolu_0123456789 but must be a-z, A-Z, 0-9, with a length of 9."),
        refusal(400, "Unexpected role 'user' after role 'tool'"),
    ]
    await server.complete(*FOREIGN)
    *_, result, between, _ = server.bodies[-1]["messages"]
    assert len(result["tool_call_id"]) == 9 and between["role"] == "assistant"


async def test_claude_behind_a_gateway_is_asked_to_cache_unless_the_gateway_refuses():
    async with served("openai", "anthropic/claude-sonnet-5.6") as server:
        server.script = [saying("Yes"), refusal(400, "cache_control: extra inputs are not permitted")]
        await server.complete(*FOREIGN)
        await server.complete()
        assert [json.dumps(body).count("cache_control") for body in server.bodies] == [2, 2, 0]


async def test_usage_counts_hidden_thinking_cache_writes_and_the_routers_bill(server):
    details = {"cached_tokens": 60, "cache_write_tokens": 30}
    server.usage |= {"total_tokens": 500, "cost": 0.25, "prompt_tokens_details": details}
    await server.complete()
    assert server.stream.usage == Usage(fresh=10, cache_writes=30, cache_reads=60, output=400, dollars=0.25)


async def test_a_routers_error_gives_the_upstream_reason(server):
    server.script = [refusal(400, "Provider returned error", metadata={"raw": "tools are not offered"})]
    with pytest.raises(RequestRejected, match="tools are not offered"):
        await server.complete()


async def test_responses_is_learnt_once_and_gets_its_reasoning_and_phase_back():
    async with served("responses") as server:
        assert server.provider.lacks("big-1") == {"web", "code"}
        server.script = [[reasoning("sealed"), message("Looking.", phase="commentary"), function_call("look", {})]]
        _, thought, remark, *_ = (await round_trip(server))["input"]
        assert (thought, remark["phase"]) == (reasoning("sealed"), "commentary")
        assert server.refused_chats == 1 and not server.provider.lacks("big-1")


async def test_failures_of_responses():
    def event(**fields):
        return web.Response(text=f"data: {json.dumps(fields)}\n\n", content_type="text/event-stream")

    async with served("responses") as server:
        for line, kind in [
            (
                event(type="response.failed", response={"error": {"code": "server_error", "message": "x"}}),
                ModelUnavailable,
            ),
            (event(type="error", code="context_length_exceeded", message="No"), RequestRejected),
            (refusal(400, "The encrypted content could not be verified."), ThinkingRejected),
            (refusal(400, "Tool 'web_search' is not supported with this model."), RequestRejected),
        ]:
            server.script = [line]
            with pytest.raises(kind):
                await server.complete(web=WEB)
        await server.complete()
        assert server.provider.lacks("big-1") == {"web"}


@pytest.mark.parametrize(
    ("model", "is_old"),
    [
        ("global.anthropic.claude-haiku-4-5-20251001-v1:0", True),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", True),
        ("global.anthropic.claude-opus-4-6-v1", True),
        ("global.anthropic.claude-opus-4-7", False),
        ("global.anthropic.claude-sonnet-5-6", False),
    ],
)
async def test_bedrocks_older_models_get_the_older_version(model, is_old):
    async with served("bedrock", model) as server:
        await server.complete()
        assert (server.bodies[0]["anthropic_version"] == "bedrock-2023-05-31") == is_old


async def test_vertex_searches_and_does_not_fetch():
    async with served("vertex") as server:
        await server.complete(web=WEB)
        assert [tool["name"] for tool in server.bodies[0]["tools"]] == ["web_search"]


async def test_a_foundry_deployment_that_refuses_code_is_not_offered_it_again():
    async with served("foundry") as server:
        server.answers(error(400, "invalid_request_error", "code_execution is not supported in this deployment"))
        with pytest.raises(RequestRejected):
            await server.complete(sandbox="")
        assert server.provider.lacks("big-1") == {"code"}


async def test_claudes_arguments_that_are_no_json_are_worth_another_try():
    async with served("anthropic") as server:
        call = {"type": "tool_use", "id": "t", "name": "look", "input": {"what": "x"}}
        whole = server._stream({"content": [call], "stop_reason": "tool_use", "usage": {"output_tokens": 1}})
        server._stream = lambda _: web.Response(
            text=whole.text.replace('\\"x\\"', "no, JSON"), content_type="text/event-stream"
        )
        with pytest.raises(ModelUnavailable, match="garbled"):
            await server.complete()
