"""The one part of search that is SQLite's own: an FTS5 table that says which messages hold which tokens."""

import zlib
from collections.abc import Iterable, Sequence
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


def _tokens(terms: Iterable[str]) -> list[str]:
    """Digests, so that no term is query syntax, and deleted words are not legible in pages that await a merge."""
    return [f"{zlib.crc32(term.encode(errors='replace')):x}" for term in terms]


async def put(sql: Sql, number: int, terms: Iterable[str]) -> None:
    await sql.rows(_PUT, {"number": number, "held": " ".join(_tokens(terms))})


async def add_many(sql: Sql, messages: Iterable[tuple[int, Iterable[str]]]) -> None:
    if rows := [{"rowid": number, "tokens": " ".join(_tokens(terms))} for number, terms in messages]:
        await sql.run(_index.insert(), rows)


async def drop(sql: Sql, number: int) -> None:
    await sql.rows(_DROP, {"number": number})


def matching(query: sa.Select[Any], number: sa.ColumnElement[int], clauses: Clauses) -> sa.Select[Any]:
    """The query narrowed to matching messages, last stored first. With a limit, it stops early."""
    expression = " AND ".join(f"({' OR '.join(_tokens(clause))})" for clause in clauses)
    # With "+ 0" the planner cannot start from the messages and ask the index about each in turn.
    found = query.where(number == _index.c.rowid + sa.literal_column("0"), _index.c.message_index.match(expression))
    return found.order_by(_index.c.rowid.desc())
