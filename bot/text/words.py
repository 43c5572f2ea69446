"""Compares texts by their words, and picks from short descriptions, such as those of skills or tools."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from storage.index.terms import fold, terms

_WORD = re.compile(r"[^\W_]+")
_COMMON = re.compile(
    "a|about|an|and|are|as|at|be|but|by|can|did|do|does|for|from|had|has|have|how|i|in|is|it|its|me|my|of|on|or|our|s"
    "|that|the|their|this|to|was|we|were|what|when|where|which|who|why|will|with|you|your"
)
_SPACED_LETTER = r"[^\W_\u0e00-\U0010ffff]"  # of a script that puts spaces between its words

QUERY_LENGTH = 4_000  # characters


def keywords(text: str) -> set[str]:
    """Search's terms, and the small words that it drops but that change what is said, such as "not" or "before"."""
    telling = {word for word in _WORD.findall(fold(text)) if not _COMMON.fullmatch(word)}
    return {term for word in telling for term in terms(word) or [word]}


def holds_phrase(text: str, phrase: str) -> bool:
    """Whether a text holds a phrase as whole words, in any case and with any spacing."""
    text = " ".join(text.casefold().split())
    phrase = " ".join(phrase.casefold().split())
    if not phrase or phrase not in text:
        return False
    before = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, phrase[0]) else ""
    after = f"(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, phrase[-1]) else ""
    return bool(re.search(before + re.escape(phrase) + after, text))


def best_matches(query: str, descriptions: Mapping[str, str]) -> list[str]:
    """The names that share a word with the query, best first. A rare word counts more, and one in the name double."""
    wanted = set(terms(query[:QUERY_LENGTH]))
    shared = {name: wanted & (_terms(name) | _terms(text)) for name, text in descriptions.items()}
    counts = Counter(term for common in shared.values() for term in common)

    def weight(term: str, name: str) -> float:
        rarity = math.log(1 + len(shared) / counts[term])
        return 2 * rarity if term in _terms(name) else rarity

    scores = {name: math.fsum(weight(term, name) for term in common) for name, common in shared.items() if common}
    return sorted(scores, key=lambda name: (-scores[name], name))


@lru_cache(maxsize=8_192)
def _terms(text: str) -> frozenset[str]:
    spaced = "".join(f" {b}" if a.islower() and b.isupper() else b for a, b in zip(f" {text}", text, strict=False))
    return frozenset(terms(f"{text} {spaced}"))  # createIssue is found by "issue", and GitHub by "github"
