"""`profile`. Every reply is private, and people reach only their own entries."""

from dataclasses import dataclass

from bot.commands.call import Call
from bot.commands.parsing import nearest, number, split
from bot.errors import Mistake
from bot.platform import Field, Form
from bot.profiles.listing import items
from bot.text import plain
from storage.database import Database
from storage.entries import Entry, How, Kind, Shelf
from storage.listfile import normalise
from storage.places import Place

MAX_LENGTH = 500


@dataclass(frozen=True)
class ProfileCommands:
    db: Database

    async def profile(self, call: Call) -> None:
        action, text = split(call.text)
        actions = {
            "add": self._add,
            "edit": self._edit,
            "remove": self._remove,
            "keep": self._keep,
            "review": self._show,
        }
        try:
            if action and action not in actions:
                raise Mistake(f"Did you mean {call.spelled(f'profile {nearest(action, actions)}')}?")
            await actions.get(action, self._show)(call, text)
        except Mistake as mistake:
            await call.job.finish(call.reply(str(mistake), private=True))

    async def form(self, place: Place, user: str, text: str) -> Form | None:
        entry = await self._own(place.workspace, user, split(text)[1])
        return Form("Edit your profile", (Field("Entry", entry.text),)) if entry else None

    async def _show(self, call: Call, _: str) -> None:
        entries = await self.db.read.entries.on(Shelf(call.place.workspace, Kind.PROFILE, call.person.id))
        if not entries:
            raise Mistake(f"Your profile is empty. Start it with {call.spelled('profile add TEXT')}.")
        await call.job.finish(call.reply("**Your profile**", private=True, items=items(entries, keep=bool(call.text))))

    async def _add(self, call: Call, text: str) -> None:
        entry = Entry(*call.place.parts, Kind.PROFILE, call.person.id, _checked(text), How.COMMAND, call.job.now())
        if any(other.text == entry.text for other in await self.db.read.entries.on(entry.shelf)):
            raise Mistake("Your profile says that already.")
        entry.added_by = call.person.id
        await self._write(call, entry, "added", "Added to your profile")

    async def _edit(self, call: Call, text: str) -> None:
        which, *words = text.split(maxsplit=1) or [""]
        entry = await self._named(call, which)
        entry.text = _checked("".join(call.command.values or words))
        await self._write(call, entry, "edited", "Changed to")

    async def _remove(self, call: Call, text: str) -> None:
        entry = await self._named(call, text)
        entry.active = False
        await self._write(call, entry, "removed", "Removed")

    async def _keep(self, call: Call, text: str) -> None:
        await self._write(call, await self._named(call, text), "confirmed", "Kept")

    async def _write(self, call: Call, entry: Entry, action: str, confirmation: str) -> None:
        async with call.job.commit() as commit:
            await commit.tx.entries.write(entry, action, call.person.id, commit.now)
            commit.post(call.reply(f"{confirmation}: {plain(entry.text)}", private=True))

    async def _named(self, call: Call, which: str) -> Entry:
        if entry := await self._own(call.place.workspace, call.person.id, which):
            return entry
        raise Mistake(f"Your profile has no such entry. {call.spelled('profile')} lists them with their numbers.")

    async def _own(self, workspace: str, person: str, which: str) -> Entry | None:
        entries, wanted = await self.db.read.entries.on(Shelf(workspace, Kind.PROFILE, person)), number(which)
        if which.startswith("#"):
            return next((entry for entry in entries if entry.id == wanted), None)
        if wanted is not None:
            return entries[wanted - 1] if 1 <= wanted <= len(entries) else None
        matching = [entry for entry in entries if which and which.casefold() in entry.text.casefold()]
        return matching[0] if len(matching) == 1 else None


def _checked(text: str) -> str:
    if not (text := normalise(text)):
        raise Mistake("Say what the entry should be, such as “prefers metric units”.")
    if len(text) > MAX_LENGTH:
        raise Mistake(f"A profile entry holds at most {MAX_LENGTH} characters, and that has {len(text):,}.")
    return text
