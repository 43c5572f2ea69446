"""The helper model's verdict on whether a person's message corrects the answer before it."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from storage.prepared import Prepared
from storage.sql import Sql, batches, columns, new_table
from storage.upkeep import Parent, Upkeep


class CorrectionKind(StrEnum):
    """How a message objects to an answer."""

    NAMES_MISTAKE = "names the mistake"
    GIVES_VALUE = "gives the right value"
    REPEATS = "repeats an instruction"
    BARE_NO = "bare no"


class MessageLabel(NamedTuple):
    """What the helper model made of a message that follows an answer."""

    kind: str  # a `CorrectionKind`, or empty if it is no correction
    sets_rule: bool = False


labels = new_table(
    "correction_labels",
    Upkeep(erase=(), move=(), belongs_to=(Parent("message", "message"),)),
    sa.Column("message", sa.BigInteger, primary_key=True, autoincrement=False),
    *columns(sa.Text, "kind"),
    sa.Column("sets_rule", sa.Boolean, nullable=False, server_default=sa.false()),
)
_OF_MESSAGES = Prepared(labels.select().where(labels.c.message.in_(sa.bindparam("numbers", expanding=True))))


class CorrectionLabels:
    """The kind of correction, by the id of the message."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    async def add(self, by_message: Mapping[int, MessageLabel]) -> None:
        rows = [{"message": number, **label._asdict()} for number, label in sorted(by_message.items())]
        if rows:
            await self._sql.run(sqlite.insert(labels).on_conflict_do_nothing(), rows)

    async def with_rules(self, messages: list[int]) -> dict[int, MessageLabel]:
        """The whole labels of these messages."""
        by_message = {}
        for batch in batches(messages):
            for row in await self._sql.rows(_OF_MESSAGES, {"numbers": batch}):
                by_message[row["message"]] = MessageLabel(row["kind"], row["sets_rule"])
        return by_message

    async def of(self, messages: list[int]) -> dict[int, str]:
        """Only the kinds of these messages' labels."""
        if not (await self._sql.run(sa.select(labels.c.message).limit(1))).first():  # a large import may have none
            return {}
        return {message: label.kind for message, label in (await self.with_rules(messages)).items()}
