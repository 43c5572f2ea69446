"""How many tokens a request will take, before it is sent. Turns and subagents are sized alike."""

import json
from collections.abc import Iterable

from bot.model.provider import Request
from bot.text.strings import tokens
from storage.conversation.steps import Block, Media, Step, Text, ToolCall, ToolResult
from storage.conversation.threads import ThreadContext

BLOCK_OVERHEAD = 10


def of_request(request: Request) -> int:
    return request.estimate or of_prefix(request) + of_steps(request.steps)


def of_prefix(request: Request) -> int:
    """The tools and the system prompt."""
    system = sum(tokens(part.text) + BLOCK_OVERHEAD for part in request.system)
    return system + sum(tool.tokens + BLOCK_OVERHEAD for tool in request.tools)


def of_steps(steps: Iterable[Step]) -> int:
    return sum(of_blocks(step.content) for step in steps)


def of_blocks(blocks: Iterable[Block]) -> int:
    return sum(_of_block(block) + BLOCK_OVERHEAD for block in blocks)


def expected(context: ThreadContext, estimate: int) -> int:
    """A request's expected tokens, corrected by the provider's last count.

    New text may be in a dearer script, so it gets no discount.
    """
    known = min(estimate, context.estimate) if context.digest else 0
    return round(known * context.scale + (estimate - known) * max(1.0, context.scale))


def _of_block(block: Block) -> int:
    match block:
        case Text():
            return tokens(block.text)
        case ToolResult():
            return tokens(block.call_id + block.text) + BLOCK_OVERHEAD
        case ToolCall():
            return tokens(json.dumps([block.id, block.name, block.arguments], ensure_ascii=False)) + BLOCK_OVERHEAD
        case Media():
            return block.tokens
    return block.opaque.tokens
