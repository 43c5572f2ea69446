"""The one retriever. Search, recall and the choice of memory entries read the same indexes and rank the same way."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile
from typing import Literal, Protocol

from bot.errors import UsageError
from bot.retrieval.asking import Asking
from bot.retrieval.candidates import POSTINGS, QueryWeights, frequencies, gather, reach_back
from bot.retrieval.dates import mentioned
from bot.retrieval.ranking import REACH, Neighbourhood, Scorer, Similarities
from bot.retrieval.recall import RecallRanking, passage
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.index import labels
from storage.index.notes import best_held, rarity
from storage.index.scope import SearchScope
from storage.index.terms import query_terms, terms
from storage.memory.entries import Entry, EntryKind, MemoryScope
from storage.places import Place
from storage.store import Store

MAX_QUERY = 2_000  # characters
MAX_TERMS = 16
UNASKED_TERMS = 48  # of a message that nobody wrote as a query
UNASKED_DEPTH, STATEMENT_DEPTH = 400, 40  # the messages that are counted for one term, in recall
PASSAGES, REPLIES = 30, 2  # recalled at most, and the replies in one
RECALLS_AT_ONCE = 4  # each takes several queries. If a backlog's all took turns, none would end before the last
SEEDS = 60  # messages that are read with their neighbours
DISTILLED = 1.5  # an entry or a result was worth keeping, so it outranks the talk that led to it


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


def _hit(said: StoredMessage, score: float) -> Hit:
    source = said.place, said.message, said.author_name, said.time
    return Hit("message", *source, said.text, score, said.channel, said.id)


def _channels_named(term: str, channels: Mapping[str, str]) -> list[str]:
    """Nobody in #maple writes "Maple", so there every message stands for the name."""
    named = [channel for channel, name in channels.items() if term[:3] in name.casefold() and term in terms(name)]
    return list(map(labels.of_channel, named[: labels.MAX_ALTERNATIVES]))


class Reranker(Protocol):
    """Search by meaning, which adds to what keywords find."""

    async def likeness(self, query: str, scope: SearchScope) -> Similarities | None:
        """None if it cannot say just now."""

    async def rescore(
        self,
        query: str,
        conversation: Neighbourhood,
        interest: QueryWeights,
        scores: dict[int, float],
        likeness: Similarities,
    ) -> dict[int, float]: ...


