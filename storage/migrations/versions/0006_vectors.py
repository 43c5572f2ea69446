"""Vectors for pieces of any text, a queue for making them, new search terms, and when an entry was reworded."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

# An index is of use only with the terms that this version looks up, so these are not copied here.
from storage.index import fulltext
from storage.index.messages import indexed_terms
from storage.index.notes import IndexedNote, note_keys

revision = "0006"
down_revision = "0005"

PAGE = 2_000
ENTRIES = "FROM entries WHERE kind = 'memory' AND active AND text != ''"
RESULTS = "FROM threads WHERE result != ''"
QUEUED = (
    "SELECT 'message', id, time FROM messages WHERE text != ''",
    "SELECT 'file words', id, time FROM messages WHERE text != '' AND files != '[]'",
    f"SELECT 'entry', id, 0 {ENTRIES}",
    f"SELECT 'result', id, 0 {RESULTS}",
)
NOTES = {
    "entry": f"SELECT id, workspace, owner, text {ENTRIES}",
    "result": f"SELECT id, workspace, channel, title || ' ' || result {RESULTS}",
}
# The first change after the last one that had another wording.
REWORDED = """
UPDATE entries SET reworded = coalesce((
    SELECT min(later.time) FROM entry_changes later
    WHERE later.entry_id = entries.id AND later.id > (
        SELECT max(earlier.id) FROM entry_changes earlier
        WHERE earlier.entry_id = entries.id AND earlier.text != entries.text
    )
), 0)
"""


def upgrade() -> None:
    op.drop_table("message_vectors")  # another model made them
    _numbered("vectors", dict.fromkeys(("file", "start", "shape", "model"), sa.BigInteger) | {"vector": sa.LargeBinary})
    op.create_index("vectors_model", "vectors", ["model"])
    _numbered("index_queue", {"time": sa.Double})
    op.create_index("index_queue_newest", "index_queue", ["kind", "time"])
    for texts in QUEUED:
        op.execute(f"INSERT INTO index_queue (kind, number, time) {texts}")
    op.add_column("entries", sa.Column("reworded", sa.Double, nullable=False, server_default="0"))
    op.execute(REWORDED)
    _index_messages(op.get_bind())
    _index_notes(op.get_bind())


def _numbered(name: str, more: dict[str, Any]) -> None:
    kinds = {"kind": sa.Text, "number": sa.BigInteger} | more
    op.create_table(
        name,
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        *(sa.Column(column, kind, nullable=False) for column, kind in kinds.items()),
        sqlite_autoincrement=True,
    )
    op.create_index(f"{name}_text", name, ["kind", "number"])


def _index_messages(connection: sa.Connection) -> None:
    is_postgres = connection.dialect.name == "postgresql"
    op.execute("TRUNCATE message_index" if is_postgres else "DELETE FROM message_index")
    tokens = "CAST(:tokens AS tsvector)" if is_postgres else ":tokens"
    insert = sa.text(f"INSERT INTO message_index (rowid, tokens) VALUES (:id, {tokens})")
    for page in _pages_of_messages(connection):
        rows = [{"id": row.id, "tokens": fulltext.tokens_of(indexed_terms(row), is_postgres)} for row in page]
        connection.execute(insert, rows)


def _pages_of_messages(connection: sa.Connection) -> Iterator[list[Any]]:
    names = "id, workspace, channel, thread, author, author_name, text, time"
    select = sa.text(f"SELECT {names} FROM messages WHERE id > :last ORDER BY id LIMIT {PAGE}")
    last = 0
    while page := list(connection.execute(select, {"last": last})):
        yield page
        last = page[-1].id


def _index_notes(connection: sa.Connection) -> None:
    op.execute("DELETE FROM note_terms")
    insert = sa.text("INSERT INTO note_terms (key, number, kind) VALUES (:key, :number, :kind)")
    for kind, select in NOTES.items():
        rows = note_keys(kind, [IndexedNote(*row) for row in connection.execute(sa.text(select))])
        if rows:
            connection.execute(insert, rows)
