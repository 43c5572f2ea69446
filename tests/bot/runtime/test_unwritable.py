"""While the database takes no writes, what was paid for is kept."""

import pytest
import sqlalchemy as sa

from storage.database import check_writable
from storage.errors import StorageTrouble
from tests.worlds.base import until


async def limit_pages(db, pages):
    """SQLite takes a limit below the file's size to mean that size."""
    async with db.write() as tx:
        await tx._sql.run(sa.text(f"PRAGMA max_page_count = {pages}"))


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_an_answer_outlasts_a_full_disk_and_is_bought_once(chat, monkeypatch):
    db, complete, answer = chat.baton.db, chat.model.complete, "All is well. " * 800

    async def filling(model, request, stream):
        await limit_pages(db, 1)
        return await complete(model, request, stream)

    monkeypatch.setattr(chat.model, "complete", filling)
    chat.model.script = [answer]
    await chat.baton.intake.accept(asked := chat.platform.write("Well?", "alice", "general", to_baton=True))
    await until(lambda: len(chat.clock.waits) > 3)
    with pytest.raises(StorageTrouble, match="full"):
        await check_writable(db)
    monkeypatch.undo()
    await limit_pages(db, 1 << 30)
    await chat.baton.runner.settled()
    thread = await db.read.threads.at(asked.place)
    [turn] = await db.read.turns.since(thread.id, 0)
    assert len(chat.model.requests) == len(turn.steps) == len(chat.platform.posts) == 1
    assert chat.last.text.startswith(answer.strip())
