"""Reads and writes whole tables, a page at a time, for exports and copies."""

from collections.abc import AsyncIterator, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from storage.conversation.messages import Messages, StoredMessage
from storage.index import messages as search_index
from storage.index.vectors import TextKind, enqueue
from storage.prepared import Row
from storage.sql import Repository, Sql, metadata

R = TypeVar("R")
PAGE = 500
FILES_PAGE = 4  # one row may hold many megabytes
_counters = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))


class TableDump:
    """Reads and writes whole tables, for copies and exports."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    async def pages(self, table: sa.Table, order: str = "") -> AsyncIterator[list[Row]]:
        """Read a table in pages, in the order of its primary key or of other columns that tell rows apart."""
        key = [table.c[name] for name in order.split()] or list(table.primary_key)
        size = FILES_PAGE if table.name in ("blobs", "documents") else PAGE
        first = table.select().order_by(*key).limit(size)
        query = first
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
            await search_index.add(self._sql, [StoredMessage(**row) for row in rows])
        elif table.name == "entries":
            await enqueue(self._sql, TextKind.ENTRY, ((row["id"], 0) for row in rows))
        elif table.name == "threads":
            await enqueue(self._sql, TextKind.RESULT, ((row["id"], 0) for row in rows if row["result"]))

    async def freeze(self) -> None:
        """Make a new transaction on PostgreSQL read one moment, however long it takes."""
        await self._sql.run(sa.text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"))
        await self._sql.run(sa.text("SET LOCAL idle_in_transaction_session_timeout = 0"))

    async def take_over(self) -> bool:
        """On PostgreSQL: shut out other writers, and clear what a mere start leaves. False if there is more."""
        await self._sql.run(sa.text("SET LOCAL idle_in_transaction_session_timeout = '10min'"))
        if await self._has_data():  # before locking, so that a mistake holds up no running Baton
            return False
        names = ", ".join(f'"{table.name}"' for table in metadata.sorted_tables)
        await self._sql.run(sa.text(f"LOCK TABLE {names} IN EXCLUSIVE MODE"))
        if await self._has_data():
            return False
        for table in reversed(metadata.sorted_tables):
            await self._sql.run(table.delete())
        return True

    async def last_id(self, table: sa.Table) -> int:
        """The highest that was ever given out, even if its row is gone."""
        drawn: sa.Select[Any] = sa.select(_counters.c.seq).where(_counters.c.name == table.name)
        if self._sql.is_postgres:
            drawn = sa.select(sa.func.pg_sequence_last_value(sa.func.pg_get_serial_sequence(table.name, "id")))
        stored = sa.select(sa.func.max(table.c.id))
        return max([int((await self._sql.run(query)).scalar() or 0) for query in (drawn, stored)])

    async def count_on_from(self, table: sa.Table, last: int) -> None:
        if self._sql.is_postgres:
            sequence = sa.func.pg_get_serial_sequence(table.name, "id")
            await self._sql.run(sa.select(sa.func.setval(sequence, sa.literal(last, sa.BigInteger))))
        else:
            await self._sql.run(_counters.delete().where(_counters.c.name == table.name))
            await self._sql.run(_counters.insert().values(name=table.name, seq=last))

    async def _has_data(self) -> bool:
        tables = (metadata.tables[name] for name in ("messages", "entries", "schedules", "documents"))
        return bool((await self._sql.run(sa.select(sa.or_(*(sa.exists(t.select()) for t in tables))))).scalar())
