"""Removes for good the credentials that an earlier release stored. Until then, they are masked as they are read."""

from storage.conversation.messages import Messages
from storage.conversation.steps import without_credentials
from storage.credentials import masked
from storage.database import Database


async def remove_secrets(db: Database) -> int:
    """Store every record again as it is read, and return how many messages and files held a credential."""
    count = await _from_messages(db) + await _from_files(db)
    async for page in db.read.dump.pages(db.read.turns.table):
        async with db.write() as tx:
            for turn in (await tx.turns.many([row["id"] for row in page])).values():
                turn.steps = without_credentials(turn.steps)
                await tx.turns.save(turn)
    async for page in db.read.dump.pages(db.read.subtasks.table):
        async with db.write() as tx:
            for subtask in (await tx.subtasks.many([row["id"] for row in page])).values():
                subtask.steps = without_credentials(subtask.steps)
                subtask.task = masked(subtask.task)
                subtask.result = masked(subtask.result)
                await tx.subtasks.save(subtask)
    async for page in db.read.dump.pages(db.read.summaries.table):
        async with db.write() as tx:
            await tx.summaries.save_all(list((await tx.summaries.many([row["id"] for row in page])).values()))
    async for page in db.read.dump.pages(db.read.threads.table):
        holding = [
            row["id"] for row in page if any(masked(row[name]) != row[name] for name in ("title", "goal", "result"))
        ]
        async with db.write() as tx:
            for thread in (await tx.threads.many(holding)).values():
                await tx.threads.save_result(thread)
    return count


async def _from_messages(db: Database) -> int:
    count = 0
    async for page in db.read.dump.pages(Messages.table):
        holding = [row["id"] for row in page if masked(row["text"]) != row["text"]]
        if holding:
            count += len(holding)
            async with db.write() as tx:
                for message in (await tx.messages.many(holding)).values():
                    await tx.messages.save(message)
    return count


async def _from_files(db: Database) -> int:
    count = 0
    async for file in db.read.dump.records(db.read.blobs):
        if file.mask_credentials():
            count += 1
            async with db.write() as tx:
                await tx.blobs.save(file)
    return count
