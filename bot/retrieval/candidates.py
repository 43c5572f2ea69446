"""From the full-text index's lists to the few messages that are worth reading. The work does not grow with history."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from bot.retrieval.lookup import LATE_REPORT, Lookup
from storage.index.scope import Period, SearchScope
from storage.search.candidates import IndexHit, SearchIndex

POSTINGS = 8_000  # read for all of a query's terms together
MAX_PER_TERM = 1_500
MIN_PER_TERM = 200
PER_COMBINATION = 100
EXACT_COST = 3  # lists are this much shorter when each of their messages must be read
CHECKED = 400  # messages whose channel, author and time are read at once
DATED = ""  # stands for the query's date among its terms


@dataclass(frozen=True)
class WordCandidates:
    """What the full-text index says of a query."""

    lookup: Lookup  # with its terms weighed, and the authors that it names
    numbers: list[int]  # of the messages that hold the most of that weight, best first
    latest: list[int]  # the latest of the next best. The last word on a subject may be brief, and hold less


async def by_words(
    index: SearchIndex, scope: SearchScope, lookup: Lookup, limit: int, exact: bool = False
) -> WordCandidates:
    """Weigh a query's terms, and choose the messages in scope that hold the most of that weight."""
    clauses = lookup.clauses
    depth = max(min(MAX_PER_TERM, POSTINGS // len(clauses)), MIN_PER_TERM) // (EXACT_COST if exact else 1)
    everything, *lists = await index.postings(scope, [[], *([clause] for clause in clauses.values())], depth, exact)
    held = dict(zip(clauses, lists, strict=True))
    weighed = lookup.weighed(*_frequencies(held, everything, depth))
    cut = sorted((term for term in held if len(held[term]) == depth), key=lambda term: -weighed.weights[term])
    if cut:
        await _reach_back(index=index, scope=scope, lookup=lookup, held=held, cut=cut[:3], exact=exact)

    rough = _scores(held, weighed.weights)
    if lookup.needs_rare_term:
        rough = {number: rough[number] for term in weighed.rare for number in held[term]}
    ranked = sorted(sorted(rough, reverse=True), key=rough.__getitem__, reverse=True)
    hits: list[IndexHit] = []
    for start in range(0, len(ranked), CHECKED):
        checked = ranked[start : start + CHECKED]
        admitted = await index.admitted(scope, checked)
        if cut and not exact and len(admitted) < len(checked) / 2:  # what is out of scope has crowded the lists
            return await by_words(index, scope, lookup, limit, exact=True)
        hits += admitted
        if len(hits) >= max(limit, CHECKED // 2):
            break

    weighed = weighed.naming({hit.author_name for hit in hits})
    scores = _scores(held, weighed.weights) if weighed.authors else rough
    hits.sort(key=lambda hit: (scores[hit.number] * weighed.favour(hit.author_name, hit.time), hit.time), reverse=True)
    next_best = sorted(hits[limit : 3 * limit], key=lambda hit: hit.time, reverse=True)
    return WordCandidates(
        weighed, numbers=[hit.number for hit in hits[:limit]], latest=[hit.number for hit in next_best[: limit // 2]]
    )


async def _reach_back(
    *, index: SearchIndex, scope: SearchScope, lookup: Lookup, held: dict[str, list[int]], cut: list[str], exact: bool
) -> None:
    """A common term's list reaches back only so far. Add older messages that hold several terms, or have the date."""
    clauses = lookup.clauses
    present = tuple(term for term in held if held[term])
    groups = list(dict.fromkeys([*combinations(cut, 2), present] if len(present) > 1 else []))
    lists = await index.postings(scope, [[clauses[term] for term in group] for group in groups], PER_COMBINATION, exact)
    if lookup.period:
        then = replace(scope, period=scope.period & Period(lookup.period.start, lookup.period.end + LATE_REPORT))
        groups += [(term,) for term in cut]
        dated = await index.postings(then, [[clauses[term]] for term in cut], PER_COMBINATION, exact=True)
        held[DATED] = [number for numbers in dated for number in numbers]
        lists += dated
    for group, numbers in zip(groups, lists, strict=True):
        for term in group:
            held[term] += numbers


def _scores(held: Mapping[str, Sequence[int]], weights: Mapping[str, float]) -> dict[int, float]:
    scores: dict[int, float] = defaultdict(float)
    for term, numbers in held.items():
        weight = max(weights.values()) if term == DATED else weights[term]
        for number in set(numbers):
            scores[number] += weight
    return scores


def _frequencies(held: dict[str, list[int]], everything: list[int], depth: int) -> tuple[dict[str, float], float]:
    """How many messages hold each term, and how many there are. A list that was cut is judged by how far it reaches."""
    ends = [numbers[end] for numbers in (everything, *held.values()) if numbers for end in (0, -1)]
    newest = max(ends, default=0) + 1
    oldest = min(ends, default=0)

    def count(numbers: list[int]) -> float:
        if len(numbers) < depth:
            return len(numbers)
        return depth * (newest - oldest) / (newest - numbers[-1])

    return {term: count(numbers) for term, numbers in held.items()}, max(map(count, (everything, *held.values())))
