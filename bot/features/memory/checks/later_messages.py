"""When the tracker finds that a later message has outdated an entry, whoever may change it is offered the update."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from bot.audience import may_use
from bot.features.memory.consent import offer_update
from bot.features.memory.writer import may_change
from bot.platform import Post
from bot.prompt.citations import link_to
from bot.runtime.directory import Directory
from bot.runtime.inbox import Job
from bot.runtime.jobs import JobContext
from storage.conversation.messages import StoredMessage
from storage.database import Database
from storage.memory.entries import Entry
from storage.places import Person, Place

MAX_ADMINS = 3  # who are asked when nobody else may change an entry


@dataclass(frozen=True)
class OfferUpdate(Job):
    """Offers the update of one outdated entry, once."""

    kind = "offer update"
    outdated: int

    @property
    def lane_key(self) -> str:
        return "memory"


@dataclass(frozen=True)
class UpdateOffers:
    """Sends each offer to a DM, where only its recipient reads it."""

    db: Database
    directory: Directory
    admins: Collection[str]  # those whom the settings name

    async def due(self) -> list[OfferUpdate]:
        waiting = await self.db.read.outdated_entries.not_offered()
        messages = await self.db.read.messages.many([outdated.message_id for outdated in waiting])
        return [
            OfferUpdate(messages[outdated.message_id].place, outdated.id)
            for outdated in waiting
            if outdated.message_id in messages and self.directory.serves(messages[outdated.message_id].workspace)
        ]

    async def offer(self, job: JobContext, due: OfferUpdate) -> None:
        store = self.db.read
        outdated = await store.outdated_entries.get(due.outdated)
        entry = await store.entries.get(outdated.entry_id) if outdated else None
        message = await store.messages.get(outdated.message_id) if outdated else None
        if not outdated or not entry or not message:
            return await job.finish()
        is_latest = (await store.outdated_entries.of([entry.id]))[-1] == outdated
        is_stale = entry.active and entry.fingerprint == outdated.fingerprint and is_latest
        directs = await self._recipients(job, entry, message) if is_stale else []
        async with job.commit() as commit:
            await commit.tx.lock("retraction")
            if await commit.tx.outdated_entries.get(outdated.id) != outdated:
                return None
            await commit.tx.outdated_entries.save(replace(outdated, is_offered=True))
            if directs and await commit.tx.entries.get(entry.id) == entry:
                link = link_to(self.directory, message.place, message.platform_id)
                text, buttons = await offer_update(commit, entry, outdated.text, message, link)
                for direct in directs:
                    commit.post(Post(direct, text, buttons=buttons))
        return None

    async def _recipients(self, job: JobContext, entry: Entry, message: StoredMessage) -> list[Place]:
        """The DM of whoever saved or wrote the entry, or wrote the message. Failing those, a few admins'."""
        for user in dict.fromkeys(filter(None, [entry.added_by, entry.author, message.author])):
            person = await self.db.read.people.get(entry.workspace, user)
            direct = await self._direct(job, person, entry, message) if person else None
            if direct:
                return [direct]
        directs: list[Place] = []
        for person in await self.directory.people(entry.workspace):
            if len(directs) < MAX_ADMINS and (person.is_admin or person.id in self.admins):
                direct = await self._direct(job, person, entry, message)
                if direct:
                    directs.append(direct)
        return directs

    async def _direct(self, job: JobContext, person: Person, entry: Entry, message: StoredMessage) -> Place | None:
        """A person's DM, if they may change the entry and read both it and the message there."""
        workspace = entry.workspace
        if not may_change(entry, await self.directory.person(workspace, person.id)):
            return None
        reader = await self.directory.reader(workspace, person.id)
        for channel in filter(None, {entry.channel, entry.owner, message.channel}):
            if not may_use(await self.directory.channel(workspace, channel), reader):
                return None
        return await job.direct_place(workspace, person.id)
