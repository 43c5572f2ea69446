"""The one retriever. Search, recall and the choice of entries find candidates by words and by meaning, and score them
the same way.
"""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from bot.errors import UsageError
from bot.retrieval.asking import RecallQuery
from bot.retrieval.dates import mentioned
from bot.retrieval.files import FilePassage
from bot.retrieval.finder import BY_WORDS, Finder, ThreadEnds
from bot.retrieval.lookup import Lookup
from bot.retrieval.meaning.service import Meaning, QueryVector
from bot.retrieval.ranking import Score, Scorer, combine
from bot.retrieval.recall import Passage, PassageSearch
from bot.retrieval.threshold import CLOSE
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.index import labels
from storage.index.scope import AuthorFilter, SearchScope
from storage.index.terms import terms
from storage.memory.entries import Entry, EntryKind, MemoryScope
from storage.places import Place
from storage.store import Store

MAX_QUERY = 2_000  # characters
RECALLS_AT_ONCE = 4  # each takes several queries. If a backlog's all took turns, none would end before the last
BATON = frozenset([""])  # as authors' ids
DISTILLED = 1.5  # an entry or a result was worth keeping, so it outranks the talk that led to it
ONLY_WEAK_HITS = "Nothing has those words or is close in meaning. These are the nearest:"


@dataclass(frozen=True, slots=True)
class Hit:
    """A message, an entry or a thread's result that a search found."""

    kind: Literal["message", "result", "entry"]
    place: Place  # with no channel for an entry that was written into a file
    message: str  # the platform's id of it, or of its source
    author_name: str
    time: float
    text: str
    score: float
    owner: str  # the channel whose audience it has; empty for the whole workspace's
    number: int  # the id of the message, the thread or the entry
    passage: FilePassage | None = None  # what was found in a file that the message shares. That is outside text
    is_weak: bool = False  # it has none of the query's words, and is not close in meaning

    @property
    def shown(self) -> str:
        """The text to show a person."""
        return f"{self.passage.name}: {self.passage.text}" if self.passage else self.text


