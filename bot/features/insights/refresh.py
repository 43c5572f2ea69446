"""Decides when a thread gets a context refresh: when it keeps going wrong, or its goal lies far back.

The helper model labels people's messages a few turns at a time, so a correction in words counts up to three turns late.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from bot.features.insights.arms import Arm, is_in
from bot.features.insights.labelling import TURNS_A_BATCH
from bot.tools.tool import ToolContext
from bot.transcript.exchanges import Exchange
from storage.conversation.steps import ToolResult, blocks_in
from storage.conversation.threads import RefreshState, Thread
from storage.conversation.turns import Restated, Turn, TurnOutcome
from storage.insights.corrections import MessageLabel
from storage.store import Store

CLUSTER = 2  # failed tool calls and corrected answers ...
LATEST_TURNS = 4  # ... in this many turns
PAUSE = 3  # turns from one refresh to the next, at least
GOES_ON_WITHIN = 8  # turns after a refresh
DRIFT_TURNS = 30
DRIFT_TOKENS = 12_000
KEPT_RULES = 6
KEPT_CORRECTIONS = 3


def tool_errors(turn: Turn) -> int:
    return sum(result.is_error and not result.interrupted for result in blocks_in(turn.steps, ToolResult))


async def steer(ctx: ToolContext, exchanges: Sequence[Exchange]) -> None:
    """Decide whether a new turn, the last exchange, gets a refresh. It changes the thread and the turn's notes."""
    thread = ctx.thread
    context = ctx.thread.context
    turn = ctx.turn
    store = ctx.job.db.read
    if context.refresh.goal != thread.opener:  # a new thread, or a DM that has moved on
        context.refresh = RefreshState(thread.opener, counted_from=turn.id)
    refresh = context.refresh
    if refresh.summary != context.summary:  # a summary states the goal
        refresh.summary = context.summary
        refresh.turns = 0
    if refresh.turns == 1:
        refresh.tokens = context.tokens
    latest = [exchange.turn for exchange in exchanges[-LATEST_TURNS - TURNS_A_BATCH :]]
    labels = await store.corrections.with_rules([number for earlier in latest[:-1] for number in earlier.asked])
    _note_labels(refresh, labels)
    troubled = await _is_troubled(thread, latest, labels, store)
    drifted = refresh.turns >= DRIFT_TURNS or (
        refresh.turns >= 2 * PAUSE and context.tokens - refresh.tokens >= DRIFT_TOKENS
    )
    if (troubled or drifted) and not await is_in(Arm.REFRESH_OFF, thread, store, turn.time):
        since = sum(exchange.turn.id > refresh.refreshed for exchange in exchanges)
        goes_on = troubled and refresh.troubled_in == thread.session and since <= GOES_ON_WITHIN
        if goes_on and refresh.offered_in != thread.session:
            turn.notes.offers_handoff = True
            refresh.offered_in = thread.session
        if not (refresh.refreshed and since < PAUSE <= len(exchanges)):
            turn.notes.restated = Restated(thread.opener, list(refresh.rules), list(refresh.corrections))
            refresh.refreshed = turn.id
            refresh.counted_from = turn.id
            refresh.turns = 0
            refresh.troubled_in = thread.session if troubled else 0
    refresh.turns += 1


def _note_labels(refresh: RefreshState, labels: Mapping[int, MessageLabel]) -> None:
    corrections = {number for number, label in labels.items() if label.kind}
    refresh.corrections = sorted({*refresh.corrections, *corrections})[-KEPT_CORRECTIONS:]
    rules = sorted({*refresh.rules, *(number for number, label in labels.items() if label.sets_rule)})
    if len(rules) > KEPT_RULES:  # the first set a thread's terms, and the last are still in use
        rules = rules[: KEPT_RULES // 2] + rules[-KEPT_RULES // 2 :]
    refresh.rules = rules


async def _is_troubled(thread: Thread, latest: list[Turn], labels: Mapping[int, MessageLabel], store: Store) -> bool:
    """Whether the latest answers keep going wrong.

    Only answers since the last refresh count, and each one once, however many ways people objected to it.

    Labels come late, so they count from further back than the other signs.
    """
    turns = [turn for turn in latest if turn.id >= thread.context.refresh.counted_from]
    corrections = {number for number, label in labels.items() if label.kind}
    corrected = {turn.id for turn, following in pairwise(turns) if corrections.intersection(following.asked)}
    turns = turns[-LATEST_TURNS - 1 :]
    corrected |= {turn.id for turn in turns if turn.outcome == TurnOutcome.STOPPED}
    if len(turns) > 1:
        corrected |= {signal.turn_id for signal in await store.signals.since(thread.id, turns[0].id)}
    return sum(map(tool_errors, turns)) + len(corrected) >= CLUSTER
