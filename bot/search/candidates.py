"""From the index's lists to the few messages that are worth reading. The work does not grow with the history."""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import combinations

from storage.criteria import Period, Scope
from storage.search import Posting, Search
from storage.terms import terms

POSTINGS = 3_000  # read for all of a query's terms together
MAX_PER_TERM = 800
PER_COMBINATION = 150
NAMED_AUTHOR = 2.0  # times the score of anyone else's message
NAMED_DATE = 3.0
NAME_AS_WORD = 0.15  # a name in the text is mostly a greeting
LATE_REPORT = 4 * 86_400  # people tell of a day's events on the days after


@dataclass
class Interest:
    """What a query is after."""

    weights: dict[str, float]  # by term; the rarer, the greater
    period: Period | None = None
    authors: set[str] = field(default_factory=set)  # names

    def favour(self, author_name: str, time: float) -> float:
        dated = self.period and self.period.start <= time < self.period.end + LATE_REPORT
        return (NAMED_AUTHOR if author_name in self.authors else 1) * (NAMED_DATE if dated else 1)


async def gather(
    index: Search, scope: Scope, wanted: list[str], period: Period | None, limit: int
) -> tuple[Interest, list[int]]:
    """Weigh the terms, and choose the messages that hold the most of that weight."""
    depth = min(MAX_PER_TERM, POSTINGS // len(wanted))
    everything, *lists = await index.postings(scope, [[], *([[term]] for term in wanted)], depth)
    held = dict(zip(wanted, lists, strict=True))
    interest = Interest(_rarities(held, everything, depth), period)
    for name in {posting.author_name for postings in lists for posting in postings}:
        if named := held.keys() & terms(name):
            interest.authors.add(name)
            interest.weights |= {term: min(interest.weights[term], NAME_AS_WORD) for term in named}

    # A common term's list reaches back only so far. Older messages are found by several terms at once, or by the date.
    cut = sorted((term for term in wanted if len(held[term]) == depth), key=lambda term: -interest.weights[term])
    present = tuple(term for term in wanted if held[term])
    groups = list(dict.fromkeys([*combinations(cut[:3], 2), present] if cut and len(present) > 1 else []))
    lists = await index.postings(scope, [[[term] for term in group] for group in groups], PER_COMBINATION)
    if period and cut:
        then = replace(scope, period=scope.period & Period(period.start, period.end + LATE_REPORT))
        groups += [(term,) for term in cut[:3]]
        lists += await index.postings(then, [[[term]] for term in cut[:3]], PER_COMBINATION)
    for group, postings in zip(groups, lists, strict=True):
        for term in group:
            held[term] += postings

    scores: dict[Posting, float] = defaultdict(float)
    for term, postings in held.items():
        for posting in set(postings):
            scores[posting] += interest.weights[term]
    best = heapq.nlargest(limit, scores, lambda it: (scores[it] * interest.favour(it.author_name, it.time), it.time))
    return interest, [posting.number for posting in best]


def _rarities(held: dict[str, list[Posting]], everything: list[Posting], depth: int) -> dict[str, float]:
    """BM25's inverse frequencies. The length of a list that was cut is estimated from how far back it reaches."""
    ends = [postings[end].number for postings in (everything, *held.values()) if postings for end in (0, -1)]
    newest, oldest = max(ends, default=0) + 1, min(ends, default=0)

    def count(postings: list[Posting]) -> float:
        return len(postings) if len(postings) < depth else depth * (newest - oldest) / (newest - postings[-1].number)

    total = max(map(count, (everything, *held.values())))
    return {term: math.log((total + 1) / (count(postings) + 0.5)) for term, postings in held.items()}