@dataclass
class Retriever:
    """Finds stored messages, results and entries by their words. The caller decides what may be read."""

    store: Store
    reranker: Reranker | None = None
    _recalling: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(RECALLS_AT_ONCE), init=False)

    async def find(
        self,
        text: str,
        scope: SearchScope,
        now: datetime,
        limit: int,
        owners: Collection[str] | None = None,
        but: Collection[int] = (),
    ) -> list[Hit]:
        """The best hits, best first. With `owners` (of MEMORY.md files), results and entries too.

        The messages in `but` are no hits, and make none of their neighbours.
        """
        if len(text) > MAX_QUERY:
            raise UsageError(f"That search is longer than {MAX_QUERY:,} characters. Use a few keywords.")
        text = " ".join(text.encode(errors="replace").decode().replace("\0", " ").split())
        if not scope.channels:
            return []
        scope = await self.store.search.bounded(scope)
        period, undated = mentioned(text, now)
        if not (wanted := query_terms(undated, MAX_TERMS) or query_terms(text, MAX_TERMS)):
            return [hit for hit in await self._literal(text, scope, limit) if hit.number not in but]
        interest, seeds = await gather(self.store.search, scope, wanted, period, max(SEEDS, limit))
        if period:  # the date may also be what was written, as in "the freeze starts on 3 March"
            seeds += await self._dated(text, scope, interest)
        scorer = Scorer(text, interest)
        hits = await self._messages(text, scope, interest, scorer, seeds, but)
        if owners is not None:
            hits += await self._notes(scope, owners, wanted, scorer, limit)
        return sorted(hits, key=lambda hit: (-hit.score, -hit.time))[:limit]

    async def entries(self, text: str, scopes: Sequence[MemoryScope], limit: int) -> list[Entry]:
        """The active entries of these MEMORY.md files that bear most on a text, best first."""
        holders = await self.store.search.entry_holders(query_terms(text, UNASKED_TERMS), scopes)
        scorer = Scorer(text, QueryWeights({term: rarity(len(numbers)) for term, numbers in holders.items()}))
        found = await self._entry_candidates(holders, scopes, limit + 3)
        return sorted(found, key=lambda entry: (scorer.text(entry.text, "", 0), entry.id), reverse=True)[:limit]

    async def bearing_on(
        self, asking: Asking, here: Place, channels: Mapping[str, str], but: Collection[int], now: datetime
    ) -> list[list[StoredMessage]]:
        """For recall: passages, best first. Each is a message with the replies that answer or amend it.

        `channels` has the name of each that may be read.
        """
        async with self._recalling:
            return await self._passages(asking, here, channels, but, now)

    async def _passages(
        self, asking: Asking, here: Place, channels: Mapping[str, str], but: Collection[int], now: datetime
    ) -> list[list[StoredMessage]]:
        scope = SearchScope(here.workspace, frozenset(channels), thread=here.thread if asking.in_thread else None)
        index, wanted = self.store.search, [*asking.wanted, *sorted(asking.earlier)]
        depth = min(UNASKED_DEPTH, POSTINGS // len(wanted)) if asking.is_request else STATEMENT_DEPTH
        clauses = [[[term, *(_channels_named(term, channels) if term in asking.names else ())]] for term in wanted]
        everything, *lists = await index.holders(scope, [[], *clauses], depth, exact=False)
        held = dict(zip(wanted, lists, strict=True))
        counts, total = frequencies(held, everything, depth)
        if asking.in_thread and asking.is_request:
            counts |= await self._counts_among_people(scope, {t: n for t, n in held.items() if len(n) < depth})
        period = mentioned(" ".join(asking.terms), now)[0] if asking.is_request else None
        ranking = RecallRanking(asking, counts, total, QueryWeights({}, period))
        cut = sorted((term for term in asking.wanted if len(held[term]) == depth), key=counts.__getitem__)
        if cut and asking.is_request:
            await reach_back(index, scope, held, cut[:3], period, exact=False)

        def may_recall(said: StoredMessage) -> bool:
            # The index keeps digests, which two places may share.
            if said.id in but or said.workspace != scope.workspace or said.channel not in scope.channels:
                return False
            # Baton's answers elsewhere would outlive the facts that they rest on.
            is_source = said.place != here and said.voice in (AuthorKind.PERSON, AuthorKind.BOT)
            return bool(said.text) and not said.withheld and (said.place == here if asking.in_thread else is_source)

        found = (await self.store.messages.many(ranking.candidates(held, but))).values()
        chosen = ranking.choose(list(filter(may_recall, found)), channels, here.channel)[:PASSAGES]
        if asking.in_thread or not chosen:
            return [[said] for said, _ in chosen]
        after = {ids[REPLIES]: ids[REPLIES + 1 :] for ids in await index.around([s.id for s, _ in chosen], REPLIES)}
        later = await self.store.messages.many({number for numbers in after.values() for number in numbers})
        passages = (
            passage(said, only_asks, [*takewhile(may_recall, (later[n] for n in after.get(said.id, ()) if n in later))])
            for said, only_asks in chosen
        )
        return list(filter(None, passages))

    async def _counts_among_people(self, scope: SearchScope, held: dict[str, list[int]]) -> dict[str, int]:
        """Baton's long answers would make every word of a thread common. A term that only they hold is left out."""
        [answers] = map(set, await self.store.search.holders(scope, [[[labels.BY_BATON]]], POSTINGS, exact=False))
        return {term: count for term, numbers in held.items() if (count := len(set(numbers) - answers))}

    async def _entry_candidates(
        self, holders: dict[str, list[int]], scopes: Sequence[MemoryScope], limit: int
    ) -> list[Entry]:
        found = await self.store.entries.many(best_held(holders.values(), limit))
        return [entry for entry in found.values() if entry.active and entry.scope in scopes]

    async def _dated(self, text: str, scope: SearchScope, interest: QueryWeights) -> list[int]:
        wanted = query_terms(text, MAX_TERMS)
        [numbers] = await self.store.search.holders(scope, [[[term] for term in wanted]], SEEDS // 6, exact=True)
        if numbers:
            interest.weights |= dict.fromkeys(wanted, max(interest.weights.values())) | interest.weights
        return numbers

    async def _messages(
        self,
        text: str,
        scope: SearchScope,
        interest: QueryWeights,
        scorer: Scorer,
        seeds: list[int],
        but: Collection[int],
    ) -> list[Hit]:
        likeness = await self.reranker.likeness(text, scope) if self.reranker else None
        windows = await self.store.search.around({*seeds, *(likeness.nearest() if likeness else ())}, REACH)
        loaded = await self.store.messages.many({number for window in windows for number in window}.difference(but))
        conversation = Neighbourhood.of(loaded.values(), windows)
        scores = {
            number: score
            for number, score in scorer.messages(conversation, seeds).items()
            if scope.admits((said := loaded[number]).author, said.author_name, said.time)
        }
        if self.reranker and likeness:
            scores = await self.reranker.rescore(text, conversation, interest, scores, likeness)
        return [_hit(loaded[number], score) for number, score in scores.items() if score > 0]

    async def _notes(
        self, scope: SearchScope, owners: Collection[str], wanted: list[str], scorer: Scorer, limit: int
    ) -> list[Hit]:
        index, hits = self.store.search, []
        scopes = [MemoryScope(scope.workspace, EntryKind.MEMORY, owner) for owner in owners]
        for entry in await self._entry_candidates(await index.entry_holders(wanted, scopes), scopes, 4 * SEEDS):
            is_readable = entry.owner or entry.channel in scope.channels or not entry.channel
            if is_readable and scope.admits(entry.added_by, entry.author_name, entry.time):
                source = entry.place, entry.message, entry.author_name, entry.time
                score = DISTILLED * scorer.text(entry.text, entry.author_name, entry.time)
                hits.append(Hit("entry", *source, entry.text, score, entry.owner, entry.id))
        for thread in await index.results(scope, wanted, max(SEEDS, limit)):
            if scope.admits("", "", thread.active):
                text = f"{thread.title}: {thread.result}"
                score = DISTILLED * scorer.text(text, "", thread.active)
                source = thread.place, thread.thread, "", thread.active
                hits.append(Hit("result", *source, text, score, thread.channel, thread.id))
        return hits

    async def _literal(self, text: str, scope: SearchScope, limit: int) -> list[Hit]:
        """For stop words and symbols, which the index leaves out. With no text, the latest messages."""
        found = await self.store.search.literal(scope, text.strip('"“”') or text, limit)
        return [_hit(said, 1) for said in found if scope.admits(said.author, said.author_name, said.time)]
