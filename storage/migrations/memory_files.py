"""Brings a home's MEMORY.md and USER.md files to the current format.

In format 0, headings meant nothing, and Baton added its lines under whichever came last. Now a heading is part of what
the lines under it say, so those lines move out from under it.
"""

import asyncio
from pathlib import Path

from storage.files.atomic import write_if_unchanged
from storage.files.layout import MAX_BYTES, MEMORY_FILES, files_in
from storage.files.listfile import ListFile
from storage.memory.entries import EntryOrigin
from storage.store import Store

FORMAT = 1
OLD_REVISION_LINE = b": keep this line, and"


async def upgrade(home: Path, store: Store) -> None:
    """Rewrite each file that has the old revision line.

    It can be repeated, since it leaves a file with the current revision line.
    """
    for path in files_in(home, MEMORY_FILES):
        if path.stat().st_size > MAX_BYTES:  # Baton does not read it either
            continue
        data = await asyncio.to_thread(path.read_bytes)
        if OLD_REVISION_LINE not in data.replace(b"\0", b""):  # it may be UTF-16
            continue
        file = await asyncio.to_thread(ListFile, data, "")
        if file.revision is None:
            continue
        entries = await store.entries.many([line.id for line in file.lines if line.id and line.heading])
        for index, line in enumerate(file.lines):
            if line.id in entries and entries[line.id].origin != EntryOrigin.FILE:
                file.replace(index, line)
        file.set_revision(file.revision)
        await asyncio.to_thread(write_if_unchanged, path, file.to_bytes(), data)
