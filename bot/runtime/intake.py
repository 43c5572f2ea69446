"""Where adapters hand in events. Each is in the inbox before the platform is acknowledged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from bot.clock import Clock
from bot.events import Command, Event, Message, Reaction
from bot.platform import Form
from bot.runtime.backfill import missed_pin
from bot.runtime.backfill_tracker import BackfillTracker
from bot.runtime.inbox import queued
from bot.runtime.lanes import LaneRunner
from bot.settings import Settings
from storage.database import Database
from storage.directory import Mark
from storage.errors import StorageTrouble
from storage.lapsing import RecentReaction
from storage.places import Place
from storage.store import Store

_COPY_SECONDS = 60


class CommandMenu(Protocol):
    """What the intake needs to know of chat commands."""

    def jumps_queue(self, event: Message | Command) -> bool: ...

    async def form(self, place: Place, user: str, line: str) -> Form | None: ...


@dataclass(frozen=True, kw_only=True)
class EventIntake:
    """The core's side of `bot.platform.Intake`."""

    db: Database
    runner: LaneRunner
    tracker: BackfillTracker
    commands: CommandMenu
    settings: Settings
    clock: Clock

    async def accept(self, event: Event) -> None:
        """Put an event in the inbox. One write keeps events in order and the acknowledgement quick."""
        urgent = isinstance(event, Message | Command) and self.commands.jumps_queue(event)

        async def first(tx: Store) -> None:
            if isinstance(event, Reaction):
                await self._drop_repeats(tx, event)
            elif isinstance(event, Message) and not urgent:
                await self.tracker.keep_order(tx, event)

        try:
            await self.runner.submit(queued(event, self.clock.now(), urgent), first)
        except StorageTrouble:
            self.tracker.fell_behind([event.place.workspace])  # the platform may give up before the database is back
            raise

    async def may_have_missed(self, workspaces: Sequence[str], briefly: bool = False) -> None:
        self.tracker.fell_behind(workspaces, briefly)

    async def form(self, place: Place, user: str, command: str) -> Form | None:
        return await self.commands.form(place, user, command)

    async def mark(self, name: str) -> str | None:
        return await self.db.read.marks.get(name)

    async def set_mark(self, name: str, value: str) -> None:
        async with self.db.write() as tx:
            if value:
                await tx.marks.put(Mark(name, value))
            else:
                await tx.marks.remove(name)

    async def _drop_repeats(self, tx: Store, reaction: Reaction) -> None:
        """Keep a reaction from being handled twice. A key with no payload makes the inbox drop what comes under it."""
        now = self.clock.now()
        if self.db.is_shared and await _is_copy(tx, reaction, now):
            await tx.inbox.add_new(replace(queued(reaction, now), payload=None))
        if reaction.emoji == self.settings.of(reaction.place.channel).pin_emoji:  # or a backfill would find it again
            twin = missed_pin(reaction.place, reaction.message, reaction.user, reaction.emoji)
            await tx.inbox.add_new(replace(queued(twin, now), payload=None))


async def _is_copy(tx: Store, reaction: Reaction, now: float) -> bool:
    """Whether another process has just taken in this reaction.

    Discord tells every process of a reaction, and gives it no id. It is news again once it has been undone.
    """
    this = RecentReaction(
        workspace=reaction.place.workspace,
        channel=reaction.place.channel,
        platform_id=reaction.message,
        emoji=reaction.emoji,
        person=reaction.user,
        added=reaction.added,
        until=now + _COPY_SECONDS,
    )
    recent = await tx.recent_reactions.like(this, now)
    same = [other.until for other in recent if other.added == this.added and other.person == this.person]
    undone = [other.until for other in recent if other.added != this.added]
    if max(same, default=0) > max(undone, default=0):
        return True
    await tx.recent_reactions.put(this)
    return False
