"""Moving everything from one database to another, whatever their engines."""

from storage.index.vectors import index_queue, vectors
from storage.lapsing import RecentReactions
from storage.memory.documents import Documents
from storage.sql import metadata
from storage.store import Store

# Reactions count for seconds, documents travel as files, and embeddings are made again.
LEFT_OUT = (RecentReactions.table, Documents.table, vectors, index_queue)


async def copy_tables(source: Store, target: Store) -> None:
    """Copy every table.

    The target must be empty and the source at rest. Ids are kept, and the full-text index is built anew.
    """
    for table in metadata.sorted_tables:
        if table not in LEFT_OUT:
            async for page in source.dump.pages(table):
                await target.dump.insert(table, page)
            if table.kwargs.get("sqlite_autoincrement") and (last := await source.dump.last_id(table)):
                await target.dump.count_on_from(table, last)
