"""A statement that is compiled once and handed straight to aiosqlite.

SQLAlchemy's own execution takes four thread hops and about ten times as long, and a turn runs some thirty statements.
"""

from collections.abc import Sequence
from typing import Any

import aiosqlite
import sqlalchemy as sa
from sqlalchemy.dialects import sqlite
from sqlalchemy.sql.compiler import SQLCompiler

_DIALECT = sqlite.dialect()
Row = dict[str, Any]


class Prepared:
    def __init__(self, statement: sa.Select[Any] | sa.Insert | sa.Update | sa.Delete) -> None:
        self.statement = statement
        self._compiled: SQLCompiler | None = None

    async def on_sqlite(self, connection: aiosqlite.Connection, values: Row) -> list[Row]:
        compiled = self._compiled or self._compile()
        values = {name: write(value) if (write := self._writers.get(name)) else value for name, value in values.items()}
        state = compiled.construct_expanded_state(values)
        rows = await connection.execute_fetchall(state.statement, state.positional_parameters)
        return [
            {name: read(value) if read else value for (name, read), value in zip(self._readers, row, strict=True)}
            for row in rows
        ]

    async def repeat_on_sqlite(self, connection: aiosqlite.Connection, rows: Sequence[Row]) -> None:
        compiled = self._compiled or self._compile()
        order = [(name, self._writers[name]) for name in compiled.positiontup or ()]
        values = [[write(row[name]) if write else row[name] for name, write in order] for row in rows]
        await (await connection.executemany(compiled.string, values)).close()

    def _compile(self) -> SQLCompiler:
        self._compiled = compiled = self.statement.compile(dialect=_DIALECT)
        self._writers = {name: bind.type.bind_processor(_DIALECT) for name, bind in compiled.binds.items()}
        returned = self.statement.exported_columns
        self._readers = [(column.key or "", column.type.result_processor(_DIALECT, None)) for column in returned]
        return compiled
