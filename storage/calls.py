"""Every call to the model, with what it used."""

from dataclasses import dataclass

import sqlalchemy as sa

from storage.places import Placed
from storage.sql import Numbered, columns, numbered


@dataclass(slots=True)
class Call(Placed):
    person: str  # on whose behalf
    purpose: str
    model: str
    time: float
    fresh_tokens: int
    cache_writes: int
    cache_reads: int
    output_tokens: int
    id: int = 0

    @property
    def input_tokens(self) -> int:
        return self.fresh_tokens + self.cache_writes + self.cache_reads


class Calls(Numbered[Call]):
    record = Call
    table = numbered(
        "calls",
        *columns(sa.Text, "workspace channel thread person purpose model"),
        *columns(sa.Double, "time"),
        *columns(sa.Integer, "fresh_tokens cache_writes cache_reads output_tokens"),
        sa.Index("calls_thread", "workspace", "channel", "thread"),
    )
