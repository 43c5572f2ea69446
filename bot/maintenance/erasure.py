"""Erasing one person. It goes in short transactions, and one that was cut off can be run again."""

import asyncio
import re
import shutil
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from bot.clock import Clock
from bot.errors import SetupError
from bot.features.memory.files.sync import MarkdownFiles
from bot.features.memory.source_changes import source_changed
from bot.features.memory.source_changes import source_deleted as erase_entry
from bot.retries import Backoff
from bot.runtime.jobs import OfflineCommit
from bot.transcript.retraction import CLOCK_SKEW, clear, replace_text, traces_of, wording_of
from bot.transcript.thread_erasure import Change, ThreadErasure
from bot.transcript.traces import find_traces
from storage.conversation.messages import AuthorKind
from storage.conversation.turns import TurnSources
from storage.database import Database
from storage.errors import Superseded
from storage.files.layout import folder, path_of
from storage.memory.entries import EntryKind, MemoryScope
from storage.places import Person, Place
from storage.sql import batches
from storage.store import Store
from storage.upkeep import Stage

T = TypeVar("T")
BATCH = 25
MENTIONS_BATCH = 500
BESIDE_BATON = Backoff(first=0.1, attempts=5)  # on PostgreSQL, it may save a thread at the same moment
PAUSE = 0.02  # between transactions, or a running Baton would never get its turn to write


@dataclass(frozen=True)
class PersonalData:
    """What is stored of one person."""

    person: Person
    names: set[str]
    messages: dict[int, Place]
    direct: list[str]  # the channels of their DMs
    entries: list[int]
    profile: int
    schedules: int


async def personal_data(store: Store, workspace: str, wanted: str) -> PersonalData:
    everyone = await store.erasure.everyone(workspace)
    name = wanted.strip().removeprefix("@").casefold()
    matches = [person for person in everyone if person.id == wanted.strip()]
    matches = matches or [person for person in everyone if name and person.name.casefold() == name]
    if not matches:
        raise SetupError(f"Nobody stored in {workspace} has the id or name “{wanted}”.")
    ids = sorted({person.id for person in matches})
    if len(ids) > 1:
        raise SetupError(f"Several people are called “{wanted}”. Give one id: {', '.join(ids)}.")
    person = matches[0]
    return PersonalData(
        person=person,
        names={other.name for other in everyone if other.id == person.id and other.name},
        messages=await store.erasure.messages(person),
        direct=[channel.id for channel in await store.channels.of(workspace) if channel.partner == person.id],
        entries=[entry.id for entry in await store.erasure.entries(person)],
        profile=await store.entries.count([MemoryScope(workspace, EntryKind.PROFILE, person.id)]),
        schedules=len(await store.schedules.set_by(workspace, person.id)),
    )


async def erase(db: Database, home: Path, clock: Clock, held: PersonalData, mirror_files: bool = True) -> None:
    person = held.person
    files = MarkdownFiles(home, db, clock, mirror_files)
    await files.sync_changed()
    async with db.write() as tx:
        await tx.erased_people.note(person.workspace, person.id, clock.now())
        await tx.erasure.run_stage(person, Stage.WAITING)
    await _erase_words(db, home, clock, held)
    await _erase_from_threads(db, held)
    await files.sync_changed()
    behind = [path for scope, path in files.failed.items() if scope.workspace == person.workspace]
    if behind:
        raise SetupError(f"{behind[0]} cannot be rewritten. Mend that, and erase again to finish.")
    scopes = [MemoryScope(person.workspace, EntryKind.MEMORY, channel) for channel in held.direct]
    profile = MemoryScope(person.workspace, EntryKind.PROFILE, person.id)
    mentions = await db.read.erasure.mentions(person)
    await _in_batches(db, mentions, lambda tx, some: tx.erasure.drop_mentions(some), MENTIONS_BATCH)
    async with db.write() as tx:
        for scope in (profile, *scopes):
            await tx.entries.erase(scope)
        for channel in held.direct:
            await tx.documents.remove_folder(folder(Path(), person.workspace, channel).as_posix())
        await tx.erasure.run_stage(person, Stage.FINAL)
        await tx.erasure.run_stage(person, Stage.DIRECTORY)
        # Within the commit, so that no tick finds the files' lines without their entries and adopts them.
        direct_folders = [folder(home, person.workspace, channel) for channel in held.direct]
        for path in (path_of(home, profile).parent, *direct_folders):
            if path.exists():
                await asyncio.to_thread(shutil.rmtree, path)
    await files.sync_changed()  # the home's record of its files names their folders


