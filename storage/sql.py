"""What the repositories are made from."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import sqlalchemy as sa
from pydantic import TypeAdapter
from sqlalchemy.dialects import sqlite

from storage.places import Place
from storage.prepared import Prepared, Row
from storage.upkeep import Condition, ParentKind, Upkeep, upkeep_of

metadata = sa.MetaData()
R = TypeVar("R")
MAX_PARAMETERS = 10_000


class Sql(Protocol):
    """Runs statements on either engine."""

    is_postgres: bool

    async def run(self, statement: sa.Executable, values: Any = None) -> sa.CursorResult[Any]: ...

    async def rows(self, prepared: Prepared, values: Row) -> list[Row]: ...

    async def repeat(self, prepared: Prepared, rows: Sequence[Row]) -> None:
        """Run a statement that returns nothing, once for each row."""


class Json(sa.TypeDecorator[Any]):
    """A typed value kept as JSON text. Text keeps the order of keys, which the prompt cache depends on."""

    impl = sa.Text
    cache_ok = True

    def __init__(self, kind: Any) -> None:
        super().__init__()
        self.kind = kind
        self._adapter = TypeAdapter(kind)
        self._parse = self._adapter.validator.validate_json

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str:
        return self._adapter.dump_json(value).decode()

    def result_processor(self, dialect: sa.Dialect, coltype: Any) -> Callable[[Any], Any]:
        """Parse a stored value. The usual hook, `process_result_value`, costs more than parsing a short one does."""
        parse = self._parse
        return lambda value: None if value is None else parse(value)


def columns(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names.split()]


def new_table(name: str, upkeep: Upkeep, *parts: sa.schema.SchemaItem, **options: Any) -> sa.Table:
    return sa.Table(name, metadata, *parts, info={"upkeep": upkeep}, **options)


def numbered(name: str, upkeep: Upkeep, *parts: sa.schema.SchemaItem) -> sa.Table:
    """A table whose rows have rising ids that are never used again."""
    number = sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True)
    return new_table(name, upkeep, number, *parts, sqlite_autoincrement=True)


async def delete_children(sql: Sql, kind: ParentKind, parents: Collection[int] | sa.Select[Any]) -> None:
    """Delete the rows of every table that belong to these threads, turns, messages or entries."""
    for table in metadata.tables.values():
        for parent in upkeep_of(table).belongs_to:
            if parent.kind == kind:
                of_that_sort = [table.c[name] == value for name, value in parent.only_where.items()]
                await sql.run(table.delete().where(table.c[parent.column].in_(parents), *of_that_sort))


def only_where(condition: str) -> dict[str, Any]:
    """The options that make an index partial."""
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}


def at(table: sa.Table, place: Place) -> Condition:
    return (
        (table.c.workspace == place.workspace) & (table.c.channel == place.channel) & (table.c.thread == place.thread)
    )


def given(table: sa.Table, names: str) -> list[Condition]:
    """For a prepared statement: each of these columns equals the value passed under its name."""
    return [table.c[name] == sa.bindparam(name) for name in names.split()]


async def lock(sql: Sql, *name: str) -> None:
    """Take a named lock until the transaction ends. On PostgreSQL it stands in for SQLite's single writer."""
    if sql.is_postgres:
        await sql.run(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtextextended("/".join(name), 0))))


def batches(values: list[R]) -> list[list[R]]:
    """Split values into batches that each fit one statement's parameters."""
    return [values[start : start + MAX_PARAMETERS] for start in range(0, len(values), MAX_PARAMETERS)]


def where_is(place: Place) -> Row:
    return {"workspace": place.workspace, "channel": place.channel, "thread": place.thread}


@cache
def _finding(table: sa.Table, names: str) -> Prepared:
    return Prepared(table.select().where(*given(table, names)).limit(1))


@cache
def _upsert(table: sa.Table, changed: tuple[str, ...]) -> Prepared:
    """Insert a row. If its primary key is taken, set these columns of that row."""
    insert = sqlite.insert(table).values({column.name: sa.bindparam(column.name) for column in table.c})
    if not changed:
        return Prepared(insert.on_conflict_do_nothing())
    changes = {name: insert.excluded[name] for name in changed}
    return Prepared(insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes))


