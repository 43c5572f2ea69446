"""The index of entries and results. They are few beside messages, so a plain table serves on any engine."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from storage.index import vectors
from storage.index.terms import index_terms
from storage.index.vectors import TextKind
from storage.prepared import Prepared, Row
from storage.sql import Sql, batches, columns, given, new_table
from storage.upkeep import Upkeep

PER_TERM = 64  # the newest entries that are read for one term; a term with more says little
KEYS_AT_ONCE = 8  # statements are prepared for multiples of this
ANYWHERE = "*"  # in place of an owner, for searches that span channels

note_terms = new_table(
    "note_terms",
    Upkeep(erase=(), move=()),
    *columns(sa.BigInteger, "key number"),
    *columns(sa.Text, "kind"),
    sa.PrimaryKeyConstraint("key", "number"),
    sa.Index("note_terms_note", "kind", "number"),
    sqlite_with_rowid=False,
)
_ADD = Prepared(note_terms.insert())
_DROP = Prepared(
    note_terms.delete().where(
        *given(note_terms, "kind"), note_terms.c.number.in_(sa.bindparam("numbers", expanding=True))
    )
)


class IndexedNote(NamedTuple):
    """A MEMORY.md entry, or a thread's title and result, as it now stands. With no text, it leaves the index."""

    number: int
    workspace: str
    owner: str  # an entry's scope's, or a thread's channel
    text: str


def key(kind: str, workspace: str, owner: str, term: str) -> int:
    text = f"{kind}\0{workspace}\0{owner}\0{term}"
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def note_keys(kind: str, notes: Iterable[IndexedNote]) -> list[Row]:
    """The rows of `note_terms` for these notes."""
    pairs = {
        (key(kind, note.workspace, owner, term), note.number)
        for note in notes
        for term in index_terms(note.text)
        for owner in (note.owner, ANYWHERE)
    }
    return [{"key": digest, "number": number, "kind": kind} for digest, number in sorted(pairs)]


def rarity(holders: int) -> float:
    """The weight of a term that this many entries or results hold."""
    return math.log(1 + PER_TERM / max(holders, 1))


def best_held(holders: Iterable[Sequence[int]], limit: int) -> list[int]:
    """From each term's holders, those that hold the most and rarest terms. Of equals, the newest."""
    scores: dict[int, float] = {}
    for numbers in holders:
        weight = rarity(len(numbers))
        for number in numbers:
            scores[number] = scores.get(number, 0) + weight
    return [number for number, _ in Counter(dict(sorted(scores.items(), reverse=True))).most_common(limit)]


@cache
def _holders(count: int) -> Prepared:
    def of(name: str) -> sa.Label[str]:
        c = note_terms.c
        select = sa.select(c.number).where(c.key == sa.bindparam(name)).order_by(c.number.desc())
        newest = select.limit(sa.literal_column(str(PER_TERM))).subquery()
        joined = sa.func.aggregate_strings(sa.cast(newest.c.number, sa.Text), " ")
        return sa.select(joined).scalar_subquery().label(name)

    query: sa.Select[Any] = sa.select(of("key0"))
    return Prepared(query.add_columns(*(of(f"key{n}") for n in range(1, count))))


class NoteIndex:
    """The search index over entries and threads' results."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    async def put(self, kind: Literal["entry", "result"], notes: Sequence[IndexedNote]) -> None:
        for batch in batches([note.number for note in notes]):
            await self._sql.rows(_DROP, {"kind": kind, "numbers": batch})
        await self._sql.repeat(_ADD, note_keys(kind, notes))
        await vectors.forget(self._sql, TextKind(kind), [note.number for note in notes])
        await vectors.enqueue(self._sql, TextKind(kind), ((note.number, 0) for note in notes if note.text))

    async def postings(self, keys: Sequence[int]) -> list[list[int]]:
        """For each key, the newest notes that have it."""
        padded = [*keys, *[0] * (-len(keys) % KEYS_AT_ONCE)]
        [row] = await self._sql.rows(_holders(len(padded)), {f"key{n}": one for n, one in enumerate(padded)})
        return [list(map(int, (row[f"key{n}"] or "").split())) for n in range(len(keys))]
