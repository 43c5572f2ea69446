"""The one scorer: BM25 over a text's own words and, at less weight, those said around it, plus its meaning."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from bot.retrieval.asking import QUESTION_MARKS
from bot.retrieval.files import FilePassage
from bot.retrieval.lookup import Lookup
from storage.conversation.messages import StoredMessage
from storage.index.terms import mentions, terms, word_forms

REACH = 3
AROUND = 0.4  # the weight of words in the next message. It is divided by the distance
ANSWERED = 0.6  # in place of that, for a question just before: an answer seldom repeats its words
SATURATION = 0.7  # low, because holding more of the terms matters more than repeating one
LENGTH_SHARE = 0.3
USUAL_LENGTH = 15  # terms
ROOT = 0.5  # for a word that shares only its root with one of the query's
MEANING = 1.0  # times the likeness, beside the best score by words, which counts as 1
ALIKE = 0.3  # the likeness below which a text with none of the words is no hit
MAX_READ = 20_000  # characters of one text


@dataclass(frozen=True, slots=True)
class Reading:
    """What a text holds of a query."""

    counts: Mapping[str, float]  # by stem, lessened in a long text
    pairs: set[tuple[str, str]]  # of stems that stand side by side, as they do in the query


@dataclass(slots=True, kw_only=True, eq=False)
class Score:
    """How well one text answers a query."""

    by_words: float
    likeness: float | None = None  # None if it has no vector, or the query has none
    total: float = 0  # set by `combine`
    passage: FilePassage | None = None  # if a file that it shares answers better than its own text


@dataclass(frozen=True)
class Neighbourhood:
    """Messages, and which were said around which."""

    messages: dict[int, StoredMessage]
    beside: dict[int, dict[int, int]] = field(default_factory=dict)  # by id, then by offset

    @classmethod
    def of(cls, messages: Iterable[StoredMessage], windows: Iterable[tuple[int, ...]]) -> "Neighbourhood":
        kept = {message.id: message for message in messages if message.text and not message.withheld}
        beside: dict[int, dict[int, int]] = defaultdict(dict)
        for window in windows:
            present = [(place, number) for place, number in enumerate(window) if number in kept]
            for place, number in present:
                beside[number] |= {there - place: other for there, other in present if 0 < abs(there - place) <= REACH}
        return cls(kept, beside)

    def context(self, number: int) -> Iterator[tuple[int, float]]:
        """The messages around one, each with its weight."""
        for offset, other in self.beside.get(number, {}).items():
            asked = offset == -1 and any(mark in self.messages[other].text for mark in QUESTION_MARKS)
            yield other, ANSWERED if asked else AROUND / abs(offset)


class Scorer:
    """Scores texts by the words of a query whose terms have been weighed."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._weights = lookup.weights
        self._by_root = {root: form.stem for form in lookup.forms for root in form}
        self._pairs = set(pairwise(form.stem for form in lookup.forms))

    def read(self, text: str) -> Reading:
        forms = word_forms(text[:MAX_READ])
        length = 1 - LENGTH_SHARE + LENGTH_SHARE * min(len(forms) / USUAL_LENGTH, 4)
        counts: dict[str, float] = {}
        for stem, root in forms:
            if stem in self._weights:
                counts[stem] = counts.get(stem, 0) + 1 / length
            elif root in self._by_root:
                counts[self._by_root[root]] = counts.get(self._by_root[root], 0) + ROOT / length
        counts |= dict.fromkeys(self._weights.keys() & mentions(text[:MAX_READ]), 1 / length)
        if len(counts) < 2:
            return Reading(counts, set())
        return Reading(counts, self._pairs.intersection(pairwise(form.stem for form in forms)))

    def text(self, text: str, author_name: str = "", time: float = 0) -> float:
        """The score of a text that stands alone."""
        return self._score(self.read(text).counts) * self._lookup.favour(author_name, time)

    def messages(self, talk: Neighbourhood, matched: Iterable[int]) -> dict[int, float]:
        """Each message's score. `matched` are those that the index found."""
        readings = {number: self.read(message.text) for number, message in talk.messages.items()}
        matched = set(matched)
        scores = {}
        for number, message in talk.messages.items():
            counts = defaultdict(float, readings[number].counts)
            if number in matched and not counts:  # by its author's name, or far into a long text
                counts |= dict.fromkeys(
                    self._weights.keys() & terms(f"{message.author_name} {message.text[MAX_READ:]}"), 1
                )
            counts |= {stem: 1 for stem, channels in self._lookup.channels.items() if message.channel in channels}
            for other, weight in talk.context(number):
                for stem, count in readings[other].counts.items():
                    counts[stem] += weight * count
            favour = self._lookup.favour(message.author_name, message.time)
            scores[number] = self._score(counts) * favour
        return scores

    def _score(self, counts: Mapping[str, float]) -> float:
        weights = self._weights
        return sum(weights[stem] * count * (SATURATION + 1) / (count + SATURATION) for stem, count in counts.items())


def combine(scores: Sequence[Score]) -> None:
    """Set each total: the score by words as a share of the best, plus the likeness. What is no hit gets 0."""
    best_words = max((score.by_words for score in scores), default=0) or 1
    best_likeness = max((score.likeness or 0 for score in scores), default=0)
    for score in scores:
        share = score.by_words / best_words
        # A text that still waits for its vector must not fall behind for that.
        likeness = share * best_likeness if score.likeness is None else score.likeness
        score.total = share + MEANING * likeness if share or likeness >= ALIKE else 0
