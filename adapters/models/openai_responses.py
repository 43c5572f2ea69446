"""Translates a request into the Responses API, and its events into a reply. Nothing is stored at the provider."""

import json
from collections.abc import Set
from dataclasses import replace

from adapters.models.openai_calls import CallIds, tool_call
from adapters.models.openai_chat import Json, data_url, strict_schema
from adapters.models.openai_quirks import Quirk
from adapters.models.openai_usage import usage_of
from adapters.models.reply_text import shown_so_far, whole_characters, without_reasoning
from bot.model.provider import Completion, ModelUnavailable, Request, StopReason, Stream, Usage
from bot.text.strings import tokens
from storage.conversation.steps import (
    Block,
    Citation,
    HostedCall,
    HostedResult,
    Media,
    Opaque,
    Step,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    blocks_in,
)

NOT_BEGUN = ("response.created", "response.queued", "response.in_progress")  # events before the model does anything
_SANDBOX = "In this sandbox, $INPUT_DIR and $OUTPUT_DIR both mean /mnt/data. A file comes back only if you link to it."
_STOPS = {"max_output_tokens": StopReason.OUT_OF_ROOM, "content_filter": StopReason.REFUSED}


def responses_options(request: Request, provider: str, model: str, quirks: Set[Quirk]) -> Json:
    """The body of a request, without its model."""
    system = [part.text for part in request.system]
    tools: list[Json] = [
        {"type": "function", "name": t.name, "description": t.description, "parameters": t.schema, "strict": False}
        for t in request.tools
    ]
    include = [] if Quirk.NO_ENCRYPTED_REASONING in quirks else ["reasoning.encrypted_content"]
    options: Json = {"store": False, "input": [i for step in request.steps for i in _items(step, provider, model)]}
    if request.web:
        tools.append({"type": "web_search"})
        options["max_tool_calls"] = request.web.searches + request.web.fetches
    if request.sandbox is not None:
        container = request.sandbox or {"type": "auto", "file_ids": list(request.uploads)}
        tools.append({"type": "code_interpreter", "container": container})
        include.append("code_interpreter_call.outputs")
        system.append(_SANDBOX)
    if Quirk.NO_MAX_OUTPUT_TOKENS not in quirks:
        options["max_output_tokens"] = request.max_tokens
    if request.shape:
        options["text"] = {"format": {"type": "json_schema", **strict_schema(request.shape)}}
    if request.is_simple:
        options["reasoning"] = {"effort": "low"}
    optional = {"instructions": "\n\n".join(system), "tools": tools, "include": include}
    return options | {name: value for name, value in optional.items() if value}


def _items(step: Step, provider: str, model: str) -> list[Json]:
    if step.role == "user":
        items: list[Json] = [
            {"type": "function_call_output", "call_id": result.call_id, "output": result.text}
            for result in blocks_in([step], ToolResult)
        ]
        parts = [_part(block) for block in step.content if isinstance(block, Text | Media)]
        if parts:
            items.append({"role": "user", "content": parts})
        return items
    items = list(filter(None, (_from_model(block, provider, model) for block in step.content)))
    while items and items[-1].get("type") == "reasoning":  # it is refused unless what it led to follows
        items.pop()
    return items


def _part(block: Text | Media) -> Json:
    if isinstance(block, Text):
        return {"type": "input_text", "text": block.text}
    if block.media_type.startswith("image/"):
        return {"type": "input_image", "image_url": data_url(block), "detail": "auto"}
    return {"type": "input_file", "filename": "document.pdf", "file_data": data_url(block)}


def _from_model(block: Block, provider: str, model: str) -> Json | None:
    if isinstance(block, Text):
        phase = block.opaque.data if block.opaque and block.opaque.provider == provider else {}
        return {"role": "assistant", "content": block.text, **phase}
    if isinstance(block, ToolCall):
        arguments = json.dumps(block.arguments, ensure_ascii=False)
        return {"type": "function_call", "call_id": block.id, "name": block.name, "arguments": arguments}
    if isinstance(block, Thinking) and (block.opaque.provider, block.opaque.data.get("model")) == (provider, model):
        return block.opaque.data.get("item")
    return None


