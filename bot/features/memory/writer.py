"""Writing to MEMORY.md and striking from it. Every way of doing so comes through here."""

from dataclasses import dataclass, replace

from bot.audience import pin_scope, readable_scopes
from bot.errors import UsageError
from bot.features.memory.extra_sources import as_extra_source
from bot.features.memory.shortening import LONG, extract
from bot.runtime.inbox import Job
from bot.runtime.jobs import Commit
from bot.transcript.provenance import messages_behind
from bot.transcript.retraction import retract_entry, set_forgotten
from storage.credentials import credential_in
from storage.files.listfile import normalise
from storage.memory.entries import Entry, EntryKind, EntryOrigin
from storage.memory.extra_sources import ExtraSource
from storage.places import Channel, Person, Place
from storage.sources import Trace, TraceKind

MAX_LENGTH = 100_000
MAX_EDIT = 3_000  # what a form holds
CANDIDATES = 40  # entries that a new one is compared with


@dataclass(frozen=True)
class CheckEntry(Job):
    """Has the helper model read an entry that is new or has other words."""

    kind = "review entry"
    entry: int
    revision: int
    is_new: bool = True  # so it may replace others
    written: float = 0.0  # when it got these words, if that was later than its source
    attempt: int = 0

    @property
    def lane_key(self) -> str:
        return f"entry {self.entry}"


@dataclass(frozen=True, slots=True, kw_only=True)
class EntrySource:
    """The message, author and time that an entry comes from."""

    place: Place
    author_name: str
    time: float
    message: str = ""
    link: str = ""
    author: str = ""
    is_members: bool = False  # a member's own words, saved by a member: not a guest's, a bot's or a file's


def require_valid_text(text: str, limit: int = MAX_LENGTH) -> str:
    if len(text) > limit:
        raise UsageError(f"An entry holds at most {limit:,} characters, and that has {len(text):,}.")
    text = normalise(text)
    if not text:
        raise UsageError("There is no text in that to remember.")
    kind = credential_in(text)
    if kind:
        raise UsageError(
            f"That looks like it holds {kind}. Memory is shown to others and sent to the model, so it takes no "
            "credentials. Save where to find it instead."
        )
    return text


def may_change(entry: Entry, person: Person) -> bool:
    own = entry.origin in (EntryOrigin.PIN, EntryOrigin.COMMAND) and person.id in (entry.added_by, entry.author)
    return own or person.is_admin or entry.origin == EntryOrigin.MODEL


def require_right(entry: Entry, person: Person) -> None:
    if not may_change(entry, person):
        is_saved = entry.origin in (EntryOrigin.PIN, EntryOrigin.COMMAND)
        who = "the person who wrote or added it, or an admin," if is_saved else "an admin"
        raise UsageError(f"Only {who} can change #{entry.id}.")


async def remember(
    commit: Commit, here: Channel, text: str, source: EntrySource, origin: EntryOrigin, actor: str
) -> tuple[Entry, bool]:
    """Save a text, and return its entry and whether that is new. The model's stays in the channel's own file."""
    text = require_valid_text(text)
    entries = commit.tx.entries
    await commit.tx.lock("memory", here.workspace)
    # Under the lock, which a deletion takes too: either it finds this entry, or this finds the message gone.
    message = await commit.tx.messages.find(source.place, source.message) if source.message else None
    if message and not message.text:
        raise UsageError("That message has been deleted.")
    short, original = _short_and_long(text)
    entry = Entry(
        *source.place.parts,
        kind=EntryKind.MEMORY,
        owner=here.id if origin is EntryOrigin.MODEL else pin_scope(here).owner,
        text=short,
        original=original,
        origin=origin,
        time=source.time,
        message=source.message,
        link=source.link,
        author=source.author,
        author_name=source.author_name,
        added_by=actor,
        is_instruction=source.is_members,
    )
    if origin is EntryOrigin.MODEL:
        twins = await entries.saying(text, readable_scopes(here))
        if twins:
            return twins[0], False
    else:
        await mark_source(commit, entry)
        twin = await _saved_by_a_person(commit, entry, text)
        if twin:
            await _merge(commit, twin, entry)
            return twin, False
        for twin in await entries.saying(text, readable_scopes(here)[-1:]):
            if twin.origin == EntryOrigin.MODEL:
                await supersede(commit, twin, entry, actor)
                break
    await entries.write(entry, "added", actor, commit.now)
    if origin is EntryOrigin.MODEL:
        await record_repeats(commit, entry, source.place, message.text if message else "")
    await check_later(commit, entry, is_new=True)
    return entry, True


async def record_repeats(commit: Commit, entry: Entry, thread: Place, request: str) -> None:
    """Record whose messages the model's wording repeats, so that it goes when one of them does."""
    behind = await messages_behind(commit.tx, thread, entry.original or entry.text, request)
    await commit.tx.sources.record((source, Trace(TraceKind.ENTRY, entry.id)) for source in behind)


