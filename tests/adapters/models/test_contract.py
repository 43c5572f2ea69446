"""What every provider does, through its real SDK against a loopback server."""

import json
from contextlib import aclosing, asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from pydantic import BaseModel

from adapters.models.configured import open_provider
from bot.model.provider import (
    CannotServe,
    KeyRefused,
    ModelUnavailable,
    OutOfCredit,
    PromptTooLong,
    Request,
    RequestRejected,
    StopReason,
    Stream,
    SystemText,
    ToolSpec,
    UnknownModel,
)
from bot.settings import KINDS, Settings
from storage.conversation.steps import Media, Opaque, Step, Text, Thinking, ToolCall, ToolResult, blocks_in, user_step
from tests.standins.chat_completions import CUT, ChatCompletions, calling, chunk, refusal, saying
from tests.standins.clouds import Clouds
from tests.standins.responses import Responses, function_call, message
from tests.standins.scripted import Calls, Raw

TOOL = ToolSpec("look", "Look it up.", {"type": "object", "properties": {"what": {"type": "string"}}})


class Verdict(BaseModel):
    is_good: bool


class MessagesServer(Clouds):
    path = ""

    def says(self, text):
        self.script.append(text)
        self.side["Verdict"] = text

    def calls(self, name, arguments):
        self.script.append(Calls(name, arguments))

    def runs_out(self):
        self.script.append(Raw([{"type": "text", "text": "Half"}], "max_tokens"))

    def breaks_off(self):
        self.drops_last_events = 2

    def answers(self, response):
        self.refuses = lambda _: response

    @property
    def bodies(self):
        return [each["body"] for each in self.requests]


class CompletionsServer(ChatCompletions):
    path = "/v1"

    def says(self, text):
        self.script.append(saying(text))

    def calls(self, name, arguments):
        self.script.append(calling(name, arguments))

    def runs_out(self):
        self.script.append([chunk(content="Half"), chunk("length")])

    def breaks_off(self):
        self.script.append([chunk(content="Half"), CUT])

    def answers(self, response):
        self.script.append(response)


class ResponsesServer(Responses):
    path = "/v1"

    def says(self, text):
        self.script.append([message(text)])

    def calls(self, name, arguments):
        self.script.append([function_call(name, arguments)])

    def runs_out(self):
        self.script.append([message("Half") | {"status": "incomplete"}])

    def breaks_off(self):
        self.script.append([message("Half"), CUT])

    def answers(self, response):
        self.script.append(response)


@asynccontextmanager
async def served(wire, model="big-1"):
    standin = {"openai": CompletionsServer, "responses": ResponsesServer}.get(wire, MessagesServer)()
    kind = "openai" if wire == "responses" else wire
    app = web.Application()
    app.add_routes(standin.routes())
    async with TestServer(app) as server:
        table = {"kind": kind, "url": str(server.make_url(standin.path)), "key": "own-key"}
        settings = Settings(providers={"ours": table | {"region": "global", "project": "acme"}})
        async with aclosing(open_provider(settings, "ours")) as provider:

            async def complete(*steps, system="Be brief.", **options):
                standin.stream = Stream((shown := []).append)
                standin.shown = shown
                request = Request([SystemText(system, is_stable=True)], list(steps or [user_step("Hi")]), **options)
                return await provider.complete(model, request, standin.stream)

            standin.complete, standin.close, standin.provider = complete, server.close, provider
            yield standin


@pytest.fixture(params=[*KINDS, "responses"])
async def server(request, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "another-key")
    async with served(request.param) as standin:
        yield standin


async def test_text_is_streamed_and_counted_under_the_providers_own_key(server):
    server.says("Port 8443, señor.")
    done = await server.complete()
    assert (Step("assistant", done.content).text, done.stop) == ("Port 8443, señor.", StopReason.FINISHED)
    assert server.shown[-1] == "Port 8443, señor." and server.stream.usage.fresh and server.stream.usage.output
    sent = " ".join(server.headers[0].values())
    assert "own-key" in sent and "another-key" not in sent and server.bodies[0]["model"] == "big-1"


