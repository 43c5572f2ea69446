"""A person edits or deletes a message."""

from dataclasses import dataclass

from bot.directory import Directory
from bot.events import Deletion, Edit
from bot.jobs import Job
from bot.sessions.listening import set_goal


@dataclass(frozen=True)
class Revisions:
    directory: Directory

    async def apply(self, job: Job, change: Edit | Deletion) -> None:
        """Sessions that held the old text notice by their digest, and reset."""
        text = await self.directory.with_names(change.place.workspace, change.text) if isinstance(change, Edit) else ""
        async with job.commit() as commit:
            said = await commit.tx.messages.find(change.place, change.id)
            if said is None or said.text == text.strip():
                return
            said.text = text.strip()
            if isinstance(change, Deletion):
                await commit.tx.blobs.remove_many(said.files)
                said.files = []
            await commit.tx.messages.save(said)
            if thread := await commit.tx.threads.at(said.place):
                await commit.tx.summaries.void(thread.chain, since=said.time)
                if thread.opener == said.id:
                    set_goal(thread, said)
                    await commit.tx.threads.save(thread)
