"""Tells whether one text repeats another, so that taking a text back spares what only stood beside it."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain

from bot.text.identifiers import identifiers
from bot.text.strings import sentences
from storage.index.terms import terms
from storage.sources import Source

SHARED = 0.75  # of a sentence's words
TELLING_LENGTH = 12  # an identifier this long is a repeat by itself
# Characters from which a word may be a name or a code.
LONG_WORD = 6
LONG_NUMBER = 4
FEW_SOURCES = 3  # a word that more of a prompt's sources hold points to none of them
_READ = 4_000  # characters of a source, for each answer


class RepeatFinder:
    """Finds any sentence of one text, nearly word for word, in others."""

    def __init__(self, text: str) -> None:
        parts = {(frozenset(terms(sentence)), frozenset(identifiers(sentence))) for sentence in set(sentences(text))}
        fewest = min(3, max((len(words) for words, _ in parts), default=0)) or 1
        self._telling = {key for _, keys in parts for key in keys if len(key) >= TELLING_LENGTH}
        self._long = {word for words, _ in parts for word in words if _is_long(word)}
        # A repeat lacks only so many of a sentence's words, so it has one of those that the sentence is filed under.
        self._filed: defaultdict[str, list[tuple[frozenset[str], frozenset[str]]]] = defaultdict(list)
        for words, keys in parts:
            if len(words) < fewest:
                continue
            may_lack = len(words) - math.ceil(SHARED * len(words))
            for word in sorted(words, key=len, reverse=True)[: may_lack + 1]:
                self._filed[word].append((words, keys))

    def is_in(self, text: str) -> bool:
        if any(key in text for key in self._telling):
            return True
        by_sentence, everywhere = _words(text)
        return not self._filed.keys().isdisjoint(everywhere) and any(
            len(words & there) >= SHARED * len(words) and all(key in text for key in keys)
            for there in by_sentence
            for word in self._filed.keys() & there
            for words, keys in self._filed[word]
        )

    def long_words_in(self, text: str) -> set[str]:
        """The search terms that both texts have, and that may be names or codes."""
        return self._long & _words(text)[1]


def takes_from(text: str, source: str) -> bool:
    """Whether a short text repeats a sentence of the source, or has most of its own words from there."""
    source = source[:_READ]
    words = set(terms(text))
    shared = words & set(terms(source))
    return (len(shared) >= 2 and 2 * len(shared) > len(words)) or _finder(source).is_in(text)


def long_words_shared(text: str, source: str) -> set[str]:
    return _finder(source[:_READ]).long_words_in(text)


def repeated(texts: Mapping[Source, str], answer: str) -> set[Source]:
    return {source for source, text in texts.items() if answer and _finder(text[:_READ]).is_in(answer)}


def alluded_to(texts: Mapping[Source, str], answer: str) -> set[Source]:
    """The sources that the answer may have taken a single name or code from."""
    shared = {source: _finder(text[:_READ]).long_words_in(answer) for source, text in texts.items()}
    holders = Counter(chain.from_iterable(shared.values()))
    return {source for source, words in shared.items() if any(holders[word] <= FEW_SOURCES for word in words)}


_finder = lru_cache(maxsize=2_048)(RepeatFinder)  # every answer is held against the same entries


@lru_cache(maxsize=2)
def _words(text: str) -> tuple[list[set[str]], set[str]]:
    by_sentence = [set(terms(sentence)) for sentence in sentences(text)]
    return by_sentence, set[str]().union(*by_sentence)


def _is_long(word: str) -> bool:
    return len(word) >= (LONG_WORD if word.isalpha() else LONG_NUMBER)