@dataclass
class Retriever:
    """Finds stored messages, files, results and entries. The caller decides what may be read."""

    store: Store
    meaning: Meaning | None = None
    _recalling: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(RECALLS_AT_ONCE), init=False)

    async def find(
        self,
        text: str,
        scope: SearchScope,
        now: datetime,
        limit: int,
        owners: Collection[str] | None = None,
        but: Collection[int] = (),
        asked_in: str = "",
    ) -> list[Hit]:
        """The best hits, best first. With `owners` (of MEMORY.md files), results and entries too.

        The messages in `but` are no hits, and make none of their neighbours. `asked_in` is the query's channel.
        """
        if len(text) > MAX_QUERY:
            raise UsageError(f"That search is longer than {MAX_QUERY:,} characters. Use a few keywords.")
        text = " ".join(text.encode(errors="replace").decode().replace("\0", " ").split())
        if not scope.channels:
            return []
        scope = await self.store.search.bounded(scope)
        if not terms(text):
            return [hit for hit in await self._literal(text, scope, limit) if hit.number not in but]
        vector = await self._vector(text, Place(scope.workspace, asked_in))
        # A date's words stay among the terms, since it may be what was written, as in "the freeze starts on 3 March".
        lookup = Lookup.of(text, vector, period=mentioned(text, now)[0])
        lookup, candidates = await Finder(self.store).candidates(lookup, scope, depth=max(1, limit / BY_WORDS))
        talk, scores = await Finder(self.store).score_messages(
            lookup, candidates, lambda message: message.id not in but
        )
        found = [
            (_message_hit(message, scores[number].passage), scores[number])
            for number, message in talk.messages.items()
            if message.channel in scope.channels and scope.admits(message.author, message.author_name, message.time)
        ]
        if owners is not None:
            found += await self._notes(lookup, scope, owners, limit)
        combine([score for _, score in found])
        found.sort(key=lambda pair: (-pair[1].total, -pair[0].time))
        return [
            replace(hit, score=score.total, is_weak=_is_weak(hit, score, lookup))
            for hit, score in found[:limit]
            if score.total
        ]

    async def entries(self, text: str, scopes: Sequence[MemoryScope], limit: int) -> list[Entry]:
        """The active entries of these MEMORY.md files that bear most on a text, best first."""
        vector = await self._vector(text, *(Place(scope.workspace, scope.owner) for scope in scopes))
        scored = await Finder(self.store).score_entries(Lookup.of(text, vector), scopes, limit + 3)
        combine([score for _, score in scored])
        scored.sort(key=lambda pair: (pair[1].total, pair[0].id), reverse=True)
        return [entry for entry, score in scored if score.total][:limit]

    async def recall(
        self, asking: RecallQuery, here: Place, channels: Mapping[str, str], but: Collection[int], now: datetime
    ) -> list[Passage]:
        """Passages that bear on what was asked, best first. `channels` has the name of each that may be read."""

        def may_recall(message: StoredMessage) -> bool:
            # The index keeps digests, which two places may share.
            if message.id in but or message.workspace != here.workspace or message.channel not in channels:
                return False
            if not message.text or message.withheld:
                return False
            if asking.in_thread:
                return message.place == here
            return message.place != here and message.author_kind in (AuthorKind.PERSON, AuthorKind.BOT)

        # Baton's answers elsewhere would outlive the facts that they rest on.
        scope = SearchScope(here.workspace, frozenset(channels), not_by=BATON)
        if asking.in_thread:
            scope = replace(scope, thread=here.thread)
        else:  # a long thread's own messages would fill every list of candidates
            scope = replace(scope, not_thread=(here.channel, here.thread))
        async with self._recalling:
            vector = await self._vector(asking.text, here)
            if not asking.wanted or not channels or (vector and vector.space.is_small_talk(vector.vector)):
                return []
            period = mentioned(asking.text, now)[0] if asking.is_request else None
            lookup = Lookup.of(asking.text, vector, period=period, earlier=asking.earlier)
            # The threshold lets nothing bear on a mere statement that lacks its rare words.
            lookup = replace(
                lookup, channels=_channels_named(asking.names, channels), needs_rare_term=not asking.is_request
            )
            search = PassageSearch(store=self.store, asking=asking, may_recall=may_recall)
            if not asking.in_thread:
                return await search.passages(lookup, scope)
            # Baton's answers are weighed apart, since long ones would make every word common.
            answers = replace(scope, not_by=frozenset(), author=AuthorFilter(BATON, frozenset()))
            by_people, by_baton = await asyncio.gather(search.passages(lookup, scope), search.passages(lookup, answers))
            return by_people + by_baton

    async def thread_ends(self, numbers: Collection[int]) -> dict[int, ThreadEnds]:
        """For each of these messages that is in a thread, the thread's first message and its last reply."""
        return await Finder(self.store).thread_ends(numbers)

    async def _vector(self, text: str, *asked_in: Place) -> QueryVector | None:
        return await self.meaning.of(text, *asked_in) if self.meaning else None

    async def _notes(
        self, lookup: Lookup, scope: SearchScope, owners: Collection[str], limit: int
    ) -> list[tuple[Hit, Score]]:
        """The entries and the results that a search finds."""
        found = []
        scopes = [MemoryScope(scope.workspace, EntryKind.MEMORY, owner) for owner in owners]
        for entry, score in await Finder(self.store).score_entries(lookup, scopes, 4 * BY_WORDS):
            is_readable = entry.owner or entry.channel in scope.channels or not entry.channel
            if is_readable and scope.admits(entry.added_by, entry.author_name, entry.dated):
                source = entry.place, entry.message, entry.author_name, entry.dated
                found.append((Hit("entry", *source, entry.text, 0, entry.owner, entry.id), score))
        for thread, score in await Finder(self.store).score_results(lookup, scope, max(BY_WORDS, limit)):
            if scope.admits("", "", thread.active):
                source = thread.place, thread.thread, "", thread.active
                text = f"{thread.title}: {thread.result}"
                found.append((Hit("result", *source, text, 0, thread.channel, thread.id), score))
        for _, score in found:
            score.by_words *= DISTILLED
        return found

    async def _literal(self, text: str, scope: SearchScope, limit: int) -> list[Hit]:
        """For stop words and symbols, which the index leaves out. With no text, the latest messages."""
        messages = await self.store.search.literal(scope, text.strip('"“”') or text, limit)
        return [
            replace(_message_hit(message, None), score=1)
            for message in messages
            if scope.admits(message.author, message.author_name, message.time)
        ]


def _is_weak(hit: Hit, score: Score, lookup: Lookup) -> bool:
    if (score.likeness or 0) >= CLOSE:
        return False
    # Its score by words may come wholly from its neighbours. The scorer reads only the start of a long text.
    own = f"{hit.author_name} {hit.shown if hit.passage else ''} {hit.text}"
    return not Scorer(lookup).read(own).counts and lookup.weights.keys().isdisjoint(terms(own))


def _message_hit(message: StoredMessage, passage: FilePassage | None) -> Hit:
    source = message.place, message.platform_id, message.author_name, message.time
    return Hit("message", *source, message.text, 0, message.channel, message.id, passage)


def _channels_named(names: Collection[str], channels: Mapping[str, str]) -> dict[str, list[str]]:
    """The channels that have each of these terms in their names. Nobody in #maple writes "Maple"."""
    found = {}
    for term in filter(str.isalpha, names):
        named = [channel for channel, name in channels.items() if term[:3] in name.casefold() and term in terms(name)]
        if named:
            found[term] = named[: labels.MAX_ALTERNATIVES]
    return found
