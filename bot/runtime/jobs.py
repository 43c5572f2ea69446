"""The commits in which a job changes anything, and which handler each kind of work has."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

import structlog
from pydantic import TypeAdapter

from bot.clock import Clock
from bot.events import Message
from bot.platform import Platform, Post, Refused
from bot.retries import Backoff
from bot.runtime.directory import Directory
from bot.runtime.inbox import Job, Work, encode, kind_of, queued
from bot.runtime.outbox import OUTGOING, Outgoing, Send, Upload, new_key
from bot.runtime.pagination import paginate
from storage.conversation.attachments import FileKind, StoredFile
from storage.database import Database
from storage.errors import StorageTrouble
from storage.places import Place
from storage.queues import Lane, QueueItem
from storage.store import Store
from storage.usage import ModelCall

log = structlog.get_logger()
UNTIL_STORED = Backoff(longest=2)


class Commit:
    """One transaction: what it stores and what it has Baton say happen together or not at all."""

    def __init__(self, tx: Store, fits: Callable[[str], bool], now: float) -> None:
        self.tx = tx
        self.now = now
        self._fits = fits  # whether a text fits in one post
        self.outgoing: list[Outgoing] = []
        self.queued: list[QueueItem] = []  # the same, once they are in the outbox
        self.has_deleted = False  # a message or a file, whose bytes must not stay in the database's log
        self.next_step: Work | None = None  # takes the job's place at the head of its lane

    def keyed(self, post: Post) -> Post:
        return replace(post, key=post.key or new_key(), time=post.time or self.now)

    def post(self, post: Post) -> None:
        self.send(Send(post))

    def send(self, send: Send) -> None:
        first, *rest = paginate(self.keyed(send.post), self._fits)
        self.outgoing += [
            replace(send, post=first),
            *(Send(page, send.searchable, from_turn=send.from_turn, from_summary=send.from_summary) for page in rest),
        ]

    async def enqueue(self, work: Work) -> None:
        await self.tx.inbox.add_new(queued(work, self.now))

    def continue_with(self, work: Work) -> None:
        """Put more work in this job's place at the head of its lane, so that nothing comes between them."""
        self.next_step = work

    async def postpone(self, job: Job, seconds: float) -> None:
        """Have a tick put the job in the inbox, once that long has passed."""
        await self.tx.postponed.add_new(queued(job, self.now + seconds))

    async def post_file(
        self, place: Place, name: str, data: bytes, media_type: str, text: str = "", reply_token: str = ""
    ) -> None:
        """Have a file posted once this commit holds. `text` is a caption that fits in one post."""
        post = self.keyed(Post(place, text, reply_token=reply_token))
        blob = StoredFile(
            workspace=place.workspace,
            channel=place.channel,
            key=post.key,
            name=name,
            time=self.now,
            file_kind=FileKind.OUTGOING,
            media_type=media_type,
            data=data,
        )
        await self.tx.blobs.keep(blob)
        self.outgoing.append(Upload(post, blob.id))


def copy_fields(record: Any, *, into: Any) -> None:
    """Make one dataclass equal to another, in place, since others hold it too."""
    for name in (definition.name for definition in fields(record)):
        setattr(into, name, getattr(record, name))


class Lease(Protocol):
    """A worker's hold on the lane that it drains."""

    @property
    def is_closing(self) -> bool: ...

    def wake(self, lane: Lane) -> None: ...

    def check(self) -> None:
        """Raises `Superseded` if the lane may have gone to another worker. Call it right before a commit or a post."""


