"""Summaries over a thread's turns, and the record of each time that its context shrank."""

from dataclasses import dataclass, field
from enum import StrEnum

import sqlalchemy as sa

from storage.credentials import masked
from storage.prepared import Prepared
from storage.sql import Json, NumberedRepository, columns, given, numbered
from storage.upkeep import OF_THREAD, Upkeep


class SummaryKind(StrEnum):
    """Whether a summary was written for a compression or for a handoff."""

    COMPRESSION = "compression"
    HANDOFF = "handoff"


@dataclass(frozen=True, slots=True)
class Fact:
    """Something that a summary must not lose."""

    keys: tuple[str, ...]  # identifiers that must appear exactly; none where the whole sentence matters
    quote: str
    rank: int  # lower is kept first

    @property
    def holds_credential(self) -> bool:
        return masked(self.quote) != self.quote or any(masked(key) != key for key in self.keys)


@dataclass(frozen=True, slots=True)
class Finding:
    """A fact from a thread that is worth saving, with its source."""

    text: str
    source: int  # the message that shows it


@dataclass(slots=True)
class Summary:
    """Text that stands in for a thread's earlier turns."""

    thread_id: int
    chain: int  # the first thread of those that handoffs have joined
    kind: str
    text: str  # empty when something that it held was changed or deleted, until it is built again
    carried: str  # what the retention check added
    facts: list[Fact]  # what the next summary is checked against
    turns: list[int]  # all that it stands for, those of the summaries before it included
    time: float
    retained: float
    source: str = ""  # a digest of what it was made from
    findings: list[Finding] = field(default_factory=list)  # to promote when it is put to use
    id: int = 0

    def __post_init__(self) -> None:
        self.text = masked(self.text)
        self.carried = masked(self.carried)
        self.facts = [fact for fact in self.facts if not fact.holds_credential]

    @property
    def whole(self) -> str:
        return "\n".join(filter(None, [self.text, self.carried]))


class Summaries(NumberedRepository[Summary]):
    """The stored summaries."""

    record = Summary
    table = numbered(
        "summaries",
        Upkeep(erase=(), move=(), belongs_to=OF_THREAD, expires=True),
        *columns(sa.BigInteger, "thread_id chain"),
        *columns(sa.Text, "kind text carried source"),
        *columns(Json(list[Fact]), "facts"),
        *columns(Json(list[Finding]), "findings"),
        *columns(Json(list[int]), "turns"),
        *columns(sa.Double, "time retained"),
        sa.Index("summaries_chain", "chain"),
    )
    _WORDING = Prepared(sa.select(table.c.text, table.c.carried).where(*given(table, "id")))

    async def whole(self, number: int) -> str:
        """Its wording, without the lists that take longer to read. Nothing, if it is void."""
        rows = await self._sql.rows(self._WORDING, {"id": number})
        if rows and rows[0]["text"]:
            return masked("\n".join(filter(None, rows[0].values())))
        return ""

    async def void(self, chain: int, since: float) -> None:
        c = self.table.c
        affected = self.table.update().where(c.chain == chain, c.time >= since)
        await self._sql.run(affected.values(text="", carried="", facts=[], findings=[]))


@dataclass(slots=True)
class ContextReduction:
    """One time that a context was made smaller, and by how much."""

    thread_id: int
    kind: str
    time: float
    tokens_before: int
    tokens_after: int
    retained: float
    id: int = 0


class ContextReductions(NumberedRepository[ContextReduction]):
    """The stored reductions."""

    record = ContextReduction
    table = numbered(
        "shrinkings",
        Upkeep(erase=(), move=(), belongs_to=OF_THREAD, expires=True),
        *columns(sa.BigInteger, "thread_id tokens_before tokens_after"),
        *columns(sa.Text, "kind"),
        *columns(sa.Double, "time retained"),
        sa.Index("shrinkings_thread", "thread_id"),
    )

    async def of(self, thread_id: int) -> list[ContextReduction]:
        return await self._where(self.table.c.thread_id == thread_id, order=[self.table.c.id])
