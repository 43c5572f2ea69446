"""A query as the retriever looks it up: its terms with their weights, its date, and its meaning."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from bot.retrieval.meaning.service import QueryVector
from bot.text.times import DAY
from storage.index import labels
from storage.index.scope import Period
from storage.index.terms import WordForm, mentions, query_forms, terms

MAX_TERMS = 128  # a sentence in an unspaced script has one for each character
MAX_EARLIER_TERMS = 16
ASIDE = 0.25  # times its weight, for a word from an earlier question or another part of this one
NAMED = 2.0  # times the score of other messages, for the author or the date that a query names
NAME_AS_WORD = 0.15  # an author's name in a text is mostly a greeting
# Shares of the texts in scope that hold a word.
COMMON = 0.25
RARE = 0.01
FEW = 10  # a word in no more texts than this is rare
LATE_REPORT = 4 * DAY  # people tell of a day's events on the days after


@dataclass(frozen=True, kw_only=True)
class Lookup:
    """What a search, a recall or a choice of entries is after."""

    forms: list[WordForm]
    earlier: frozenset[str] = frozenset()  # those of its stems that only an earlier question had
    period: Period | None = None
    meaning: QueryVector | None = None
    channels: Mapping[str, list[str]] = field(default_factory=dict)  # by a stem that is part of their names
    needs_rare_term: bool = False  # a text without one is no candidate
    # An index says the rest.
    weights: Mapping[str, float] = field(default_factory=dict)  # by stem; the rarer, the greater
    common: frozenset[str] = frozenset()  # stems that say little here
    rare: frozenset[str] = frozenset()
    unknown: frozenset[str] = frozenset()  # held by no text but, at most, the query's own
    authors: frozenset[str] = frozenset()  # whom it names

    @classmethod
    def of(cls, text: str, meaning: QueryVector | None, period: Period | None = None, earlier: str = "") -> Self:
        forms = [*query_forms(text, MAX_TERMS), *(WordForm(term, term) for term in dict.fromkeys(mentions(text)))]
        stems = {form.stem for form in forms}
        added = [form for form in query_forms(earlier, MAX_EARLIER_TERMS) if form.stem not in stems]
        return cls(
            forms=[*forms[: 2 * MAX_TERMS], *added],
            earlier=frozenset(form.stem for form in added),
            period=period,
            meaning=meaning,
        )

    @cached_property
    def clauses(self) -> dict[str, list[str]]:
        """For each stem, the terms in the index that stand for it."""
        return {
            form.stem: [*dict.fromkeys(form), *map(labels.of_channel, self.channels.get(form.stem, ()))]
            for form in self.forms
        }

    @property
    def terms(self) -> list[str]:
        """Its stems and their roots."""
        return list(dict.fromkeys(term for form in self.forms for term in form))

    def weighed(self, counts: Mapping[str, float], total: float) -> Self:
        """With BM25's weights, from how many of `total` texts hold each stem."""
        weights = {
            stem: math.log((total + 1) / (count + 0.5)) * (ASIDE if stem in self.earlier else 1)
            for stem, count in counts.items()
        }
        common = frozenset(stem for stem, count in counts.items() if count > max(FEW, COMMON * total))
        rare = frozenset(stem for stem, count in counts.items() if count <= max(FEW, RARE * total))
        unknown = frozenset(stem for stem, count in counts.items() if count <= 1)
        return replace(self, weights=weights, common=common, rare=rare, unknown=unknown)

    def stressing(self, stems: Collection[str]) -> Self:
        """With all but these stems counting for less."""
        weights = {stem: weight * (1 if stem in stems else ASIDE) for stem, weight in self.weights.items()}
        return replace(self, weights=weights)

    def naming(self, authors: Collection[str]) -> Self:
        """With those of these authors whom the query names."""
        named = {author: self.weights.keys() & terms(author) for author in authors}
        as_words = {stem: min(self.weights[stem], NAME_AS_WORD) for stems in named.values() for stem in stems}
        return replace(
            self, weights={**self.weights, **as_words}, authors=frozenset(author for author in named if named[author])
        )

    def favour(self, author_name: str, time: float) -> float:
        """What a text's score is multiplied by for who wrote it, and when."""
        is_dated = self.period and self.period.start <= time < self.period.end + LATE_REPORT
        return (NAMED if author_name in self.authors else 1) * (NAMED if is_dated else 1)
