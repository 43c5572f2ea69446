"""A workspace's people, as the platform last described them."""

import asyncio
from collections.abc import Callable, Mapping

from bot.clock import Clock
from bot.platform import Refused, Unavailable
from bot.runtime.look_ups import WAIT_SECONDS, LookUpCache
from bot.runtime.membership import LeavingListener
from bot.runtime.platforms import Platforms
from storage.database import Database
from storage.places import Person
from storage.queues import Lane

PERSON_SECONDS = 600


class KnownPeople:
    """Looks people up, stores them, and notices who is a full member no longer."""

    def __init__(self, *, db: Database, platforms: Platforms, wake: Callable[[Lane], None], clock: Clock) -> None:
        self._db = db
        self._platforms = platforms
        self._wake = wake
        self._clock = clock
        self._people = LookUpCache(self._fetch, PERSON_SECONDS, clock)
        self.on_no_longer_member: list[LeavingListener] = []

    async def close(self) -> None:
        await self._people.close()

    async def get(self, workspace: str, user_id: str, fresh: bool = False) -> Person:
        cached = self._people.peek(workspace, user_id)
        current = self._described(workspace).get(user_id)
        if fresh or (cached and current and cached != current):
            self._people.drop(workspace, user_id)
        elif cached:
            return cached
        return await self._people.get(workspace, user_id)

    def distrust(self, workspace: str) -> None:
        self._people.drop_all(workspace)

    async def all(self, workspace: str) -> list[Person]:
        stored = {person.id: person for person in await self._db.read.people.of(workspace)}
        return list({**stored, **self._described(workspace)}.values())

    async def notice_departures(self, workspace: str) -> None:
        """Store those whom a listing shows to be full members no longer."""
        described = self._described(workspace)
        for stored in await self._db.read.people.of(workspace):
            if stored.is_full_member and not described.get(stored.id, stored).is_full_member:
                await self.get(workspace, stored.id)

    def _described(self, workspace: str) -> Mapping[str, Person]:
        roster = self._platforms.roster(workspace)
        return roster.people(workspace) if roster else {}

    async def _fetch(self, workspace: str, user_id: str) -> Person:
        stored = await self._db.read.people.get(workspace, user_id)
        try:
            async with asyncio.timeout(WAIT_SECONDS if stored else None):
                described = self._described(workspace).get(user_id)
                person = described or await self._platforms.of(workspace).person(workspace, user_id)
        except Refused:
            return Person(workspace, user_id, stored.name if stored else user_id, is_outsider=True)
        except (Unavailable, TimeoutError):
            if not stored:
                raise
            return stored
        if person != stored:
            async with self._db.write() as tx:
                await tx.people.put(person)
                if stored and stored.is_full_member and not person.is_full_member:
                    for listener in self.on_no_longer_member:
                        await listener(tx, workspace, user_id, self._clock.now())
            for lane in tx.inbox.added:
                self._wake(lane)
        return person
