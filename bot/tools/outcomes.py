"""What came of a turn's tool calls. Only this record, and never the model's word, says that something was done."""

from collections import Counter
from collections.abc import Collection

from bot.text.strings import plain, shorten
from bot.tools.tool import Tool, ToolContext
from storage.conversation.steps import ToolCall, ToolResult, blocks_in
from storage.conversation.turns import CallOutcome, Turn

MAX_CHANGES = 20  # for one answer, with the requests for approval
TOO_MANY_CHANGES = f"Error: not run, since one answer may make {MAX_CHANGES} changes."
REPEATED = "You have made this very call already, so it was not run again. Its result stands."
LISTED_FAILURES = 5
REASON_LENGTH = 240  # characters

# Of these, the asker has been told or will be.
ANSWERED = CallOutcome.DONE, CallOutcome.WAITING, CallOutcome.SHOWN


def may_change(tool: Tool) -> bool:
    return not tool.read_only and tool.name != "delegate_task"  # a subagent only reads


def note_outcome(ctx: ToolContext, outcome: CallOutcome) -> None:
    ctx.turn.notes.outcomes[ctx.call_id] = outcome


def calls_that(turn: Turn, outcomes: Collection[str]) -> list[ToolCall]:
    return [call for call in blocks_in(turn.steps, ToolCall) if turn.notes.outcomes.get(call.id) in outcomes]


def is_repeat(turn: Turn, call: ToolCall) -> bool:
    return any(_is_same(call, other) for other in _others(turn, call))


def is_at_limit(turn: Turn, call: ToolCall) -> bool:
    return len(_others(turn, call)) >= MAX_CHANGES


def failed_changes(turn: Turn, tools: Collection[Tool]) -> list[str]:
    """A line for people on each change that the model tried and that did not happen, less those that it mended."""
    changing = {tool.name for tool in tools if may_change(tool)}
    calls = blocks_in(turn.steps, ToolCall)
    results = {result.call_id: result for result in blocks_in(turn.steps, ToolResult)}
    answered = {call.id for call in calls_that(turn, ANSWERED)}
    reasons: Counter[str] = Counter()
    for index, call in enumerate(calls):
        result = results.get(call.id)
        outcome = turn.notes.outcomes.get(call.id)
        if not result or result.interrupted:
            continue
        if not outcome and result.is_error and call.name in changing:  # it never reached its tool
            outcome = CallOutcome.MISTAKEN if call.is_broken else CallOutcome.FAILED
        later = [other for other in calls[index + 1 :] if other.id in answered]
        if outcome == CallOutcome.FAILED:
            later = [other for other in later if _is_same(call, other, but="when")]
        if outcome == CallOutcome.UNCHANGED and not later:
            reasons[result.text] += 1  # a receipt, and so written for people
        elif outcome in (CallOutcome.FAILED, CallOutcome.MISTAKEN) and not later:
            reason = shorten(result.text.removeprefix("Error: ").removeprefix("Nothing was done. "), REASON_LENGTH)
            reasons[f"⚠️ **Not done** (`{call.name}`): {plain(reason)}"] += 1
    lines = [reason if count == 1 else f"{reason} ({count} calls)" for reason, count in reasons.items()]
    if len(lines) > LISTED_FAILURES:
        return [*lines[:LISTED_FAILURES], f"⚠️ {len(lines) - LISTED_FAILURES} more changes failed too."]
    return lines


def _others(turn: Turn, call: ToolCall) -> list[ToolCall]:
    """The turn's other calls that have had an effect, or are having one."""
    return [other for other in calls_that(turn, (*ANSWERED, CallOutcome.RUNNING)) if other.id != call.id]


def _is_same(call: ToolCall, other: ToolCall, but: str = "") -> bool:
    """Whether two calls ask for the same, apart from one argument."""
    return call.name == other.name and call.arguments | {but: None} == other.arguments | {but: None}
