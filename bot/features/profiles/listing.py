"""A profile as its owner sees it. People type an entry's position; buttons name its id, and so stay right."""

from bot.audience import may_use, whole_workspace
from bot.platform import Button, Item
from bot.runtime.directory import Directory
from bot.text.strings import plain, shorten
from bot.text.times import DAY
from storage.memory.entries import LEARNT, Entry, EntryOrigin
from storage.memory.traits import Evidence
from storage.places import Channel
from storage.store import Store

_ORIGINS: dict[str, str] = {
    EntryOrigin.STATED: "You said so",
    EntryOrigin.INFERRED: "I noticed this",
    EntryOrigin.FILE: "Written in your USER.md",
    EntryOrigin.IMPORT: "Imported",
}
_DAYS_IN = {"year": 365, "month": 30, "week": 7, "day": 1}
QUOTED = 100


def numbering(shown: list[int], entries: list[Entry]) -> list[int]:
    """Number a profile's entries.

    Entries keep the positions that their owner last saw, even after removals. Newer ones follow.
    """
    seen = set(shown)
    return [*shown, *(entry.id for entry in entries if entry.id not in seen)]


def button(label: str, position: int, entry: Entry, action: str = "") -> Button:
    action = action or label.lower()
    return Button(f"{label} {position}", f"profile {action} #{entry.id}", opens_form=action == "edit")


def ago(time: float, now: float) -> str:
    days = int((now - time) // DAY)
    for unit, length in _DAYS_IN.items():
        if days >= 2 * length:
            return f"{days // length} {unit}s ago"
    return "yesterday" if days == 1 else "today"


async def listed(
    store: Store, directory: Directory, entries: list[Entry], order: list[int], now: float
) -> tuple[Item, ...]:
    """One person's entries, each with its age, its evidence and where it applies."""
    workspace = entries[0].workspace
    person = entries[0].owner
    traits = await store.traits.of(workspace, person)
    sightings = await store.sightings.of(workspace, person)
    history = await store.changes.of_all([entry.id for entry in entries])
    positions = {number: position for position, number in enumerate(order, 1)}
    items = []
    for entry in sorted(entries, key=lambda entry: positions[entry.id]):
        position = positions[entry.id]
        everywhere = whole_workspace(workspace)
        source = await directory.channel(workspace, entry.channel) if entry.channel else everywhere
        is_private = not may_use(source, everywhere)
        behind = [sighting for sighting in sightings if sighting.entry_id == entry.id]
        origin = _ORIGINS.get(entry.origin, "You confirmed this" if entry.id in traits else "You wrote this")
        is_phase = entry.origin in LEARNT and entry.id in traits and traits[entry.id].is_phase
        notes = [
            f"{origin}; added {ago(history[entry.id][0].time, now)}.",
            "It fades when the work stops." if is_phase else "",
            await _evidence(store, directory, behind, now),
            _reach(entry, source, is_private),
        ]
        buttons = [button("Edit", position, entry), button("Remove", position, entry)]
        if is_private:
            buttons.append(Button(f"Use everywhere ({position})", f"profile share #{entry.id}"))
        elif entry.origin in LEARNT:
            buttons.insert(0, button("Keep", position, entry))
        items.append(Item(f"**{position}.** {plain(entry.text)}\n{' '.join(filter(None, notes))}", tuple(buttons)))
    return tuple(items)


async def _evidence(store: Store, directory: Directory, sightings: list[Evidence], now: float) -> str:
    if not sightings:
        return ""
    sessions = len({sighting.session for sighting in sightings})
    seen = f"Seen in {sessions} sessions, last {ago(sightings[-1].time, now)}" if sessions > 1 else "Seen once"
    messages = await store.messages.many([sighting.message_id for sighting in sightings])
    message = max((stored for stored in messages.values() if stored.text), key=lambda stored: stored.time, default=None)
    if not message:
        return f"{seen}."
    link = directory.platform(message.workspace).link(message.place, message.platform_id)
    return f"{seen}: “{plain(shorten(message.text, QUOTED))}”" + (f" ([message]({link}))." if link else ".")


def _reach(entry: Entry, source: Channel, is_private: bool) -> str:
    if source.partner == entry.owner:
        return "Used only in our DM."
    if entry.origin == EntryOrigin.INFERRED:
        return "Used only in our DM until you keep it."
    if is_private:
        return f"Used only in {'#' + plain(source.name) if source.name else 'the chat it came from'} and our DM."
    return "Used everywhere."
