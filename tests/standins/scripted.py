"""The loopback Messages API, answering from a script. It still refuses malformed requests and bills like the cache."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.standins.model import Model, error, example, fault, prefixes


@dataclass
class Calls:
    """Tool calls, each a name and its arguments."""

    calls: list

    def __init__(self, name, arguments, *more):
        self.calls = [(name, arguments), *more]


@dataclass
class Raw:
    content: list
    stop_reason: str = "end_turn"


@dataclass
class Fails:
    status: int
    kind: str = "api_error"
    headers: dict = field(default_factory=dict)


@dataclass
class Stalls:
    """Streams `text`, waits for `go`, then streams `rest`. With `cut`, the stream just ends instead."""

    text: str
    rest: str = ""
    cut: bool = False
    go: asyncio.Event = field(default_factory=asyncio.Event)


def flat(body):
    return json.dumps(body, ensure_ascii=False)


class ScriptedModel(Model):
    def __init__(self):
        super().__init__()
        self.script = []  # what the next turns get; a function is given the request
        self.otherwise = lambda body: f"Answer {len(self.asked)}."
        self.side = {}  # by the name of the output's shape: a value, or a function of the request
        self.asked = []  # the bodies of turns
        self.side_calls = []
        self.refuses = lambda request: None  # or a response, in place of any other

    @property
    def prompt(self):
        return flat(self.asked[-1])

    def side_calls_for(self, *shapes):
        return [body for body in self.side_calls if body["output_config"]["format"]["schema"]["title"] in shapes]

    async def _messages(self, request):
        if isinstance(refusal := self.refuses(request), web.Response):
            return refusal
        return await self._respond(request, await request.json())

    async def _respond(self, request, body):
        parts = prefixes(body)
        if why := fault(body, parts, False):
            self.refused.append(why)
            return error(400, "invalid_request_error", why)
        if schema := body.get("output_config", {}).get("format", {}).get("schema"):
            self.side_calls.append(body)
            reply = Fails(529) if self.side_calls_fail else self.side.get(schema["title"], example(schema, schema))
        else:
            self.asked.append(body)
            reply = self.script.pop(0) if self.script else self.otherwise
        reply = reply(body) if callable(reply) else reply
        if isinstance(reply, Fails):
            response = error(reply.status, reply.kind, reply.kind.replace("_", " "))
            response.headers.update(reply.headers)
            return response
        usage = self._bill(body, parts)
        self.requests.append({"body": body, "usage": usage})
        raw = self._content(reply)
        content = [{"type": "thinking", "thinking": "", "signature": parts[-1][0]}, *raw.content]
        message = {"id": "msg", "type": "message", "role": "assistant", "model": body["model"], "content": content}
        usage = {**usage, "output_tokens": len(flat(raw.content)) // 4}
        response = self._stream({**message, "stop_reason": raw.stop_reason, "usage": usage})
        return await self._stall(request, response.text, reply) if isinstance(reply, Stalls) else response

    def _content(self, reply):
        if isinstance(reply, Calls):
            blocks = [
                {"type": "tool_use", "id": f"toolu_{len(self.requests)}_{n}", "name": name, "input": arguments}
                for n, (name, arguments) in enumerate(reply.calls)
            ]
            return Raw(blocks, "tool_use")
        if isinstance(reply, Stalls):
            return Raw([{"type": "text", "text": text} for text in (reply.text, reply.rest)])
        if isinstance(reply, Raw):
            return reply
        return Raw([{"type": "text", "text": reply if isinstance(reply, str) else flat(reply)}])

    async def _stall(self, request, events, stalls):
        cut = events.rindex("event: content_block_start")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(events[:cut].encode())
        if not stalls.cut:
            await stalls.go.wait()
            with suppress(ConnectionError):
                await response.write(events[cut:].encode())
        return response


@asynccontextmanager
async def scripted_model():
    model, app = ScriptedModel(), web.Application(client_max_size=64 << 20)
    app.add_routes(model.routes())
    async with TestServer(app) as server:
        model.url = str(server.make_url(""))
        yield model
