"""One session of another assistant, from OpenAI's or Anthropic's message form."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from adapters.imports.json_reader import moment, string
from storage.insights.transcripts import ToolOutcome

Json = dict[str, Any]

_NOT_CONVERSATION = ("system", "developer", "session_meta")
_ROLES = {"human": "user", "model": "assistant", "ai": "assistant", "function": "tool", "toolresult": "tool"}
_TEXT_BLOCKS = ("text", "input_text", "output_text", "refusal")
_TIMES = ("timestamp", "started_at", "created_at", "created")
_OPENING = 3  # messages that stand in for a missing id


@dataclass(frozen=True, slots=True)
class ImportedMessage:
    """One message of another assistant's session."""

    role: str  # "tool" for a message that holds nothing but tool results, in either form
    text: str
    results: tuple[ToolOutcome, ...]
    time: float
    digest: str


@dataclass(frozen=True, slots=True)
class ImportedSession:
    """One conversation with another assistant."""

    id: str
    turns: list[ImportedMessage]

    @property
    def opening(self) -> str:
        return digest(self.id, *(turn.digest for turn in self.turns[: 1 if self.id else _OPENING]))

    @property
    def digests(self) -> str:
        return "".join(turn.digest for turn in self.turns)


def read_session(record: Json, now: float) -> ImportedSession:
    if not isinstance(record["messages"], list):
        raise TypeError("no list of messages")
    time = _time(record) or now
    turns = []
    tools: dict[str, str] = {}  # names by the id of the call
    for message in record["messages"]:
        role = message["role"].strip().lower()
        if role not in _NOT_CONVERSATION:
            time = _time(message) or time + 0.001
            turns.append(_turn(string(_ROLES.get(role, role)), message, tools, time))
    return ImportedSession(string(record.get("id", record.get("session_id"))), turns)


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=6).hexdigest()


def _turn(role: str, message: Json, tools: dict[str, str], time: float) -> ImportedMessage:
    content = message.get("content")
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    calls = dict(_calls(message, blocks))
    tools |= calls
    if role == "tool":
        text = ""
        outputs = [message]
    else:
        text = _text(content).strip()
        outputs = [block for block in blocks if string(block.get("type")).endswith("tool_result")]
        role = "tool" if outputs and role == "user" and not text else role
    texts = [_text(output.get("content")) for output in outputs]
    results = tuple((_tool(each, tools), _is_error(each, text)) for each, text in zip(outputs, texts, strict=True))
    return ImportedMessage(role, text, results, time, digest(role, text, *calls.values(), *texts))


def _calls(message: Json, blocks: list[Json]) -> Iterator[tuple[str, str]]:
    calls = message.get("tool_calls") or []
    for call in json.loads(calls) if isinstance(calls, str) else calls:  # a database's column, exported as it is
        yield string(call.get("id")), string((call.get("function") or call).get("name"))
    for block in blocks:
        if string(block.get("type")).endswith("tool_use"):
            yield string(block.get("id")), string(block.get("name"))


def _tool(output: Json, tools: dict[str, str]) -> str:
    call = string(output.get("tool_call_id") or output.get("tool_use_id"))
    return string(output.get("name") or output.get("tool_name") or output.get("toolName")) or tools.get(call, "")


def _text(content: Any) -> str:
    if isinstance(content, list):
        parts = (part if isinstance(part, str) else _block_text(part) for part in content)
        return string("\n".join(filter(None, parts)))
    if isinstance(content, dict):
        return _block_text(content) or string(json.dumps(content, ensure_ascii=False, default=float))
    return string(content)


def _block_text(block: Any) -> str:
    is_text = isinstance(block, dict) and block.get("type") in _TEXT_BLOCKS
    return string(block.get("text") or block.get("refusal")) if is_text else ""


def _is_error(output: Json, text: str) -> bool:
    text = text.lstrip()
    if output.get("is_error") or output.get("isError") or output.get("status") == "error" or text.startswith("Error"):
        return True
    if text.startswith("{") and '"error"' in text:
        with suppress(ValueError, RecursionError):
            return bool(json.loads(text, strict=False).get("error"))
    return False


def _time(record: Json) -> float:
    for key in _TIMES:
        if record.get(key):
            with suppress(ValueError, TypeError, OverflowError):
                return moment(record[key])
    return 0.0