async def test_a_tool_is_called_and_its_result_goes_back(server):
    server.calls("look", {"what": "the “port”"})
    done = await server.complete(tools=[TOOL])
    [call] = blocks_in([step := Step("assistant", done.content)], ToolCall)
    assert (call.name, call.arguments, done.stop) == ("look", {"what": "the “port”"}, StopReason.WANTS_TOOLS)
    results = Step("user", [ToolResult(call.id, "8443"), Text("A note.")])
    assert (await server.complete(user_step("Hi"), step, results, tools=[TOOL])).stop is StopReason.FINISHED
    assert all(word in json.dumps(server.bodies[-1]) for word in ("8443", "A note.", "Look it up.", call.id))


async def test_it_takes_over_a_thread_from_another_provider(server):
    theirs = Thinking(Opaque("elsewhere", {"message": {"reasoning_content": "hidden"}}))
    called = Step("assistant", [theirs, ToolCall("call_1", "look", {"what": "port"})])
    await server.complete(user_step("Hi"), called, Step("user", [ToolResult("call_1", "8443")]), tools=[TOOL])
    assert "8443" in (sent := json.dumps(server.bodies[-1])) and "hidden" not in sent


async def test_an_image_and_a_schema_are_sent(server):
    server.says('{"is_good": true}')
    done = await server.complete(Step("user", [Text("Good?"), Media("image/png", "UElYRUxT", 10)]), shape=Verdict)
    assert Verdict.model_validate_json(Step("assistant", done.content).text).is_good
    assert all(word in json.dumps(server.bodies[-1]) for word in ("UElYRUxT", "image/png", "json_schema", "is_good"))


async def test_a_simple_request_asks_for_little_reasoning(server):
    await server.complete()
    await server.complete(is_simple=True)
    assert ['effort": "low"' in json.dumps(body) for body in server.bodies] == [False, True]


async def test_the_thread_is_read_from_the_cache_the_second_time(server):
    first = user_step("A long question. " * 400)
    await server.complete(first)
    await server.complete(first, Step("assistant", [Text("Yes.")]), user_step("And?"))
    assert server.stream.usage.cache_reads > server.stream.usage.fresh


async def test_a_reply_that_ran_out_of_room_is_told_from_one_that_broke_off(server):
    server.runs_out()
    assert (await server.complete()).stop is StopReason.OUT_OF_ROOM
    server.breaks_off()
    with pytest.raises(ModelUnavailable):
        await server.complete()
    assert server.stream.usage


async def test_errors_say_whether_to_wait(server):
    for status, said, kind in [
        (429, "Slow down", ModelUnavailable),
        (503, "Overloaded", ModelUnavailable),
        (402, "Pay up", OutOfCredit),
        (400, "Your credit balance is too low", OutOfCredit),
        (401, "Bad key", KeyRefused),
        (404, "No such model", UnknownModel),
        (403, "Key limit exceeded (monthly limit)", OutOfCredit),
        (410, "That model was retired", UnknownModel),
        (500, "The model needs more memory than is free", CannotServe),
        (400, "prompt is too long: 9000 tokens > 8192 maximum", PromptTooLong),
        (400, "That image is too large", RequestRejected),
    ]:
        server.answers(refusal(status, said, {"retry-after": "7"}))
        with pytest.raises(kind) as raised:
            await server.complete()
        assert kind is not ModelUnavailable or raised.value.retry_after == 7
    assert raised.value.about_media and len(server.headers) == 11
    await server.close()
    with pytest.raises(ModelUnavailable):
        await server.complete()


@pytest.fixture
async def completions():
    async with served("openai") as standin:
        yield standin


