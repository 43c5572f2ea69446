"""Changes to someone's entry that wait for that person or an admin."""

from dataclasses import dataclass

from bot.audience import pin_scope
from bot.commands.receipt import Receipt
from bot.errors import UsageError
from bot.features.memory import writer
from bot.features.memory.formatting import link_label, quote, undo_button
from bot.features.memory.source_handover import follow
from bot.platform import Button, Platform, Post
from bot.runtime.jobs import Commit
from bot.text.strings import plain, shorten
from bot.text.times import day
from storage.conversation.messages import StoredMessage
from storage.memory.entries import Entry, EntryOrigin
from storage.memory.extra_sources import PendingChange
from storage.memory.fingerprints import fingerprint
from storage.places import Channel, Person

GONE = "Nothing with that number is waiting here. It may have been decided already."


@dataclass(frozen=True, slots=True)
class Outdated:
    """An entry that a later text makes false, wholly or in part."""

    entry: Entry
    rest: str = ""  # its other facts
    is_sure: bool = True  # that none of them is lost


async def replace_or_ask(commit: Commit, outdated: Outdated, new: Entry, person: Person) -> None:
    """Replace an outdated entry, or ask whoever may. `person` added the new entry."""
    old = outdated.entry
    if outdated.is_sure and writer.may_change(old, person):
        receipt = await _replace(commit, old, new, person, outdated.rest)
        return commit.post(Post(new.place, receipt.text, buttons=receipt.all_buttons))
    waiting = await commit.tx.pending_changes.add(PendingChange(old.id, _seen(old, new), new.id, outdated.rest))
    text = (
        f"📌 **#{new.id}** “{quote(new)}” contradicts **#{old.id}** “{quote(old)}”. "
        f"Both stay until {await _decider(commit, old)} decides."
    )
    return commit.post(Post(new.place, text, buttons=_buttons(waiting, f"Replace #{old.id}", "Keep both")))


async def ask_to_follow(commit: Commit, entry: Entry, text: str) -> None:
    waiting = await commit.tx.pending_changes.add(PendingChange(entry.id, _seen(entry), text=text))
    notice = (
        f"📌 The source of **#{entry.id}** was edited. It now says “{plain(shorten(text, 600))}”. "
        f"The entry stays “{quote(entry)}” until {await _decider(commit, entry)} decides."
    )
    commit.post(Post(entry.place, notice, buttons=_buttons(waiting, f"Update #{entry.id}", "Keep as it is")))


async def offer_update(
    commit: Commit, entry: Entry, rewritten: str, message: StoredMessage, link: str
) -> tuple[str, tuple[Button, ...]]:
    """Store the update that a later message calls for, and return the offer's text and buttons."""
    label = link_label(message.author_name)
    author = f"[{label}]({link})" if link else label
    change = PendingChange(entry.id, _seen(entry) + fingerprint(message.text), text=rewritten, message=message.id)
    waiting = await commit.tx.pending_changes.add(change)
    text = (
        f"📌 **#{entry.id}**, from {day(entry.dated)}, says “{quote(entry)}”. On {day(message.time)}, "
        f"{author} wrote something that changes it. Shall I update it to “{plain(rewritten)}”?"
    )
    return text, _buttons(waiting, f"Update #{entry.id}", "Keep as it is")


async def decide(commit: Commit, platform: Platform, number: int, person: Person, accept: bool) -> Receipt:
    """Carry out or drop a waiting change. The caller has checked that its entries may be read here."""
    waiting = await commit.tx.pending_changes.get(number)
    entry = await commit.tx.entries.get(waiting.entry_id) if waiting else None
    if not waiting or not entry:
        raise UsageError(GONE)
    writer.require_right(entry, person)
    await commit.tx.pending_changes.remove(waiting.id)
    successor = await commit.tx.entries.get(waiting.successor)
    concerned = [entry, successor] if successor else [entry]
    message = await commit.tx.messages.get(waiting.message)
    seen = _seen(*concerned) + (fingerprint(message.text) if message else "")
    if not all(entry.active for entry in concerned) or seen != waiting.seen:
        return Receipt("Memory has changed since I asked, so I left it as it is.")
    if not accept:
        return Receipt(f"Kept #{entry.id}: {quote(entry)}", sources=(entry,))
    if message:
        link = platform.link(message.place, message.platform_id)
        successor = await _saved(commit, message, link, text=waiting.text, old=entry, person=person)
        return await _replace(commit, entry, successor, person, rest="")
    if successor:
        # Or other channels would lose the fact.
        if successor.origin == EntryOrigin.MODEL and successor.scope != entry.scope:
            here = await commit.tx.channels.get(entry.workspace, successor.channel)
            await writer.confirm(commit, successor, here or Channel(entry.workspace, successor.channel), person.id)
        return await _replace(commit, entry, successor, person, waiting.text)
    new = await follow(commit, entry, waiting.text, person.id)
    if new.id != entry.id:
        text = f"📌 Saved as #{new.id}: {quote(new)}\n#{entry.id} stays, since it has another source."
        return Receipt(text, sources=(new,))
    text = f"📌 Updated #{entry.id}: {quote(entry)}"
    return Receipt(text, undo=undo_button(entry.id, entry.revision), sources=(entry,))


async def _saved(commit: Commit, message: StoredMessage, link: str, *, text: str, old: Entry, person: Person) -> Entry:
    """Save a text as an entry's successor, with a message as its source.

    As if `person` had saved the message, whose channel must still be one that may speak on the old entry.
    """
    channel = await commit.tx.channels.get(message.workspace, message.channel)
    if not channel or pin_scope(channel).owner not in ("", old.owner):
        raise UsageError(GONE)
    source = writer.EntrySource(
        place=message.place,
        message=message.platform_id,
        link=link,
        author=message.author,
        author_name=message.author_name,
        time=message.time,
    )
    entry, _ = await writer.remember(
        commit=commit, here=channel, text=text, source=source, origin=EntryOrigin.COMMAND, actor=person.id
    )
    return entry


async def _replace(commit: Commit, old: Entry, new: Entry, person: Person, rest: str) -> Receipt:
    text = f"📌 **#{new.id}** “{quote(new)}” supersedes {'part of ' if rest else ''}**#{old.id}** “{quote(old)}”."
    await writer.supersede(commit, old, new, person.id, rest)
    if rest:
        text += f" That now says “{quote(old)}”."
    return Receipt(f"{text} Undo keeps both.", undo=undo_button(old.id, old.revision), sources=(old, new))


def _seen(*entries: Entry) -> str:
    return fingerprint("\n".join(entry.original or entry.text for entry in entries))


def _buttons(waiting: PendingChange, yes: str, no: str) -> tuple[Button, ...]:
    return Button(yes, f"memory accept {waiting.id}"), Button(no, f"memory decline {waiting.id}")


async def _decider(commit: Commit, entry: Entry) -> str:
    if entry.origin == EntryOrigin.MODEL:
        return "someone"
    owner = await commit.tx.people.get(entry.workspace, entry.added_by)
    if owner and writer.may_change(entry, owner):
        return f"{plain(owner.name)} or an admin"
    return "an admin"
