"""More of who can read a channel, the members of closed channels, and who may use Baton on which server."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

FALSE_AT_FIRST = {
    "channels": ("is_public", "hides_history", "is_group_dm", "was_heard"),
    "people": ("is_visitor", "has_left"),
}
# A channel was heard if it has messages, unless an import brought it.
HEARD = """
UPDATE channels SET was_heard = true
WHERE substr(id, 1, 7) != 'import-'
AND EXISTS (SELECT 1 FROM messages m WHERE m.workspace = channels.workspace AND m.channel = channels.id)
AND NOT EXISTS (
    SELECT 1 FROM channel_states s
    WHERE s.workspace = channels.workspace AND s.channel = channels.id AND s.is_open_by_import
)
"""


def upgrade() -> None:
    for table, names in FALSE_AT_FIRST.items():
        for name in names:
            op.add_column(table, sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("channels", sa.Column("is_heard", sa.Boolean, nullable=False, server_default=sa.true()))
    op.add_column("channels", sa.Column("parent", sa.Text, nullable=False, server_default=""))
    op.add_column("channels", sa.Column("hosting", sa.String(16), nullable=False, server_default="USUAL"))
    op.execute(HEARD)
    op.execute("UPDATE channels SET is_group_dm = true WHERE substr(name, 1, 5) = 'mpdm-' AND visibility != 'open'")

    _create("memberships", key="workspace channel person")
    op.create_index("memberships_person", "memberships", ["workspace", "person"])
    _create("member_lists", *_columns(sa.Double, "asked changed"), key="workspace channel")
    _create("served_servers", key="platform workspace")
    _create("allowed_roles", key="workspace role")


def _create(name: str, *others: sa.Column[Any], key: str) -> None:
    op.create_table(name, *_columns(sa.Text, key), *others, sa.PrimaryKeyConstraint(*key.split()))


def _columns(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names.split()]
