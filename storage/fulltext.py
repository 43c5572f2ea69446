"""The one part of search that is SQLite's own: an FTS5 table that says which messages hold which tokens."""

import zlib
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

import sqlalchemy as sa

from storage.prepared import Prepared
from storage.sql import Sql, metadata

SCHEMA = ("CREATE VIRTUAL TABLE message_index USING fts5(tokens, tokenize=ascii, detail=none, columnsize=0)",)
for _statement in SCHEMA:
    sa.event.listen(metadata, "after_create", sa.DDL(_statement))  # type: ignore[no-untyped-call]

_index = sa.table("message_index", sa.column("rowid"), sa.column("tokens"), sa.column("message_index"))
_PUT = Prepared(
    _index.insert().prefix_with("OR REPLACE").values(rowid=sa.bindparam("number"), tokens=sa.bindparam("held"))
)
_DROP = Prepared(_index.delete().where(_index.c.rowid == sa.bindparam("number")))

Clauses = Sequence[Sequence[str]]  # a message matches if it holds a term of every clause


@lru_cache(maxsize=50_000)
def _token(term: str) -> str:
    """A digest, so that no term is query syntax, and deleted words are not legible in pages that await a merge."""
    return f"{zlib.crc32(term.encode(errors='replace')):x}"


async def put(sql: Sql, number: int, terms: Iterable[str]) -> None:
    await sql.rows(_PUT, {"number": number, "held": " ".join(map(_token, terms))})


async def add_many(sql: Sql, messages: Iterable[tuple[int, Iterable[str]]]) -> None:
    await sql.repeat(_PUT, [{"number": number, "held": " ".join(map(_token, terms))} for number, terms in messages])


async def drop(sql: Sql, number: int) -> None:
    await sql.rows(_DROP, {"number": number})


async def holders(sql: Sql, wanted: Sequence[Clauses], last: int, limit: int) -> list[list[int]]:
    """For each set of clauses, the ids of the last stored messages that match. No message is read."""
    if not wanted:
        return []
    expressions = {f"match{n}": _expression(clauses) for n, clauses in enumerate(wanted)}
    row = (await sql.run(_holders(len(wanted)), expressions | {"last": last, "limit": limit})).one()
    return [sorted(map(int, (joined or "").split()), reverse=True) for joined in row]


def matching(query: sa.Select[Any], number: sa.ColumnElement[int], clauses: Clauses, last: int) -> sa.Select[Any]:
    """The query narrowed to matching messages, last stored first. With a limit, it stops early."""
    # With "+ 0" the planner cannot start from the messages and ask the index about each in turn.
    joined = query.where(number == _index.c.rowid + sa.literal_column("0"), _index.c.rowid <= last)
    return joined.where(_index.c.message_index.match(_expression(clauses))).order_by(_index.c.rowid.desc())


def _expression(clauses: Clauses) -> str:
    return " AND ".join(f"({' OR '.join(map(_token, clause))})" for clause in clauses)


@cache
def _holders(count: int) -> sa.Executable:
    newest = "SELECT rowid FROM message_index(:match{}) WHERE rowid <= :last ORDER BY rowid DESC LIMIT :limit"
    lists = (f"(SELECT group_concat(rowid, ' ') FROM ({newest.format(n)}))" for n in range(count))
    return sa.text(f"SELECT {', '.join(lists)}")
