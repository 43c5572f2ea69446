"""Records objections to answers: the helper model's labels on people's words."""

from dataclasses import dataclass, replace
from itertools import pairwise

from pydantic import BaseModel, Field

from bot.features.insights.loading import EVERY_ID, TRANSCRIPTS_A_PAGE
from bot.model.client import BilledTo, ModelClient
from bot.runtime.inbox import Job
from bot.runtime.jobs import Commit, JobContext
from bot.text.own_words import is_quoted, own_words
from bot.text.prompts import marked, prompt
from bot.text.strings import shorten
from bot.transcript.exchanges import answer_of
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.conversation.threads import Thread
from storage.conversation.turns import Turn
from storage.insights.analysis import ChannelFilter
from storage.insights.corrections import CorrectionKind, MessageLabel
from storage.places import Place

MESSAGES_A_CALL = 60
MESSAGE_LENGTH = 200  # characters
ANSWER_LENGTH = 80  # characters

TURNS_A_BATCH = 3
READ = 400  # characters: people object first and explain afterwards


@dataclass(frozen=True)
class LabelSession(Job):
    """Labels the corrections of a session: of its latest turns while it runs, and of all when it has ended."""

    kind = "label"
    thread: int
    session: int
    attempt: int = 0
    latest: tuple[int, ...] = ()  # turns

    @property
    def lane_key(self) -> str:
        return "labels"


class ProposedCorrection(BaseModel):
    """A message that the helper model takes for a correction."""

    message: int
    quote: str
    kind: CorrectionKind


class Corrections(BaseModel):
    """The helper model's reply."""

    corrections: list[ProposedCorrection]
    rules: list[int] = Field(default_factory=list)


@dataclass(frozen=True)
class CorrectionLabeller:
    """Stores a label for every message that the helper model has read."""

    model: ModelClient

    async def label_later(self, commit: Commit, thread: Thread) -> None:
        if self.model.has_helper(thread.channel):
            await commit.enqueue(LabelSession(thread.place, thread.id, thread.session))

    async def label_latest(self, commit: Commit, thread: Thread, turn: Turn) -> None:
        """Have the latest turns labelled every few answers, so that a context refresh can follow corrections."""
        turns = thread.context.turns
        if len(turns) % TURNS_A_BATCH == 0 and self.model.has_helper(thread.channel):
            await commit.enqueue(
                LabelSession(thread.place, thread.id, thread.session, latest=tuple(turns[-TURNS_A_BATCH - 1 :]))
            )

    async def label_session(self, job: JobContext, due: LabelSession) -> None:
        store = job.db.read
        thread = await store.threads.get(due.thread)
        if not thread:
            return await job.finish()
        if due.latest:
            turns = [turn for _, turn in sorted((await store.turns.many(due.latest)).items())]
        else:
            turns = await store.turns.of_session(due.thread, due.session)
        answers = {number: answer_of(before) for before, turn in pairwise(turns) for number in turn.asked}
        is_done = await self._label(answers, BilledTo(thread.place, thread.last_asker, "corrections"))
        pause = self.model.retry_after(due.attempt, thread.channel)
        async with job.commit() as commit:
            if pause and not is_done and not due.latest:  # the session's end takes up what a batch missed
                await commit.postpone(replace(due, attempt=due.attempt + 1), pause)
        return None

    async def label_imported(self, channels: ChannelFilter) -> bool:
        """Label the imported sessions.

        False if the helper stopped answering, as it does at a spending cap. What is labelled by then stays.
        """
        store = self.model.db.read
        ids = EVERY_ID
        while page := await store.analysis.transcripts(channels, ids, TRANSCRIPTS_A_PAGE):
            ids = range(page[-1].id + 1, ids.stop)
            for outline in page:
                spoken = [(role, row) for role, row, _ in outline.steps if row]
                pairs = {
                    row: before
                    for (was, before), (role, row) in pairwise(spoken)
                    if (was, role) == ("assistant", "user")
                }
                texts = await store.messages.many(list(pairs.values()))
                answers = {row: texts[before].text for row, before in pairs.items() if before in texts}
                if not await self._label(
                    answers, BilledTo(Place(outline.workspace, outline.channel), "", "corrections")
                ):
                    return False
        return True

    async def _label(self, answers: dict[int, str], billed_to: BilledTo) -> bool:
        """Label the messages that have no label yet. `answers` holds, by each message's id, the answer before it."""
        db = self.model.db
        known = await db.read.corrections.of(list(answers))
        messages = await db.read.messages.many(answers.keys() - known.keys())
        waiting = [
            message
            for _, message in sorted(messages.items())
            if message.text and message.author_kind == AuthorKind.PERSON
        ]
        for start in range(0, len(waiting), MESSAGES_A_CALL):
            labels = await self._ask_helper(waiting[start : start + MESSAGES_A_CALL], answers, billed_to)
            if labels is None:
                return False
            async with db.write() as tx:
                await tx.corrections.add(labels)
        return True

    async def _ask_helper(
        self, messages: list[StoredMessage], answers: dict[int, str], billed_to: BilledTo
    ) -> dict[int, MessageLabel] | None:
        words = {message.id: shorten(own_words(message.text[:READ]), MESSAGE_LENGTH) for message in messages}
        lines = [
            marked("notes", answers[number][-ANSWER_LENGTH:]) + marked("message", text, id=number)
            for number, text in words.items()
        ]
        instructions = prompt("bot.features.insights", "corrections")
        reply = await self.model.ask_helper(instructions, "\n".join(lines), Corrections, billed_to)
        if not reply:
            return None
        kinds = {
            proposal.message: proposal.kind
            for proposal in reply.corrections
            if is_quoted(proposal.quote, words.get(proposal.message, ""))
        }
        return {number: MessageLabel(kinds.get(number, ""), number in reply.rules) for number in words}
