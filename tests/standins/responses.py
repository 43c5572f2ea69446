"""A loopback Responses API that answers from a script. Like OpenAI's current models, it refuses Chat Completions."""

import asyncio
import json
import uuid

from aiohttp import web

from tests.standins.chat_completions import CUT, refusal


def message(text, annotations=(), **more):
    part = {"type": "output_text", "text": text, "annotations": list(annotations)}
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part], **more}


def function_call(name, arguments):
    return {"type": "function_call", "call_id": uuid.uuid4().hex, "name": name, "arguments": json.dumps(arguments)}


def reasoning(sealed):
    return {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": sealed}


def fault(body):
    if body.get("store") is not False:
        return "the team's messages would be kept"
    items = body["input"]
    ids = [[i["call_id"] for i in items if i.get("type") == kind] for kind in ("function_call", "function_call_output")]
    if ids[0] != ids[1]:
        return "a function call has no output"
    for item, following in zip(items, [*items[1:], {"role": "user"}], strict=True):
        if item.get("type") == "reasoning" and (not item.get("encrypted_content") or following.get("role") == "user"):
            return "Item of type 'reasoning' was provided without its required following item"
    if any("function" in tool for tool in body.get("tools", ())):
        return "tools are flat here"
    return None


def stream_of(items):
    is_cut = items[-1] is CUT
    items = [item for item in items if item is not CUT]
    events = [{"type": "response.created", "response": {"status": "in_progress"}}]
    for item in items:
        events.append({"type": "response.output_item.added", "item": {"type": item["type"]}})
        text = item["content"][0].get("text", "") if item["type"] == "message" else ""
        events += [{"type": "response.output_text.delta", "delta": text[i : i + 50]} for i in range(0, len(text), 50)]
        events.append({"type": "response.output_item.done", "item": item})
    if is_cut:
        return events
    status = "incomplete" if items[-1].get("status") == "incomplete" else "completed"
    whole = {"status": status, "output": items, "incomplete_details": {"reason": "max_output_tokens"}}
    return [*events, {"type": f"response.{status}", "response": whole}]


class Responses:
    """A line of `script` is a list of output items, a response, or an event to wait for. Then it says "OK"."""

    def __init__(self):
        self.script, self.bodies, self.headers = [], [], []
        self.usage = {"input_tokens": 100, "output_tokens": 7, "input_tokens_details": {"cached_tokens": 60}}
        self.gate = lambda body: None  # or a line, in place of the script's
        self.refused_chats = 0
        self.uploads = {}
        self.files = {}  # in the sandbox, by id: a path and its bytes

    def routes(self):
        return [
            web.post("/v1/responses", self._respond),
            web.post("/v1/chat/completions", self._refuse),
            web.post("/v1/files", self._upload),
            web.get("/v1/containers/cntr_1/files/{id}", self._describe),
            web.get("/v1/containers/cntr_1/files/{id}/content", self._content),
        ]

    async def _refuse(self, request):
        self.refused_chats += 1
        return refusal(400, "Function tools with reasoning_effort are not supported here. Please use /v1/responses.")

    async def _respond(self, request):
        self.bodies.append(body := await request.json())
        self.headers.append(request.headers)
        if why := fault(body):
            return refusal(400, why)
        line = self.gate(body)
        if line is None:
            line = self.script.pop(0) if self.script else [message("OK")]
        if isinstance(line, asyncio.Event):
            await line.wait()
            line = [message("Late")]
        if isinstance(line, web.Response):
            return line
        events = stream_of(line)
        events[-1].get("response", {})["usage"] = self.usage
        text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return web.Response(text=text, content_type="text/event-stream")

    async def _upload(self, request):
        form = await request.post()
        assert form["expires_after[seconds]"] == "3600"
        self.uploads[form["file"].filename] = form["file"].file.read()
        return web.json_response({"id": f"file-{len(self.uploads)}"})

    async def _describe(self, request):
        path, data = self.files[request.match_info["id"]]
        return web.json_response({"path": path, "bytes": len(data)})

    async def _content(self, request):
        return web.Response(body=self.files[request.match_info["id"]][1])
