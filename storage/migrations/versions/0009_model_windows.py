"""Models' windows are remembered, and spending is also totalled for the whole installation."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "model_windows",
        sa.Column("model", sa.Text, primary_key=True),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("assumed", sa.BigInteger, nullable=False),
        sa.Column("until", sa.Double, nullable=False),
    )
    _total_spending()


def _total_spending() -> None:
    """What the workspaces have spent so far counts towards the installation's caps."""
    spending = sa.table("spending", sa.column("key"), sa.column("dollars"))
    totals: defaultdict[str, float] = defaultdict(float)
    for key, dollars in op.get_bind().execute(sa.select(spending).where(spending.c.key.like("%/workspace/%"))):
        period, *_, owner, _ = key.split("/")
        if owner == "workspace":
            totals[f"{period}/installation"] += dollars
    op.bulk_insert(spending, [{"key": key, "dollars": dollars} for key, dollars in totals.items()])
