"""Loads and saves a profile with its evidence, and updates it when a message changes."""

from dataclasses import replace

from bot.audience import is_shared
from bot.features.profiles.learning.loaded import PHASE_MARK, LoadedProfile, MessageLocation, ProfileEntry, is_enough
from bot.features.profiles.learning.rules import ProfileChanges, rest_on
from bot.runtime.jobs import Commit
from bot.text.own_words import is_quoted, own_words
from storage.conversation.messages import StoredMessage
from storage.memory.entries import EntryKind, EntryOrigin, MemoryScope
from storage.places import Hosting
from storage.sources import TraceKind
from storage.store import Store


async def load(store: Store, workspace: str, person: str) -> LoadedProfile:
    entries = await store.entries.on(MemoryScope(workspace, EntryKind.PROFILE, person), removed_too=True)
    traits = await store.traits.of(workspace, person)
    sightings = await store.sightings.of(workspace, person)
    history = await store.changes.of_all([entry.id for entry in entries if not entry.active])
    messages = await store.messages.many({evidence.message_id for evidence in sightings})
    loaded = LoadedProfile(workspace, person)
    loaded.sources = {
        n: MessageLocation(s.place, s.platform_id) for n, s in messages.items() if s.text and not s.withheld
    }
    loaded.sightings = [evidence for evidence in sightings if evidence.message_id in loaded.sources]
    for entry in entries:
        removals = [
            change.time
            for change in history.get(entry.id, [])
            if not change.active and change.actor != EntryOrigin.MODEL
        ]
        evidence = [evidence for evidence in loaded.sightings if evidence.entry_id == entry.id]
        if entry.text:
            loaded.items.append(ProfileEntry(entry, traits.get(entry.id), max(removals, default=0.0), evidence))
    for name in {record.channel for record in (*entries, *messages.values())}:
        channel = await store.channels.get(workspace, name)
        if channel and is_shared(channel):
            loaded.open_channels.add(name)
        loaded.hosting[name] = channel.hosting if channel else Hosting.USUAL
    return loaded


async def save(commit: Commit, loaded: LoadedProfile, verdict: ProfileChanges) -> None:
    tx = commit.tx
    for item, action in verdict.changes:
        await tx.entries.write(item.entry, action, EntryOrigin.MODEL, commit.now)
    for item in loaded.held:
        trait = item.trait
        if trait:
            trait.entry_id = item.entry.id
            await (tx.traits.save(trait) if trait.id else tx.traits.add(trait))
    held = {item.entry.id for item in loaded.held if item.is_learnt}
    supports = {id(evidence): item.entry.id for item in loaded.held for evidence in item.evidence}
    for sighting in loaded.sightings:
        before = sighting.entry_id
        sighting.entry_id = supports.get(id(sighting), 0 if before in held else before)
        if not sighting.id:
            await tx.sightings.add(sighting)
        elif sighting.entry_id != before:
            await tx.sightings.save(sighting)


async def withdraw(commit: Commit, message: StoredMessage) -> None:
    """Drop what an edited or deleted message no longer shows, and the learnt wordings that came from it."""
    tx = commit.tx
    shown = (await tx.sightings.many(await tx.sources.made_from(message, TraceKind.EVIDENCE))).values()
    gone = [evidence for evidence in shown if not is_quoted(evidence.quote or evidence.text, own_words(message.text))]
    if not gone:
        return
    for sighting in gone:
        await tx.sightings.remove(sighting.id)
    loaded = await load(tx, message.workspace, message.author)
    texts = {evidence.text for evidence in gone}
    verdict = ProfileChanges()
    stale = []
    for item in [item for item in loaded.items if item.is_learnt]:
        entry = item.entry
        if entry.id in {evidence.entry_id for evidence in gone}:
            verdict.changes += _rest_on_what_is_left(item, loaded, message)
        wordings = {change.text.removesuffix(PHASE_MARK) for change in await tx.changes.of(entry.id)}
        if not entry.text or wordings & texts - {item.wording}:
            stale.append(item)
    await save(commit, loaded, verdict)
    for item in stale:
        await tx.changes.wipe(item.entry)
        if item.trait and not item.entry.text:
            await tx.traits.remove(item.trait.id)


def _rest_on_what_is_left(
    item: ProfileEntry, loaded: LoadedProfile, message: StoredMessage
) -> list[tuple[ProfileEntry, str]]:
    entry = item.entry
    left = item.evidence
    if (
        is_enough(left)
        and entry.message != message.platform_id
        and item.wording in {evidence.text for evidence in left}
    ):
        return []
    changes = [(item, "erased with its source")]
    if entry.active and is_enough(left):
        # A new entry, since with its history wiped, the old wording in the file would pass for the owner's edit.
        successor = ProfileEntry(replace(entry, id=0))
        rest_on(successor, left, loaded)
        loaded.items.append(successor)
        changes.append((successor, "learnt"))
    entry.text = ""
    entry.active = False
    return changes
