"""Puts a reply together from the events of the Messages API.

The SDK's helper builds typed models from every event, and parses a tool's arguments anew with each piece of them.
Baton keeps the blocks as dictionaries, so this does without either.
"""

from collections import defaultdict
from typing import Any

from pydantic_core import from_json

from bot.model.provider import Stream, Usage

_Json = dict[str, Any]


class StreamedMessage:
    """A reply so far. It keeps `stream` up to date, and passes over events of a kind that it does not know."""

    def __init__(self, stream: Stream) -> None:
        self.stop_reason = self.container = ""
        self.is_whole = False
        self._stream = stream
        self._usage: _Json = {}
        self._blocks: dict[int, _Json] = {}
        self._arguments: defaultdict[int, list[str]] = defaultdict(list)

    def add(self, event: _Json) -> None:
        match event.get("type"):
            case "message_start":
                self._blocks = dict(enumerate(event["message"].get("content") or ()))
                self._update(event["message"], event["message"].get("usage"))
            case "message_delta":
                self._update(event["delta"], event.get("usage"))
            case "content_block_start":
                self._blocks[event["index"]] = block = event["content_block"]
                self._stream.on_event(block["type"] != "text")
            case "content_block_delta":
                self._extend(event["index"], event["delta"])
            case "message_stop":
                self.is_whole = bool(self.stop_reason)

    def blocks(self) -> list[_Json]:
        for index, pieces in self._arguments.items():
            if text := "".join(pieces):  # a reply that runs out of room may end in the middle of it
                self._blocks[index]["input"] = from_json(text, allow_partial=True)
        return [_without_nulls(block) for block in self._blocks.values()]

    def _extend(self, index: int, delta: _Json) -> None:
        block = self._blocks[index]
        match delta["type"]:
            case "text_delta":
                block["text"] += delta["text"]
                self._stream.add(delta["text"])
            case "citations_delta":
                block["citations"] = [*(block.get("citations") or ()), delta["citation"]]
            case "thinking_delta":
                block["thinking"] += delta["thinking"]
                self._stream.on_event(True)
            case "signature_delta":
                block["signature"] = delta["signature"]
            case "input_json_delta":
                self._arguments[index].append(delta["partial_json"])
                self._stream.on_event(True)

    def _update(self, about: _Json, usage: _Json | None) -> None:
        """Each count is a total so far, and one that is null or left out stands as it was."""
        self.stop_reason = about.get("stop_reason") or self.stop_reason
        self.container = (about.get("container") or {}).get("id", self.container)
        self._usage |= _without_nulls(usage or {})
        self._stream.usage = _usage(self._usage)


def _without_nulls(value: Any) -> Any:
    """A reply has fields that a request may not hold, even as null. A tool's arguments stay as the model wrote them."""
    if isinstance(value, dict):
        return {key: v if key == "input" else _without_nulls(v) for key, v in value.items() if v is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _usage(used: _Json) -> Usage:
    return Usage(
        fresh=used.get("input_tokens", 0),
        cache_writes=used.get("cache_creation_input_tokens", 0),
        cache_reads=used.get("cache_read_input_tokens", 0),
        output=used.get("output_tokens", 0),
        hour_writes=used.get("cache_creation", {}).get("ephemeral_1h_input_tokens", 0),
        searches=used.get("server_tool_use", {}).get("web_search_requests", 0),
    )
