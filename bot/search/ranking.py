"""How well a message answers a query: BM25 over its own words and, at less weight, those said around it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from bot.search.candidates import Interest
from storage.messages import Said
from storage.terms import fold, terms

REACH = 2
AROUND = {-2: 0.3, -1: 0.4, 1: 0.25, 2: 0.15}  # an answer follows its question, and seldom repeats its words
SATURATION = 1.2
LENGTH_SHARE = 0.3
USUAL_LENGTH = 15  # terms
PAIR = 0.3  # for two terms side by side, as in the query
VERBATIM = 1.5
MAX_READ = 20_000  # characters of one message


@dataclass(frozen=True)
class Conversation:
    """Messages, and which were said around which."""

    messages: dict[int, Said]
    beside: dict[int, dict[int, int]]  # by id, then by offset

    @classmethod
    def of(cls, messages: Iterable[Said], windows: Iterable[tuple[int, ...]]) -> "Conversation":
        kept = {said.id: said for said in messages if said.text and not said.withheld}
        beside: dict[int, dict[int, int]] = defaultdict(dict)
        for window in windows:
            present = [(place, number) for place, number in enumerate(window) if number in kept]
            for place, number in present:
                beside[number] |= {there - place: other for there, other in present if there - place in AROUND}
        return cls(kept, beside)


class Scorer:
    def __init__(self, query: str, interest: Interest) -> None:
        self._interest, self._weights = interest, interest.weights
        self._phrase = fold(query).strip("\"“”'? ")
        self._pairs = set(pairwise(self._weights))

    def text(self, text: str, author_name: str, time: float) -> float:
        """The score of a text that stands alone."""
        counts, closeness = self._read(text)
        return self._score(counts, closeness, text, author_name, time) if counts else 0

    def messages(self, conversation: Conversation, seeds: Iterable[int]) -> dict[int, float]:
        read = {number: self._read(said.text) for number, said in conversation.messages.items()}
        scores, matched = {}, set(seeds)
        for number, said in conversation.messages.items():
            own, closeness = read[number]
            counts = defaultdict(float, own)
            for offset, other in conversation.beside[number].items():
                for term, count in read[other][0].items():
                    counts[term] += AROUND[offset] * count
            if number in matched and not own:  # by its author's name, or far into a long text
                named = self._weights.keys() & terms(f"{said.author_name} {said.text[MAX_READ:]}")
                counts |= {term: counts[term] + 1 for term in named}
            scores[number] = self._score(counts, closeness, said.text, said.author_name, said.time)
        return scores

    def _read(self, text: str) -> tuple[dict[str, float], float]:
        found = terms(text[:MAX_READ])
        counts = Counter(filter(self._weights.__contains__, found))
        length = 1 - LENGTH_SHARE + LENGTH_SHARE * min(len(found) / USUAL_LENGTH, 4)
        pairs = self._pairs.intersection(pairwise(found)) if len(counts) > 1 else ()
        closeness = PAIR * sum(min(self._weights[first], self._weights[second]) for first, second in pairs)
        return {term: count / length for term, count in counts.items()}, closeness

    def _score(self, counts: Mapping[str, float], closeness: float, text: str, author_name: str, time: float) -> float:
        score = closeness + sum(
            self._weights[term] * count * (SATURATION + 1) / (count + SATURATION) for term, count in counts.items()
        )
        verbatim = score and self._phrase in fold(text[:MAX_READ])
        return score * self._interest.favour(author_name, time) * (VERBATIM if verbatim else 1)
