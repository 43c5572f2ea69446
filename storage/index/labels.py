"""Terms for where, when and by whom a message was said, so that the index itself narrows a search."""

from collections.abc import Sequence
from functools import lru_cache

from storage.index.fulltext import Clauses, NoneOf
from storage.index.scope import ALWAYS, Period, SearchScope
from storage.index.terms import terms, words

DAY = 86_400
SPANS = (DAY, 16 * DAY, 256 * DAY)
MAX_ALTERNATIVES = 24  # labels in one clause; each is one more list for the index to read


def of_message(workspace: str, channel: str, author: str, name: str, time: float) -> tuple[str, ...]:
    return _of_writer(workspace, channel, author, name) + _of_day(int(time // DAY))


def of_thread(channel: str, thread: str) -> str:
    return f"thread:{channel}/{thread}"


def of_channel(channel: str) -> str:
    return f"in:{channel}"


def of_shape(shape: int) -> str:
    return f"shape:{shape}"


def of_workspace(workspace: str) -> str:
    return f"at:{workspace}"


def of_scope(scope: SearchScope, stored: Period) -> Clauses:
    """Clauses that all messages in the scope match, and few others. `stored` spans every message."""
    few = len(scope.channels) <= MAX_ALTERNATIVES
    clauses: list[Sequence[str]] = [list(map(of_channel, scope.channels)) if few else [of_workspace(scope.workspace)]]
    if scope.thread is not None:
        clauses = [[of_thread(channel, scope.thread) for channel in scope.channels]]
    author = scope.author
    if author:
        ids = [f"by:{user}" for user in author.ids]
        clauses += [[*ids, f"name:{word}"] for word in sorted(author.name)[:MAX_ALTERNATIVES]] or [ids]
    if scope.period != ALWAYS and (dated := _of_period(scope.period, stored)):
        clauses.append(dated)
    unwanted = [*(f"by:{user}" for user in scope.not_by), *map(of_shape, scope.not_shaped)]
    if scope.not_thread:
        unwanted.append(of_thread(*scope.not_thread))
    if unwanted:
        clauses.append(NoneOf(unwanted))
    return clauses


def _of_period(period: Period, stored: Period) -> list[str]:
    """The fewest labels that cover the period, rounded outwards, or none if it is too long."""
    part = period & stored
    widest = SPANS[-1]
    step = next((span for span in SPANS if 0 <= part.end // span - part.start // span < MAX_ALTERNATIVES), 0)
    if not step:
        return []
    # Nothing lies beyond what is stored, so at those ends a wide label takes in no more than a narrow one.
    back = widest if part.start == stored.start else step
    forth = widest if part.end == stored.end else step
    at = int(part.start // back) * back
    end = int(part.end // forth + 1) * forth
    found = []
    while at < end:
        span = max(span for span in SPANS if at % span == 0 and at + span <= end)
        found.append(f"{span}:{at // span}")
        at += span
    return found


@lru_cache(maxsize=4096)
def _of_writer(workspace: str, channel: str, author: str, name: str) -> tuple[str, ...]:
    named = (f"name:{word}" for word in words(name))
    return of_workspace(workspace), of_channel(channel), f"by:{author}", *named, *terms(name)


@lru_cache(maxsize=4096)
def _of_day(day: int) -> tuple[str, ...]:
    return tuple(f"{span}:{day * DAY // span}" for span in SPANS)
