"""What Baton makes of a streamed reply, whole or cut."""

import json

import anthropic
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from adapters.models.anthropic import AnthropicProvider
from bot.model.provider import ModelUnavailable, Request, Stream, Usage
from storage.conversation.steps import Text, user_step


def events_of(blocks, first_usage=None, last_usage=None):
    usage = first_usage or {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    events = [{"type": "message_start", "message": message | {"stop_reason": None, "container": None}}]
    for index, (start, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events += [{"type": "ping"}, {"type": "content_block_stop", "index": index}]
    ending = {"stop_reason": "end_turn", "container": {"id": "box", "expires_at": "2026-01-01T00:00:00Z"}}
    last = {"type": "message_delta", "delta": ending, "usage": last_usage or {"output_tokens": 2}}
    return [*events, last, {"type": "message_stop"}]


class Replaying:
    events = ()

    async def answer(self, request):
        assert request.content_type == "application/json" and (await request.json())["stream"]
        text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in self.events)
        return web.Response(text=text, content_type="text/event-stream")

    async def complete(self, events):
        self.events, self.stream = events, Stream(lambda _: None)
        return await AnthropicProvider(self.client).complete("m", Request([], [user_step("Hi")]), self.stream)


@pytest.fixture
async def server():
    replaying, app = Replaying(), web.Application()
    app.add_routes([web.post("/v1/messages", replaying.answer)])
    async with (
        TestServer(app) as served,
        anthropic.AsyncAnthropic(api_key="k", base_url=str(served.make_url(""))) as client,
    ):
        replaying.client = client
        yield replaying


async def test_a_later_count_replaces_an_earlier_one_unless_it_is_null(server):
    first = {"input_tokens": 5, "output_tokens": 1, "cache_read_input_tokens": 7, "cache_creation_input_tokens": 9}
    first |= {"cache_creation": {"ephemeral_1h_input_tokens": 4}, "server_tool_use": None}
    last = {"input_tokens": 50, "output_tokens": 20, "cache_read_input_tokens": None}
    await server.complete(events_of([], first, last | {"server_tool_use": {"web_search_requests": 2}}))
    assert server.stream.usage == Usage(fresh=50, cache_writes=9, cache_reads=7, output=20, hour_writes=4, searches=2)


async def test_a_stream_that_ends_at_any_earlier_event_is_no_reply(server):
    deltas = [{"type": "text_delta", "text": "Hello"}, {"type": "not_yet_invented_delta"}]
    events = events_of([({"type": "text", "text": ""}, deltas)])
    events.insert(1, {"type": "not_yet_invented"})
    assert (await server.complete(events)).content == [Text("Hello")]
    for cut in [*(events[:length] for length in range(len(events))), [*events[:-2], events[-1]]]:
        with pytest.raises(ModelUnavailable, match="cut"):
            await server.complete(cut)
