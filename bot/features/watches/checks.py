"""One pass over a channel's new and edited messages, for all of its watches."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field

from bot.clock import Clock
from bot.features.watches.matching import judge, may_match, room_for
from bot.features.watches.notices import end_unheard, end_unreadable, say_it_is_behind, say_it_passed_over, tell
from bot.model.client import ModelClient
from bot.runtime.access import Access
from bot.runtime.inbox import Job
from bot.runtime.jobs import Commit, JobContext
from bot.text.strings import tokens
from bot.text.times import DAY
from storage.conversation.messages import StoredMessage
from storage.database import Database
from storage.places import Channel, Place
from storage.watches import Watch, WatchedMessage

QUIET_SECONDS = 600  # after a notice. What comes meanwhile goes into one more
JUDGING_SECONDS = 120  # between calls to the helper, unless a full batch waits
RETRY_SECONDS = 600
FAILURES_TOLD = 3
BATCH = 50  # messages
LITERAL_BATCH = 1_000  # messages
MAX_AGE = 3 * DAY  # no older message is judged, so that long downtime brings no large bill
TOLD_SECONDS = 30 * DAY  # for so long, an edit to a message that was told of brings no second notice
SETTLING_SECONDS = 1
CLOCK_SKEW = 60


@dataclass(frozen=True)
class CheckWatches(Job):
    """Checks a channel's unseen messages. Conditions have a lane of their own, since they wait for the helper."""

    kind = "check watch"
    newest: int
    is_literal: bool = True
    state: str = ""  # a digest of where the watches stand, so that each pass is another job

    @property
    def lane_key(self) -> str:
        return "watched words" if self.is_literal else "watched conditions"


@dataclass(kw_only=True)
class _News:
    """What one watch has read in a pass."""

    watch: Watch  # as it was before
    read_until: int
    edits: list[WatchedMessage]
    messages: list[StoredMessage] = field(default_factory=list)  # those that may match
    passes_over: bool = False  # others were too old to judge

    @property
    def is_for_owner(self) -> bool:
        return bool(self.messages) or self.passes_over


async def note_edit(commit: Commit, message: StoredMessage) -> None:
    """Have the watches that an edited message may now match read it again."""
    if not message.text or not message.id:
        return
    for watch in await commit.tx.watches.in_channel(message.place):
        if may_match(message, watch):
            await commit.tx.watched_messages.note_edit(watch.id, message.id, commit.now + MAX_AGE)


