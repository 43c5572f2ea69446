"""Entries and their history, as people read them."""

from collections.abc import Sequence

from bot.commands.receipt import Receipt
from bot.platform import Button, Item
from bot.prompt.summaries.findings import FINDING_LENGTH
from bot.text.strings import plain, shorten
from bot.text.times import day
from storage.memory.entries import Entry, EntryChange, EntryOrigin
from storage.memory.extra_sources import ExtraSource
from storage.store import Store

TERMINAL = "command line"  # the actor of `baton memory`
_ACTORS = {
    EntryOrigin.FILE: "in the file",
    EntryOrigin.MODEL: "by Baton",
    EntryOrigin.IMPORT: "by an import",
    TERMINAL: "on the command line",
}


def quote(entry: Entry | EntryChange) -> str:
    return plain(shorten(entry.text, 240))


def link_label(name: str) -> str:
    return plain(name).replace("[", "(").replace("]", ")")


def source_of(source: Entry | ExtraSource) -> str:
    label = ", ".join(filter(None, [link_label(source.author_name), day(source.time)]))
    # A link may come from a hand-written line.
    if source.link.startswith(("https://", "http://")):
        return f"[{label}]({source.link})"
    return label


def item(entry: Entry) -> Item:
    number = entry.id
    buttons = (
        Button(f"Edit #{number}", f"memory edit {number}", opens_form=True),
        Button(f"Forget #{number}", f"forget {number}"),
        Button(f"History #{number}", f"memory history {number}"),
    )
    return Item(line(entry), buttons)


def listing(heading: str, entries: Sequence[Entry], buttons: tuple[Button, ...] = ()) -> Receipt:
    return Receipt(heading, items=tuple(map(item, entries)), buttons=buttons, sources=tuple(entries))


def noted_item(entry: Entry) -> Item:
    """An entry that the model saved, with Undo and Confirm."""
    text = f"**#{entry.id}** {plain(shorten(entry.text, FINDING_LENGTH))}"
    if entry.link:
        text += f" ([source]({entry.link}))"
    undo = Button(f"Undo #{entry.id}", f"forget {entry.id}")
    return Item(text, (undo, Button(f"Confirm #{entry.id}", f"memory confirm {entry.id}")))


def line(entry: Entry) -> str:
    until = f", until {entry.last_day}" if entry.last_day else ""
    return f"**#{entry.id}** {quote(entry)} ({source_of(entry)}{until})"


def undo_button(entry_id: int, change_id: int) -> Button:
    """The Undo button for a change.

    It names the change, so that a second press, or a late one, takes back nothing else.
    """
    return Button(f"Undo #{entry_id}", f"memory undo #{entry_id} change {change_id}")


async def described(store: Store, workspace: str, change: EntryChange) -> str:
    """A change in words, such as "edited by bob". It is not escaped."""
    person = await store.people.get(workspace, change.actor)
    if person:
        if "#" in change.action:
            return f"{change.action} ({person.name})"
        return f"{change.action} by {person.name}"
    return f"{change.action} {_ACTORS.get(change.actor, '')}".strip()
