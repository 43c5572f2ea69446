"""The quarterly review: each person gets their USER.md privately, once a calendar quarter."""

from dataclasses import dataclass
from datetime import UTC, datetime

from bot.clock import Clock
from bot.directory import Directory
from bot.inbox import Due
from bot.jobs import Job
from bot.platform import Post, Refused
from bot.profiles.listing import items
from storage.database import Database
from storage.entries import Kind, Shelf
from storage.places import Place
from storage.profiles import Profile

HEADING = "**Your quarterly review.** This is what I know about you. Is each line still true?"


def quarter_start(time: float) -> float:
    now = datetime.fromtimestamp(time, UTC)
    return datetime(now.year, now.month - (now.month - 1) % 3, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True)
class Reviews:
    db: Database
    directory: Directory
    clock: Clock

    async def due(self) -> list[Due]:
        start = quarter_start(self.clock.now())
        people = await self.db.read.profiles.unreviewed_since(start)
        return [Due(Place(workspace, "", person), "review", f"{start:.0f}") for workspace, person in people]

    async def send(self, job: Job, due: Due) -> None:
        workspace, person = due.place.workspace, due.place.thread
        entries = await self.db.read.entries.on(Shelf(workspace, Kind.PROFILE, person))
        try:
            direct = await job.platform.direct(workspace, person)
        except Refused:
            direct = None
        async with job.commit() as commit:
            await commit.tx.profiles.put(Profile(workspace, person, commit.now))
            if direct and entries:
                commit.post(Post(direct, HEADING, items=items(entries, keep=True)))
