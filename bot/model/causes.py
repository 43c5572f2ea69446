"""Logs why a call failed. A server's error may quote the prompt, and no message's text may reach a log."""

import re
from itertools import pairwise

import structlog

from bot.model.provider import Model, Request
from storage.conversation.steps import Text, ToolCall, ToolResult

log = structlog.get_logger()

_WORD = re.compile(r"\w+")
_QUOTED = re.compile(r"""(?<!\w)(['"`])[^'"`]+\1""")


def log_failure(model: Model, request: Request, purpose: str, error: Exception) -> None:
    log.warning(
        "a call to the model failed",
        model=model.full_name,
        purpose=purpose,
        cause=type(error).__name__,
        reason=without_prompt(str(error), request),
    )


def without_prompt(reason: str, request: Request) -> str:
    """The reason, less each pair of words and each quoted passage that the request holds too."""
    texts = [part.text for part in request.system[1:]]  # the first is Baton's own
    for step in request.steps:
        texts += [block.text for block in step.content if isinstance(block, Text | ToolResult)]
        texts += [str(block.arguments) for block in step.content if isinstance(block, ToolCall)]
    prompt = f" {' '.join(_WORD.findall(' '.join(texts)))} "
    reason = re.sub(r"\\[nt]", " ", reason)  # a prompt is often quoted as JSON
    words = list(_WORD.finditer(reason))
    hidden = set()
    for first, second in pairwise(words):
        if f" {first[0]} {second[0]} " in prompt:
            hidden |= {first.start(), second.start()}
    for quoted in _QUOTED.finditer(reason):
        hidden |= {word.start() for word in _WORD.finditer(reason, *quoted.span()) if f" {word[0]} " in prompt}
    return _WORD.sub(lambda word: "…" if word.start() in hidden else word[0], reason)
