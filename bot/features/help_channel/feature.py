"""`answer on`, and which of a help channel's messages Baton tries to answer."""

from dataclasses import dataclass, replace
from typing import Literal

import structlog

from bot.commands.call import CommandCall
from bot.commands.receipt import Receipt
from bot.commands.registry import HelpGroup, action
from bot.conversation.addressing import addresses_someone_else
from bot.core import Core
from bot.errors import UsageError
from bot.events import Message
from bot.features.help_channel.lookup import HelpQuestion
from bot.model.provider import ModelFailure
from bot.platform import Button, Post, Refused
from bot.runtime.inbox import Job
from bot.runtime.jobs import JobContext
from bot.text.strings import shorten
from bot.text.times import HOUR
from bot.tools.detached import detached_context
from bot.transcript.messages import TITLE_LENGTH
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.help_channels import HelpAttempt, HelpChannel
from storage.index.scope import Period
from storage.places import Place

log = structlog.get_logger()
ANSWERS_AN_HOUR = 10  # in one channel
ATTEMPTS_AN_HOUR = 40  # each of which is paid for, answered or not
FRESH_SECONDS = HOUR  # an older message, as after downtime, is left to people
MAX_QUESTION = 4_000  # characters
LOOKED_AT = 30  # later messages, for a person's reply
FOOTER = "_I found this in the team's messages. Mention me to ask more._"


async def register(core: Core) -> None:
    answerer = UnaskedAnswerer(core)
    core.commands.add(answer)
    core.hooks.on_message.append(answerer.notice)
    core.hooks.on_channel_deletion.append(lambda commit, place: commit.tx.help_channels.remove(place))
    core.handlers.on(ConsiderQuestion, answerer.consider)
    core.handlers.on(AnswerUnasked, answerer.answer)


@action("answer", group=HelpGroup.SETTINGS)
async def answer(call: CommandCall, state: Literal["", "on", "off"] = "") -> Receipt:
    """Let me answer this channel's questions without a mention, from the team's messages."""
    if call.channel.partner:
        raise UsageError("In a DM I answer everything already. Use this in a help channel.")
    is_on = bool(await call.job.db.read.help_channels.at(call.place))
    if not state or is_on == (state == "on"):
        if is_on:
            return Receipt(f"I answer questions here without a mention. {call.spelled('answer off')} ends that.")
        return Receipt(f"I answer here only when mentioned. An admin can change that with {call.spelled('answer on')}.")
    if not call.person.is_admin:
        raise UsageError("Only an admin can change that.")
    commit = await call.begin()
    if state == "off":
        await commit.tx.help_channels.remove(call.place)
        return Receipt("I now answer here only when mentioned.", undo=Button("Undo", "answer on"))
    await commit.tx.help_channels.put(
        HelpChannel(workspace=call.place.workspace, channel=call.place.channel, since=commit.now)
    )
    return Receipt(
        "When the team's messages answer a new question here and nobody has replied yet, I now say so in its thread, "
        f"at most {ANSWERS_AN_HOUR} times an hour. Otherwise I stay silent. It counts as this channel's spending.",
        undo=Button("Undo", "answer off"),
    )


@dataclass(frozen=True)
class ConsiderQuestion(Job):
    """Waits in the thread's own lane, behind the job that stores the message."""

    kind = "consider question"


@dataclass(frozen=True)
class AnswerUnasked(Job):
    """Looks for the answer to the message that opens a thread, in a lane where it holds up no reply."""

    kind = "answer unasked"

    @property
    def lane_key(self) -> str:
        return "help"


