"""What follows a save, off its path: a long entry is reworded, its end is read, and what it outdates is replaced."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Literal

from pydantic import BaseModel

from bot.audience import pin_scope, readable_scopes
from bot.features.memory.checks.comparison import outdated_by
from bot.features.memory.checks.ends import calendar, checked_end
from bot.features.memory.consent import Outdated, replace_or_ask
from bot.features.memory.formatting import quote
from bot.features.memory.reader import MemoryReader
from bot.features.memory.shortening import extract, is_faithful
from bot.features.memory.writer import CANDIDATES, CheckEntry
from bot.model.client import BilledTo, ModelClient
from bot.platform import Button, Post
from bot.retrieval.retriever import Retriever
from bot.runtime.directory import Directory
from bot.runtime.jobs import JobContext
from bot.text.own_words import is_quoted
from bot.text.prompts import marked, prompt
from bot.text.strings import shorten
from bot.text.times import HOUR, zone
from storage.files.listfile import normalise
from storage.memory.entries import Entry, EntryOrigin
from storage.places import Person

MAX_READ = 20_000  # characters of an original
SUBJECT_LENGTH = 200
MAX_SUPERSEDED = 2  # a statement that seems to contradict more is one of a list


class ShortEntry(BaseModel):
    """The helper model's shorter wording of an entry."""

    text: str


class EntryReading(BaseModel):
    """What the helper model makes of one entry."""

    kind: Literal["instruction", "fact"]
    subject: list[str]
    end_words: str
    last_day: str


@dataclass(frozen=True)
class EntryChecker:
    """Shortens a new entry, dates its end, and retires the entries that it outdates."""

    directory: Directory
    reader: MemoryReader
    model: ModelClient
    timezone: str  # for people whose platform tells none

    async def run(self, job: JobContext, due: CheckEntry) -> None:
        entry = await job.db.read.entries.get(due.entry)
        if not entry or not entry.active:
            return await job.finish()
        billed_to = BilledTo(entry.place, entry.added_by, "memory")
        if entry.original and entry.text == extract(entry.original):  # nobody has reworded it
            await self._shorten(job, entry, billed_to)
        reading = await self._read(job, entry, due.written or entry.time, billed_to)
        older = await self._older(job, entry, reading) if reading and due.is_new else []
        entry = await job.db.read.entries.get(entry.id) or entry  # a look-up of its channel may have moved it
        outdated = await outdated_by(self.model, entry.text, older, billed_to, entry.author_name) if reading else None
        if outdated is None:
            return await self._wait_for_helper(job, due, entry)
        person = Person(entry.workspace, EntryOrigin.MODEL, "Baton")
        if outdated and entry.origin != EntryOrigin.MODEL:
            person = await self.directory.person(entry.workspace, entry.added_by)
        async with job.commit() as commit:
            await commit.tx.entries.lock(entry.scope)
            current = await commit.tx.entries.many([entry.id, *(other.entry.id for other in outdated)])
            if not entry.active or current.get(entry.id) != entry:
                return None
            for other in outdated:
                if current.get(other.entry.id) == other.entry:
                    await replace_or_ask(commit, _doubted(other, entry, len(outdated)), entry, person)
        return None

    async def _wait_for_helper(self, job: JobContext, due: CheckEntry, entry: Entry) -> None:
        pause = self.model.retry_after(due.attempt, entry.channel)
        async with job.commit() as commit:
            if pause:
                await commit.postpone(replace(due, attempt=due.attempt + 1), pause)

    async def _shorten(self, job: JobContext, entry: Entry, billed_to: BilledTo) -> None:
        text = marked("message", entry.original[:MAX_READ])
        proposal = await self.model.ask_helper(prompt("bot.features.memory", "shortening"), text, ShortEntry, billed_to)
        short = normalise(proposal.text) if proposal else ""
        if is_faithful(short, entry.original):
            async with job.commit(last=False) as commit:
                if await commit.tx.entries.get(entry.id) == entry:
                    entry.text = short
                    await commit.tx.entries.write(entry, "shortened", EntryOrigin.MODEL, commit.now)

    async def _read(self, job: JobContext, entry: Entry, said_at: float, billed_to: BilledTo) -> EntryReading | None:
        """Have the helper model read an entry, and store its end and whether it is an instruction.

        Days count from when and where it was written.
        """
        author = await job.db.read.people.get(entry.workspace, entry.author or entry.added_by)
        where = zone(author or Person(entry.workspace, "", ""), self.timezone)
        written = datetime.fromtimestamp(said_at, where).date()
        text = f"{marked('notes', calendar(written))}\n{marked('message', entry.text)}"
        reading = await self.model.ask_helper(prompt("bot.features.memory", "reading"), text, EntryReading, billed_to)
        read = replace(entry, is_instruction=entry.is_instruction and (not reading or reading.kind == "instruction"))
        # A small model takes any day or span for an end, and a true entry would then leave memory.
        trusted = None if self.model.helper(entry.channel).is_small else reading
        last = _last_day(entry, trusted, written)
        if last and not entry.last_day:
            read.last_day = str(last)
            read.ends = datetime.combine(last + timedelta(days=1), time(), where).timestamp()
        if read != entry:
            async with job.commit(last=False) as commit:
                await commit.tx.entries.lock(entry.scope)
                if await commit.tx.entries.get(entry.id) == entry:
                    await commit.tx.entries.save(read)
                    if read.last_day != entry.last_day:
                        told = f"📌 **#{entry.id}** “{quote(entry)}” holds until {read.last_day}. Then I stop using it."
                        commit.post(
                            Post(entry.place, told, buttons=(Button("No end date", f"memory keep {entry.id} always"),))
                        )
        return reading

    async def _older(self, job: JobContext, entry: Entry, reading: EntryReading) -> list[Entry]:
        """The entries that a new one may outdate.

        All of a small memory, since an update may share no word with its entry. Of a large one, the likeliest.

        Only what its channel may write to is looked at, so a private entry never touches the workspace's.
        """
        here = await self.directory.channel(entry.workspace, entry.channel)
        entries = job.db.read.entries
        scopes = list({pin_scope(here), readable_scopes(here)[-1]})
        subject = shorten(" ".join(reading.subject), SUBJECT_LENGTH)
        found = await Retriever(job.db.read).entries(f"{subject} {entry.text}", scopes, CANDIDATES * 2 // 3)
        found += await entries.page(scopes, 0, CANDIDATES + 1)
        older = {other.id: other for other in await self.reader.permitted(found, here) if other.id < entry.id}
        return [other for other in older.values() if other.fingerprint != entry.fingerprint][:CANDIDATES]


def _last_day(entry: Entry, reading: EntryReading | None, written: date) -> date | None:
    """The end that the helper model read, if the entry holds the words that it quotes for it."""
    if not reading or not reading.end_words.strip() or not is_quoted(reading.end_words, entry.text):
        return None
    return checked_end(reading.last_day, written)


def _doubted(outdated: Outdated, new: Entry, count: int) -> Outdated:
    """Mark a replacement as unsure where people should decide.

    People decide if the new entry is the older statement, outdates a whole list, or holds only for a while.
    """
    is_older = new.time < outdated.entry.time - HOUR
    is_passing = new.last_day and not outdated.entry.last_day
    if is_older or is_passing or count > MAX_SUPERSEDED:
        return replace(outdated, is_sure=False)
    return outdated
