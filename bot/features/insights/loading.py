"""Stored transcripts and live threads as sessions, a page at a time."""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterator
from functools import lru_cache

from bot.features.insights.openings import READ
from bot.features.insights.session import Role, Session, SessionMessage
from storage.conversation.signals import SignalKind
from storage.conversation.steps import ToolCall, ToolResult, blocks_in
from storage.conversation.threads import ThreadState
from storage.conversation.turns import TurnOutcome
from storage.insights.analysis import ChannelFilter, ThreadOutline, TranscriptOutline, TurnOutline
from storage.insights.transcripts import ToolOutcome
from storage.store import Store

EVERY_ID = range(2**63 - 1)
TRANSCRIPTS_A_PAGE = 400
THREADS_A_PAGE = 50  # their turns hold whole tool outputs
_ASSISTANT = SessionMessage(Role.ASSISTANT)


async def imported(store: Store, channels: ChannelFilter = None, ids: range = EVERY_ID) -> AsyncIterator[Session]:
    while page := await store.analysis.transcripts(channels, ids, TRANSCRIPTS_A_PAGE):
        ids = range(page[-1].id + 1, ids.stop)
        for session in await _imported(store, page):
            yield session


async def live(
    store: Store, channels: ChannelFilter = None, threads: Collection[int] | None = None
) -> AsyncIterator[Session]:
    async for outlines in thread_pages(store, channels, threads):
        for session in await _live(store, outlines):
            yield session


async def thread_pages(
    store: Store, channels: ChannelFilter, threads: Collection[int] | None = None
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


async def _imported(store: Store, page: list[TranscriptOutline]) -> list[Session]:
    rows = [row for other in page for _, row, _ in other.steps if row]
    words = await store.analysis.words(rows, READ)
    labels = await store.corrections.of(rows)
    person = Role.PERSON
    loaded = []
    for outline in page:
        moments = [
            SessionMessage(person, words.get(row, ""), results, (), labels.get(row))
            if role == "user"
            else _wordless(role, results)
            for role, row, results in outline.steps
        ]
        loaded.append(Session(outline.workspace, outline.channel, outline.time, moments))
    return loaded


@lru_cache(maxsize=1024)  # the same few recur millions of times
def _wordless(role: str, results: tuple[ToolOutcome, ...]) -> SessionMessage:
    return SessionMessage(Role.ASSISTANT if role == "assistant" else Role.TOOL, results=results)


async def _live(store: Store, threads: list[ThreadOutline]) -> list[Session]:
    numbers = [thread.id for thread in threads]
    turns = await store.analysis.turns(numbers)
    rows = [row for turn in turns for row in turn.asked]
    words = await store.analysis.words(rows, READ)
    labels = await store.corrections.of(rows)
    signs: defaultdict[int, set[str]] = defaultdict(set)
    for signal in await store.signals.of(numbers):
        signs[signal.turn_id].add(signal.kind)
    moments: defaultdict[int, list[SessionMessage]] = defaultdict(list)
    began: dict[int, float] = {}
    for turn in turns:
        began.setdefault(turn.thread_id, turn.time)
        if turn.outcome == TurnOutcome.STOPPED:
            signs[turn.id].add(SignalKind.STOP.value)
        moments[turn.thread_id] += [
            SessionMessage(Role.PERSON, words.get(row, ""), label=labels.get(row)) for row in turn.asked
        ]
        moments[turn.thread_id] += _signed(list(_steps(turn)), signs[turn.id])
    return [
        Session(
            workspace=outline.workspace,
            channel=outline.channel,
            time=began[outline.id],
            moments=moments[outline.id],
            thread_id=outline.id,
            closed=outline.state == ThreadState.DONE,
        )
        for outline in threads
        if moments[outline.id]
    ]


def _steps(turn: TurnOutline) -> Iterator[SessionMessage]:
    names = {call.id: call.name for call in blocks_in(turn.steps, ToolCall)}
    for step in turn.steps:
        results = [result for result in blocks_in([step], ToolResult) if not result.interrupted]
        if step.role == "assistant":
            yield _ASSISTANT
        elif results:
            yield SessionMessage(
                Role.TOOL, "", tuple((names.get(result.call_id, ""), result.is_error) for result in results)
            )


def _signed(steps: list[SessionMessage], signs: set[str]) -> list[SessionMessage]:
    """Add a turn's signals to its messages.

    Objections go on the turn's answer. A turn that failed has a notice for an answer.
    """
    if not signs:
        return steps
    answer = steps.pop() if steps and steps[-1].role is Role.ASSISTANT else _ASSISTANT
    return [*steps, answer._replace(signals=tuple(sorted(signs)))]
