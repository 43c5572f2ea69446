"""Stored transcripts and live threads as sessions, a page at a time."""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterator

from bot.insights.session import Moment, Role, Session
from storage.analysis import Scope, ThreadOutline, TurnOutline
from storage.signals import Sign
from storage.store import Store
from storage.threads import Outcome, State

TRANSCRIPTS_A_PAGE = 200
THREADS_A_PAGE = 50  # their turns hold whole tool outputs
INTERRUPTED = "Error: interrupted."  # stands in for the result of a call whose turn broke off: no fault of the tool
_ASSISTANT = Moment(Role.ASSISTANT)


async def sessions(
    store: Store, channels: Scope = None, threads: Collection[int] | None = None
) -> AsyncIterator[Session]:
    """`channels` are (workspace, id) pairs. With `threads`, only those live threads are read."""
    after = 0
    while threads is None and (page := await store.analysis.transcripts(channels, after, TRANSCRIPTS_A_PAGE)):
        after = page[-1].id
        words = await store.analysis.words([row for each in page for role, row, _ in each.steps if role == "user"])
        for each in page:
            moments = [
                Moment(Role.PERSON, words.get(row, ""), results)
                if role == "user"
                else Moment(Role.ASSISTANT if role == "assistant" else Role.TOOL, "", results)
                if results or role != "assistant"
                else _ASSISTANT
                for role, row, results in each.steps
            ]
            yield Session(each.workspace, each.channel, each.time, moments)
    async for outlines in thread_pages(store, channels, threads):
        for session in await _live(store, outlines):
            yield session


async def thread_pages(
    store: Store, channels: Scope, threads: Collection[int] | None = None
) -> AsyncIterator[list[ThreadOutline]]:
    if threads is not None:
        numbers = sorted(set(threads))
        for start in range(0, len(numbers), THREADS_A_PAGE):
            yield await store.analysis.threads_among(channels, numbers[start : start + THREADS_A_PAGE])
        return
    after = 0
    while page := await store.analysis.threads(channels, after, THREADS_A_PAGE):
        after = page[-1].id
        yield page


async def _live(store: Store, threads: list[ThreadOutline]) -> list[Session]:
    numbers = [thread.id for thread in threads]
    turns = await store.analysis.turns(numbers)
    words = await store.analysis.words([row for turn in turns for row in turn.asked])
    signs: defaultdict[int, set[str]] = defaultdict(set)
    for signal in await store.signals.of(numbers):
        signs[signal.turn_id].add(signal.kind)
    moments: defaultdict[int, list[Moment]] = defaultdict(list)
    began: dict[int, float] = {}
    for turn in turns:
        began.setdefault(turn.thread_id, turn.time)
        if turn.outcome == Outcome.STOPPED:
            signs[turn.id].add(Sign.STOP.value)
        moments[turn.thread_id] += [Moment(Role.PERSON, words.get(row, "")) for row in turn.asked]
        moments[turn.thread_id] += _signed(list(_steps(turn)), signs[turn.id])
    return [
        Session(each.workspace, each.channel, began[each.id], moments[each.id], each.id, each.state == State.DONE)
        for each in threads
        if moments[each.id]
    ]


def _steps(turn: TurnOutline) -> Iterator[Moment]:
    names: dict[str, str] = {}
    for step in turn.steps:
        blocks = step["content"]
        if step["role"] == "assistant":
            names |= {block["id"]: block["name"] for block in blocks if block["type"] == "tool_use"}
            yield _ASSISTANT
        elif results := tuple(
            (names.get(block["tool_use_id"], ""), bool(block.get("is_error")))
            for block in blocks
            if block["type"] == "tool_result" and block.get("content") != INTERRUPTED
        ):
            yield Moment(Role.TOOL, "", results)


def _signed(steps: list[Moment], signs: set[str]) -> list[Moment]:
    """Objections go on the turn's answer. A turn that failed has a notice for an answer."""
    if not signs:
        return steps
    before = steps[:-1] if steps and steps[-1].role is Role.ASSISTANT else steps
    return [*before, Moment(Role.ASSISTANT, signals=tuple(sorted(signs)))]
