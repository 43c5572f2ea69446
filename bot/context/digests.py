"""Tells whether a request starts as an earlier one did, without keeping the earlier one's text."""

import hashlib

from pydantic import TypeAdapter

from bot.model.provider import Request, SystemText, ToolSpec
from storage.conversation.steps import Step

_Head = tuple[list[ToolSpec], list[SystemText]]
_HEAD, _STEPS = TypeAdapter(_Head), TypeAdapter(list[Step])


class Digester:
    """Digests requests. It goes on from the last one where it can, so a long prompt is read only once."""

    def __init__(self) -> None:
        self._head: _Head | None = None
        self._steps: list[Step] = []
        self._hash = hashlib.sha256()

    def digest(self, request: Request, length: int) -> str:
        """Of the tools, the system prompt and the first `length` steps."""
        head, steps = (request.tools, request.system), request.steps[:length]
        if head != self._head or steps[: len(self._steps)] != self._steps:
            self._steps, self._hash = [], hashlib.sha256(_HEAD.dump_json(head))
        if new := steps[len(self._steps) :]:
            self._hash.update(_STEPS.dump_json(new)[1:-1] + b",")  # the same bytes, however the list is cut up
        self._head, self._steps = head, steps
        return self._hash.hexdigest()