async def _saved_by_a_person(commit: Commit, new: Entry, text: str) -> Entry | None:
    """An entry of the same message or the same words, which a person has saved already."""
    twins = await commit.tx.entries.from_message(new.place, new.message) if new.message else []
    twins += await commit.tx.entries.saying(text, [new.scope])
    for twin in twins:
        if twin.active and twin.kind == EntryKind.MEMORY and twin.origin != EntryOrigin.MODEL:
            return twin
    return None


async def _merge(commit: Commit, twin: Entry, new: Entry) -> None:
    """Add a duplicate to the entry that says the same.

    Saving by command what was only pinned makes it outlast the pin.
    """
    key = new.channel, new.message or new.added_by
    if (twin.channel, twin.message or twin.added_by) == key:
        if twin.origin == EntryOrigin.PIN and new.origin != EntryOrigin.PIN:
            twin.origin = new.origin
            await commit.tx.entries.save(twin)
        return
    for extra in await commit.tx.extra_sources.of(twin.id):
        if (extra.channel, extra.message or extra.added_by) == key:
            extra.origin = new.origin if extra.origin == EntryOrigin.PIN else extra.origin
            await commit.tx.extra_sources.save(extra)
            return
    await commit.tx.extra_sources.add(replace(as_extra_source(new), entry_id=twin.id))


async def edit(commit: Commit, entry: Entry, text: str, actor: str, by_member: bool = False) -> None:
    """Give an entry a person's own wording, which is kept as it is."""
    before = entry.text
    entry.reword(require_valid_text(text, MAX_EDIT))
    entry.is_instruction = by_member
    if entry.origin == EntryOrigin.MODEL:
        entry.origin = EntryOrigin.COMMAND
        entry.added_by = actor
    await commit.tx.entries.write(entry, "edited", actor, commit.now)
    await retract_entry(commit.tx, entry, before)
    await check_later(commit, entry, written=commit.now)


async def reword(commit: Commit, entry: Entry, text: str, actor: str) -> None:
    """Reword an entry to what its source says now."""
    before = entry.text
    was_instruction = entry.is_instruction
    short, original = _short_and_long(text)
    entry.original = original
    entry.reword(short)
    entry.is_instruction = was_instruction
    await commit.tx.entries.write(entry, "updated from its source", actor, commit.now)
    await retract_entry(commit.tx, entry, before)
    await check_later(commit, entry)


async def forget(commit: Commit, entry: Entry, actor: str) -> None:
    entry.active = False
    await commit.tx.entries.write(entry, "removed", actor, commit.now)
    await mark_source(commit, entry)
    await retract_entry(commit.tx, entry, entry.text)


async def supersede(commit: Commit, entry: Entry, successor: Entry, actor: str, rest: str = "") -> None:
    """Retire an entry for its successor. With a `rest`, the entry stays with those of its facts that are still true."""
    before = entry.text
    if rest:
        entry.text = rest
        entry.original = ""
    else:
        entry.active = False
    # History is read wherever the entry is, so it names only a successor that can be read there too.
    named = f" by #{successor.id}" if successor.id and successor.scope == entry.scope else ""
    await commit.tx.entries.write(entry, f"{'partly ' if rest else ''}superseded{named}", actor, commit.now)
    if entry.fingerprint != (successor.fingerprint or entry.fingerprint):
        await retract_entry(commit.tx, entry, before)


async def confirm(commit: Commit, entry: Entry, here: Channel, actor: str) -> None:
    """Give an entry that the model wrote to the person who vouches for it. It goes where their pin would."""
    entry.origin = EntryOrigin.COMMAND
    entry.added_by = actor
    await commit.tx.entries.move(entry, pin_scope(here).owner, actor, commit.now)


async def mark_source(commit: Commit, entry: Entry) -> None:
    """Withhold or release an entry's source messages.

    The messages behind a forgotten entry are not recalled by themselves, until it is back.
    """
    sources: list[Entry | ExtraSource] = [entry, *await commit.tx.extra_sources.of(entry.id)]
    for source in sources:
        message = await commit.tx.messages.find(source.place, source.message) if source.message else None
        if message:
            await set_forgotten(commit.tx, message, not entry.active)


def _short_and_long(text: str) -> tuple[str, str]:
    return (extract(text), text) if len(text) > LONG else (text, "")


async def check_later(commit: Commit, entry: Entry, is_new: bool = False, written: float = 0.0) -> None:
    if entry.channel:  # one from a file has no place in which to tell anyone
        await commit.enqueue(
            CheckEntry(Place(entry.workspace, entry.channel), entry.id, entry.revision, is_new, written)
        )