@dataclass(frozen=True, slots=True, kw_only=True)
class JobContext:
    """What a handler is given with its event or job."""

    lane: Lane
    platform: Platform
    directory: Directory
    db: Database
    clock: Clock
    # The rest is for work that came from the inbox. What the command line runs has none of it.
    items: list[QueueItem] = field(default_factory=list)  # one, or several messages that waited together
    is_retry: bool = False  # an earlier attempt may have begun it
    lease: Lease | None = None
    after_commit: Callable[[Commit], Awaitable[None]] | None = None  # delivers a commit's posts

    def now(self) -> float:
        return self.clock.now()

    def check_lease(self) -> None:
        """Raise `Superseded` if the lane may have gone to another worker."""
        if self.lease:
            self.lease.check()

    @asynccontextmanager
    async def commit(self, last: bool = True, bill: ModelCall | None = None) -> AsyncIterator[Commit]:
        """Open a transaction whose posts are delivered after it.

        Every job ends in one last commit, which takes it out of the inbox. A crash before that repeats the job.

        `bill` is a call to the model. That was paid for, so it is stored even if the commit fails.
        """
        async with self._billed_anyway(bill), self._transaction(last, bill) as commit:
            yield commit
        if self.after_commit:
            await self.after_commit(commit)

    async def commit_with_retry(
        self, write: Callable[[Commit], Awaitable[None]], *changed: Any, last: bool = True, bill: ModelCall | None
    ) -> None:
        """Commit what was paid for. While the database takes no writes it waits, so that nothing is bought again.

        `changed` are the dataclasses that `write` changes. They are put back as they were before each new attempt.
        """
        before = deepcopy(changed)

        async def attempt() -> Commit:
            try:
                async with self._transaction(last, bill) as commit:
                    await write(commit)
            except StorageTrouble as trouble:
                log.warning("an answer waits for the database", cause=str(trouble))
                for record, was in zip(changed, deepcopy(before), strict=True):
                    copy_fields(was, into=record)
                raise
            return commit

        async with self._billed_anyway(bill):
            commit = await UNTIL_STORED.run(attempt, StorageTrouble, self.clock.sleep)
        if self.after_commit:
            await self.after_commit(commit)

    async def finish(self, post: Post | None = None) -> None:
        async with self.commit() as commit:
            if post:
                commit.post(post)

    async def fetch(self, place: Place, message_id: str) -> Message | None:
        """A message from the platform, or None if it is gone, may not be read, or was erased with its author."""
        try:
            message = await self.platform.message(place, message_id)
        except Refused:
            return None
        if message and await self.db.read.erased_people.covers(place.workspace, message.author, message.time):
            return None
        if message and await self.directory.is_kept_from_model(message):
            return None
        return message

    async def direct_place(self, workspace: str, person: str) -> Place | None:
        """A person's DM, or None if the platform refuses to open it."""
        try:
            return await self.platform.direct(workspace, person)
        except Refused:
            return None

    @asynccontextmanager
    async def _transaction(self, last: bool, bill: ModelCall | None) -> AsyncIterator[Commit]:
        async with self.db.write() as tx:
            commit = Commit(tx, self.platform.fits, self.now())
            if bill:
                await tx.calls.add(bill)
            yield commit
            if last:
                finished = self.items[1:] if commit.next_step else self.items
                if commit.next_step:
                    await tx.inbox.rewrite(self.items[:1], encode(commit.next_step))
                if finished:
                    await tx.inbox.rewrite(finished, None)
            commit.queued = [await tx.outbox.add(self._outgoing(delivery, commit.now)) for delivery in commit.outgoing]
            self.check_lease()

    @asynccontextmanager
    async def _billed_anyway(self, bill: ModelCall | None) -> AsyncIterator[None]:
        try:
            yield
        except Exception:
            if bill:
                async with self.db.write() as tx:
                    await tx.calls.add(bill)
            raise

    def _outgoing(self, delivery: Outgoing, now: float) -> QueueItem:
        payload = OUTGOING.dump_json(delivery).decode()
        return QueueItem(*self.lane.place.parts, lane_key=self.lane.key, key=new_key(), payload=payload, time=now)


class OfflineCommit(Commit):
    """It has no platform, so it posts nothing and leaves no work that would."""

    def __init__(self, tx: Store, now: float) -> None:
        super().__init__(tx, lambda text: True, now)

    def send(self, send: Send) -> None:
        return None

    async def enqueue(self, work: Work) -> None:
        return None


W = TypeVar("W", bound=Work)


@dataclass(frozen=True)
class Handler(Generic[W]):
    """What is done with one kind of event or job."""

    kind: type[W]
    run: Callable[[JobContext, W], Awaitable[None]]
    give_up: Callable[[JobContext, W], Awaitable[None]] | None  # ends work that keeps failing, if anyone must be told

    @cached_property
    def parser(self) -> TypeAdapter[W]:
        """The parser of this kind of work, built on first use so that the launch is quick."""
        return TypeAdapter(self.kind)


class Handlers:
    """Finds the handler of an inbox item by its type."""

    def __init__(self) -> None:
        self._by_kind: dict[str, Handler[Any]] = {}

    def on(
        self,
        kind: type[W],
        run: Callable[[JobContext, W], Awaitable[None]],
        give_up: Callable[[JobContext, W], Awaitable[None]] | None = None,
    ) -> None:
        name = kind.kind if issubclass(kind, Job) else str(kind.__dataclass_fields__["kind"].default)
        if name in self._by_kind:
            raise ValueError(f"{kind.__name__} has a handler already")
        self._by_kind[name] = Handler(kind, run, give_up)

    def of(self, item: QueueItem) -> Handler[Any]:
        return self._by_kind[kind_of(item)]
