"""The actions that change memory. Chat, the model's tools and `baton memory` all run these."""

import re
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from bot.audience import readable_scopes, whole_workspace
from bot.commands.arguments import Typed
from bot.commands.call import CommandCall
from bot.commands.description import Description, as_quote
from bot.commands.parsing import number
from bot.commands.receipt import Receipt
from bot.commands.registry import AsTool, Effect, action
from bot.errors import UsageError
from bot.features.memory import consent, writer
from bot.features.memory.files.sync import size_notice
from bot.features.memory.formatting import listing, noted_item, quote, undo_button
from bot.features.memory.listing import MemoryViews
from bot.features.memory.pins import Pins, confirm
from bot.features.memory.undo import KEPT, step_of, undo
from bot.platform import MAX_ITEMS, Field, Form
from bot.runtime.jobs import Commit
from bot.text.words import keywords
from storage.memory.entries import Entry, EntryOrigin
from storage.places import Place

MAX_FORGOTTEN = 20  # by one command
_POINTING = re.compile(r"(?:this|that|it|(?:the )?above)(?: one| message)?(?:,? please)?[.!]*|\^+", re.IGNORECASE)
_FORGET_ALIASES = "memory forget", "memory remove", "memory delete"

# The terminal shows a button as its command, where a second bare number would mean nothing.
Change = Annotated[int, Typed(pattern=r"(?:change )?#?([0-9]{1,15})[.:?!]?\Z")]


