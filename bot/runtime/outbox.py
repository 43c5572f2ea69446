"""What Baton has decided to post, and the sender that gets each thing posted once."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import structlog
from pydantic import Field, TypeAdapter

from bot.clock import Clock
from bot.events import Message
from bot.platform import Platform, Post, Refused, Unavailable
from bot.retries import Backoff
from bot.runtime.directory import Directory
from bot.runtime.inbox import queued
from bot.text.strings import plain, shorten
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.conversation.turns import Retracted
from storage.database import Database
from storage.places import Place
from storage.queues import Lane, QueueItem

log = structlog.get_logger()
UNTIL_DELIVERED = Backoff()
_LONGEST_SHARED_PAUSE = 120  # seconds


@dataclass(frozen=True, slots=True)
class Send:
    """A post that waits in the outbox."""

    post: Post
    searchable: bool = False  # an answer or a handoff, as against a notice
    drafted: bool = False  # a draft may have been posted under its key
    draft_id: str = ""
    delivered: QueueItem | None = None  # a job that follows once it has been posted
    refused: QueueItem | None = None  # or once the platform has refused it
    owed_to: str = ""  # who is told privately if it cannot be posted
    from_turn: int = 0  # the turn whose answer it is
    from_summary: int = 0  # or the handoff that it shows
    kind: Literal["send"] = "send"


@dataclass(frozen=True, slots=True)
class React:
    """A reaction that waits in the outbox to be added or removed."""

    place: Place
    message: str
    emoji: str
    on: bool
    otherwise: Post | None = None  # said instead, where Baton may not react
    kind: Literal["react"] = "react"


@dataclass(frozen=True, slots=True)
class PostAndAsk:
    """Show a request that came as a command, then take it up as that person's message."""

    post: Post
    person: str
    text: str
    new_thread: bool
    relayed: bool = False
    continues: int = 0  # the handoff that the new thread goes on from
    kind: Literal["ask"] = "ask"
    schedule: int = 0  # the task that this is a run of
    refused: QueueItem | None = None  # a job that follows if the platform refuses the post


@dataclass(frozen=True, slots=True)
class Upload:
    """A file that waits in the outbox."""

    post: Post
    blob: int  # removed with the outbox item
    kind: Literal["upload"] = "upload"


Outgoing = Send | React | PostAndAsk | Upload
OUTGOING: TypeAdapter[Outgoing] = TypeAdapter(Annotated[Outgoing, Field(discriminator="kind")])


def new_key() -> str:
    return uuid.uuid4().hex


