"""Where a search looks."""

import math
from dataclasses import dataclass

from storage.index.terms import words


@dataclass(frozen=True, slots=True)
class Period:
    """A stretch of time that a search is limited to."""

    start: float = -math.inf
    end: float = math.inf  # the first moment outside it

    def __contains__(self, time: float) -> bool:
        return self.start <= time < self.end

    def __and__(self, other: "Period") -> "Period":
        return Period(max(self.start, other.start), min(self.end, other.end))


ALWAYS = Period()


@dataclass(frozen=True, slots=True)
class AuthorFilter:
    """Whoever has one of these ids, or wrote under a name with all these words."""

    ids: frozenset[str]
    name: frozenset[str]

    def is_(self, user: str, name: str) -> bool:
        return user in self.ids or (bool(self.name) and self.name <= set(words(name)))


@dataclass(frozen=True, slots=True)
class SearchScope:
    """The channels, author and times that a search covers."""

    workspace: str
    channels: frozenset[str]
    author: AuthorFilter | None = None
    period: Period = ALWAYS
    last: int = 2**63 - 1  # no message in it has a higher id
    thread: str | None = None  # only this thread of its one channel
    not_thread: tuple[str, str] | None = None  # a channel and a thread of it that the search by words passes over
    not_by: frozenset[str] = frozenset()  # authors' ids; Baton's is empty
    not_shaped: frozenset[int] = frozenset()  # see `terms.shape`

    def admits(self, user: str, name: str, time: float) -> bool:
        return time in self.period and self.admits_author(user, name)

    def admits_author(self, user: str, name: str) -> bool:
        return user not in self.not_by and (not self.author or self.author.is_(user, name))