@dataclass(frozen=True)
class MemoryChanges:
    """Saves, changes and forgets entries."""

    views: MemoryViews
    pins: Pins

    @action(
        "remember",
        Effect.CHANGES,
        aliases=("memory add", "memory save"),
        status="is saving that…",
        tool=AsTool(
            "remember",
            "Save one lasting fact or decision to this channel's memory. People see it and can undo it.",
            brief="Save a new fact about the team.",
        ),
    )
    async def remember(self, call: CommandCall, text: str) -> Receipt:
        """Save a fact to MEMORY.md.

        Args:
            text: One sentence that makes sense without this thread
        """
        is_shortcut = bool(call.command.message)
        if is_shortcut:
            message = await call.job.fetch(call.place, call.command.message)
            text, source = await self.pins.read(message, call.person.id)
        elif _POINTING.fullmatch(text):
            raise UsageError("Give the fact itself, such as “we ship on Thursdays”.")
        else:
            source = _source_of(call)
        origin = EntryOrigin.MODEL if call.by_model else EntryOrigin.COMMAND
        actor = EntryOrigin.MODEL if call.by_model else call.person.id
        commit = await call.begin()
        entry, is_new = await writer.remember(
            commit=commit, here=call.channel, text=text, source=source, origin=origin, actor=actor
        )
        if is_shortcut:
            confirm(commit, source.place, source.message)
        return replace(self._saved(entry, is_new), is_private=is_shortcut)

    async def describe_forgetting(self, call: CommandCall, numbers: list[int]) -> Description:
        entries = [await self.views.visible(number, call.channel) for number in numbers[:MAX_FORGOTTEN]]
        lines = [f"- #{entry.id}: {quote(entry)}" for entry in entries if entry]
        return Description("\n".join(["Take this out of memory:", *lines]))

    @action("forget", Effect.CHANGES, aliases=_FORGET_ALIASES, is_hinted=True, describe=describe_forgetting)
    async def forget(self, call: CommandCall, numbers: list[int]) -> Receipt:
        """Take entries out of MEMORY.md."""
        return await self._forget_numbered(call, list(dict.fromkeys(numbers)))

    @action(
        "forget",
        Effect.CHANGES,
        aliases=_FORGET_ALIASES,
        tool=AsTool("forget_fact", "Forget or delete a saved fact. Copy its words.", is_for_small_models=True),
    )
    async def forget_words(self, call: CommandCall, fact: Annotated[str, Typed("WORDS")]) -> Receipt:
        """Take out the one entry that has these words."""
        numbered = await self.views.visible(number(fact), call.channel)
        matching = [numbered] if numbered else await self.views.matching(call, fact)
        if len(matching) != 1:
            return _which_one(call, matching)
        return await _forget(call, matching)

    async def edit_form(self, place: Place, user: str, text: str) -> Form | None:
        directory = self.pins.directory
        entry = await self.views.visible(number(text), await directory.channel(place.workspace, place.channel))
        if entry and entry.active and writer.may_change(entry, await directory.person(place.workspace, user)):
            return Form("Edit memory", (Field("Entry", entry.text),))
        return None

    async def describe_edit(self, call: CommandCall, number: int, text: str) -> Description:
        entry = await self.views.named(call, number)
        readers = whole_workspace(entry.workspace)
        if entry.owner:
            readers = await self.pins.directory.channel(entry.workspace, entry.owner)
        return Description(f"Change #{entry.id} from “{quote(entry)}” to:\n{as_quote(text)}", readers)

    @action(
        "memory edit",
        Effect.CHANGES,
        form=edit_form,
        describe=describe_edit,
        is_hinted=True,
        tool=AsTool("correct_fact", "Update a saved fact that is wrong or has changed.", is_for_small_models=True),
    )
    async def edit(self, call: CommandCall, number: int, text: str) -> Receipt:
        """Change an entry's text."""
        named = await self.views.named(call, number)
        commit = await call.begin()
        entry = await _changeable(commit, call, named)
        await writer.edit(commit, entry, text, call.person.id, _is_members(call, text))
        if call.by_model:
            await writer.record_repeats(commit, entry, call.place, call.typed.text if call.typed else "")
        return _changed("📌 Changed", entry)

    @action("memory keep")
    async def keep(self, call: CommandCall, number: int, how_long: Literal["", "always"] = "") -> Receipt:
        """Say that an entry is still true, so that reviews leave it alone. With `always`, it has no end date."""
        named = await self.views.named(call, number)
        commit = await call.begin()
        entry = await _changeable(commit, call, named)
        lead = f"Kept #{entry.id}"
        if how_long:
            entry.clear_end()
            lead += ", with no end"
        await commit.tx.entries.write(entry, KEPT, call.person.id, commit.now)
        return Receipt(f"{lead}: {quote(entry)}", sources=(entry,))

    @action("memory undo", Effect.CHANGES)
    async def undo(self, call: CommandCall, number: int = 0, change: Change = 0) -> Receipt:
        """Take back an entry's last change, or with no number, the latest change."""
        step = await self._step_to_undo(call, number, change)
        undone = await undo(await call.begin(), step, call.person)
        if len(undone) == 1:
            return _changed("Undone. Memory has" if undone[0].active else "Undone. Took out", undone[0])
        outcome = "back in memory" if undone[0].active else "out of memory again"
        return Receipt(f"Undone. {len(undone):,} entries are {outcome}.", sources=tuple(undone))

    @action("memory confirm")
    async def confirm(self, call: CommandCall, number: int) -> Receipt:
        """Vouch for an entry that the model saved, which makes it yours."""
        commit = await call.begin()
        entry = await commit.tx.entries.get(number)
        is_here = entry and entry.scope == readable_scopes(call.channel)[-1]
        if not (entry and is_here and entry.active and entry.origin == EntryOrigin.MODEL):
            raise UsageError("No entry with that number is waiting to be confirmed here.")
        await writer.confirm(commit, entry, call.channel, call.person.id)
        return Receipt(f"📌 Confirmed #{entry.id}: {quote(entry)}", sources=(entry,))

    @action("memory accept", is_listed=False)
    async def accept(self, call: CommandCall, number: int) -> Receipt:
        """Accept an update that Baton has offered."""
        return await self._decide(call, number, accepts=True)

    @action("memory decline", is_listed=False)
    async def decline(self, call: CommandCall, number: int) -> Receipt:
        """Decline an update that Baton has offered."""
        return await self._decide(call, number, accepts=False)

    def _saved(self, entry: Entry, is_new: bool) -> Receipt:
        notice = size_notice(self.views.settings.home, entry.scope)
        if not is_new:
            text = f"📌 I have that already, as #{entry.id}: {quote(entry)}\n{notice}"
            return Receipt(text.strip(), sources=(entry,), has_changed=False)
        if entry.origin == EntryOrigin.MODEL:
            noted = noted_item(entry)
            text = f"📌 I noted this for the channel:\n{noted.text}\n{notice}"
            return Receipt(text.strip(), undo=noted.buttons[0], buttons=noted.buttons[1:], sources=(entry,))
        reach = "here only" if entry.owner else "for the whole workspace"
        text = f"📌 Saved as #{entry.id}, {reach}: {quote(entry)}\n{notice}"
        return Receipt(text.strip(), undo=undo_button(entry.id, entry.revision), sources=(entry,))

    async def _forget_numbered(self, call: CommandCall, numbers: list[int]) -> Receipt:
        if len(numbers) > MAX_FORGOTTEN:
            raise UsageError(f"Give at most {MAX_FORGOTTEN} numbers at a time.")
        named = []
        for wanted in numbers:
            entry = await self.views.visible(wanted, call.channel)
            if entry:
                named.append(entry)
            elif len(numbers) > 1:
                raise UsageError(f"I have no entry #{wanted} here, so I forgot nothing.")
            else:  # a mistyped number must not take out an entry that holds it
                return _which_one(call, await self.views.matching(call, str(wanted)) if call.typed else [])
        return await _forget(call, named)

    async def _step_to_undo(self, call: CommandCall, number: int, change_id: int) -> dict[int, int]:
        """The change to take back, by entry. 0 stands for its last."""
        store = call.job.db.read
        if number:
            entry = await self.views.named(call, number)
            change = await store.changes.get(change_id)
        else:
            latest = await self.views.latest(call.channel)
            if not latest:
                raise UsageError("There is nothing to undo here.")
            entry, change = latest
        if not change or change.entry_id != entry.id:
            return {entry.id: 0}
        step = await step_of(store, entry, change, readable_scopes(call.channel))
        return {entry_id: step[entry_id] for entry_id in step if await self.views.visible(entry_id, call.channel)}

    async def _decide(self, call: CommandCall, number: int, accepts: bool) -> Receipt:
        waiting = await call.job.db.read.pending_changes.get(number)
        if not waiting:
            raise UsageError(consent.GONE)
        for entry_id in {waiting.entry_id, waiting.successor} - {0}:
            if not await self.views.visible(entry_id, call.channel):
                raise UsageError(consent.GONE)
        return await consent.decide(await call.begin(), call.job.platform, waiting.id, call.person, accepts)


