"""Makes Baton's tool calls out of those of either OpenAI API, whose names, ids and arguments may be anything."""

import json
import re
import secrets
from collections import deque

from adapters.models.reply_text import whole_characters
from storage.conversation.steps import Step, ToolCall, blocks_in

_CALL_ID = re.compile(r"[\w-]{1,40}", re.ASCII)  # what every provider takes, since a thread can move between them


class CallIds:
    """Gives each call an id of its own.

    Servers leave ids out or use them again, and Baton keeps subtasks and approvals under them.
    """

    def __init__(self) -> None:
        self._recent: deque[str] = deque(maxlen=1_000)

    def unique(self, given: str, earlier: list[Step]) -> str:
        is_taken = given in self._recent or any(call.id == given for call in blocks_in(earlier, ToolCall))
        if is_taken or not _CALL_ID.fullmatch(given):
            given = secrets.token_hex(5)[:9]  # Mistral takes no other length
        self._recent.append(given)
        return given


def tool_call(call_id: str, name: str, arguments: str) -> ToolCall:
    """A call, marked as broken unless its arguments are a JSON object."""
    name = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:64] or "unnamed"
    try:
        parsed = json.loads(whole_characters(arguments).strip() or "null", strict=False)
        if isinstance(parsed, str):  # encoded twice
            parsed = json.loads(parsed, strict=False)
        json.dumps(parsed, ensure_ascii=False, allow_nan=False).encode()  # or it could not be stored or sent back
    except (ValueError, RecursionError):
        return ToolCall(call_id, name, {}, is_broken=True)
    if parsed is None or isinstance(parsed, dict):
        return ToolCall(call_id, name, parsed or {})
    return ToolCall(call_id, name, {}, is_broken=True)
