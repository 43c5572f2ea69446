"""Puts a reply of Chat Completions together from its chunks."""

import json
from dataclasses import dataclass, field

from adapters.models.openai_calls import CallIds, tool_call
from adapters.models.openai_chat import Json
from adapters.models.openai_usage import usage_of
from adapters.models.reply_text import lone_closing_end, shown_so_far, whole_characters, without_reasoning
from bot.model.provider import Completion, ModelUnavailable, StopReason, Stream, Usage
from bot.text.strings import tokens
from storage.conversation.steps import Block, Opaque, Step, Text, Thinking

_STOPS = {
    "length": StopReason.OUT_OF_ROOM,
    "model_length": StopReason.OUT_OF_ROOM,
    "content_filter": StopReason.REFUSED,
}


@dataclass
class _CallPieces:
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra: Json = field(default_factory=dict)  # Gemini's signature


class ChatReply:
    """One reply while it arrives. It keeps the stream up to date."""

    def __init__(self, stream: Stream, starts_in_reasoning: bool) -> None:
        self._stream = stream
        self._is_held_back = starts_in_reasoning  # until the closing tag, or the end
        self._finish = ""
        self._text = ""
        self._reasoning: dict[str, str] = {}  # by the server's name for it
        self._details: list[Json] = []  # OpenRouter's reasoning, with its signatures
        self._is_refusal = False
        self._is_counted = False
        self._calls: list[_CallPieces] = []
        self._at: dict[int | None, _CallPieces] = {}

    @property
    def started_in_reasoning(self) -> bool:
        """Whether the chat template opened the reasoning."""
        return not self._reasoning and bool(lone_closing_end(self._text))

    def add(self, chunk: Json) -> None:
        is_working = False
        for choice in chunk.get("choices") or ():
            self._finish = choice.get("finish_reason") or self._finish
            is_working |= self._add_delta(choice.get("delta") or {})
        usage = usage_of(chunk.get("usage"))
        if usage:
            self._stream.usage = usage
            self._is_counted = True
        self._is_held_back = self._is_held_back and not (self._reasoning or self.started_in_reasoning)
        shown = "" if self._is_held_back else shown_so_far(self._text, may_be_opened=not self._reasoning)
        if shown != self._stream.text:
            self._stream.show(shown)
        else:
            self._stream.on_event(is_working)

    def completion(self, provider: str, model: str, earlier: list[Step], ids: CallIds, is_done: bool) -> Completion:
        """The whole reply. `is_done` tells that the server ended its stream with its mark for that."""
        is_whole = self._finish or (is_done and (self._text or self._calls))  # some name no reason
        if not is_whole or self._finish == "error":
            raise ModelUnavailable("the stream was cut")
        if not self._is_counted:  # some send no usage
            written = [self._text, *self._reasoning.values(), *(call.name + call.arguments for call in self._calls)]
            self._stream.usage = Usage(fresh=(self._stream.usage or Usage()).fresh, output=tokens("".join(written)))
        for call in self._calls:
            call.id = ids.unique(call.id, earlier)
        content = self._thinking(provider, model)
        text = without_reasoning(whole_characters(self._text), may_be_opened=not self._reasoning)
        if self._is_held_back and self._finish == "length":  # it never got past its reasoning
            text = ""
        if text != self._stream.text:
            self._stream.show(text)
        if text:
            content.append(Text(text))
        content += [tool_call(call.id, call.name, call.arguments) for call in self._calls]
        if self._is_refusal:
            return Completion(content, StopReason.REFUSED)
        usual = StopReason.WANTS_TOOLS if self._calls else StopReason.FINISHED  # some say "stop" after a call
        return Completion(content, _STOPS.get(self._finish, usual))

    def _add_delta(self, delta: Json) -> bool:
        """Returns whether the model is reasoning or writing a call, during which it may be silent."""
        content = delta.get("content") or ""
        if isinstance(content, list):  # Mistral's parts
            self._text += "".join(part.get("text") or "" for part in content if part.get("type") == "text")
        else:
            self._text += content
        self._is_refusal |= bool(delta.get("refusal"))
        fields = [name for name in ("reasoning_content", "reasoning") if delta.get(name)]
        for name in fields:
            self._reasoning[name] = self._reasoning.get(name, "") + str(delta[name])
        for detail in delta.get("reasoning_details") or ():
            self._add_detail(detail)
        for piece in delta.get("tool_calls") or ():
            self._add_call_piece(piece)
        return bool(content or fields or delta.get("reasoning_details") or delta.get("tool_calls"))

    def _add_detail(self, detail: Json) -> None:
        """Reasoning in words comes in pieces, and its signature holds only for the whole."""
        last = self._details[-1] if self._details else {}
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
        if key and (last.get("type"), last.get("index")) == (detail["type"], detail.get("index")):
            words = (last.get(key) or "") + (detail.get(key) or "")
            last |= {name: value for name, value in detail.items() if value}
            last[key] = words
        else:
            self._details.append(detail)

    def _add_call_piece(self, piece: Json) -> None:
        function = piece.get("function") or {}
        call = self._at.get(piece.get("index"))
        # Some servers give every call the same index, or none.
        if not call or (function.get("name") and call.name and (piece.get("id") or None) != call.id):
            call = _CallPieces()
            self._calls.append(call)
            self._at[piece.get("index")] = call
        arguments = function.get("arguments") or ""
        call.id = call.id or str(piece.get("id") or "")
        call.name = call.name or function.get("name") or ""
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)
        if piece.get("extra_content"):
            call.extra["extra_content"] = piece["extra_content"]

    def _thinking(self, provider: str, model: str) -> list[Block]:
        """Some models need their reasoning back with the results of their calls."""
        message: Json = {"reasoning_details": self._details} if self._details else dict(self._reasoning)
        extras = {call.id: call.extra for call in self._calls if call.extra}
        if not self._calls or not (message or extras):
            return []
        kept = whole_characters(json.dumps({"model": model, "message": message, "calls": extras}, ensure_ascii=False))
        return [Thinking(Opaque(provider, json.loads(kept), max(map(tokens, self._reasoning.values()), default=0)))]