@pytest.mark.parametrize("arguments", ['{"what": "po', "[1]", "{'a': 1}", '{"a": NaN}', '{"a": "\\ud83d"}'])
async def test_broken_arguments_are_marked(completions, arguments):
    completions.script = [calling("look", arguments)]
    assert (await completions.complete()).content == [ToolCall("call_1", "look", {}, is_broken=True)]


@pytest.mark.parametrize("ids", [(None, None), ("a.b:0", "a.b:1"), ("call_0", "call_1")])
async def test_calls_with_one_index_and_odd_ids_stay_apart(completions, ids):
    pieces = [
        {"index": 0, "id": each, "function": {"name": "look", "arguments": {"n": n}}} for n, each in enumerate(ids)
    ]
    completions.script = [[*(chunk(tool_calls=[piece]) for piece in pieces), chunk("stop")]] * 2
    first, second = await completions.complete(), await completions.complete()
    assert [call.arguments for call in first.content] == [{"n": 0}, {"n": 1}] and first.stop is StopReason.WANTS_TOOLS
    assert len({call.id for call in first.content + second.content if call.id.isidentifier() or call.id.isalnum()}) == 4


async def test_reasoning_is_never_shown_and_goes_back_with_its_call(completions):
    completions.script = [
        [chunk(reasoning_content="Hm."), *saying("<think>So.</think>\nWait")[:-1], *calling("look", {})]
    ]
    done = await completions.complete()
    assert all("Wait".startswith(text) for text in completions.shown) and completions.shown[-1] == "Wait"
    await completions.complete(
        user_step("Hi"), Step("assistant", done.content), Step("user", [ToolResult("call_1", "x")])
    )
    assert completions.bodies[-1]["messages"][2]["reasoning_content"] == "Hm."


async def test_options_that_a_server_refuses_are_not_sent_again(completions):
    completions.script = [
        refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        refusal(422, "stream_options: extra inputs are not permitted"),
    ]
    await completions.complete(shape=Verdict)
    await completions.complete(shape=Verdict)
    assert len(completions.bodies) == 4 and completions.stream.usage.output
    assert set(completions.bodies[-1]) == {"model", "stream", "messages", "max_completion_tokens", "response_format"}
    assert "is_good" in completions.bodies[-1]["messages"][0]["content"]


@pytest.mark.parametrize(("status", "said"), [(400, "Invalid request"), (500, "json_schema is not implemented")])
async def test_a_refused_schema_is_a_rejection_whatever_its_status(completions, status, said):
    completions.script = [refusal(status, said)]
    with pytest.raises(RequestRejected):
        await completions.complete(shape=Verdict)


async def test_a_reply_with_no_usage_is_estimated(completions):
    completions.usage, completions.script = None, [calling("look", {"what": "the port"}, id=None)]
    [call] = (await completions.complete(estimate=900)).content
    assert call.id and completions.stream.usage.fresh == 900 and completions.stream.usage.output


@pytest.mark.parametrize("kind", KINDS)
async def test_a_connection_that_drops_within_a_reply_is_worth_another_try(kind):
    async def drop(request):
        await request.read()
        await web.StreamResponse(headers={"content-type": "text/event-stream"}).prepare(request)
        request.transport.close()
        return web.Response()

    app = web.Application()
    app.router.add_post("/{path:.*}", drop)
    async with TestServer(app) as server:
        table = {"kind": kind, "url": str(server.make_url("")), "key": "k", "region": "global", "project": "acme"}
        async with aclosing(open_provider(Settings(providers={"ours": table}), "ours")) as provider:
            with pytest.raises(ModelUnavailable):
                await provider.complete("big-1", Request([], [user_step("Hi")]), Stream(print))


async def test_a_spent_quota_and_an_error_within_a_stream(completions):
    completions.script = [refusal(429, "Quota", code="insufficient_quota"), [{"error": {"code": 502, "message": "x"}}]]
    for kind in (OutOfCredit, ModelUnavailable):
        with pytest.raises(kind):
            await completions.complete()
