"""A loopback Chat Completions server that answers from a script, and refuses what strict servers refuse."""

import asyncio
import json
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer

CUT = object()  # as the last chunk: the stream just ends


def events(chunks):
    return "".join(f"data: {json.dumps(each)}\n\n" for each in chunks)


def fault(body):
    waiting, last = set(), None
    for message in body["messages"]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return "a tool message answers no call"
            waiting.remove(message["tool_call_id"])
        elif waiting:
            return "a tool call has no result"
        elif message["role"] == last:
            return "roles must alternate"
        for call in message.get("tool_calls", ()):
            json.loads(call["function"]["arguments"])
            waiting.add(call["id"])
        last = message["role"]
    return None


def refusal(status, message, headers=None, **more):
    return web.json_response({"error": {"message": message, **more}}, status=status, headers=headers)


def chunk(finish=None, **delta):
    return {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def saying(text):
    return [chunk(role="assistant"), *(chunk(content=text[i : i + 5]) for i in range(0, len(text), 5)), chunk("stop")]


def calling(name, arguments, id="call_1"):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    first = {"index": 0, "id": id, "type": "function", "function": {"name": name, "arguments": ""}}
    pieces = [{"index": 0, "function": {"arguments": text[i : i + 3]}} for i in range(0, len(text), 3)]
    return [*(chunk(tool_calls=[piece]) for piece in [first, *pieces]), chunk("tool_calls")]


class ChatCompletions:
    """A line of `script` is a list of chunks, a response, or an event to wait for. After the last it says "OK"."""

    def __init__(self):
        self.script, self.bodies, self.headers = [], [], []
        self.usage = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 60}}
        self.models = [{"id": "vendor/big:8b", "context_length": 32_000}, {"id": "small"}]
        self.gate = lambda body: None  # or a line, in place of the script's

    def routes(self):
        return [web.post("/v1/chat/completions", self._complete), web.get("/v1/models", self._list)]

    async def _list(self, request):
        return web.json_response({"object": "list", "data": self.models})

    async def _complete(self, request):
        self.bodies.append(body := await request.json())
        self.headers.append(request.headers)
        if why := fault(body):
            return refusal(400, why)
        line = self.gate(body)
        if line is None:
            line = self.script.pop(0) if self.script else saying("OK")
        if isinstance(line, asyncio.Event):
            await line.wait()
            line = saying("Late")
        if isinstance(line, web.Response):
            return line
        if line[-1] is CUT:
            return web.Response(text=events(line[:-1]), content_type="text/event-stream")
        if self.usage and body.get("stream_options", {}).get("include_usage"):
            line = [*line, {"choices": [], "usage": self.usage}]
        return web.Response(text=events(line) + "data: [DONE]\n\n", content_type="text/event-stream")


@asynccontextmanager
async def chat_completions():
    standin, app = ChatCompletions(), web.Application()
    app.add_routes(standin.routes())
    async with TestServer(app) as server:
        standin.url = str(server.make_url("/v1"))
        yield standin
