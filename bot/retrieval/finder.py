"""Finds candidates by words and by meaning, and has the scorer read them. Search and recall both start here."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import chain

from bot.retrieval.candidates import by_words
from bot.retrieval.files import likely_passages, passage_at
from bot.retrieval.lookup import Lookup
from bot.retrieval.ranking import REACH, Neighbourhood, Score, Scorer
from storage.conversation.messages import StoredMessage
from storage.conversation.threads import Thread
from storage.index.notes import PER_TERM, best_held
from storage.index.scope import SearchScope
from storage.index.vectors import TextKind
from storage.memory.entries import Entry, MemoryScope
from storage.store import Store

# Candidates.
BY_WORDS = 60
BY_MEANING = 30
FILES_READ = 8  # messages whose files are looked through


@dataclass(frozen=True, slots=True)
class ThreadEnds:
    """How the thread around a message began and ended. Either is None if it is that message itself, or is gone."""

    opener: StoredMessage | None = None
    latest: StoredMessage | None = None


@dataclass(frozen=True)
class Finder:
    """Reads and scores the messages, files, entries and results that may answer a lookup."""

    store: Store

    async def candidates(self, lookup: Lookup, scope: SearchScope, depth: float) -> tuple[Lookup, list[int]]:
        """The lookup with its terms weighed, and the messages that hold most of them or are nearest in meaning."""

        async def by_meaning() -> list[int]:
            if not lookup.meaning or lookup.needs_rare_term:
                return []
            return await lookup.meaning.space.nearest(lookup.meaning.vector, scope, int(depth * BY_MEANING))

        worded, nearest = await asyncio.gather(
            by_words(self.store.search, scope, lookup, int(depth * BY_WORDS)), by_meaning()
        )
        in_turn = chain(*zip(worded.numbers, nearest, strict=False), worded.numbers, nearest, worded.latest)
        return worded.lookup, list(dict.fromkeys(in_turn))

    async def score_messages(
        self, lookup: Lookup, candidates: list[int], is_wanted: Callable[[StoredMessage], bool]
    ) -> tuple[Neighbourhood, dict[int, Score]]:
        """Score the candidates and the messages around them. One that is not wanted lends no words either."""
        windows = await self.store.search.around(candidates, REACH)
        loaded = await self.store.messages.many({number for window in windows for number in window})
        talk = Neighbourhood.of(filter(is_wanted, loaded.values()), windows)
        scorer = Scorer(lookup)
        scores = {number: Score(by_words=score) for number, score in scorer.messages(talk, candidates).items()}
        closest = {}
        if lookup.meaning:
            space = lookup.meaning.space
            pieces = await self.store.vectors.of(TextKind.MESSAGE, scores, space.model)
            closest = space.likeness(lookup.meaning.vector, pieces)
            for number, likeness in closest.items():
                scores[number].likeness = likeness.value
        sharing = [talk.messages[number] for number in candidates if number in scores and talk.messages[number].files]
        for message in sharing[:FILES_READ]:
            likeness_at = closest.get(message.id)
            piece = (likeness_at.file, likeness_at.start) if likeness_at else (0, 0)
            await self._score_files(lookup, message, scores[message.id], closest=piece)
        return talk, scores

    async def _score_files(
        self, lookup: Lookup, message: StoredMessage, score: Score, closest: tuple[int, int]
    ) -> None:
        """Give a message the best passage of its files. `closest` is the file and the place of its closest piece."""
        scorer = Scorer(lookup)
        best = 0.0
        for number in message.files:
            file = await self.store.blobs.get(number)
            if not file:
                continue
            if number == closest[0] and not score.passage:
                score.passage = next(iter(passage_at(file, closest[1])), None)
            for passage in await asyncio.to_thread(likely_passages, file, lookup.forms):
                by_passage = scorer.text(passage.text, message.author_name, message.time)
                if by_passage > best:
                    best = by_passage
                    score.passage = passage
        score.by_words = max(score.by_words, best)

    async def score_entries(
        self, lookup: Lookup, scopes: Sequence[MemoryScope], limit: int
    ) -> list[tuple[Entry, Score]]:
        lists = await self.store.search.entry_holders(lookup.terms, scopes)
        holders = {form.stem: list({*lists[form.stem], *lists[form.root]}) for form in lookup.forms}
        if not lookup.weights:
            counts = {stem: len(numbers) for stem, numbers in holders.items()}
            lookup = lookup.weighed(counts, total=PER_TERM + max(counts.values(), default=0))
        closest = {}
        if lookup.meaning:
            space = lookup.meaning.space
            closest = space.likeness(lookup.meaning.vector, await self.store.vectors.of_entries(scopes, space.model))
        entries = await self.store.entries.many({*best_held(holders.values(), limit), *list(closest)[:limit]})
        scorer = Scorer(lookup)
        scored = []
        for entry in entries.values():
            if entry.active and entry.scope in scopes:
                score = Score(by_words=scorer.text(entry.text, entry.author_name, entry.dated))
                if entry.id in closest:
                    score.likeness = closest[entry.id].value
                scored.append((entry, score))
        return scored

    async def score_results(self, lookup: Lookup, scope: SearchScope, limit: int) -> list[tuple[Thread, Score]]:
        threads = {thread.id: thread for thread in await self.store.search.results(scope, lookup.terms, limit)}
        closest = {}
        if lookup.meaning:
            space = lookup.meaning.space
            closest = space.likeness(lookup.meaning.vector, await self.store.vectors.of_results(scope, space.model))
            threads |= await self.store.threads.many(list(closest)[:BY_MEANING])
        scorer = Scorer(lookup)
        scored = []
        for thread in threads.values():
            if thread.result:
                score = Score(by_words=scorer.text(f"{thread.title}: {thread.result}", time=thread.active))
                if thread.id in closest:
                    score.likeness = closest[thread.id].value
                scored.append((thread, score))
        return scored

    async def thread_ends(self, numbers: Collection[int]) -> dict[int, ThreadEnds]:
        """For each of these messages that is in a thread, the thread's first message and its last reply."""
        ends = await self.store.search.thread_ends(numbers)
        messages = await self.store.messages.many(set(chain.from_iterable(ends.values())))
        return {
            number: ThreadEnds(*(messages.get(end) if end != number else None for end in pair))
            for number, pair in ends.items()
        }
