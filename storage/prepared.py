"""A statement that is compiled once and handed straight to the driver.

SQLAlchemy's own execution takes about ten times as long, and a turn runs some thirty statements.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.sql.compiler import ExpandedState

Row = dict[str, Any]
Statement = sa.Select[Any] | sa.TextualSelect | sa.Insert | sa.Update | sa.Delete


def _padded(items: Sequence[Any]) -> list[Any]:
    """Pad a list of parameters.

    Each length of an IN list is another statement to compile, so its last item is repeated up to a power of two.
    """
    spare = (1 << (len(items) - 1).bit_length()) - len(items)
    return [*items, *list(items[-1:]) * spare]


class Compiled:
    """A statement's SQL for one dialect, with its conversions of values."""

    def __init__(self, statement: Statement, dialect: sa.Dialect) -> None:
        self._compiled = compiled = statement.compile(dialect=dialect)
        self._writers = {
            name: write
            for name, bind in compiled.binds.items()
            if (write := bind.type.dialect_impl(dialect).bind_processor(dialect))
        }
        self._fixed = {name: bind.effective_value for bind, name in compiled.bind_names.items() if not bind.required}
        self._lists = [name for bind, name in compiled.bind_names.items() if bind.expanding]
        self._expanded = cache(self._expand)
        self._names = [column.key or "" for column in statement.exported_columns]
        # Drivers return numbers and text as they are.
        special = (sa.TypeDecorator, sa.Enum, sa.Boolean, sa.LargeBinary)
        readers = (
            (column.key or "", column.type.dialect_impl(dialect).result_processor(dialect, None))
            for column in statement.exported_columns
            if isinstance(column.type, special)
        )
        self._readers = [(name, read) for name, read in readers if read]

    def bound(self, values: Row) -> tuple[Any, Any]:
        """The SQL and its parameters."""
        named = self._written(values)
        named |= {name: _padded(named[name]) for name in self._lists}
        state = self._expanded(*(len(named[name]) for name in self._lists))
        for name, places in state.parameter_expansion.items():
            named.update(zip(places, named.pop(name), strict=True))
        # SQLite takes them by position, and PostgreSQL by name.
        return state.statement, named if state.positiontup is None else [named[name] for name in state.positiontup]

    def bound_each(self, rows: Sequence[Row]) -> tuple[Any, list[Any]]:
        return self._expanded().statement, [self.bound(row)[1] for row in rows]

    def read(self, rows: Iterable[Sequence[Any]]) -> list[Row]:
        found = [dict(zip(self._names, row, strict=True)) for row in rows]
        for name, read in self._readers:
            for row in found:
                row[name] = read(row[name])
        return found

    def _written(self, values: Row) -> Row:
        named = self._fixed | values
        return named | {name: write(named[name]) for name, write in self._writers.items() if name in named}

    def _expand(self, *lengths: int) -> ExpandedState:
        """The SQL with a placeholder for each item of each list."""
        blank = dict.fromkeys(self._compiled.bind_names.values())
        lists = {name: [None] * length for name, length in zip(self._lists, lengths, strict=True)}
        return self._compiled.construct_expanded_state(blank | self._fixed | lists)


class Prepared:
    """A statement that is compiled on first use, once for each dialect."""

    def __init__(self, statement: Statement, is_search: bool = False) -> None:
        """A search may be slow, so it is kept from the connection that quick look-ups share."""
        self._statement = statement
        self.is_search = is_search
        self._compiled: dict[str, Compiled] = {}

    def compiled_for(self, dialect: sa.Dialect) -> Compiled:
        if dialect.name not in self._compiled:
            self._compiled[dialect.name] = Compiled(self._statement, dialect)
        return self._compiled[dialect.name]
