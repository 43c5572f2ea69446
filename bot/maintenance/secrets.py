"""Removes for good the credentials that an earlier release stored. Until then, they are masked as they are read."""

from collections.abc import Callable
from typing import Any

from storage.conversation.steps import masked_arguments, without_credentials
from storage.credentials import masked
from storage.database import Database
from storage.sql import NumberedRepository
from storage.store import Store


async def remove_secrets(db: Database) -> int:
    """Store every record again as it is read, and return how many messages and files held a credential."""
    count = await _from_column(db, lambda store: store.messages, "text") + await _from_files(db)
    await _from_column(db, lambda store: store.schedules, "task")
    await _from_column(db, lambda store: store.watches, "text")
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
    async for page in db.read.dump.pages(db.read.approvals.table):
        async with db.write() as tx:
            for approval in (await tx.approvals.many([row["id"] for row in page])).values():
                approval.arguments = masked_arguments(approval.arguments)
                await tx.approvals.save(approval)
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


async def _from_column(db: Database, repository: Callable[[Store], NumberedRepository[Any]], column: str) -> int:
    """Save again the records whose column holds a credential, which reading them has masked. Returns how many."""
    count = 0
    async for page in db.read.dump.pages(repository(db.read).table):
        holding = [row["id"] for row in page if masked(row[column]) != row[column]]
        if holding:
            count += len(holding)
            async with db.write() as tx:
                for record in (await repository(tx).many(holding)).values():
                    await repository(tx).save(record)
    return count


async def _from_files(db: Database) -> int:
    count = 0
    async for file in db.read.dump.records(db.read.blobs):
        if file.mask_credentials():
            count += 1
            async with db.write() as tx:
                await tx.blobs.save(file)
    return count
