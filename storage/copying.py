"""Moving everything from one database to another, whatever their engines."""

from storage.database import Database
from storage.sql import metadata


async def copy_tables(source: Database, target: Database) -> None:
    """The target must be empty and the source at rest. Ids are kept, and the full-text index is built anew."""
    for table in metadata.sorted_tables:
        async for page in source.read.dump.pages(table):
            async with target.write() as tx:
                await tx.dump.insert(table, page)
