"""Translates between Baton's blocks and the content blocks of the Messages API."""

from dataclasses import replace
from typing import Any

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

PROVIDER = "anthropic"
_ENCODED = ("signature", "encrypted_content", "encrypted_index")

_Json = dict[str, Any]


def to_anthropic(steps: list[Step]) -> list[_Json]:
    messages = ({"role": step.role, "content": list(filter(None, map(_written, step.content)))} for step in steps)
    return [message for message in messages if message["content"]]


def from_anthropic(blocks: list[_Json], earlier: list[Step]) -> list[Block]:
    """A citation names a fetched page by its position among all that the request and the reply hold."""
    results = [*(result.opaque.data for result in blocks_in(earlier, HostedResult)), *blocks]
    pages = [r["content"]["url"] for r in results if r["type"] == "web_fetch_tool_result" and "url" in r["content"]]
    kept: list[Block] = []
    for block in blocks:
        # The API sends blank text blocks but takes none back.
        if block["type"] != "text" or block["text"].strip():
            kept.append(_read(block, pages))
        elif kept and isinstance(last := kept[-1], Text):  # the space between two cited passages
            kept[-1] = replace(last, text=last.text + block["text"])
    return kept


def _written(block: Block) -> _Json | None:
    match block:
        case Text():
            own = block.opaque.data if block.opaque and block.opaque.provider == PROVIDER else {}
            return {"type": "text", "text": block.text, **own}
        case ToolCall():
            return {"type": "tool_use", "id": block.id, "name": block.name, "input": block.arguments}
        case ToolResult():
            failed = {"is_error": True} if block.is_error else {}
            return {"type": "tool_result", "tool_use_id": block.call_id, "content": block.text, **failed}
        case Media():
            source = {"type": "base64", "media_type": block.media_type, "data": block.base64}
            cited = {"citations": {"enabled": True}} if block.citable else {}
            return {"type": "image" if block.media_type.startswith("image/") else "document", "source": source, **cited}
    return block.opaque.data if block.opaque.provider == PROVIDER else None


def _read(block: _Json, pages: list[str]) -> Block:
    kind = block["type"]
    if kind == "text":
        cited = block.get("citations", [])
        for citation in cited:  # the API wants a title back even if that is null
            citation.setdefault("document_title" if "document_index" in citation else "title", None)
        opaque = Opaque(PROVIDER, {"citations": cited}) if cited else None
        return Text(block["text"], tuple(_citation(each, pages) for each in cited), opaque)
    if kind == "tool_use":
        return ToolCall(block["id"], block["name"], block["input"])
    if kind.endswith("_tool_use"):
        return HostedCall(block["name"], block["input"], Opaque(PROVIDER, block, _size(block)))
    if kind.endswith("_tool_result"):
        return _hosted_result(block)
    # Its text is hidden, and its signature grows with it.
    return Thinking(Opaque(PROVIDER, block, len(block.get("signature") or block.get("data", "")) // 4))


def _citation(citation: _Json, pages: list[str]) -> Citation:
    index = citation.get("document_index", len(pages))
    return Citation(
        citation.get("url") or (pages[index] if index < len(pages) else ""), citation.get("start_page_number", 0)
    )


def _hosted_result(block: _Json) -> HostedResult:
    """Translate the result of a tool that Anthropic ran.

    A hosted tool's failure is a block in a reply that succeeded.
    """
    content = block["content"]
    opaque = Opaque(PROVIDER, block, _size(block))
    if isinstance(content, list):  # a search's hits
        return HostedResult(" ".join(hit.get("url", "") for hit in content) or "nothing", opaque)
    gist = next((content[key] for key in ("error_code", "url", "stdout", "stderr") if content.get(key)), "done")
    error = f"{content['type'].removesuffix('_tool_result_error')}: {gist}" if "error_code" in content else ""
    outputs = content["content"] if content["type"].endswith("code_execution_result") else []
    return HostedResult(gist, opaque, error, tuple(output["file_id"] for output in outputs))


def _size(value: object) -> int:
    """Estimate a block's tokens. Encoded data is passed over, since its length says little about its cost."""
    if isinstance(value, dict):
        if value.get("type") == "base64":
            return 0
        return 4 + sum(_size(v) for k, v in value.items() if k not in _ENCODED)
    if isinstance(value, list):
        return sum(map(_size, value))
    return tokens(str(value))
