"""Bring a database to the current format."""

import time
from pathlib import Path

import sqlalchemy as sa

from storage.errors import StorageTrouble
from storage.files import sqlite_file
from storage.sql import metadata

HEAD = "0010"
_version = sa.Table("alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True))


def migrate(connection: sa.Connection) -> None:
    if format_of(connection) == HEAD:
        return
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.dialect.name == "sqlite" else "BEGIN")
    found = format_of(connection)  # again, now that no other process can be creating it
    if found is None:
        # Alembic is slow to import, and a test shows that its migrations end in this same schema.
        metadata.create_all(connection)
        _version.create(connection)
        connection.execute(_version.insert().values(version_num=HEAD))
    elif found > HEAD:
        raise StorageTrouble(f"The database has format {found}, and this Baton reads up to {HEAD}. Upgrade Baton.")
    else:
        _set_aside(connection.engine.url, found)
        upgrade(connection)
    connection.exec_driver_sql("COMMIT")


def upgrade(connection: sa.Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, HEAD)


def format_of(connection: sa.Connection) -> str | None:
    """The format of a database, or None if it is new."""
    if not sa.inspect(connection).has_table(_version.name):
        return None
    return str(connection.scalar(sa.select(_version.c.version_num)))


def _set_aside(url: sa.URL, found: str) -> None:
    """Copy a SQLite file before its upgrade. If the copy fails, so does the upgrade."""
    if url.get_backend_name() == "sqlite" and url.database:
        folder = Path(url.database).parent / sqlite_file.SET_ASIDE
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
            sqlite_file.take(Path(url.database), folder / f"format-{found}-{time.time_ns() // 1_000_000}.db")
        except OSError as error:
            raise StorageTrouble(f"An upgrade first copies the database to {folder}: {error.strerror}.") from error
