"""The engine's own part of search: an FTS5 table or a tsvector index that says which messages hold which tokens."""

import zlib
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from storage.prepared import Prepared
from storage.sql import Sql, metadata

MAX_POSTGRES_TOKENS = 100_000  # of one message; a tsvector holds 1 MB
SCHEMA = ("CREATE VIRTUAL TABLE message_index USING fts5(tokens, tokenize=ascii, detail=none, columnsize=0)",)
POSTGRES_SCHEMA = (
    "CREATE TABLE message_index (rowid bigint PRIMARY KEY, tokens tsvector NOT NULL)",
    "CREATE INDEX message_index_tokens ON message_index USING gin (tokens)",
    # The planner picks between this index and reading the newest rows by how common it knows a token to be.
    "ALTER TABLE message_index ALTER tokens SET STATISTICS 1000",
)
for _engine, _statements in (("sqlite", SCHEMA), ("postgresql", POSTGRES_SCHEMA)):
    for _statement in _statements:
        _ddl = sa.DDL(_statement).execute_if(dialect=_engine)  # type: ignore[no-untyped-call]
        sa.event.listen(metadata, "after_create", _ddl)

_index = sa.table("message_index", sa.column("rowid"), sa.column("tokens"), sa.column("message_index"))
_insert = sqlite.insert(_index).values(rowid=sa.bindparam("number"), tokens=sa.bindparam("held"))
_PUT = {
    False: Prepared(_insert.prefix_with("OR REPLACE")),
    True: Prepared(_insert.on_conflict_do_update(index_elements=["rowid"], set_={"tokens": sa.bindparam("held")})),
}
_DROP = Prepared(_index.delete().where(_index.c.rowid == sa.bindparam("number")))

Clauses = Sequence[Sequence[str]]  # a message matches if it holds a term of every clause


class NoneOf(tuple[str, ...]):
    """A clause that matches the messages which hold none of its terms. It needs an ordinary clause beside it."""


@lru_cache(maxsize=8_000)
def _token(term: str) -> str:
    """A digest, so that no term is query syntax, and deleted words are not legible in pages that await a merge."""
    return f"{zlib.crc32(term.encode(errors='replace')):x}"


def tokens_of(terms: Iterable[str], is_postgres: bool) -> str:
    """A message's row in the index."""
    return " ".join(map(_token, islice(terms, MAX_POSTGRES_TOKENS if is_postgres else None)))


async def put(sql: Sql, number: int, terms: Iterable[str]) -> None:
    await sql.rows(_PUT[sql.is_postgres], {"number": number, "held": tokens_of(terms, sql.is_postgres)})


async def add_many(sql: Sql, messages: Iterable[tuple[int, Iterable[str]]]) -> None:
    rows = [{"number": number, "held": tokens_of(terms, sql.is_postgres)} for number, terms in messages]
    await sql.repeat(_PUT[sql.is_postgres], rows)


async def drop(sql: Sql, number: int) -> None:
    await sql.rows(_DROP, {"number": number})


async def postings(sql: Sql, wanted: Sequence[Clauses], last: int, limit: int) -> list[list[int]]:
    """For each set of clauses, the ids of the last stored messages that match. No message is read."""
    if not wanted:
        return []
    expressions = {f"match{n}": _expression(sql, clauses) for n, clauses in enumerate(wanted)}
    [row] = await sql.rows(_holders(len(wanted), sql.is_postgres), expressions | {"last": last, "limit": limit})
    return [sorted(map(int, (joined or "").split()), reverse=True) for joined in row.values()]


def matching(
    sql: Sql, query: sa.Select[Any], number: sa.ColumnElement[int], clauses: Clauses, last: int
) -> sa.Select[Any]:
    """The query narrowed to matching messages, last stored first. With a limit, it stops early."""
    wanted = _expression(sql, clauses)
    query = query.where(_index.c.rowid <= sa.literal(last, sa.BigInteger))
    if sql.is_postgres:
        matches = _index.c.tokens.bool_op("@@")(sa.text("CAST(:wanted AS tsquery)").bindparams(wanted=wanted))
        return query.where(number == _index.c.rowid, matches).order_by(_index.c.rowid.desc())
    # With "+ 0" the planner cannot start from the messages and ask the index about each in turn.
    joined = query.where(number == _index.c.rowid + sa.literal_column("0"))
    return joined.where(_index.c.message_index.match(wanted)).order_by(_index.c.rowid.desc())


def _expression(sql: Sql, clauses: Clauses) -> str:
    both, either, but_not = (" & ", " | ", " & !") if sql.is_postgres else (" AND ", " OR ", " NOT ")
    held = []
    lacked = []
    for clause in clauses:
        group = f"({either.join(map(_token, clause))})"
        if isinstance(clause, NoneOf):
            lacked.append(group)
        else:
            held.append(group)
    return but_not.join([f"({both.join(held)})", *lacked])


@cache
def _holders(count: int, is_postgres: bool) -> Prepared:
    if is_postgres:
        source = "message_index WHERE tokens @@ CAST(:match{} AS tsquery) AND"
        joined = "string_agg(rowid::text, ' ')"
    else:
        source = "message_index(:match{}) WHERE"
        joined = "group_concat(rowid, ' ')"
    newest = f"SELECT rowid FROM {source} rowid <= :last ORDER BY rowid DESC LIMIT :limit"
    lists = (f"(SELECT {joined} FROM ({newest.format(n)}) AS newest)" for n in range(count))
    query = sa.text(f"SELECT {', '.join(lists)}").columns(*(sa.column(f"list{n}") for n in range(count)))
    return Prepared(query, is_search=True)
