"""Items, their changes, the tracker's queue, and the entries that later messages have outdated."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")
# Baton tells each channel that it was already in that it now tracks there.
OWED_NOTICES = """
INSERT INTO tracked_channels (workspace, channel, choice, is_by_admin, owes_notice)
SELECT workspace, id, '', false, true FROM channels WHERE partner = ''
"""
# These offers would save a message word for word. Their `text` meant something else than it does now.
OLD_OFFERS = "DELETE FROM entry_amendments WHERE message != 0"
OLD_JOBS = "DELETE FROM inbox WHERE key LIKE 'compare with memory/%'"


def upgrade() -> None:
    _numbered(
        "items",
        *_columns(sa.Text, "workspace channel kind text owner owed_to due reason"),
        *_columns(sa.BigInteger, "message_id"),
        *_columns(sa.Double, "time"),
        *_columns(sa.Text, "objections drew_on"),
    )
    op.create_index("items_channel", "items", ["workspace", "channel", "time"])
    op.create_index("items_message", "items", ["message_id"])
    _numbered(
        "item_changes",
        *_columns(sa.Text, "workspace channel person status owner due text"),
        *_columns(sa.BigInteger, "item_id item_message_id message_id"),
        *_columns(sa.Double, "time"),
    )
    op.create_index("item_changes_item", "item_changes", ["item_id"])
    op.create_index("item_changes_message", "item_changes", ["message_id"])
    _numbered(
        "outdated_entries",
        *_columns(sa.BigInteger, "entry_id message_id"),
        *_columns(sa.Text, "fingerprint text"),
        *_columns(sa.Boolean, "is_offered"),
    )
    op.create_index("outdated_entries_key", "outdated_entries", ["entry_id", "message_id"], unique=True)
    op.create_table(
        "tracked_messages",
        sa.Column("number", NUMBER, primary_key=True, autoincrement=False),
        *_columns(sa.Boolean, "is_waiting is_to_baton"),
        *_columns(sa.BigInteger, "failures"),
        *_columns(sa.Double, "retry_at"),
    )
    waiting = sa.text("is_waiting")
    op.create_index(
        "tracked_messages_waiting", "tracked_messages", ["number"], sqlite_where=waiting, postgresql_where=waiting
    )
    op.create_table(
        "tracked_channels",
        *_columns(sa.Text, "workspace channel choice"),
        *_columns(sa.Boolean, "is_by_admin owes_notice"),
        sa.PrimaryKeyConstraint("workspace", "channel"),
    )
    op.create_table(
        "tracking_debts", sa.Column("workspace", sa.Text, primary_key=True), *_columns(sa.BigInteger, "tokens")
    )
    op.execute(OWED_NOTICES)
    op.execute(OLD_OFFERS)
    op.execute(OLD_JOBS)
    op.drop_table("compared_messages")


def _columns(kind: type[Any], names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names.split()]


def _numbered(name: str, *columns: sa.Column[Any]) -> None:
    op.create_table(name, sa.Column("id", NUMBER, primary_key=True), *columns, sqlite_autoincrement=True)
