"""📌 on a message."""

import asyncio
import re
from dataclasses import dataclass

from bot.audience import pin_scope
from bot.errors import UsageError
from bot.events import Message, Reaction
from bot.features.memory.files.sync import size_notice
from bot.features.memory.source_changes import unpinned
from bot.features.memory.writer import MAX_LENGTH, EntrySource, remember
from bot.platform import Post, Refused, TooLarge
from bot.runtime.access import Access
from bot.runtime.directory import Directory
from bot.runtime.jobs import Commit, JobContext
from bot.runtime.outbox import React
from storage.files.decoding import decode
from storage.memory.entries import EntryOrigin
from storage.places import Place

SAVED_EMOJI = "floppy_disk"
MAX_FILES = 3
_FILE_NAME = re.compile(r"^\[file: .*\]$", re.MULTILINE)  # how adapters name a file in a message's text


@dataclass(frozen=True)
class Pins:
    """Saves a pinned message to memory, and removes it when the pin goes."""

    directory: Directory
    access: Access

    async def on_reaction(self, job: JobContext, reaction: Reaction) -> bool:
        if reaction.emoji != self.access.settings.of(reaction.place.channel).pin_emoji:
            return False
        if await self.access.refusal(reaction.place, reaction.user):
            return False
        message = await job.fetch(reaction.place, reaction.message)
        if reaction.added:
            await self._pin(job, reaction, message)
        elif message and reaction.emoji in message.reactions:  # someone else's pin is still on it
            await job.finish()
        else:
            await self._unpin(job, reaction)
        return True

    async def read(self, message: Message | None, saver: str) -> tuple[str, EntrySource]:
        """A message's text and source, as an entry holds them."""
        if message is None:
            raise UsageError("I can't read that message. If it is still there, add me to its channel and try again.")
        place = message.place
        is_bots = message.from_bot or message.from_baton
        ids = [saver] if is_bots else [message.author, saver]
        people = [await self.directory.person(place.workspace, each) for each in ids]
        name = "Baton" if message.from_baton else message.author_name
        name = name or (await self.directory.person(place.workspace, message.author)).name
        link = self.directory.platform(place.workspace).link(place, message.id)
        text = await self.directory.with_names(place.workspace, message.text)
        pasted = await self._pasted(message)
        is_members = not (is_bots or pasted or message.relayed or any(person.is_outsider for person in people))
        text = "\n".join([_FILE_NAME.sub("", text), *pasted]) if pasted else text
        return text, EntrySource(
            place=place,
            message=message.id,
            link=link,
            author=message.author,
            author_name=name,
            time=message.time,
            is_members=is_members,
        )

    async def _pasted(self, message: Message) -> list[str]:
        """The words of its text files, since a platform makes a file of a long paste."""
        place = message.place
        found = []
        is_on = "files" not in self.access.settings.of(place.channel).tools_off
        text_files = [file for file in message.files if is_on and file.media_type.startswith("text/")]
        for file in text_files[:MAX_FILES]:
            try:
                data = await self.directory.platform(place.workspace).download(place.workspace, file, 4 * MAX_LENGTH)
            except TooLarge:
                raise UsageError(f"An entry holds at most {MAX_LENGTH:,} characters, and its file has more.") from None
            except Refused:
                raise UsageError("I can't download its file.") from None
            found.append(await asyncio.to_thread(decode, data))
        if message.files and not "".join([_FILE_NAME.sub("", message.text), *found]).strip():
            raise UsageError("It holds only a file, and memory holds words. Write down what matters, and pin that.")
        return found

    async def _pin(self, job: JobContext, reaction: Reaction, message: Message | None) -> None:
        here = await self.directory.channel(reaction.place.workspace, reaction.place.channel)
        try:
            text, source = await self.read(message, reaction.user)
            async with job.commit() as commit:
                await remember(
                    commit=commit, here=here, text=text, source=source, origin=EntryOrigin.PIN, actor=reaction.user
                )
                confirm(commit, source.place, source.message)
                notice = size_notice(self.access.settings.home, pin_scope(here))
                if notice:
                    commit.post(Post(source.place, notice))
        except UsageError as mistake:
            await job.finish(Post(reaction.place, f"I didn't save that pin. {mistake}", only_for=reaction.user))

    async def _unpin(self, job: JobContext, reaction: Reaction) -> None:
        async with job.commit() as commit:
            place = await unpinned(commit, reaction.place, reaction.message, reaction.user)
            if place:
                commit.outgoing.append(React(place, reaction.message, SAVED_EMOJI, on=False))


def confirm(commit: Commit, place: Place, message: str) -> None:
    commit.outgoing.append(React(place, message, SAVED_EMOJI, True, commit.keyed(Post(place, "📌 Saved to memory."))))
