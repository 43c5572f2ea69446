"""The table of vectors, and the queue of texts that background work has yet to index."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

import sqlalchemy as sa

from storage.prepared import Prepared
from storage.sql import Sql, batches, columns, given, numbered
from storage.upkeep import Parent, Upkeep


class TextKind(StrEnum):
    """What a vector stands for, or what waits in the queue."""

    MESSAGE = "message"  # with the files that it shares
    ENTRY = "entry"
    RESULT = "result"  # of a thread
    FILE_WORDS = "file words"  # only in the queue: the words of a message's files, for the full-text index


_UPKEEP = Upkeep(
    erase=(),
    move=(),
    belongs_to=(
        Parent("message", "number", {"kind": TextKind.MESSAGE.value}),
        Parent("entry", "number", {"kind": TextKind.ENTRY.value}),
        Parent("thread", "number", {"kind": TextKind.RESULT.value}),
    ),
)
# A row for each piece of a text. One that may not be sent to the model has an empty vector.
vectors = numbered(
    "vectors",
    _UPKEEP,
    *columns(sa.Text, "kind"),
    *columns(sa.BigInteger, "number file start shape model"),
    *columns(sa.LargeBinary, "vector"),
    sa.Index("vectors_text", "kind", "number"),
    sa.Index("vectors_model", "model"),
)
# A text that changes gets a new row, so work that began on its old wording finds its row gone, and is thrown away.
index_queue = numbered(
    "index_queue",
    _UPKEEP,
    *columns(sa.Text, "kind"),
    *columns(sa.BigInteger, "number"),
    *columns(sa.Double, "time"),
    sa.Index("index_queue_text", "kind", "number"),
    sa.Index("index_queue_newest", "kind", "time"),
)
_ENQUEUE = Prepared(index_queue.insert().values({name: sa.bindparam(name) for name in ("kind", "number", "time")}))
# The queue comes first: on PostgreSQL that waits for a transaction which is storing these texts' vectors.
_FORGET = [
    Prepared(table.delete().where(*given(table, "kind"), table.c.number.in_(sa.bindparam("numbers", expanding=True))))
    for table in (index_queue, vectors)
]


async def enqueue(sql: Sql, kind: TextKind, texts: Iterable[tuple[int, float]]) -> None:
    """Have texts indexed in the background, the latest first. Each is given as its id and its time."""
    rows = [{"kind": kind.value, "number": number, "time": time} for number, time in texts]
    if rows:
        await sql.repeat(_ENQUEUE, rows)


async def forget(sql: Sql, kind: TextKind, numbers: Sequence[int]) -> None:
    """Delete these texts' vectors, and take them out of the queue."""
    for batch in batches(list(numbers)):
        for statement in _FORGET:
            await sql.rows(statement, {"kind": kind.value, "numbers": batch})
