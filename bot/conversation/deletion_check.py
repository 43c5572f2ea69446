"""Looks, after an answer, whether the messages that it drew on still exist. Baton may have missed their deletion."""

from collections import OrderedDict
from dataclasses import dataclass, field

from bot.events import Deletion
from bot.platform import ConfirmsDeletions, Refused, Unavailable
from bot.runtime.directory import Directory
from bot.runtime.inbox import Job
from bot.runtime.jobs import Commit, JobContext
from bot.text.times import DAY
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.conversation.threads import Thread
from storage.conversation.turns import Turn
from storage.places import Place

CHECKED_AN_ANSWER = 10
TRUSTED_SECONDS = DAY  # after a look
NEW_SECONDS = 60  # a message that arrived this recently has met no gap
REMEMBERED = 20_000  # looks


@dataclass(frozen=True)
class CheckForDeletions(Job):
    """Asks the platform about the messages that one turn drew on."""

    kind = "check deletions"
    turn: int
    messages: tuple[int, ...]

    @property
    def lane_key(self) -> str:
        return "deletions"


@dataclass
class DeletionCheck:
    """Remembers its looks only while the process runs, since a restart is a gap in which anything may have gone."""

    directory: Directory
    started: float
    _looks: OrderedDict[int, float] = field(default_factory=OrderedDict)

    async def check_later(self, commit: Commit, thread: Thread, turn: Turn) -> None:
        if not isinstance(self.directory.platform(thread.workspace), ConfirmsDeletions):
            return
        drawn_on = await commit.tx.messages.many({*turn.notes.recalled, *turn.sources.messages})
        due = [number for number, message in sorted(drawn_on.items()) if self._is_due(message, commit.now)]
        if due:  # one lane for the workspace, so that these calls never crowd out a person's
            await commit.enqueue(
                CheckForDeletions(Place(thread.workspace, ""), turn.id, tuple(due[-CHECKED_AN_ANSWER:]))
            )

    async def run(self, job: JobContext, due: CheckForDeletions) -> None:
        gone = []
        for message in (await job.db.read.messages.many(due.messages)).values():
            if self._is_due(message, job.now()) and await self._is_deleted(job, message):
                gone.append(Deletion(message.place, message.platform_id))
        async with job.commit() as commit:
            for deletion in gone:
                await commit.enqueue(deletion)

    def _is_due(self, message: StoredMessage, now: float) -> bool:
        if not message.text or not message.author or message.is_imported or message.author_kind == AuthorKind.RELAYED:
            return False
        if message.time > max(self.started, now - NEW_SECONDS):
            return False
        return now - self._looks.get(message.id, 0) > TRUSTED_SECONDS

    async def _is_deleted(self, job: JobContext, message: StoredMessage) -> bool:
        """Only a definite answer counts. After an error or a rate limit, a later answer looks again."""
        platform = job.platform
        try:
            is_deleted = isinstance(platform, ConfirmsDeletions) and await platform.is_deleted(
                message.place, message.platform_id
            )
        except Unavailable:
            return False
        except Refused:
            is_deleted = False
        self._looks[message.id] = job.now()
        if len(self._looks) > REMEMBERED:
            self._looks.popitem(last=False)
        return is_deleted