@dataclass(frozen=True, kw_only=True)
class WatchChecker:
    """Finds the channels that have news for a watch, and checks each."""

    db: Database
    access: Access
    model: ModelClient
    clock: Clock

    async def due(self) -> list[CheckWatches]:
        behind = [(watch, newest) for watch, newest in await self.db.read.watches.with_news() if self._is_awake(watch)]
        if not behind:
            return []
        edits = await self._edits_by_watch()
        passes: defaultdict[tuple[Place, bool, int], list[str]] = defaultdict(list)
        for watch, newest in sorted(behind, key=lambda pair: pair[0].id):
            if self.access.directory.serves(watch.workspace):
                state = f"{watch.id} {watch.seen} {watch.paused_until} {edits[watch.id]}"
                passes[Place(watch.workspace, watch.channel), watch.is_literal, newest].append(state)
        return [
            CheckWatches(place, newest, is_literal, hashlib.sha256(str(states).encode()).hexdigest()[:16])
            for (place, is_literal, newest), states in passes.items()
        ]

    async def check(self, job: JobContext, due: CheckWatches) -> None:
        """Read the channel's news once, and tell each watch's owner of what matches."""
        if self.db.is_shared:  # there, a message with a lower number may be stored a moment later
            await self.clock.sleep(SETTLING_SECONDS)
        if (await self.access.directory.channel(due.place.workspace, due.place.channel)).is_lost:
            return await _end_all(job, due)
        all_news = await self._read(due)
        for news in all_news:
            if news.is_for_owner:
                await self._report(job, news, due.newest)
        async with job.commit() as commit:
            for news in all_news:
                if not news.is_for_owner and await _is_unchanged(commit, news.watch):
                    news.watch.paused_until = 0
                    await _move_on(commit, news)
        return None

    def _is_awake(self, watch: Watch) -> bool:
        """Whether a watch's pause is over. One that is longer than any comes from a clock that was fast."""
        now = self.clock.now()
        return not now < watch.paused_until <= now + max(QUIET_SECONDS, RETRY_SECONDS) + CLOCK_SKEW

    async def _edits_by_watch(self) -> defaultdict[int, list[WatchedMessage]]:
        edits: defaultdict[int, list[WatchedMessage]] = defaultdict(list)
        for edit in await self.db.read.watched_messages.edits():
            edits[edit.watch].append(edit)
        return edits

    async def _read(self, due: CheckWatches) -> list[_News]:
        """What each of the watches that are awake has not read yet."""
        store = self.db.read
        edits = await self._edits_by_watch()
        watches = [
            watch
            for watch in await store.watches.in_channel(due.place)
            if watch.is_literal == due.is_literal and self._is_awake(watch)
        ]
        size = LITERAL_BATCH if due.is_literal else BATCH
        since = self.clock.now() - MAX_AGE
        if due.is_literal:  # words cost nothing to check, but an import may bring years of older messages
            since = min(map(self._begun, watches), default=0)
        batches = {
            seen: await store.watches.unseen(due.place, seen, due.newest, since, size)
            for seen in {watch.seen for watch in watches}
        }
        edited = await store.messages.many({edit.message for watch in watches for edit in edits[watch.id]})
        all_news = []
        for watch in watches:
            batch = batches[watch.seen] if watch.is_literal else self._for_one_call(watch, batches[watch.seen])
            is_cut = len(batch) == size or len(batch) < len(batches[watch.seen])
            news = _News(watch=watch, read_until=batch[-1].id if is_cut else due.newest, edits=edits[watch.id][:size])
            begun = self._begun(watch)
            fresh = {message.id: message for message in batch if message.time >= begun}
            fresh |= {edit.message: edited[edit.message] for edit in news.edits if edit.message in edited}
            news.messages = [message for message in fresh.values() if may_match(message, watch)]
            if begun < since:
                oldest = await store.watches.unseen(due.place, watch.seen, news.read_until, begun, size)
                news.passes_over = any(message.time < since and may_match(message, watch) for message in oldest)
            if news.read_until > watch.seen or news.edits:
                all_news.append(news)
        return all_news

    def _begun(self, watch: Watch) -> float:
        """A watch from the future was set by a clock that was fast, so only `seen` tells what is new to it."""
        return watch.time - CLOCK_SKEW if watch.time <= self.clock.now() + CLOCK_SKEW else 0

    def _for_one_call(self, watch: Watch, batch: list[StoredMessage]) -> list[StoredMessage]:
        """As many messages as one call can judge, or else one, so that a failure has little bought again."""
        room = room_for(self.model, watch)
        for count, message in enumerate(batch):
            room -= tokens(message.text)
            if room < 0:
                return batch[: max(count, 1)]
        return batch

    async def _report(self, job: JobContext, news: _News, newest: int) -> None:
        """Tell a watch's owner of its matches, or end the watch if they can no longer be told."""
        watch = news.watch
        channel = await self.access.directory.channel(watch.workspace, watch.channel)
        direct = await job.direct_place(watch.workspace, watch.person)
        may_read = await self._may_read(watch, channel)
        matches: list[StoredMessage] | None = news.messages
        if direct and may_read and not watch.is_literal:
            matches = await judge(self.model, watch, news.messages)
        async with job.commit(last=False) as commit:
            if not await _is_unchanged(commit, watch):
                return None
            if not may_read:
                return await end_unreadable(commit, watch, direct)
            if not direct:
                return await end_unheard(commit, watch)
            if matches is None:
                watch.failures += 1
                watch.paused_until = commit.now + RETRY_SECONDS
                if watch.failures == FAILURES_TOLD:
                    say_it_is_behind(commit, watch, direct)
                return await commit.tx.watches.save(watch)
            watch.paused_until = commit.now + JUDGING_SECONDS if news.read_until >= newest else 0
            if news.passes_over:
                say_it_passed_over(commit, watch, direct)
            untold = await _note_told(commit, watch, matches)
            if untold:
                watch.paused_until = commit.now + QUIET_SECONDS
                tell(commit, job.platform, watch, channel, untold, direct=direct)
            return await _move_on(commit, news)

    async def _may_read(self, watch: Watch, channel: Channel) -> bool:
        if channel.is_lost or await self.access.refusal(Place(watch.workspace, watch.channel), watch.person):
            return False
        return await self.access.directory.can_read(watch.workspace, watch.channel, watch.person)


async def _end_all(job: JobContext, due: CheckWatches) -> None:
    """End the watches of a channel that Baton can no longer hear, since silence would pass for calm."""
    watches = [watch for watch in await job.db.read.watches.in_channel(due.place) if watch.is_literal == due.is_literal]
    directs = {watch.person: await job.direct_place(watch.workspace, watch.person) for watch in watches}
    async with job.commit() as commit:
        for watch in watches:
            if await _is_unchanged(commit, watch):
                await end_unreadable(commit, watch, directs[watch.person])


async def _is_unchanged(commit: Commit, watch: Watch) -> bool:
    """Whether a watch is still as it was read. It may have been cancelled meanwhile."""
    await commit.tx.lock("watch", str(watch.id))
    return await commit.tx.watches.get(watch.id) == watch


async def _note_told(commit: Commit, watch: Watch, matches: list[StoredMessage]) -> list[StoredMessage]:
    """The matches that are new to a watch and still say what was read, which now count as told."""
    numbers = [message.id for message in matches]
    standing = await commit.tx.messages.many(numbers)
    texts = {message.id: message.text for message in standing.values() if not message.withheld}
    told = await commit.tx.watched_messages.told(watch.id, numbers)
    untold = [message for message in matches if texts.get(message.id) == message.text and message.id not in told]
    for message in untold:
        record = WatchedMessage(watch=watch.id, message=message.id, was_told=True, until=commit.now + TOLD_SECONDS)
        await commit.tx.watched_messages.put(record)
    return untold


async def _move_on(commit: Commit, news: _News) -> None:
    watch = news.watch
    watch.seen = max(watch.seen, news.read_until)
    watch.failures = 0
    await commit.tx.watches.save(watch)
    for edit in news.edits:
        await commit.tx.watched_messages.drop_edit(edit)
