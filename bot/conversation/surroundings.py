"""Fetches the messages around a question that Baton may not have stored, with their files."""

from dataclasses import dataclass

from bot.audience import may_use
from bot.commands.parsing import typed_command
from bot.core import Core
from bot.events import Message
from bot.platform import Refused
from bot.prompt.recall import messages_above
from bot.runtime.jobs import JobContext
from bot.transcript.messages import as_stored, was_erased
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.places import Channel, Place

MAX_MESSAGE = 2_000_000  # characters
EARLIER_MESSAGES = 200


@dataclass(frozen=True)
class Surroundings:
    """Reads from the platform. The caller stores what it returns."""

    core: Core

    async def earlier_in_thread(self, job: JobContext, first: Message) -> list[StoredMessage]:
        """What was said in a thread before Baton was called into it."""
        if first.place.thread in ("", first.id):
            return []
        try:
            messages = await job.platform.earlier(first.place, EARLIER_MESSAGES)
        except Refused:
            return []
        records = []
        for message in messages:
            if await self.core.directory.is_kept_from_model(message):
                continue
            is_earlier = message.time < first.time and message.id != first.id
            is_command = typed_command(message.text, self.core.commands.by_name)
            if is_earlier and not is_command and not await was_erased(message, job.db.read):
                record = await as_stored(message, self.core.directory)
                record.files = await self._files_of(job, message, first.place.channel)
                records.append(record)
        return records

    async def just_above(self, job: JobContext, mention: StoredMessage, here: Channel) -> list[StoredMessage]:
        """The messages above a mention that makes little sense by itself."""
        records = []
        for above in await messages_above(self.core.db.read, mention):
            record = await self.pointed_at(job, above.place, above.platform_id, here)
            if record:
                records.append(record)
        return records

    async def pointed_at(self, job: JobContext, place: Place, message_id: str, here: Channel) -> StoredMessage | None:
        """A message that someone replies to or points at. It may be older than anything that is stored."""
        stored = await self.core.db.read.messages.find(place, message_id)
        if stored and not stored.text:  # it was deleted
            return None
        if stored and (stored.files or stored.author_kind == AuthorKind.BATON):
            return stored
        message = await job.fetch(place, message_id)
        if not message:
            return stored
        source = await self.core.directory.channel(message.place.workspace, message.place.channel)
        if not may_use(source, here) or len(message.text) > MAX_MESSAGE:
            return None
        if not await self.core.access.covers(message.place):
            return None
        record = await as_stored(message, self.core.directory)
        if message.files and (message.from_bot or not await self.core.access.refusal(message.place, message.author)):
            record.files = await self._files_of(job, message, here.id)
        return record

    async def _files_of(self, job: JobContext, message: Message, channel: str) -> list[int]:
        return await self.core.hooks.receive_files(job, message, self.core.settings.of(channel))
