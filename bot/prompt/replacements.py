"""A message or an entry whose decision was replaced is shown to the model together with what replaced it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from bot.prompt.citations import SourcedMessage, sourced
from bot.prompt.items import readable_channels
from bot.prompt.loaded import RECALLED_LENGTH, LoadedContext, pointed_at_by
from bot.runtime.directory import Directory
from bot.text.strings import clip
from bot.tools.tool import ToolContext
from storage.conversation.messages import StoredMessage
from storage.items import ItemStatus
from storage.memory.entries import Entry
from storage.memory.fingerprints import fingerprint
from storage.places import Channel
from storage.store import Store

MAX_STEPS = 5  # a replacement may itself have been replaced
MAX_MESSAGES = 8  # that one turn or one search is given this way


@dataclass(frozen=True)
class Replacements:
    """The messages that replaced something, and notes that say what. The notes hold ids, and nobody's words."""

    messages: dict[int, SourcedMessage] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


async def replacements_of(
    store: Store, directory: Directory, here: Channel, messages: Collection[int], entries: Sequence[Entry] = ()
) -> Replacements:
    """What has replaced the decisions in some messages and entries, as far as that may be read here."""
    by_id = {entry.id: entry for entry in entries}
    outdated = await store.outdated_entries.of(by_id) if by_id else []
    outdated = [each for each in outdated if each.fingerprint == by_id[each.entry_id].fingerprint]
    pinned = await store.items.messages_of_entries(entries) if entries else {}
    wanted = {*messages, *pinned.values(), *(each.message_id for each in outdated)}
    if not outdated and not await store.items.any_changed(wanted):  # as for most turns
        return Replacements()

    replaced_by = await _follow(store, await readable_channels(directory, here), wanted)
    outdating = await store.messages.many([each.message_id for each in outdated])
    pairs = [
        (f"Entry #{each.entry_id}", outdating[each.message_id]) for each in outdated if each.message_id in outdating
    ]
    originals = await store.messages.many([number for number in pinned.values() if number in replaced_by])
    for entry_id, number in pinned.items():
        entry = by_id[entry_id]
        for new in replaced_by.get(number, ()):
            # An entry that was reworded after the replacement has been seen to.
            if new.time > entry.changed or entry.fingerprint == fingerprint(originals[number].text):
                pairs.append((f"Entry #{entry_id}", new))
    shown = {*messages, *(new.id for _, new in pairs)}
    for number, later in replaced_by.items():  # older ones come first, so a chain is followed to its end
        if number in shown:
            pairs += [(f"A decision in m{number}", new) for new in later]
            shown |= {new.id for new in later}
    found = await sourced(directory, [new for _, new in pairs], here)
    latest = sorted(found.values(), key=lambda source: source.message.time)[-MAX_MESSAGES:]
    kept = {source.message.id: source for source in latest}
    notes = [f"{old} was later replaced by {new.ref}." for old, new in pairs if new.id in kept]
    return Replacements(kept, list(dict.fromkeys(notes)))


async def _follow(store: Store, readable: Collection[str], messages: set[int]) -> dict[int, list[StoredMessage]]:
    """For each of these messages, and for each of their replacements in turn, what replaced a decision in it."""
    replaced_by: dict[int, list[StoredMessage]] = {}
    for _ in range(MAX_STEPS):
        for item in await store.items.of_messages(messages, readable):
            if item.status == ItemStatus.REPLACED and item.closed_by:
                replaced_by.setdefault(item.message.id, []).append(item.closed_by)
        messages = {later.id for each in replaced_by.values() for later in each} - replaced_by.keys()
    return replaced_by


async def replacement_lines(directory: Directory, ctx: ToolContext, shown: Collection[int], zone: tzinfo) -> list[str]:
    """The lines that follow a tool's messages: what has replaced their decisions. They become the turn's sources."""
    found = await replacements_of(ctx.job.db.read, directory, ctx.channel, shown)
    new = [source for number, source in found.messages.items() if number not in shown]
    ctx.turn.sources.messages |= {source.message.id for source in new}
    ctx.turn.sources.channels |= {source.message.channel for source in new}
    lines = [source.quoted("message", clip(source.message.text, RECALLED_LENGTH), zone) for source in new]
    return [*lines, *(f"[{note}]" for note in found.notes)]


async def add_replacements(store: Store, directory: Directory, ctx: ToolContext, loaded: LoadedContext) -> None:
    """Give a turn the replacements of what it was recalled, what it points at, and the entries in its prompt."""
    notes = ctx.turn.notes
    earlier = [exchange.turn for exchange in loaded.exchanges[:-1] if loaded.has_notes(exchange)]
    recalled_before = {number for turn in earlier for number in turn.notes.recalled}
    messages = {*notes.recalled, *recalled_before, *pointed_at_by(ctx.turn)}
    entries = loaded.held([*loaded.context.memory, *notes.memory, *(n for turn in earlier for n in turn.notes.memory)])
    found = await replacements_of(store, directory, ctx.channel, messages, entries)
    if not found.notes:
        return
    loaded.sources |= found.messages
    recalled = {*notes.recalled, *found.messages.keys() - recalled_before}
    notes.recalled = sorted(recalled, key=lambda number: (loaded.sources[number].message.time, number))
    told = {remark for turn in (*earlier, ctx.turn) for remark in turn.notes.remarks}
    notes.remarks += [note for note in found.notes if note not in told]
