"""Offered posts, tokens for other programs, and help channels."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def _columns(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names.split()]


def _number() -> sa.Column[Any]:
    return sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "offers",
        _number(),
        *_columns(sa.Text, "workspace channel thread person key text visibility stage reply_token"),
        *_columns(sa.Boolean, "is_private"),
        *_columns(sa.Double, "until"),
        *_columns(sa.Text, "pings posted drew_on"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "connections",
        *_columns(sa.Text, "workspace person token_hash"),
        *_columns(sa.Double, "time"),
        sa.PrimaryKeyConstraint("workspace", "person"),
    )
    op.create_index("connections_token", "connections", ["token_hash"], unique=True)
    op.create_table(
        "help_channels",
        *_columns(sa.Text, "workspace channel"),
        *_columns(sa.Double, "since"),
        sa.PrimaryKeyConstraint("workspace", "channel"),
    )
    op.create_table(
        "help_attempts",
        _number(),
        *_columns(sa.Text, "workspace channel"),
        *_columns(sa.Double, "until"),
        *_columns(sa.Boolean, "was_answered"),
        sqlite_autoincrement=True,
    )
