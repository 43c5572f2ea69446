"""Named locks, which stand in on PostgreSQL for SQLite's single writer."""

import sqlalchemy as sa

from storage.sql import Sql


async def lock(sql: Sql, *name: str) -> None:
    if sql.is_postgres:
        await sql.run(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtextextended("/".join(name), 0))))
