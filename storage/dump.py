"""Whole tables, a page at a time."""

from collections.abc import AsyncIterator, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from storage import fulltext
from storage.messages import Messages, Said, indexed_terms
from storage.prepared import Row
from storage.sql import Repository, Sql

R = TypeVar("R")
PAGE = 500
FILES_PAGE = 4  # one row may hold many megabytes


class Dump:
    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    async def pages(self, table: sa.Table, order: str = "") -> AsyncIterator[list[Row]]:
        """In the order of the primary key, or of other columns that tell rows apart."""
        key = [table.c[name] for name in order.split()] or list(table.primary_key)
        query = first = table.select().order_by(*key).limit(FILES_PAGE if table.name == "blobs" else PAGE)
        while page := [dict(row) for row in (await self._sql.run(query)).mappings()]:
            last: list[Any] = [sa.literal(page[-1][column.name], column.type) for column in key]
            query = first.where(sa.tuple_(*key) > sa.tuple_(*last))
            yield page

    async def records(self, kind: Repository[R], order: str = "") -> AsyncIterator[R]:
        async for page in self.pages(kind.table, order):
            for row in page:
                yield kind.record(**row)

    async def insert(self, table: sa.Table, rows: Sequence[Row]) -> None:
        """Store rows with the ids that they have."""
        await self._sql.run(table.insert(), rows)
        if table is Messages.table:
            await fulltext.add_many(self._sql, ((row["id"], indexed_terms(Said(**row))) for row in rows))
