"""An owner's changes to their profile, whether they came as a command, a button or words."""

import re
from dataclasses import dataclass, field

from bot.commands.parsing import number
from bot.commands.receipt import Receipt
from bot.errors import UsageError
from bot.features.profiles.listing import numbering
from bot.features.profiles.review import delivery, timing
from bot.features.profiles.review.answers import ReviewAction
from bot.features.profiles.review.post import doubt_about
from bot.platform import Button
from bot.runtime.jobs import Commit
from bot.text.strings import plain
from bot.text.times import day
from storage.credentials import credential_in
from storage.files.listfile import normalise
from storage.memory.entries import Entry, EntryKind, EntryOrigin, MemoryScope
from storage.memory.fingerprints import fingerprint
from storage.memory.profiles import Profile
from storage.places import Place
from storage.store import Store

MAX_LENGTH = 500
_DONE = {
    "keep": ("confirmed", "Kept"),
    "edit": ("edited", "Changed to"),
    "accept": ("edited", "Changed to"),
    "share": ("shared", "I'll use this everywhere"),
    "remove": ("removed", "Removed"),
}


@dataclass(frozen=True)
class ProfileEditor:
    """One person's profile, and nobody else's."""

    profile: Profile
    entries: list[Entry]
    _written: list[int] = field(default_factory=list)  # the changes that can be undone

    @classmethod
    async def of(cls, store: Store, workspace: str, person: str) -> "ProfileEditor":
        entries = await store.entries.on(MemoryScope(workspace, EntryKind.PROFILE, person))
        return cls(await store.profiles.of(workspace, person), entries)

    @classmethod
    async def locked(cls, tx: Store, workspace: str, person: str) -> "ProfileEditor":
        """The editor for changing a profile, which nobody else does until the transaction ends."""
        await tx.entries.lock(MemoryScope(workspace, EntryKind.PROFILE, person))
        return await cls.of(tx, workspace, person)

    def named(self, which: str) -> Entry | None:
        """Find an entry by `#id`, by position, or by words that only it holds."""
        wanted = number(which)
        if wanted is not None:
            return self._with_id(wanted) if which.startswith("#") else self._at(wanted)
        words = re.compile(rf"(?<![a-z]){re.escape(which.casefold())}")  # "tea" is not in "instead"
        matching = [entry for entry in self.entries if which and words.search(entry.text.casefold())]
        return matching[0] if len(matching) == 1 else None

    def require_valid_text(self, text: str, but: int = 0) -> str:
        text = normalise(text)
        if not text:
            raise UsageError("Say what the entry should be, such as “prefers metric units”.")
        if len(text) > MAX_LENGTH:
            raise UsageError(f"A profile entry holds at most {MAX_LENGTH} characters, and that has {len(text):,}.")
        kind = credential_in(text)
        if kind:
            raise UsageError(f"That looks like it holds {kind}. A profile is sent to the model, so it takes none.")
        if any(other.active and other.id != but and other.fingerprint == fingerprint(text) for other in self.entries):
            raise UsageError("Your profile says that already.")
        return text

    def receipt(self, text: str) -> Receipt:
        """A receipt with Undo for what this editor has changed."""
        return Receipt(text, undo=Button("Undo", f"profile undo {self._written[0]}") if self._written else None)

    async def add(self, commit: Commit, place: Place, text: str) -> str:
        person = self.profile.person
        entry = Entry(
            *place.parts,
            kind=EntryKind.PROFILE,
            owner=person,
            text=self.require_valid_text(text),
            origin=EntryOrigin.COMMAND,
            time=commit.now,
        )
        entry.added_by = person
        await commit.tx.entries.write(entry, "added", person, commit.now)
        self._written.append(entry.revision)
        return f"Added to your profile: {plain(entry.text)}"

    async def undo(self, commit: Commit, change_id: int | None) -> str:
        """Takes back all that its owner changed in one moment, unless it has changed again. By default, the latest."""
        person = self.profile.person
        tx = commit.tx
        entries = await tx.entries.on(MemoryScope(self.profile.workspace, EntryKind.PROFILE, person), removed_too=True)
        histories = await tx.changes.of_all([entry.id for entry in entries])
        own = [history[-1] for history in histories.values() if history[-1].actor == person]
        own = [change for change in own if change.action not in ("confirmed", "shared")]
        named = [change for change in own if change_id in (None, change.id)]
        if not named:
            raise UsageError("Your profile has no such change to undo, or has changed since.")
        moment = max(named, key=lambda change: change.id).time
        lines = []
        for entry in entries:
            *earlier, last = histories[entry.id]
            if last in own and last.time == moment:
                entry.active = bool(earlier and earlier[-1].active)
                if earlier and earlier[-1].text and earlier[-1].text != entry.text:
                    entry.text = earlier[-1].text
                    if earlier[-1].actor == EntryOrigin.MODEL:  # they never vouched for these words
                        entry.origin = EntryOrigin.INFERRED
                await tx.entries.write(entry, "undone", person, commit.now)
                lines.append(f"{'Back in your profile' if entry.active else 'Taken out'}: {plain(entry.text)}")
        return "\n".join(["Undone.", *lines])

    async def change(self, commit: Commit, action: str, entry: Entry, text: str = "") -> str:
        """Keep, edit, share or remove an entry.

        Whatever its owner keeps, edits or shares is theirs from then on. Returns what to tell them.
        """
        profile = self.profile
        if action == "accept":
            traits = await commit.tx.traits.of(profile.workspace, profile.person)
            doubt = doubt_about(entry, traits.get(entry.id), commit.now)
            if not doubt:
                raise UsageError("I have no rewording to suggest for that entry now.")
            entry.text = doubt.rewording
        elif action == "edit":
            entry.text = self.require_valid_text(text, but=entry.id)
        elif action == "share":
            entry.channel = entry.thread = entry.message = entry.link = ""
        if action == "remove":
            entry.active = False
        else:
            entry.origin = EntryOrigin.COMMAND
            entry.added_by = profile.person
        recorded, lead = _DONE[action]
        await commit.tx.entries.write(entry, recorded, profile.person, commit.now)
        if action not in ("keep", "share"):
            self._written.append(entry.revision)
        if timing.is_open(profile, commit.now):
            timing.plan(profile, profile.due)  # it has been answered, so no reminder follows
        return f"{lead}: {plain(entry.text)}"

    async def answer(self, commit: Commit, steps: list[ReviewAction], place: Place) -> str:
        """Carry out an answer to a review. A `UsageError` in any step must roll the commit back."""
        profile = self.profile
        told = []
        named = set()
        for step in steps:
            if step.action == "add":
                told.append(await self.add(commit, place, step.text))
            for position in step.positions or ():
                entry = self._at(position)
                if not entry:
                    raise UsageError(f"Your profile has no such entry now (number {position}), so I changed nothing.")
                told.append(await self.change(commit, step.action, entry, step.text))
                named.add(entry.id)
        kept = "the rest" if told else "them all"
        for action in dict.fromkeys(step.action for step in steps if step.positions is None):
            if action == "snooze":
                delivery.snooze(profile, commit.now)
                told.append(f"Snoozed. Your next review comes on or soon after {day(profile.due)}.")
                continue
            # What has been learnt since the list was shown is not theirs to vouch for yet.
            rest = [e for e in self.entries if e.id not in named and (e.id in profile.shown or not profile.shown)]
            named |= {entry.id for entry in rest}
            for entry in rest:
                await self.change(commit, action, entry)
            told.append(f"Kept {kept}. Thank you.")
            profile.opened = 0.0
        return "\n".join(told)

    def _at(self, position: int) -> Entry | None:
        order = numbering(self.profile.shown, self.entries)
        if 1 <= position <= len(order):
            return self._with_id(order[position - 1])
        return None

    def _with_id(self, entry_id: int) -> Entry | None:
        return next((entry for entry in self.entries if entry.id == entry_id and entry.active), None)
