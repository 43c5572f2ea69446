"""What was spent before the installation had a cap counts towards it."""

from importlib import import_module

import sqlalchemy as sa
from alembic.migration import MigrationContext
from alembic.operations import Operations


def test_the_workspaces_totals_are_summed():
    rows = {"2027-01/T1/workspace/T1": 3.0, "2027-01/T2/workspace/T2": 4.0, "2027-01/T1/person/U1": 3.0}
    with sa.create_engine("sqlite://", poolclass=sa.NullPool).begin() as connection:
        connection.exec_driver_sql("CREATE TABLE spending (key TEXT PRIMARY KEY, dollars DOUBLE)")
        connection.exec_driver_sql("INSERT INTO spending VALUES (?, ?)", list(rows.items()))
        with Operations.context(MigrationContext.configure(connection)):
            import_module("storage.migrations.versions.0009_model_windows").upgrade()
        after = dict(connection.exec_driver_sql("SELECT key, dollars FROM spending").all())
    assert after == rows | {"2027-01/installation": 7.0}
