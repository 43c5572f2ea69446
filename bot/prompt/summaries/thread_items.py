"""A thread's items in its handoff and its result. They know what was replaced or finished in other threads."""

from collections.abc import Sequence
from dataclasses import replace

from bot.prompt.items import readable_channels
from bot.prompt.summaries.extracts import NOT_WORKED_OUT, HandoffPoints, SourcedPoint
from bot.runtime.directory import Directory
from bot.text.prompts import marked
from storage.items import ItemKind, TrackedItem
from storage.places import Place
from storage.store import Store

MAX_ITEMS = 40  # the latest


async def items_of_thread(store: Store, directory: Directory, place: Place) -> list[TrackedItem]:
    """A thread's items with their status now. Their words are the channel's own, since a summary keeps them."""
    own = (await store.items.of_thread(place, [place.channel]))[-MAX_ITEMS:]
    if not own:
        return []
    readable = await readable_channels(directory, await directory.channel(place.workspace, place.channel))
    statuses = {item.number: item.status for item in await store.items.of_thread(place, readable)}
    return [replace(item, status=statuses[item.number]) for item in own if item.number in statuses]


def as_notes(items: Sequence[TrackedItem]) -> str:
    """The items as the helper model is shown them, after the thread."""
    if not items:
        return ""
    lines = [f"n={item.message.id} {item.kind}, {item.status}: {item.text}" for item in items]
    return "\n" + marked("notes", "\n".join(["Where this thread's items stand now, other threads included:", *lines]))


def with_items(points: HandoffPoints, items: Sequence[TrackedItem]) -> HandoffPoints:
    """A handoff's points without what has been replaced or finished, and with the live items that they lack."""
    decisions = [item for item in items if item.kind == ItemKind.DECISION]
    owed = [item for item in items if item.kind != ItemKind.DECISION]
    changes = {
        "decisions": _merged(points.decisions, decisions),
        "open_questions": _merged(points.open_questions, owed),
    }
    return points.model_copy(update=changes)


def _merged(points: list[SourcedPoint], items: list[TrackedItem]) -> list[SourcedPoint]:
    if not items:
        return points
    live = [item for item in items if item.is_live]
    closed = {item.message.id for item in items} - {item.message.id for item in live}
    kept = [point for point in points if point.source not in closed and point.text != NOT_WORKED_OUT]
    covered = {point.source for point in kept}
    missing = [SourcedPoint(text=item.text, source=item.message.id) for item in live if item.message.id not in covered]
    return missing + kept
