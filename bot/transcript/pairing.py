"""Every tool call needs its result in the next step, or providers refuse the whole request."""

from storage.conversation.steps import Block, Step, ToolResult, blocks_in, unanswered

INTERRUPTED = "Error: interrupted."


def with_every_result(steps: list[Step]) -> list[Step]:
    """The steps with a result for each call, and with no result that lacks its call."""
    paired: list[Step] = []
    for step in [*steps, Step("user", [])]:
        given = {result.call_id: result for result in blocks_in([step], ToolResult)}
        results: list[Block] = [
            given.get(call.id) or ToolResult(call.id, INTERRUPTED, is_error=True, interrupted=True)
            for call in unanswered(paired)
        ]
        rest: list[Block] = [block for block in step.content if not isinstance(block, ToolResult)]
        if step.role == "user":
            following = [Step("user", [*results, *rest])]
        else:
            following = [Step("user", results), Step("assistant", rest)]
        paired += [other for other in following if other.content]
    return paired