class Repository(Generic[R]):
    """Rows of one table as dataclasses with the same field names."""

    table: ClassVar[sa.Table]
    record: type[R]

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    async def put(self, record: R) -> None:
        """Insert the record, or replace the one with its primary key."""
        changed = tuple(column.name for column in self.table.c if not column.primary_key)
        await self._sql.rows(_upsert(self.table, changed), self._values(record))

    async def _find(self, **key: Any) -> R | None:
        """The row that has these values."""
        return next(iter(await self._prepared(_finding(self.table, " ".join(key)), **key)), None)

    async def _change(self, blank: R, **changes: Any) -> None:
        """Change some columns of the row with `blank`'s primary key. With no such row, start from `blank`."""
        await self._sql.rows(_upsert(self.table, tuple(changes)), self._values(blank) | changes)

    async def _delete(self, *conditions: Condition) -> None:
        await self._sql.run(self.table.delete().where(*conditions))

    async def _where(self, *conditions: Condition, order: Sequence[Any] = (), limit: int | None = None) -> list[R]:
        return await self._select(self.table.select().where(*conditions).order_by(*order).limit(limit))

    async def _first(self, *conditions: Condition, order: Sequence[Any] = ()) -> R | None:
        return next(iter(await self._where(*conditions, order=order, limit=1)), None)

    async def _select(self, query: sa.Executable, values: Any = None) -> list[R]:
        result = await self._sql.run(query, values)
        names = tuple(result.keys())
        return [self.record(**dict(zip(names, row, strict=True))) for row in result]

    async def _prepared(self, query: Prepared, **values: Any) -> list[R]:
        return [self.record(**row) for row in await self._sql.rows(query, values)]

    def _values(self, record: R, but: str = "") -> dict[str, Any]:
        return {column.name: getattr(record, column.name) for column in self.table.c if column.name != but}


class HasId(Protocol):
    """A record that the database numbers."""

    id: int


N = TypeVar("N", bound=HasId)


class _ById:
    def __init__(self, table: sa.Table) -> None:
        fields: Row = {column.name: sa.bindparam(column.name) for column in table.c if column.name != "id"}
        this = table.c.id == sa.bindparam("number")
        insert = sqlite.insert(table).values(fields)
        self.add = Prepared(insert.returning(table.c.id))
        self.add_new = Prepared(insert.on_conflict_do_nothing().returning(table.c.id))
        self.add_each_new = Prepared(insert.on_conflict_do_nothing())
        self.update = table.update().where(this).values(fields)
        self.save = Prepared(self.update)
        self.many = Prepared(table.select().where(table.c.id.in_(sa.bindparam("numbers", expanding=True))))
        self.remove = Prepared(table.delete().where(this))


by_id = cache(_ById)


class NumberedRepository(Repository[N]):
    """A repository whose records have a numeric id."""

    async def add(self, record: N) -> N:
        """Store the record and give it its id."""
        [row] = await self._sql.rows(by_id(self.table).add, self._values(record, but="id"))
        record.id = row["id"]
        return record

    async def add_new(self, record: N) -> bool:
        """Store a record, unless one with the same unique key is there already."""
        rows = await self._sql.rows(by_id(self.table).add_new, self._values(record, but="id"))
        record.id = rows[0]["id"] if rows else 0
        return bool(rows)

    async def save(self, record: N) -> None:
        await self._sql.rows(by_id(self.table).save, self._values(record, but="id") | {"number": record.id})

    async def add_all(self, records: Sequence[N]) -> None:
        if records:
            rows = [self._values(record, but="id") for record in records]
            numbers = await self._sql.run(self.table.insert().returning(self.table.c.id), rows)
            for record, number in zip(records, sorted(numbers.scalars()), strict=True):  # ids rise in the rows' order
                record.id = number

    async def save_all(self, records: Sequence[N]) -> None:
        if records:
            rows = [self._values(record, but="id") | {"number": record.id} for record in records]
            await self._sql.repeat(by_id(self.table).save, rows)

    async def get(self, number: int) -> N | None:
        return (await self.many([number])).get(number)

    async def many(self, numbers: Collection[int]) -> dict[int, N]:
        records: dict[int, N] = {}
        for batch in batches([number for number in numbers if number]):
            records |= {record.id: record for record in await self._prepared(by_id(self.table).many, numbers=batch)}
        return records

    async def remove(self, number: int) -> None:
        await self._sql.rows(by_id(self.table).remove, {"number": number})
