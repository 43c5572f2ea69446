"""Removes old rows: what the retention setting no longer allows, and bookkeeping that is of no more use."""

from collections.abc import Collection
from datetime import UTC, datetime

import sqlalchemy as sa

from storage.conversation.attachments import StoredFiles
from storage.conversation.messages import Messages
from storage.conversation.summaries import Summaries
from storage.conversation.threads import Thread, Threads
from storage.conversation.turns import Turns
from storage.index.notes import IndexedNote, NoteIndex
from storage.insights.transcripts import Transcripts
from storage.queues import Inbox
from storage.skills import SkillStage, SkillVersions
from storage.sql import Repository, delete_children, metadata
from storage.upkeep import Condition, upkeep_of
from storage.usage import spending


def _oldest(table: sa.Table, before: float, limit: int, *conditions: Condition) -> Condition:
    """Where ids rise with time, the first rows tell what is old, and no index or scan is needed."""
    first = sa.select(table.c.id).where(*conditions).order_by(table.c.id).limit(limit).correlate(None)
    return table.c.id.in_(first) & (table.c.time < before)


class Expiry(Repository[Thread]):
    """Finds and removes old rows."""

    record = Thread
    table = Threads.table

    async def prune_inbox(self, before: float, limit: int) -> int:
        inbox = Inbox.table
        return await self._drop(inbox, _oldest(inbox, before, limit, inbox.c.payload.is_(None)))

    async def prune_lapsed(self, now: float) -> None:
        for table in metadata.sorted_tables:
            if upkeep_of(table).lapses:
                await self._drop(table, table.c.until < now)

    async def prune_spending(self, before: float) -> None:
        """Delete old running totals. Keys start with their month, and the month of `before` is kept whole."""
        month = f"{datetime.fromtimestamp(before, UTC):%Y-%m}"
        await self._drop(spending, sa.func.substr(spending.c.key, 1, 7) < month)

    async def quiet_threads(self, before: float, limit: int) -> list[Thread]:
        return await self._where(self.table.c.active < before, limit=limit)

    async def drop_thread(self, thread: Thread) -> None:
        """Delete a thread with all that was made from its messages. The messages stay."""
        await delete_children(self._sql, "thread", [thread.id])
        await NoteIndex(self._sql).put("result", [IndexedNote(thread.id, thread.workspace, thread.channel, "")])
        await self._drop(self.table, self.table.c.id == thread.id)

    async def drop_messages(self, before: float, limit: int) -> list[int]:
        """Delete old messages, with their files and all that belongs to them. Returns their ids."""
        c = Messages.table.c
        old = (await self._sql.run(sa.select(c.id, c.files).where(c.time < before).limit(limit))).all()
        for row in old:
            await StoredFiles(self._sql).remove_many(row.files)
            await Messages(self._sql).remove(row.id)
        numbers = [row.id for row in old]
        if numbers:
            await delete_children(self._sql, "message", numbers)
        return numbers

    async def opened_by(self, messages: Collection[int]) -> list[Thread]:
        return await self._where(self.table.c.opener.in_(messages)) if messages else []

    async def drop_turns(self, before: float, limit: int) -> dict[int, int]:
        """Delete old turns, and return the thread of each."""
        turns = Turns.table
        gone = turns.delete().where(_oldest(turns, before, limit)).returning(turns.c.id, turns.c.thread_id)
        threads = {row.id: row.thread_id for row in await self._sql.run(gone)}
        if threads:
            await delete_children(self._sql, "turn", list(threads))
        return threads

    async def unsummarise(self, chain: int, turns: Collection[int]) -> None:
        """Empty the summaries that stand for any of these turns. They are built again from the turns that are left."""
        c = Summaries.table.c
        for row in (await self._sql.run(sa.select(c.id, c.turns).where(c.chain == chain))).all():
            left = [number for number in row.turns if number not in turns]
            if len(left) < len(row.turns):
                emptied = {"text": "", "carried": "", "facts": [], "findings": [], "turns": left}
                await self._sql.run(Summaries.table.update().where(c.id == row.id).values(emptied))

    async def turn_ids(self, thread: Thread) -> set[int]:
        c = Turns.table.c
        return set((await self._sql.run(sa.select(c.id).where(c.thread_id == thread.id))).scalars())

    async def drop_the_rest(self, before: float, limit: int) -> int:
        dropped = 0
        for table in metadata.sorted_tables:
            if upkeep_of(table).expires:
                dropped += await self._drop(table, _oldest(table, before, limit))
        skills = SkillVersions.table  # one that was saved stays
        unsaved = skills.c.stage.in_([SkillStage.DRAFT, SkillStage.GONE])
        dropped += await self._drop(skills, _oldest(skills, before, limit, unsaved))
        imported = Transcripts.table  # they come in any order
        old = sa.select(imported.c.id).where(imported.c.time < before).limit(limit).correlate(None)
        return dropped + await self._drop(imported, imported.c.id.in_(old))

    async def _drop(self, table: sa.Table, condition: Condition) -> int:
        return (await self._sql.run(table.delete().where(condition))).rowcount
