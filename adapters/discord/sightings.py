"""The people whom an event or a look-up has just described."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

import discord

from storage.places import Person

CURRENT_SECONDS = 60  # no event tells of a change in someone's roles


@dataclass(frozen=True)
class Sighting:
    """What Discord said of one person in one server."""

    member: discord.Member | None  # None if they are not in it
    time: float
    is_in_thread: dict[str, bool] = field(default_factory=dict)  # for the private threads that were asked about since


class Sightings:
    """Keeps each person's latest sighting for as long as it can be trusted."""

    def __init__(self) -> None:
        self._people: dict[str, dict[str, Person]] = {}  # by server and id
        self._sightings: dict[tuple[str, str], Sighting] = {}  # oldest first

    def note(self, person: Person, member: discord.Member | None) -> None:
        self._forget_old()
        self._people.setdefault(person.workspace, {})[person.id] = person
        self._sightings.pop((person.workspace, person.id), None)
        self._sightings[person.workspace, person.id] = Sighting(member, time.time())

    def of(self, workspace: str, user_id: str) -> Sighting | None:
        self._forget_old()
        return self._sightings.get((workspace, user_id))

    def people(self, workspace: str) -> Mapping[str, Person]:
        self._forget_old()
        return self._people.get(workspace, {})

    def _forget_old(self) -> None:
        while self._sightings:
            (workspace, user_id), oldest = next(iter(self._sightings.items()))
            if abs(time.time() - oldest.time) <= CURRENT_SECONDS:
                return
            del self._sightings[workspace, user_id]
            del self._people[workspace][user_id]
