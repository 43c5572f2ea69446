"""Whom a reminder pings, people's own time zones, the edits that watches owe, and what a skill's Undo puts back."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

# A request in words is stored, and a typed command is not. A task that names no message may be either.
TYPED = """
UPDATE schedules SET is_typed = true
WHERE message != '' AND NOT EXISTS (
    SELECT 1 FROM messages m
    WHERE m.workspace = schedules.workspace AND m.channel = schedules.channel AND m.platform_id = schedules.message
)
"""


def upgrade() -> None:
    op.add_column("schedules", sa.Column("reckoned_at", sa.Double, nullable=False, server_default="0"))
    for name in ("is_typed", "is_for_others"):
        op.add_column("schedules", sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute(TYPED)
    op.add_column("skill_versions", sa.Column("displaced", sa.Text, nullable=False, server_default="[]"))
    op.create_table(
        "schedule_recipients",
        *_columns(sa.BigInteger, "schedule"),
        *_columns(sa.Text, "person workspace"),
        sa.PrimaryKeyConstraint("schedule", "person"),
    )
    op.create_table(
        "time_zones",
        *_columns(sa.Text, "workspace person zone"),
        sa.PrimaryKeyConstraint("workspace", "person"),
    )
    op.create_table(
        "watched_messages",
        *_columns(sa.BigInteger, "watch message"),
        *_columns(sa.Boolean, "was_told"),
        *_columns(sa.Double, "until"),
        sa.PrimaryKeyConstraint("watch", "message"),
    )


def _columns(kind: type[Any], names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names.split()]
