"""Finds what Baton has stored that holds the words of a text. It only reads, so it needs no transaction."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from bot.text.times import HOUR
from bot.transcript.exchanges import answer_of
from bot.transcript.repeats import RepeatFinder
from storage.conversation.steps import Text
from storage.conversation.threads import Thread
from storage.conversation.turns import Retracted, Turn
from storage.places import Place
from storage.sources import Source, Trace, TraceKind
from storage.store import Store

MAX_LOOKED_FOR = 100_000  # characters of one message or file
MAX_SUBTASKS = 1_000  # of one thread


@dataclass(kw_only=True)
class Wording:
    """A text that is being taken back, and where it came from."""

    workspace: str
    texts: Iterable[str]
    homes: Collection[Place]
    sources: set[Source]
    since: float  # nothing older can hold it
    # Where a name or a code that nobody else has written counts by itself. Elsewhere it takes a whole sentence.
    by_word: Collection[TraceKind] = ()
    attached_to: Collection[int] = ()  # messages that have lost a file, which every answer to them is about
    _is_rare: dict[str, bool] = field(default_factory=dict, init=False)

    @cached_property
    def _finder(self) -> RepeatFinder:
        return RepeatFinder("\n".join(text[:MAX_LOOKED_FOR] for text in self.texts))

    @cached_property
    def _messages(self) -> set[int]:
        return {source.number for source in self.sources if source.kind == "message"}

    async def is_in(self, store: Store, text: str, kind: TraceKind) -> bool:
        if not text or self._finder.is_in(text):
            return bool(text)
        words = self._finder.long_words_in(text) if kind in self.by_word else set()
        unknown = words - self._is_rare.keys()
        if unknown:
            common = await store.history.said_by_others(self.workspace, unknown, but=self._messages)
            self._is_rare |= {word: word not in common for word in unknown}
        return any(self._is_rare[word] for word in words)


async def find_traces(store: Store, wording: Wording) -> list[Trace]:
    """Find a wording in the threads where it was said, and in every thread that drew on it or on a repeat of it."""
    search = _Search(store, wording, set(wording.sources), set(wording.sources))
    for home in wording.homes:
        thread = await store.threads.at(home)
        if thread:
            search.found[Trace(TraceKind.SUMMARIES, thread.chain)] = None
            await search.chain(thread)
    while unfollowed := search.unfollowed:
        search.unfollowed = set()
        for thread in (await store.threads.many(await store.sources.threads(unfollowed))).values():
            await search.chain(thread)
    for chain, turn, drawn_on in search.turn_sources:
        if not drawn_on.isdisjoint(search.sources):
            search.found |= dict.fromkeys([Trace(TraceKind.TOOLS, turn), Trace(TraceKind.SUMMARIES, chain)])
    return list(search.found)


@dataclass
class _Search:
    store: Store
    wording: Wording
    sources: set[Source]  # grows with each post and result that repeats the text
    unfollowed: set[Source]
    found: dict[Trace, None] = field(default_factory=dict)
    # A chain, a turn, and what it drew on.
    turn_sources: list[tuple[int, int, set[Source]]] = field(default_factory=list)
    _searched: set[int] = field(default_factory=set)  # chains

    async def chain(self, first: Thread) -> None:
        if first.chain not in self._searched:
            self._searched.add(first.chain)
            for thread in await self.store.threads.of_chain(first):
                await self._thread(thread)

    async def _thread(self, thread: Thread) -> None:
        store = self.store
        wording = self.wording
        self.found[Trace(TraceKind.PROMPT, thread.id)] = None
        delegated: dict[int, str] = {}
        for subtask in await store.subtasks.latest(thread.id, MAX_SUBTASKS):
            delegated[subtask.turn_id] = "\n".join([delegated.get(subtask.turn_id, ""), *_texts(asdict(subtask))])
        for turn in await store.turns.since(thread.id, wording.since - HOUR):  # it may have been at work for long
            self.turn_sources.append((thread.chain, turn.id, turn.sources.all))
            if turn.time >= wording.since and turn.retracted != Retracted.DELETED:
                if self._is_about_a_file(turn):
                    self._note(thread, TraceKind.ANSWER, turn.id)
                await self._check(thread, TraceKind.ANSWER, turn.id, answer_of(turn))
                await self._check(thread, TraceKind.TOOLS, turn.id, _working(turn) + delegated.get(turn.id, ""))
        for message in await store.history.by_baton(thread.place, wording.since):
            if message.text and Trace(TraceKind.ANSWER, message.from_turn) in self.found:
                self._note(thread, TraceKind.POST, message.id)
            else:
                await self._check(thread, TraceKind.POST, message.id, message.text)
        await self._check(thread, TraceKind.RESULT, thread.id, f"{thread.title}\n{thread.result}")

    def _is_about_a_file(self, turn: Turn) -> bool:
        has_read = any(Source("file", number) in self.wording.sources for number in turn.sources.files)
        return has_read or any(number in self.wording.attached_to for number in turn.messages)

    async def _check(self, thread: Thread, kind: TraceKind, number: int, text: str) -> None:
        if await self.wording.is_in(self.store, text, kind):
            self._note(thread, kind, number)

    def _note(self, thread: Thread, kind: TraceKind, number: int) -> None:
        self.found |= dict.fromkeys([Trace(kind, number), Trace(TraceKind.SUMMARIES, thread.chain)])
        if kind in (TraceKind.POST, TraceKind.RESULT):
            source = Source("message" if kind is TraceKind.POST else "result", number)
            self.sources.add(source)
            self.unfollowed.add(source)


def _working(turn: Turn) -> str:
    """All that a turn holds besides its answer."""
    blocks = (
        block for step in turn.steps for block in step.content if step.role == "user" or not isinstance(block, Text)
    )
    return "\n".join(text for block in blocks for text in _texts(asdict(block)))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [each for name, each in value.items() if name not in ("kind", "role", "name")]
    if isinstance(value, list | tuple):
        for each in value:
            yield from _texts(each)
    else:
        yield str(value)