class ResponsesReply:
    """One reply while it arrives. It keeps the stream up to date."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._text = ""
        self._items: list[Json] = []
        self._whole: Json | None = None

    def add(self, event: Json) -> None:
        kind = event.get("type")
        if kind == "response.output_text.delta":
            self._text += event["delta"]
            self._stream.show(shown_so_far(self._text))
            return
        if kind == "response.output_item.added" and event["item"]["type"] == "message" and self._text:
            self._text += "\n\n"
        elif kind == "response.output_item.done":
            self._items.append(event["item"])
        elif kind in ("response.completed", "response.incomplete"):
            self._whole = event["response"]
        self._stream.on_event(kind not in NOT_BEGUN)

    def completion(self, provider: str, model: str, earlier: list[Step], ids: CallIds, is_done: bool) -> Completion:
        """The whole reply. Its last event shows that it is whole, so `is_done` does not count."""
        if self._whole is None:
            raise ModelUnavailable("the stream was cut")
        items = json.loads(whole_characters(json.dumps(self._whole.get("output") or self._items, ensure_ascii=False)))
        content: list[Block] = []
        for item in items:
            if item["type"] == "function_call":
                call_id = ids.unique(item.get("call_id") or "", earlier)
                content.append(tool_call(call_id, item.get("name") or "", item.get("arguments") or ""))
            elif item["type"] == "message":
                content += _message(item, provider, follows_text=bool(content) and isinstance(content[-1], Text))
            elif item["type"] == "reasoning" and item.get("encrypted_content"):
                kept = {key: item[key] for key in ("type", "id", "summary", "encrypted_content") if key in item}
                size = len(item["encrypted_content"]) // 6  # its text is hidden, and this grows with it
                content.append(Thinking(Opaque(provider, {"model": model, "item": kept}, size)))
            elif item["type"] in ("web_search_call", "code_interpreter_call"):
                content += _hosted(item, provider)
        guessed = Usage(fresh=(self._stream.usage or Usage()).fresh, output=tokens(json.dumps(items)))
        searches = sum((item.get("action") or {}).get("type") == "search" for item in items)
        self._stream.usage = replace(usage_of(self._whole.get("usage")) or guessed, searches=searches)
        sandbox = next((item["container_id"] for item in items if item.get("container_id")), "")
        return Completion(content, _stop_reason(self._whole, items), sandbox)


def _stop_reason(whole: Json, items: list[Json]) -> StopReason:
    if any(part.get("type") == "refusal" for item in items for part in item.get("content") or ()):
        return StopReason.REFUSED
    if whole.get("status") == "incomplete":
        return _STOPS.get((whole.get("incomplete_details") or {}).get("reason", ""), StopReason.OUT_OF_ROOM)
    if any(item["type"] == "function_call" for item in items):
        return StopReason.WANTS_TOOLS
    return StopReason.FINISHED


def _message(item: Json, provider: str, follows_text: bool) -> list[Block]:
    parts = [part for part in item.get("content") or () if part.get("type") == "output_text"]
    text = without_reasoning("".join(part["text"] for part in parts))
    if not text:
        return []
    notes = [note for part in parts for note in part.get("annotations") or ()]
    urls = [note["url"] for note in notes if note["type"] == "url_citation"]
    citations = tuple(Citation(url) for url in urls if url not in text)  # most are links in the text already
    phase = Opaque(provider, {"phase": item["phase"]}) if item.get("phase") else None
    written = Text(f"\n\n{text}" if follows_text else text, citations, phase)
    made = [note for note in notes if note["type"] == "container_file_citation"]
    if not made:
        return [written]
    files = tuple(f"{note['container_id']}/{note['file_id']}" for note in made)
    names = " ".join(note["filename"] for note in made)
    return [HostedResult(names, Opaque(provider, {"type": "files"}), files=files), written]


def _hosted(item: Json, provider: str) -> list[Block]:
    """A use of web search or of the sandbox, and what came of it."""
    name = item["type"].removesuffix("_call")
    opaque = Opaque(provider, {"type": item["type"]})
    logs = " ".join(output.get("logs") or "" for output in item.get("outputs") or ())
    error = f"{name}: failed" if item.get("status") == "failed" else ""
    return [
        HostedCall(name, item.get("action") or {"code": item.get("code")}, opaque),
        HostedResult(error or logs.strip() or "done", opaque, error),
    ]
