"""Whose clock a time of day is read on, and the `timezone` action."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import Effect, HelpGroup, action
from bot.errors import UsageError
from bot.platform import Button
from bot.prompt.sources import MemorySource
from bot.settings import Settings
from bot.text.time_phrases import zone_in, zone_named
from bot.text.times import zone
from storage.schedules import GivenZone


@dataclass(frozen=True)
class TimeZones:
    """Finds a person's time zone, and keeps the one that they give."""

    settings: Settings
    memory: MemorySource

    async def of(self, call: CommandCall) -> ZoneInfo | None:
        """The caller's zone: their platform's, the one that they gave, their profile's, or the operator's."""
        person = call.person
        if person.timezone:
            return zone(person, self.settings.timezone)
        given = await call.job.db.read.time_zones.of(person.workspace, person.id)
        if given:
            return ZoneInfo(given)
        for entry in await self.memory.profile(call.channel, person.id):
            named = zone_in(entry.text)
            if named:
                return named
        if "timezone" in self.settings.model_fields_set:
            return ZoneInfo(self.settings.timezone)
        return None

    @action("timezone", Effect.READS, group=HelpGroup.LATER)
    async def show(self, call: CommandCall) -> Receipt:
        """Show or set the time zone in which I read your times."""
        known = await self.of(call)
        way = call.spelled("timezone Europe/Lisbon")
        if not known:
            return Receipt(f"I don't know your time zone. Give it like this: {way}")
        return Receipt(f"{_described(known, call.job.now())} To change that: {way}")

    @action("timezone", Effect.CHANGES, group=HelpGroup.LATER)
    async def set_zone(self, call: CommandCall, zone: str) -> Receipt:
        """Set your time zone, by its name or its city."""
        new = zone_named(zone)
        if (await call.job.platform.person(call.person.workspace, call.person.id)).timezone:
            raise UsageError("I follow the time zone of your account here. Change it there, or end a time with a zone.")
        old = await self.of(call)
        await keep_zone(call, new.key)
        undo = Button("Undo", f"timezone {old.key}") if old else None
        text = f"{_described(new, call.job.now())} Tasks that are set already keep their times."
        return Receipt(text, undo=undo, is_private=call.typed is None)


async def keep_zone(call: CommandCall, key: str) -> None:
    commit = await call.begin()
    await commit.tx.time_zones.put(GivenZone(workspace=call.person.workspace, person=call.person.id, zone=key))


def ask_for_zone(call: CommandCall, when: str) -> UsageError:
    """The refusal of a time of day from someone whose zone is unknown."""
    if call.by_model:
        return UsageError(
            "The asker's time zone is unknown. Unless they or their profile say where they are, ask them. "
            f"Then end the time with the zone's name, as in `{when} Area/City`. It is kept for next time."
        )
    example = call.spelled(f"schedule {when.replace('`', '')} Europe/Lisbon: TASK")
    return UsageError(f"Which time zone are you in? Add it once, and I'll keep it: {example}")


def _described(known: ZoneInfo, now: float) -> str:
    return f"I read your times in **{known.key}**, where it is {datetime.fromtimestamp(now, known):%H:%M}."
