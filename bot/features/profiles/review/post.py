"""What a review says. It needs no model."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

from bot.features.profiles.listing import ago, button
from bot.platform import MAX_ITEMS, Button, Item, Post
from bot.text.strings import plain, shorten
from bot.text.times import DAY
from storage.memory.entries import LEARNT, Entry, EntryKind, EntryOrigin, MemoryScope
from storage.memory.profiles import Profile
from storage.memory.traits import Trait
from storage.places import Place
from storage.store import Store

HEADING = "**Your quarterly review.** This is your profile. Is each line still true?"
HOW_TO = "Press a button, or tell me in our DM what has changed: “drop number 2”, “change 1 to …”, “all good”, “later”."
BUTTONS = (Button("Keep all", "profile keep all"), Button("Snooze", "profile snooze"))
STALE_LEARNT = 120 * DAY  # with no sign of it
STALE_OWN = 365 * DAY  # since its owner wrote or kept it
STALE_CURRENT = 80 * DAY  # the same, for one that speaks of the present
MAX_GONE = 3
_CURRENT = re.compile(r"^(?:is )?(?:currently|lately),? |,? \(?(?:current work|currently|for now|lately)\)?$", re.I)
_WORKING = re.compile(r"^(?:is )?(?:working|works) (?=(?:on|with|in) )", re.I)
_DATED = re.compile(r" \((?:as of|around) \w+ [0-9]{4}\)$")


@dataclass(frozen=True, slots=True)
class Doubt:
    """Why a review asks about an entry in particular."""

    is_phase: bool
    seen: float
    rewording: str


def doubt_about(entry: Entry, trait: Trait | None, now: float) -> Doubt | None:
    """The rewording dates the entry, so that it stays true whatever has happened since."""
    learnt = trait if entry.origin in LEARNT else None
    seen = learnt.last_seen if learnt else entry.changed
    is_phase = bool(learnt and learnt.is_phase)
    is_current = bool(_CURRENT.search(entry.text))
    stale_after = STALE_CURRENT if is_current else STALE_OWN
    if learnt:
        stale_after = STALE_LEARNT
    if not is_phase and now - seen < stale_after:
        return None
    text = _WORKING.sub("Has worked ", _CURRENT.sub("", _DATED.sub("", entry.text.rstrip("."))))
    when = f"{'around' if is_phase or is_current else 'as of'} {datetime.fromtimestamp(seen, UTC):%B %Y}"
    return Doubt(is_phase, seen, entry.text if _DATED.search(entry.text) else f"{text} ({when})")


async def compose(store: Store, profile: Profile, place: Place, now: float) -> tuple[Post, list[int]]:
    """The review, and its entries in the order that it numbers them."""
    everything = await store.entries.on(
        MemoryScope(profile.workspace, EntryKind.PROFILE, profile.person), removed_too=True
    )
    traits = await store.traits.of(profile.workspace, profile.person)
    entries = [entry for entry in everything if entry.active]
    doubts = {}
    for entry in entries:
        doubt = doubt_about(entry, traits.get(entry.id), now)
        if doubt:
            doubts[entry.id] = doubt
    phases = {number for number, doubt in doubts.items() if doubt.is_phase}
    entries.sort(key=lambda entry: (entry.id not in phases, entry.id not in doubts))
    news, summary = await _changes(store, everything, profile.reviewed)
    is_roomy = len(entries) + len(doubts) <= MAX_ITEMS
    items: list[Item] = []
    for position, entry in enumerate(entries, 1):
        notes = [
            news.get(entry.id),
            "my guess, for our DM only until you keep it" if entry.origin == EntryOrigin.INFERRED else "",
        ]
        note = "; ".join(filter(None, notes))
        text = f"**{position}.** {plain(entry.text)}" + (f" ({note})" if note else "")
        keep, edit, remove = (button(label, position, entry) for label in ("Keep", "Edit", "Remove"))
        doubt = doubts.get(entry.id)
        if not doubt:
            items.append(Item(text, (keep, edit, remove)))
            continue
        why = f"{'This may be a phase' if doubt.is_phase else 'This may be stale'}: last seen {ago(doubt.seen, now)}."
        offer = f"{why} Reword it as “{plain(doubt.rewording)}”?"
        accept = button("Reword", position, entry, "accept")
        if doubt.rewording == entry.text:
            items.append(Item(f"{text}\n{why}", (keep, edit, remove)))
        elif is_roomy:
            items += [Item(text, (keep, edit, remove)), Item(offer, (accept,))]
        else:  # an item holds three buttons, and a review should stay one message
            items.append(Item(f"{text}\n{offer}", (keep, accept, remove)))
    text = "\n".join([HEADING, summary, HOW_TO])
    return Post(place, text, items=tuple(items), buttons=BUTTONS), [entry.id for entry in entries]


async def _changes(store: Store, everything: list[Entry], since: float) -> tuple[dict[int, str], str]:
    """A word for each entry that is new or reworded, and a line that sums them up with those that have gone."""
    if not since:
        return {}, "This is your first review."
    news: dict[int, str] = {}
    gone = []
    history = await store.changes.of_all([entry.id for entry in everything])
    for entry in everything:
        then = next((change for change in reversed(history.get(entry.id, [])) if change.time <= since), None)
        if not (then and then.active):
            if entry.active:
                news[entry.id] = "new"
        elif not entry.active:
            gone.append(entry.text)
        elif then.text != entry.text:
            news[entry.id] = "reworded"
    counts = Counter(news.values())
    parts = [f"{counts[word]} {word}" for word in ("new", "reworded") if counts[word]]
    if gone:
        quoted = ", ".join(f"“{plain(shorten(text, 60))}”" for text in gone[-MAX_GONE:] if text)
        parts.append(f"{len(gone)} gone" + (f" ({quoted})" if quoted else ""))
    return news, f"Since the last one: {', '.join(parts) or 'nothing has changed'}."
