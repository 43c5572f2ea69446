"""What each table declares about its rows: how a person is erased from them, how they move, and when they go.

A table cannot be made without an `Upkeep`. `erasure.py` and `expiry.py` carry the declarations out.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Any, Literal

import sqlalchemy as sa

from storage.places import Person

Condition = sa.ColumnElement[bool]
ParentKind = Literal["thread", "turn", "message", "entry"]

_channels = sa.table("channels", sa.column("workspace"), sa.column("id"), sa.column("partner"))
_PARENTS_WITH_WORKSPACE = {
    "thread": sa.table("threads", sa.column("id"), sa.column("workspace")),
    "entry": sa.table("entries", sa.column("id"), sa.column("workspace")),
}


class Stage(IntEnum):
    """When in an erasure a rule runs. What leads to the person goes last, so that a cut-off erasure can go on."""

    WAITING = auto()  # whatever would act for them meanwhile
    BULK = auto()  # after their words have been taken back, in batches
    MESSAGES = auto()  # in batches too
    FINAL = auto()
    DIRECTORY = auto()  # the person and their DMs


@dataclass(frozen=True)
class Erase:
    """Which rows bear a person, and what becomes of those."""

    rows: Callable[[sa.Table, Person], Condition]
    changes: Mapping[str, Any] = field(default_factory=dict)  # with none, the rows are deleted
    stage: Stage = Stage.BULK


@dataclass(frozen=True)
class Move:
    """A column that follows a channel to its new id."""

    column: str = "channel"
    # The columns that are unique within a channel. Where the new id has such a row already, the old one stays.
    unique: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Parent:
    """A column with the id of something that the row is deleted with."""

    kind: ParentKind
    column: str
    only_where: Mapping[str, str] = field(default_factory=dict)


OF_THREAD = (Parent("thread", "thread_id"),)
OF_TURN = (Parent("thread", "thread_id"), Parent("turn", "turn_id"))
OF_ENTRY = (Parent("entry", "entry_id"),)


@dataclass(frozen=True, kw_only=True)
class Upkeep:
    """How one table is kept. Words are taken back apart from this, by `bot.transcript.retraction`."""

    erase: tuple[Erase, ...]
    move: tuple[Move, ...]
    belongs_to: tuple[Parent, ...] = ()
    expires: bool = False  # by the retention setting. Its ids must rise with its `time`
    lapses: bool = False  # a row is of no use after its `until`


def upkeep_of(table: sa.Table) -> Upkeep:
    upkeep: Upkeep = table.info["upkeep"]
    return upkeep


def owned_by(column: str, stage: Stage = Stage.BULK) -> Erase:
    """Delete the rows in which this column is the person."""
    return Erase(lambda table, person: is_person(table, column, person), stage=stage)


def named_in(column: str, *others: str, stage: Stage = Stage.BULK) -> Erase:
    """Keep the rows in which this column is the person, and empty it and the others."""
    return Erase(lambda table, person: is_person(table, column, person), dict.fromkeys([column, *others], ""), stage)


def in_their_dm(column: str = "channel", stage: Stage = Stage.BULK) -> Erase:
    """Delete the rows in which this column is one of the person's DMs."""
    return Erase(lambda table, person: is_their_dm(table, column, person), stage=stage)


def holding_their_id(column: str, in_any_workspace: bool = False) -> Erase:
    """Delete the rows whose key is made from the person's id. One id may be the start of another."""

    def rows(table: sa.Table, person: Person) -> Condition:
        key = table.c[column]
        whole_id = rf"(^|[^A-Za-z0-9]){re.escape(person.id)}([^A-Za-z0-9]|$)"
        likely = [person.id] if in_any_workspace else [person.id, person.workspace]
        return sa.and_(*(key.contains(part, autoescape=True) for part in likely), key.regexp_match(whole_id))

    return Erase(rows)


def is_person(table: sa.Table, column: str, person: Person) -> Condition:
    return _in_workspace(table, person.workspace) & (table.c[column] == person.id)


def is_their_dm(table: sa.Table, column: str, person: Person) -> Condition:
    theirs = sa.select(_channels.c.id).where(
        _channels.c.workspace == person.workspace, _channels.c.partner == person.id
    )
    if "workspace" in table.c:
        return (table.c.workspace == person.workspace) & table.c[column].in_(theirs)
    return table.c[column].in_(theirs)


def _in_workspace(table: sa.Table, workspace: str) -> Condition:
    if "workspace" in table.c:
        return table.c.workspace == workspace
    parent = upkeep_of(table).belongs_to[0]
    parents = _PARENTS_WITH_WORKSPACE[parent.kind]
    return table.c[parent.column].in_(sa.select(parents.c.id).where(parents.c.workspace == workspace))