@dataclass(frozen=True)
class UnaskedAnswerer:
    """Answers a new question in a help channel, or stays silent. No failure is ever posted."""

    core: Core

    async def notice(self, job: JobContext, message: Message) -> bool:
        """Queue a look at a person's new message in a help channel. The message itself is stored as usual."""
        is_new_subject = message.place.thread == message.id and not message.reply_to
        if not is_new_subject or message.to_baton or message.from_bot or len(message.text) > MAX_QUESTION:
            return False
        channel = await self.core.db.read.help_channels.at(message.place)
        if channel and message.time >= channel.since - 60 and not _is_for_a_colleague(message):
            async with job.commit(last=False) as commit:
                await commit.enqueue(ConsiderQuestion(message.place))
        return False

    async def consider(self, job: JobContext, due: ConsiderQuestion) -> None:
        async with job.commit() as commit:
            await commit.enqueue(AnswerUnasked(due.place))

    async def answer(self, job: JobContext, due: AnswerUnasked) -> None:
        core = self.core
        question = await core.db.read.messages.find(due.place, due.place.thread)
        search = core.tools.named("search_history")
        if not question or not search or not await self._may_answer(job, question):
            return await job.finish()
        here = await core.directory.channel(question.workspace, question.channel)
        asker = await core.directory.person(question.workspace, question.author)
        lookup = HelpQuestion(core, detached_context(job, here, asker, core.model.budget(here.id)), question, search)
        attempt = await self._count_attempt(job, due.place) if await lookup.find_messages() else None
        if not attempt:
            return await job.finish()
        try:
            text = await lookup.checked_answer()
        except ModelFailure as failure:
            log.info("a help channel's question was left alone", channel=here.id, cause=type(failure).__name__)
            return await job.finish()
        if not text or not await self._may_answer(job, question) or await _has_unheard_reply(job, question):
            return await job.finish()
        async with job.commit() as commit:
            await commit.tx.lock("help", here.workspace, here.id)
            if _has_room(await commit.tx.help_attempts.recent(due.place, commit.now)):
                await commit.tx.help_attempts.save(replace(attempt, was_answered=True))
                commit.post(Post(due.place, f"{text}\n\n{FOOTER}", title=shorten(question.text, TITLE_LENGTH)))
        return None

    async def _may_answer(self, job: JobContext, question: StoredMessage) -> bool:
        """Whether the question stands as it was, is a member's, and nobody else has taken it up."""
        core = self.core
        store = core.db.read
        place = question.place
        current = await store.messages.get(question.id)
        if not current or not current.text or current.text != question.text:
            return False
        if job.now() - question.time > FRESH_SECONDS or not await store.help_channels.at(place):
            return False
        if (await store.channel_states.of(place)).is_muted or await store.threads.at(place):
            return False
        asker = await core.directory.person(place.workspace, question.author)
        if asker.is_outsider or await core.access.refusal(place, asker.id):
            return False
        replies = await store.history.latest(place, Period(), LOOKED_AT)
        return all(reply.author == asker.id or reply.author_kind != AuthorKind.PERSON for reply in replies)

    async def _count_attempt(self, job: JobContext, place: Place) -> HelpAttempt | None:
        async with job.commit(last=False) as commit:
            await commit.tx.lock("help", place.workspace, place.channel)
            recent = await commit.tx.help_attempts.recent(place, commit.now)
            if len(recent) >= ATTEMPTS_AN_HOUR or not _has_room(recent):
                return None
            attempt = HelpAttempt(workspace=place.workspace, channel=place.channel, until=commit.now + HOUR)
            return await commit.tx.help_attempts.add(attempt)


def _has_room(recent: list[HelpAttempt]) -> bool:
    return sum(attempt.was_answered for attempt in recent) < ANSWERS_AN_HOUR


def _is_for_a_colleague(message: Message) -> bool:
    """Whether it is put to one person. A question to @here or to a group is for anyone."""
    return addresses_someone_else(replace(message, to_others=False), ())


async def _has_unheard_reply(job: JobContext, question: StoredMessage) -> bool:
    """Whether the platform has a person's reply that is not stored as one: on its way, or by Discord's Reply."""
    platform = job.platform
    try:
        later = await platform.earlier(question.place, LOOKED_AT)
        if platform.backlog:
            channel = Place(question.workspace, question.channel)
            inline = (await platform.backlog.read(channel, question.time, LOOKED_AT)).messages
            later += [message for message in inline if message.reply_to == question.platform_id]
    except Refused:
        return True
    return any(message.author != question.author and not message.from_bot for message in later)
