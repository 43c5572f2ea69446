"""`profile`. Every reply is private, and people reach only their own entries."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from bot.commands.arguments import Typed, Word
from bot.commands.call import CommandCall
from bot.commands.parsing import split
from bot.commands.receipt import NO_REPLY, Receipt
from bot.commands.registry import AsTool, Effect, action, actions_of
from bot.errors import UsageError
from bot.features.profiles.editor import ProfileEditor
from bot.features.profiles.listing import listed, numbering
from bot.features.profiles.review import delivery
from bot.features.profiles.review.answers import ReviewAction, read_answer
from bot.features.profiles.review.timing import is_open, plan
from bot.platform import Button, Field, Form
from bot.runtime.directory import Directory
from bot.runtime.jobs import Commit
from bot.text.strings import nearest
from storage.database import Database
from storage.files.layout import path_of
from storage.memory.entries import Entry, EntryKind, MemoryScope
from storage.memory.profiles import Profile
from storage.places import Place

Which = Annotated[str, Typed("NUMBER or WORDS")]  # a position, an id such as `#12`, or words that only one entry holds


@dataclass(frozen=True)
class ProfileCommands:
    """Lets people see and change their own profile."""

    db: Database
    directory: Directory
    home: Path

    @action(
        "profile",
        Effect.READS,
        aliases=("profile show", "profile list"),
        is_private=True,
        is_hinted=True,
    )
    async def show(self, call: CommandCall) -> Receipt:
        """See what Baton knows about you."""
        seen = await ProfileEditor.of(self.db.read, call.place.workspace, call.person.id)
        now = call.job.now()
        state = ""
        if not seen.profile.learning:
            state = f" Learning is off, and I use only what you wrote or kept; {call.spelled('profile on')} resumes it."
        if not seen.entries:
            raise UsageError(_empty(call) + state)
        order = numbering(seen.profile.shown if is_open(seen.profile, now) else [], seen.entries)
        items = await listed(self.db.read, self.directory, seen.entries, order, now)
        async with _editing(call) as (_, editor):
            editor.profile.shown = order
        return Receipt(f"**Your profile.**{state}", items=items)

    @action(
        "profile add",
        Effect.CHANGES,
        is_private=True,
        is_hinted=True,
        tool=AsTool(
            "add_to_profile", "Save what the asker prefers, or says about themselves.", is_for_small_models=True
        ),
    )
    async def add(self, call: CommandCall, text: str) -> Receipt:
        """Add an entry to your profile."""
        async with _editing(call) as (commit, editor):
            return editor.receipt(await editor.add(commit, call.place, text))

    async def edit_form(self, place: Place, user: str, text: str) -> Form | None:
        entry = (await ProfileEditor.of(self.db.read, place.workspace, user)).named(text)
        if entry:
            return Form("Edit your profile", (Field("Entry", entry.text),))
        return None

    @action("profile edit", Effect.CHANGES, is_private=True, form=edit_form)
    async def edit(self, call: CommandCall, number: Word, text: str) -> Receipt:
        """Change an entry of your profile."""
        async with _editing(call) as (commit, editor):
            return editor.receipt(await editor.change(commit, "edit", _named(call, editor, number), text))

    @action("profile remove", Effect.CHANGES, is_private=True, is_hinted=True)
    async def remove(self, call: CommandCall, which: Which) -> Receipt:
        """Remove an entry from your profile."""
        return await _change(call, "remove", which)

    @action("profile keep", is_private=True)
    async def keep(self, call: CommandCall, which: Which = "") -> Receipt:
        """Say that an entry is true, which makes it yours."""
        return await _change(call, "keep", which)

    @action("profile share", is_private=True)
    async def share(self, call: CommandCall, which: Which) -> Receipt:
        """Let Baton use an entry everywhere."""
        return await _change(call, "share", which)

    @action("profile accept", is_private=True, is_listed=False)
    async def accept(self, call: CommandCall, which: Which) -> Receipt:
        """Take the rewording that a review suggests."""
        return await _change(call, "accept", which)

    @action("profile undo", Effect.CHANGES, is_private=True)
    async def undo(self, call: CommandCall, change: int = 0) -> Receipt:
        """Take back your latest change."""
        async with _editing(call) as (commit, editor):
            return Receipt(await editor.undo(commit, change or None))

    @action("profile review", is_private=True)
    async def review(self, call: CommandCall) -> Receipt:
        """Get your review now."""
        direct = None
        if call.channel.partner != call.person.id:
            direct = await call.job.direct_place(call.place.workspace, call.person.id)
        async with _editing(call) as (commit, editor):
            if not editor.entries:
                raise UsageError(_empty(call))
            if not direct:
                post = await delivery.begin(commit, editor.profile, call.place)
                return Receipt(post.text, items=post.items, buttons=post.buttons)
            told = f"Your review follows in our DM. If DMs are closed, {call.spelled('profile')} works here."
            commit.post(call.reply(told, private=True))
            await delivery.start(commit, editor.profile, direct)
            plan(editor.profile, editor.profile.due)  # they asked for it, and need no reminder
            return NO_REPLY

    @action("profile snooze", is_private=True)
    async def snooze(self, call: CommandCall) -> Receipt:
        """Put your review off by a week."""
        return await _answer(call, [ReviewAction("snooze")])

    @action("profile off", Effect.CHANGES, is_private=True)
    async def turn_off(self, call: CommandCall) -> Receipt:
        """Stop Baton from learning about you."""
        told = (
            "Learning is off: I'll learn nothing about you, send no reviews, and use only the entries that you "
            f"wrote or kept. {call.spelled('profile erase')} deletes everything."
        )
        return Receipt(told, undo=await _set_learning(call, learning=False))

    @action("profile on", Effect.CHANGES, is_private=True)
    async def turn_on(self, call: CommandCall) -> Receipt:
        """Let Baton learn about you again."""
        told = "Learning is on: I'll learn from what you say to me, and send you a review each quarter."
        return Receipt(told, undo=await _set_learning(call, learning=True))

    @action("profile erase", is_private=True)
    async def erase(self, call: CommandCall, what: Annotated[str, Typed("all")] = "") -> Receipt:
        """Delete your whole profile, with its history and evidence."""
        if what.lower() not in ("", "all", "everything", "yes", "confirm"):
            whole = call.spelled("profile erase")
            raise UsageError(
                f"{whole} deletes your whole profile. For one entry, use {call.spelled('profile remove N')}."
            )
        scope = MemoryScope(call.place.workspace, EntryKind.PROFILE, call.person.id)
        commit = await call.begin()
        old = await commit.tx.profiles.held(scope.workspace, scope.owner)
        new = Profile(scope.workspace, scope.owner, learning=old.learning, told=old.told, erased=commit.now)
        await commit.tx.profiles.put(new)
        await commit.tx.entries.erase(scope)
        await commit.tx.traits.erase(scope.workspace, scope.owner)
        # Within the commit, so that no tick finds the file's lines without their entries and adopts them.
        await asyncio.to_thread(_empty_file, path_of(self.home, scope))
        told = "Erased your profile, its history and its evidence."
        if new.learning:
            told += f" I'll learn afresh from now on, unless you use {call.spelled('profile off')}."
        return Receipt(told)

    @action("profile", is_private=True, is_listed=False)
    async def answer(self, call: CommandCall, answer: str) -> Receipt:
        """Answer your review in its own words, such as “drop 2”."""
        steps = read_answer(answer)
        if not steps:
            verbs = [split(command.name)[1] for command in actions_of(self)]
            guess = nearest(split(answer)[0], verbs)
            raise call.unknown("profile command", split(answer)[0], guess and f"profile {guess}", "help profile")
        return await _answer(call, steps)


@asynccontextmanager
async def _editing(call: CommandCall) -> AsyncIterator[tuple[Commit, ProfileEditor]]:
    commit = await call.begin()
    editor = await ProfileEditor.locked(commit.tx, call.place.workspace, call.person.id)
    yield commit, editor
    await commit.tx.profiles.put(editor.profile)


def _named(call: CommandCall, editor: ProfileEditor, which: str) -> Entry:
    entry = editor.named(which)
    if not entry:
        raise UsageError(f"Your profile has no such entry. {call.spelled('profile')} lists them with numbers.")
    return entry


async def _change(call: CommandCall, verb: str, which: str) -> Receipt:
    # A button's `#12` is an id, so it never reads as a position.
    steps = [] if which.startswith("#") else read_answer(f"{verb} {which}")
    if steps:
        return await _answer(call, steps)
    async with _editing(call) as (commit, editor):
        return editor.receipt(await editor.change(commit, verb, _named(call, editor, which)))


async def _answer(call: CommandCall, steps: list[ReviewAction]) -> Receipt:
    async with _editing(call) as (commit, editor):
        return editor.receipt(await editor.answer(commit, steps, call.place))


async def _set_learning(call: CommandCall, learning: bool) -> Button | None:
    """Turn learning on or off, and return the button that takes that back if it was a change."""
    async with _editing(call) as (commit, editor):
        if editor.profile.learning == learning:
            return None
        editor.profile.learning = learning
        if learning:  # what was said meanwhile stays unlearnt
            editor.profile.erased = commit.now
    return Button("Undo", "profile off" if learning else "profile on")


def _empty(call: CommandCall) -> str:
    return f"Your profile is empty. Start it with {call.spelled('profile add TEXT')}."


def _empty_file(path: Path) -> None:
    try:
        if path.exists():
            path.write_bytes(b"")
    except OSError as error:
        raise UsageError(
            f"I erased nothing: your USER.md cannot be written ({error.strerror}). Tell an admin."
        ) from None