async def _erase_words(db: Database, home: Path, clock: Clock, held: PersonalData) -> None:
    """Delete a person's messages and entries, and all that repeats them.

    Messages leave empty rows, so that no import or backfill brings them back.
    """

    async def drop_direct(tx: Store, numbers: Sequence[int]) -> None:
        for thread in (await tx.threads.many(numbers)).values():
            await tx.expiry.drop_thread(thread)

    async def delete(tx: Store, numbers: Sequence[int]) -> None:
        for message in (await tx.messages.many(numbers)).values():
            await replace_text(tx, message, "", message.files)
            await source_changed(OfflineCommit(tx, clock.now()), message)
            await tx.skills.withdraw(home, message)

    async def delete_entries(tx: Store, numbers: Sequence[int]) -> None:
        for entry in (await tx.entries.many(numbers)).values():
            if entry.author in ("", held.person.id) or entry.owner in held.direct:  # or it has a new source
                await erase_entry(OfflineCommit(tx, clock.now()), entry)

    began = clock.now()
    standing = [message for message in (await db.read.messages.many(held.messages)).values() if message.text]
    await _in_batches(db, await db.read.erasure.threads_in_direct(held.person), drop_direct, size=1)
    # All their messages are looked for at once, so each thread is read once, and outside any transaction.
    shared = [
        message
        for message in standing
        if message.channel not in held.direct and message.author_kind != AuthorKind.BATON
    ]
    wording = await wording_of(db.read, shared) if shared else None
    if wording:
        await _in_batches(db, await traces_of(db.read, shared, wording), partial(clear, since=wording.since))
    await _in_batches(db, [message.id for message in standing], delete)
    if wording:  # a running Baton may have quoted them meanwhile
        wording.since = began - CLOCK_SKEW
        await _in_batches(db, await find_traces(db.read, wording), partial(clear, since=wording.since))
    await _in_batches(db, held.entries, delete_entries)


async def _erase_from_threads(db: Database, held: PersonalData) -> None:
    person = held.person
    read = db.read
    longest_first = sorted({person.id, *held.names}, key=len, reverse=True)
    name = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)")
    joined = set(await read.erasure.results_by(person))
    for place in set(held.messages.values()):
        thread = await read.threads.at(place)
        if thread:
            joined.add(thread.id)
    for numbers in batches(list(held.messages)):
        joined.update([thread.id for thread in await read.expiry.opened_by(numbers)])
    sources = TurnSources(messages=set(held.messages), entries=set(held.entries), results=joined).all
    steps: list[Change] = []
    for thread in (await read.threads.many(joined | await read.sources.threads(sources))).values():
        steps += await ThreadErasure(thread, person.id, name, sources, took_part=thread.id in joined).changes(read)

    async def take(tx: Store, some: Sequence[Change]) -> None:
        for step in some:
            await step(tx)

    await _in_batches(db, steps, take)


async def _in_batches(
    db: Database, items: Sequence[T], work: Callable[[Store, Sequence[T]], Awaitable[None]], size: int = BATCH
) -> None:
    async def commit(batch: Sequence[T]) -> None:
        async with db.write() as tx:
            await work(tx, batch)

    for start in range(0, len(items), size):
        await BESIDE_BATON.run(partial(commit, items[start : start + size]), Superseded)
        await asyncio.sleep(PAUSE)
