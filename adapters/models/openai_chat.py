"""Translates a request into Chat Completions."""

import hashlib
import json
from collections.abc import Set
from typing import Any

import openai
from pydantic import BaseModel

from adapters.models.openai_quirks import Quirk
from bot.model.provider import Request
from storage.conversation.steps import Media, Step, Text, Thinking, ToolCall, ToolResult, blocks_in

# Gemini takes this in place of a signature, for a call that it did not make.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}

Json = dict[str, Any]


def chat_options(request: Request, provider: str, model: str, quirks: Set[Quirk]) -> Json:
    """The body of a request, without its model."""
    options: Json = {"messages": _messages(request, provider, model, quirks)}
    if request.tools:
        functions = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in request.tools]
        options["tools"] = [{"type": "function", "function": function} for function in functions]
    if Quirk.NO_MAX_TOKENS not in quirks:
        options["max_tokens"] = request.max_tokens
    elif Quirk.NO_MAX_COMPLETION_TOKENS not in quirks:
        options["max_completion_tokens"] = request.max_tokens
    if Quirk.NO_STREAM_OPTIONS not in quirks:
        options["stream_options"] = {"include_usage": True}
    if request.stop_at and Quirk.NO_STOP not in quirks:
        options["stop"] = list(request.stop_at)
    if request.shape:
        options["response_format"] = {"type": "json_schema", "json_schema": strict_schema(request.shape)}
    if request.is_simple:
        options["reasoning_effort"] = "low"
    return options


def strict_schema(shape: type[BaseModel]) -> Json:
    function = openai.pydantic_function_tool(shape)["function"]
    return {"name": function["name"], "schema": function["parameters"], "strict": True}


def data_url(media: Media) -> str:
    return f"data:{media.media_type};base64,{media.base64}"


def _messages(request: Request, provider: str, model: str, quirks: Set[Quirk]) -> list[Json]:
    # Most servers only constrain the reply to a schema, and never show it to the model.
    system = "\n\n".join(filter(None, [*(part.text for part in request.system), request.shape_in_words]))
    messages: list[Json] = [{"role": "system", "content": system}] if system else []
    for step in _merged(request.steps):
        if step.role == "user":
            messages += _from_user(step, quirks)
        else:
            messages.append(_from_model(step, provider, model, quirks))
    if "claude" in model.lower() and request.cache_seconds and Quirk.NO_CACHE_MARKS not in quirks:
        _mark_for_cache(messages, request)
    return messages


def _mark_for_cache(messages: list[Json], request: Request) -> None:
    """Claude caches only up to the parts that are marked: here the stable system prompt, and the whole thread."""
    lifetime = {"ttl": "1h"} if request.cache_seconds > 300 else {}
    mark = {"cache_control": {"type": "ephemeral", **lifetime}}
    if request.system and not request.shape:
        messages[0]["content"] = [
            {"type": "text", "text": part.text, **(mark if part.is_stable else {})} for part in request.system
        ]
    last = messages[-1]
    if isinstance(last["content"], str):
        last["content"] = [{"type": "text", "text": last["content"]}]
    last["content"][-1] |= mark


def _merged(steps: list[Step]) -> list[Step]:
    """Join neighbouring steps of one side. Many chat templates refuse two messages in a row from one side."""
    merged: list[Step] = []
    for step in steps:
        if merged and merged[-1].role == step.role:
            merged[-1].content += step.content
        elif any(isinstance(block, Text | Media | ToolCall | ToolResult) for block in step.content):
            merged.append(Step(step.role, list(step.content)))
    return merged


def _from_user(step: Step, quirks: Set[Quirk]) -> list[Json]:
    messages: list[Json] = [
        {"role": "tool", "tool_call_id": _call_id(result.call_id, quirks), "content": result.text}
        for result in blocks_in([step], ToolResult)
    ]
    blocks = [block for block in step.content if isinstance(block, Text | Media)]
    if not blocks:
        return messages
    if messages and Quirk.NO_USER_AFTER_TOOL in quirks:
        messages.append({"role": "assistant", "content": "I have the results."})
    if any(isinstance(block, Media) for block in blocks):
        return [*messages, {"role": "user", "content": [_part(block) for block in blocks]}]
    return [*messages, {"role": "user", "content": "\n\n".join(block.text for block in blocks)}]


def _part(block: Text | Media) -> Json:
    if isinstance(block, Text):
        return {"type": "text", "text": block.text}
    if block.media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": data_url(block)}}
    return {"type": "file", "file": {"filename": "document.pdf", "file_data": data_url(block)}}


def _from_model(step: Step, provider: str, model: str, quirks: Set[Quirk]) -> Json:
    message = {"role": "assistant", "content": step.text}
    reasoning = {} if Quirk.NO_REASONING_BACK in quirks else _own_reasoning(step, provider, model)
    calls: list[Json] = [
        {
            "id": _call_id(call.id, quirks),
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)},
            **reasoning.get("calls", {}).get(call.id, {}),
        }
        for call in blocks_in([step], ToolCall)
    ]
    if not calls:
        return message
    is_gemini = "gemini" in model.lower() and Quirk.NO_REASONING_BACK not in quirks
    if (is_gemini or Quirk.NEEDS_SIGNATURES in quirks) and "reasoning_details" not in reasoning.get("message", {}):
        calls[0].setdefault("extra_content", _UNSIGNED)  # only the first call of a reply is signed
    return {**message, "tool_calls": calls, **reasoning.get("message", {})}


def _own_reasoning(step: Step, provider: str, model: str) -> Json:
    """What this very model sent beside its calls. A router's other models cannot read it."""
    for thinking in blocks_in([step], Thinking):
        if thinking.opaque.provider == provider and thinking.opaque.data.get("model", model) == model:
            return thinking.opaque.data
    return {}


def _call_id(given: str, quirks: Set[Quirk]) -> str:
    if Quirk.NEEDS_SHORT_IDS in quirks:
        return hashlib.sha256(given.encode()).hexdigest()[:9]
    return given
