"""Tells whether a request starts as an earlier one did, without keeping the earlier one's text."""

import hashlib

from pydantic_core import to_json

from bot.model.provider import Request


def digest_of(request: Request, length: int) -> str:
    """A hash of the tools, the system prompt and the first `length` steps."""
    return hashlib.sha256(to_json([request.tools, request.system, request.steps[:length]])).hexdigest()
