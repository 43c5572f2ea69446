"""Words in a DM that answer an open review, and so start no turn."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from bot.audience import may_use_profile
from bot.commands.registry import CommandRegistry
from bot.errors import UsageError
from bot.events import Message
from bot.features.profiles.editor import ProfileEditor
from bot.features.profiles.listing import numbering
from bot.features.profiles.review.answers import MAX_LENGTH, ReviewAction, read_answer
from bot.features.profiles.review.timing import is_open
from bot.model.client import BilledTo, ModelClient
from bot.platform import Post
from bot.runtime.directory import Directory
from bot.runtime.inbox import as_message
from bot.runtime.jobs import JobContext
from bot.text.own_words import is_quoted, own_words
from bot.text.prompts import marked, prompt
from bot.text.words import keywords
from storage.conversation.messages import StoredMessage

MOVED_ON = 3  # answers since the review, after which no message waits for the helper to read it
MAX_WAITING = 5
_LIST = re.compile(r"^[ \t*#]*(?:[0-9]+[.)]|[-*•|] )", re.MULTILINE)


class ProposedChange(BaseModel):
    """A change to a profile that the helper model reads in its owner's words."""

    action: Literal["keep", "remove", "edit", "add", "keep_rest", "snooze"]
    number: int
    text: str
    quote: str


class ReviewReply(BaseModel):
    """What the helper model makes of a message that follows a review."""

    changes: list[ProposedChange]
    asks_more: bool


@dataclass(frozen=True)
class ReviewReplies:
    """Carries out what people answer to their review."""

    directory: Directory
    model: ModelClient
    commands: CommandRegistry

    async def on_message(self, job: JobContext, first: Message) -> bool:
        """Whether an answer has been taken out of the inbox. It may be one of those that wait behind the first."""
        place = first.place
        if (await self.directory.channel(place.workspace, place.channel)).partner != first.author:
            return False
        profile = await job.db.read.profiles.of(place.workspace, first.author)
        if not is_open(profile, job.now()):
            return False
        since = await job.db.read.history.posted_since(place, 0 if place.thread else profile.opened)
        with_more = []
        for item in (await job.db.read.inbox.waiting(job.lane))[:MAX_WAITING]:
            message = as_message(item)
            if not message or self.commands.line_in(message):
                break
            steps, asks_more = await self._read(job, message, since)
            if steps and not asks_more:
                await _carry_out(replace(job, items=[item]), message, steps, last=True)
                return True
            if steps:
                with_more.append((message, steps))
        for message, steps in with_more:  # these go on to a turn
            await _carry_out(job, message, steps, last=False)
        return False

    async def _read(
        self, job: JobContext, message: Message, since: list[StoredMessage]
    ) -> tuple[list[ReviewAction], bool]:
        """Read a message as answers to a review.

        Once the talk has moved on, "all good" is about that, and so is "drop number 2" if it held a list.
        """
        if not message.to_baton or message.from_bot or message.relayed or message.files:
            return [], False
        if message.text.strip().lower().startswith("snooze"):
            since = []
        if any(_LIST.search(answer.text) for answer in since):
            return [], False
        steps = read_answer(message.text)
        asks_more = False
        if not steps and len(since) < MOVED_ON and len(message.text) <= MAX_LENGTH:
            steps, asks_more = await self._ask_helper(job, message)
        return (steps if not since or any(step.positions for step in steps) else []), asks_more

    async def _ask_helper(self, job: JobContext, message: Message) -> tuple[list[ReviewAction], bool]:
        seen = await ProfileEditor.of(job.db.read, message.place.workspace, message.author)
        here = await self.directory.channel(message.place.workspace, message.place.channel)
        texts = {}
        for entry in seen.entries:
            source = await self.directory.channel(entry.workspace, entry.channel) if entry.channel else None
            if may_use_profile(entry, source, here):
                texts[entry.id] = entry.text
        words = own_words(message.text)
        shown = {at: texts[n] for at, n in enumerate(numbering(seen.profile.shown, seen.entries), 1) if n in texts}
        text = "\n".join([*(marked("entry", each, number=at) for at, each in shown.items()), marked("message", words)])
        billed_to = BilledTo(message.place, message.author, "profile")
        reply = await self.model.ask_helper(prompt("bot.features.profiles", "review"), text, ReviewReply, billed_to)
        if not reply:
            return [], False
        steps = []
        for change in reply.changes:
            is_borne_out = change.action not in ("edit", "add") or keywords(change.text) & keywords(words)
            if not is_borne_out or not is_quoted(change.quote, words):
                continue
            if change.action == "add":
                steps.append(ReviewAction("add", (), change.text))
            elif change.action in ("keep_rest", "snooze"):
                steps.append(ReviewAction(change.action.removesuffix("_rest")))
            elif shown.pop(change.number, None):
                steps.append(ReviewAction(change.action, (change.number,), change.text))
        return steps, reply.asks_more


async def _carry_out(job: JobContext, message: Message, steps: list[ReviewAction], last: bool) -> None:
    try:
        async with job.commit(last) as commit:
            editor = await ProfileEditor.locked(commit.tx, message.place.workspace, message.author)
            told = await editor.answer(commit, steps, message.place)
            commit.post(Post(message.place, told, buttons=editor.receipt(told).all_buttons))
            await commit.tx.profiles.put(editor.profile)
    except UsageError as mistake:
        async with job.commit(last) as commit:
            commit.post(Post(message.place, str(mistake)))
