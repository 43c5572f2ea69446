"""`item`: people correct an item, and nudge its owner."""

from dataclasses import dataclass
from typing import Annotated, Literal

from bot.audience import may_use
from bot.commands.arguments import Typed
from bot.commands.call import CommandCall
from bot.commands.receipt import NO_REPLY, Receipt
from bot.commands.registry import Effect, HelpGroup, action
from bot.errors import UsageError
from bot.events import Command
from bot.features.tracking.dates import due_day
from bot.features.tracking.lines import ItemLines
from bot.features.tracking.lookup import ItemLookup, person_named
from bot.platform import Button, Field, Form
from bot.prompt.items import ItemView
from bot.text.strings import plain, shorten
from storage.credentials import masked
from storage.items import NOBODY, TEXT_LENGTH, ItemChange, ItemKind, ItemStatus, TrackedItem
from storage.places import Place
from storage.sources import Source

Verb = Literal["done", "drop", "reopen", "due", "owner", "edit"]
Value = Annotated[str, Typed("VALUE", keeps_mentions=True)]


@dataclass(frozen=True)
class ItemCorrections:
    """Changes items as people say. A correction stands, whatever the helper model reads later."""

    lookup: ItemLookup

    @action("item", Effect.SHOWS, group=HelpGroup.WORK)
    async def show(self, call: CommandCall, number: int) -> Receipt:
        """Show or correct a decision, promise or question."""
        view, item = await self._find(call, number)
        return Receipt(ItemLines(view, call.job.now()).any(item))

    async def _date_form(self, place: Place, user: str, text: str) -> Form:
        return Form("New date", (Field("Due on, such as Friday or 2027-03-31"),))

    @action("item", Effect.CHANGES, is_hinted=True, form=_date_form)
    async def correct(self, call: CommandCall, number: int, verb: Verb, value: Value = "") -> Receipt:
        """Correct an item: `done`, `drop`, `reopen`, `due DATE`, `owner @PERSON` or `edit TEXT`."""
        view, item = await self._find(call, number)
        home = view.channels[item.message.channel]
        is_seen_by_all = may_use(call.channel, home) or call.channel.id == home.id
        # A press or a command in one's own DM is meant for the team. New words stay where they were written.
        is_for_all = is_seen_by_all or (verb != "edit" and bool(call.channel.partner))
        change = ItemChange(
            workspace=view.workspace,
            channel=home.id if is_for_all and verb != "edit" else call.channel.id,
            item_id=number,
            item_message_id=item.message.id,
            time=call.job.now(),
            person=call.person.id,
        )
        await _fill_in(change, call, view, item, verb, value)
        commit = await call.begin()
        await commit.tx.lock("retraction")
        await commit.tx.item_changes.add(change)
        changed = await commit.tx.items.one(view.workspace, number, view.channels)
        if not changed:
            raise _unknown(call)
        thread = await commit.tx.threads.at(call.place) if call.by_model else None
        if thread:  # the model reads the receipt
            drawn_on = await commit.tx.items.sources_of(changed)
            await commit.tx.sources.record_for_thread(thread.id, {Source("message", each.id) for each in drawn_on})
        text = f"Corrected: {ItemLines(view, commit.now).any(changed)}"
        if not is_for_all:
            text += "\nThat shows only here. To change it for everyone, say so in the item's own channel."
        return Receipt(text, undo=Button("Undo", f"item {number} undo {change.id}"), is_private=call.typed is None)

    @action("item", Effect.CHANGES, is_listed=False)
    async def undo(self, call: CommandCall, number: int, verb: Literal["undo"], correction: int) -> Receipt:
        """Take back a correction."""
        view, _ = await self._find(call, number)
        commit = await call.begin()
        change = await commit.tx.item_changes.get(correction)
        if not change or change.item_id != number or change.message_id or change.channel not in view.channels:
            raise UsageError("That correction has been taken back already.")
        await commit.tx.item_changes.remove(correction)
        return Receipt(f"Took back that correction of item {number}.", is_private=call.typed is None)

    @action("item")
    async def nudge(self, call: CommandCall, number: int, verb: Literal["nudge"]) -> Receipt:
        """Send an item's owner a note from you that asks about it."""
        view, item = await self._find(call, number)
        if not item.owner or not item.is_live or item.kind == ItemKind.DECISION:
            raise UsageError("Only an open item that has an owner can be nudged.")
        # The note holds the item as its owner may see it, which may be less than is seen here.
        their_dm = await view.directory.reader(view.workspace, item.owner)
        theirs = await self.lookup.view(their_dm, call.person)
        seen = await view.store.items.one(view.workspace, number, theirs.channels)
        if not seen:
            name = plain(view.name(item.owner, item))
            raise UsageError(f"Not sent: that item comes from a channel that I may not quote in {name}'s DM.")
        due = f" It is due {seen.due}." if seen.due else ""
        line = f"note <@{item.owner}> Any news on this? “{seen.text}”{due} {theirs.source(seen.message).link}"
        command = call.command
        commit = await call.begin()
        await commit.enqueue(
            Command(call.place, f"{command.id}/note", call.person.id, line.strip(), reply_token=command.reply_token)
        )
        return NO_REPLY

    async def _find(self, call: CommandCall, number: int) -> tuple[ItemView, TrackedItem]:
        view = await self.lookup.view(call.channel, call.person)
        item = await view.store.items.one(view.workspace, number, view.channels)
        if not item:
            raise _unknown(call)
        return view, item


def _unknown(call: CommandCall) -> UsageError:
    return UsageError(f"I have no such item here. {call.spelled('open')} and {call.spelled('decisions')} list them.")


async def _fill_in(
    change: ItemChange, call: CommandCall, view: ItemView, item: TrackedItem, verb: Verb, value: str
) -> None:
    """Put what a correction says into a change, or refuse it."""
    is_decision = item.kind == ItemKind.DECISION
    if is_decision and verb in ("done", "due"):
        raise UsageError(f"That is a decision. If it no longer stands, use {call.spelled(f'item {item.number} drop')}.")
    if verb in ("due", "owner", "edit") and not value:
        example = {"due": "Friday", "owner": "@bob", "edit": "TEXT"}[verb]
        raise UsageError(f"That needs more: {call.spelled(f'item {item.number} {verb} {example}')}")
    match verb:
        case "done":
            change.status = ItemStatus.DONE
        case "drop":
            change.status = ItemStatus.REPLACED if is_decision else ItemStatus.DROPPED
        case "reopen":
            change.status = ItemStatus.CURRENT if is_decision else ItemStatus.OPEN
        case "owner" if value.casefold() in ("nobody", "none"):
            change.owner = NOBODY
        case "owner":
            change.owner = person_named(view, value, call.person)
        case "due" if value.casefold() == "none":
            change.due = NOBODY
        case "due":
            day = due_day(value, view.day(change.time), earliest=view.day(item.message.time))
            if not day:
                wrong = plain(shorten(value, 40))
                raise UsageError(f"“{wrong}” is no due date. Write one like Friday, 31 March, 2027-03-31 or none.")
            change.due = day.isoformat()
        case "edit":
            change.text = " ".join(masked(await view.directory.with_names(view.workspace, value)).split())
            if len(change.text) > TEXT_LENGTH:
                raise UsageError(f"Keep an item under {TEXT_LENGTH} characters.")
