"""Has the helper model read unread messages, one batch at a time.

Channels that may read each other and have one helper are read together in order of time. That takes fewer calls, and a
message is never read before the one that it answers. A batch's items and its marks as read are one transaction, so a
crash or a second process loses and doubles nothing.
"""

import asyncio
import json
import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from bot.audience import may_use
from bot.clock import Clock
from bot.features.tracking.noting import Noter
from bot.features.tracking.reading import Batch, BatchReading, largest_batch, load_batch
from bot.features.tracking.small_steps import SmallSteps
from bot.features.tracking.switch import TrackingSwitch
from bot.model.client import BilledTo, ModelClient
from bot.runtime.directory import Directory
from bot.text.prompts import prompt
from bot.text.strings import tokens
from storage.conversation.messages import StoredMessage
from storage.database import Database
from storage.places import Channel, Place
from storage.store import Store
from storage.tracking import TrackingDebt

BATCH = 40  # messages
SMALL_BATCH = 8  # for a small model
FIRST_RETRY_SECONDS = 60  # it doubles with each failure
# Each message earns so many input tokens. In the background, a workspace may run this far ahead of that.
TOKENS_A_MESSAGE = 250
OVERDRAFT = 6_000


@dataclass(frozen=True)
class ChannelGroup:
    """Channels that are read together."""

    channels: list[Channel]
    known: Sequence[Channel]  # all of their workspace's

    @property
    def workspace(self) -> str:
        return self.channels[0].workspace


@dataclass(frozen=True, kw_only=True)
class Tracker:
    """Turns unread messages into items."""

    db: Database
    directory: Directory
    model: ModelClient
    switch: TrackingSwitch
    clock: Clock
    timezone: str
    with_history: bool = False  # it also reads what was imported or fetched
    _locks: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))

    async def groups(self, workspace: str, channels: Collection[str]) -> list[ChannelGroup]:
        """Group the tracked ones among some channels. A group comes after those whose items it may read."""
        known = await self.directory.channels(workspace)
        groups: list[ChannelGroup] = []
        for channel in known:
            if channel.id not in channels or not await self.switch.is_on(channel):
                continue
            await self.model.router.refresh(Place(workspace, channel.id))
            if not self.model.has_helper(channel.id):
                continue
            group = next((group for group in groups if self._are_alike(group.channels[0], channel)), None)
            if group:
                group.channels.append(channel)
            else:
                groups.append(ChannelGroup([channel], known))
        return sorted(groups, key=lambda group: sum(may_use(source, group.channels[0]) for source in known))

    def batch_size(self, group: ChannelGroup) -> int:
        channel = group.channels[0].id
        if self.model.helper(channel).is_small:
            return SMALL_BATCH
        room = self.model.helper_room(channel) - tokens(prompt("bot.features.tracking", "reading"))
        return min(BATCH, largest_batch(room))

    async def unread(self, group: ChannelGroup) -> list[StoredMessage]:
        """The group's next batch."""
        channels = [channel.id for channel in group.channels]
        tracked = self.db.read.tracked_messages
        return await tracked.unread(group.workspace, channels, self.batch_size(group), self.with_history)

    async def finish(self, here: Channel, before: float = math.inf) -> None:
        """Read what was written before a time in the channels that may be read here, or until the helper fails."""
        waiting = await self.db.read.tracked_messages.unread_counts()
        channels = {place.channel for place in waiting if place.workspace == here.workspace}
        readable = [source.id for source in await self.directory.channels(here.workspace) if may_use(source, here)]
        for group in await self.groups(here.workspace, channels.intersection(readable)):
            while await self.read_next(group, before):
                pass

    async def read_next(self, group: ChannelGroup, before: float = math.inf) -> int | None:
        """Read one batch, and return its size: 0 if nothing is left, or None if the helper failed."""
        async with self._locks[group.workspace]:
            while messages := [message for message in await self.unread(group) if message.time < before]:
                first = messages[0]
                row = (await self.db.read.tracked_messages.of([first.id]))[first.id]
                # A reply may have been too long, or one message may be refused, so each try takes half as many.
                messages = sorted(messages[: max(1, len(messages) >> row.failures)], key=lambda message: message.time)
                batch = await load_batch(self.db.read, messages, group.known, self.timezone)
                reading, spent = await self._ask(batch)
                async with self.db.write() as tx:
                    await tx.lock("retraction")
                    if not await _is_unchanged(tx, batch):
                        continue
                    if not reading:
                        pause = FIRST_RETRY_SECONDS * 2 ** min(row.failures, 16)
                        await tx.tracked_messages.note_failure(row, self.clock.now() + pause)
                        return None
                    await Noter(tx, batch).store(reading)
                    for message in messages:
                        await tx.tracked_messages.mark_read(message.id)
                    await _charge(tx, group.workspace, spent, len(messages))
                return len(messages)
        return 0

    async def _ask(self, batch: Batch) -> tuple[BatchReading | None, int]:
        """The helper's reading, and about how many input tokens it took."""
        first = batch.messages[0]
        billed_to = BilledTo(Place(first.workspace, first.channel), "", "tracking")
        if self.model.helper(first.channel).is_small:
            steps = SmallSteps(self.model, batch, billed_to)
            return await steps.read(), steps.spent
        instructions = prompt("bot.features.tracking", "reading")
        text = batch.as_text()
        reading = await self.model.ask_helper(instructions, text, BatchReading, billed_to)
        return reading, tokens(instructions + text + json.dumps(BatchReading.model_json_schema()))

    def _are_alike(self, one: Channel, other: Channel) -> bool:
        has_same_helper = self.model.helper(one.id).full_name == self.model.helper(other.id).full_name
        return has_same_helper and may_use(one, other) and may_use(other, one)


async def _is_unchanged(tx: Store, batch: Batch) -> bool:
    """Whether nobody else has read the batch meanwhile, and nothing that was shown was edited or deleted."""
    rows = await tx.tracked_messages.of([message.id for message in batch.messages])
    shown = [*batch.messages, *batch.earlier, *(item.message for item in batch.items)]
    stored = await tx.messages.many({message.id for message in shown})
    is_as_shown = all(message.id in stored and stored[message.id].text == message.text for message in shown)
    return is_as_shown and all(row.is_waiting for row in rows.values())


async def _charge(tx: Store, workspace: str, spent: int, messages: int) -> None:
    """Update the debt. It is bounded, so that reading on request does not hold up the background for long."""
    debt = await tx.tracking_debts.of(workspace) + spent - TOKENS_A_MESSAGE * messages
    await tx.tracking_debts.put(TrackingDebt(workspace, max(-OVERDRAFT, min(debt, 2 * OVERDRAFT))))