def _source_of(call: CommandCall) -> writer.EntrySource:
    """Where a fact that was given as text comes from. What the model words is Baton's until someone confirms it."""
    source = writer.EntrySource(place=call.place, author_name="Baton", time=call.job.now())
    if call.typed and call.typed.id:
        source = replace(source, message=call.typed.id, link=call.job.platform.link(call.place, call.typed.id))
    if call.by_model:
        return source
    return replace(
        source,
        author=call.person.id,
        author_name=call.person.name,
        time=call.typed.time if call.typed else source.time,
        is_members=not call.person.is_outsider and not (call.typed and call.typed.relayed),
    )


def _is_members(call: CommandCall, text: str) -> bool:
    """Whether a text is a member's own. Words that the model chose count only if the asker wrote them too."""
    if call.person.is_outsider or (call.typed and call.typed.relayed):
        return False
    return not call.by_model or bool(call.typed and keywords(text) <= keywords(call.typed.text))


def _which_one(call: CommandCall, matching: list[Entry]) -> Receipt:
    if not matching:
        raise UsageError(f"I have no such entry here. {call.spelled('memory')} lists them.")
    return listing("Which one do you mean?", matching[:MAX_ITEMS])


async def _forget(call: CommandCall, named: list[Entry]) -> Receipt:
    """Forget all of the entries or none. They go in one moment, which makes them one step for Undo."""
    commit = await call.begin()
    entries = [await _changeable(commit, call, entry) for entry in named]
    for entry in entries:
        await writer.forget(commit, entry, call.person.id)
    if len(entries) == 1:
        return _changed("Forgot", entries[0])
    lines = [f"Forgot {len(entries)} entries:", *(f"- #{entry.id}: {quote(entry)}" for entry in entries)]
    undo_all = replace(undo_button(entries[0].id, entries[0].revision), label="Undo all")
    return Receipt("\n".join(lines), undo=undo_all, sources=tuple(entries))


async def _changeable(commit: Commit, call: CommandCall, seen: Entry) -> Entry:
    """The entry as it stands within the commit, since another lane may have changed it."""
    entry = await commit.tx.entries.get(seen.id)
    if not entry or not entry.active or entry.scope not in readable_scopes(call.channel):
        raise UsageError(f"#{seen.id} is not in memory now. {call.spelled(f'memory history {seen.id}')} says why.")
    writer.require_right(entry, call.person)
    return entry


def _changed(lead: str, entry: Entry) -> Receipt:
    return Receipt(f"{lead} #{entry.id}: {quote(entry)}", undo=undo_button(entry.id, entry.revision), sources=(entry,))