class OutboxSender:
    """Delivers each item of the outbox once, also across a crash."""

    def __init__(self, db: Database, directory: Directory, clock: Clock) -> None:
        self._db = db
        self._directory = directory
        self._clock = clock
        self._pauses = RateLimitPauses(db, clock)

    async def deliver(self, item: QueueItem, is_retry: bool, check: Callable[[], None]) -> set[Lane]:
        """Send one queued post, and remove it from the outbox. With `is_retry`, it may have got through before.

        Returns the lanes that this gave new work.
        """
        delivery = OUTGOING.validate_json(item.payload or "")
        platform = self._directory.platform(item.workspace)
        outcome: StoredMessage | Message | None = None
        sequel = delivery.delivered if isinstance(delivery, Send) else None

        async def attempt() -> StoredMessage | Message | None:
            nonlocal is_retry
            await self._pauses.wait(item.place)
            try:
                return await self._attempt(platform, delivery, is_retry, check)
            except Unavailable as trouble:
                is_retry = is_retry or trouble.retry_after is None
                if trouble.retry_after:
                    await self._pauses.hold(item.place, trouble.retry_after)
                raise

        try:
            outcome = await UNTIL_DELIVERED.run(attempt, Unavailable, self._clock.sleep)
        except Refused as refusal:
            log.warning("post refused", channel=item.channel, reason=str(refusal))
            sequel = delivery.refused if isinstance(delivery, Send | PostAndAsk) else None
        async with self._db.write() as tx:
            await tx.outbox.remove(item.id)
            if isinstance(delivery, Upload):
                await tx.blobs.remove(delivery.blob)
            if isinstance(outcome, StoredMessage):
                turn = await tx.turns.get(outcome.from_turn) if outcome.from_turn else None
                if turn and turn.retracted == Retracted.DELETED:  # it was taken back while it waited
                    outcome.text = ""
                await tx.messages.add_new(outcome)
            following = queued(outcome, self._clock.now()) if isinstance(outcome, Message) else sequel
            if following:
                await tx.inbox.add_new(following)
        return tx.inbox.added

    async def _attempt(
        self, platform: Platform, delivery: Outgoing, is_retry: bool, check: Callable[[], None]
    ) -> StoredMessage | Message | None:
        check()
        match delivery:
            case Send(post):
                try:
                    message = await _send(platform, post, delivery.draft_id, is_retry or delivery.drafted, check)
                except Refused as refusal:
                    if delivery.owed_to:
                        await _say_why_not(platform, delivery, refusal, is_retry)
                    raise
                if delivery.searchable and message:
                    return StoredMessage(
                        *post.place.parts,
                        platform_id=message,
                        author="",
                        author_name="Baton",
                        text=post.text,
                        time=self._clock.now(),
                        author_kind=AuthorKind.BATON,
                        from_turn=delivery.from_turn,
                        from_summary=delivery.from_summary,
                    )
            case React():
                try:
                    await platform.react(delivery.place, delivery.message, delivery.emoji, delivery.on)
                except Refused:
                    if not delivery.otherwise:
                        raise
                    await _send(platform, delivery.otherwise, "", is_retry)
            case PostAndAsk():
                return await self._ask(platform, delivery, is_retry)
            case Upload():
                await self._upload(platform, delivery, is_retry)
        return None

    async def _upload(self, platform: Platform, delivery: Upload, is_retry: bool) -> None:
        blob = await self._db.read.blobs.get(delivery.blob)
        if not blob:
            return
        try:
            await platform.upload(delivery.post, blob.name, blob.data, is_retry)
        except Refused as refusal:
            log.warning("upload refused", channel=blob.channel, reason=str(refusal))
            text = f"📎 I could not upload {plain(shorten(blob.name, 80))}: it is too large, or I may not post files."
            await _send(platform, replace(delivery.post, text=text, key=delivery.post.key + "#refused"), "", is_retry)

    async def _ask(self, platform: Platform, delivery: PostAndAsk, is_retry: bool) -> Message:
        place = origin = delivery.post.place
        if delivery.new_thread:
            place = await platform.open_thread(delivery.post, is_retry)
            message = place.thread if place != origin else delivery.post.key
            link = platform.link(place, place.thread) if origin.thread and place != origin else ""
            if link:
                pointer = Post(origin, f"Opened [a thread for it]({link}).", delivery.post.key + "#link")
                with suppress(Refused):  # the question is asked all the same
                    await _send(platform, replace(pointer, time=delivery.post.time), "", is_retry)
        else:
            message = await _send(platform, delivery.post, "", is_retry)
        message = message or delivery.post.key
        now = self._clock.now()
        return Message(
            place,
            message,
            delivery.person,
            delivery.text,
            now,
            to_baton=True,
            relayed=delivery.relayed,
            continues=delivery.continues,
            schedule=delivery.schedule,
        )


async def _send(
    platform: Platform, post: Post, draft_id: str, look_first: bool, check: Callable[[], None] = lambda: None
) -> str:
    earlier = draft_id or (await platform.find(post) if look_first else None)
    check()
    if not earlier:
        return await platform.send(post)
    try:
        await platform.edit(post, earlier)
    except Refused:
        # Someone deleted the draft. Discord would take its key for a repeat, and post nothing.
        return await _send(platform, replace(post, key=post.key + "#anew"), "", False)
    return earlier


async def _say_why_not(platform: Platform, delivery: Send, refusal: Refused, is_retry: bool) -> None:
    """Tell a person privately that their answer could not be posted.

    The answer itself stays out of the DM, since the person may have lost their right to read it.
    """
    place = delivery.post.place
    link = platform.link(place, place.thread)
    where = f"[your thread]({link})" if link else "our conversation"
    text = f"I couldn't post my answer in {where}: {plain(str(refusal))}. Ask again once that is mended, or ask here."
    direct = await platform.direct(place.workspace, delivery.owed_to)
    await _send(platform, Post(direct, text, delivery.post.key + "#why", time=delivery.post.time), "", is_retry)


class RateLimitPauses:
    """Holds back a channel's posts for as long as its platform asked."""

    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock
        self._held: dict[Place, float] = {}  # by channel, on the monotonic clock

    async def wait(self, place: Place) -> None:
        channel = Place(place.workspace, place.channel)
        until = self._held.get(channel, 0)
        seconds = until - self._clock.monotonic()
        if self._db.is_shared:
            # Processes share only the wall clock, which may have been put back since.
            shared = (await self._db.read.channel_states.of(place)).paused_until - self._clock.now()
            seconds = max(seconds, min(shared, _LONGEST_SHARED_PAUSE))
        if seconds > 0:
            await self._clock.sleep(seconds)
        if self._held.get(channel, 0) <= until:
            self._held.pop(channel, None)

    async def hold(self, place: Place, seconds: float) -> None:
        """Hold back every post to this channel."""
        channel = Place(place.workspace, place.channel)
        started = self._clock.monotonic()
        until = self._held[channel] = max(started + seconds, self._held.get(channel, 0))
        if self._db.is_shared:
            async with self._db.write() as tx:
                await tx.channel_states.change(place, paused_until=self._clock.now() + until - started)
