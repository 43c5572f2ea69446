"""The end of a thread, by `done` or by a day's silence: its channel gets the result, never the trail."""

from dataclasses import dataclass, replace
from datetime import UTC

from pydantic import BaseModel, Field

from bot.clock import Clock
from bot.core import Hooks
from bot.model.client import BilledTo, ModelClient
from bot.prompt.checks.sources import check_sources
from bot.prompt.citations import SourcedMessage
from bot.prompt.summaries.findings import ProposedFinding, supported
from bot.prompt.summaries.summariser import Summariser
from bot.prompt.summaries.thread_items import as_notes, items_of_thread
from bot.runtime.directory import Directory
from bot.runtime.inbox import Job
from bot.runtime.jobs import JobContext
from bot.text.prompts import prompt
from bot.text.strings import sentences, shorten
from bot.text.times import DAY
from bot.text.words import keywords
from bot.transcript.exchanges import Exchange, answer_of
from bot.transcript.messages import TITLE_LENGTH
from storage.conversation.messages import CITATION, AuthorKind
from storage.conversation.steps import ToolCall, blocks_in
from storage.conversation.summaries import Finding
from storage.conversation.threads import Thread, ThreadState
from storage.conversation.turns import TurnOutcome
from storage.database import Database

RESULT_LENGTH = 400
REOPENED = "(Reopened since, so this may no longer hold.)"
SEARCHES = {"search_history", "read_messages", "list_items"}
IDLE_SECONDS = DAY
IDLED_A_TICK = 50  # after long downtime, so that their side calls do not all go at once


class LedgerLine(BaseModel):
    """What a closed thread leaves in its channel's list of threads."""

    title: str
    result: str
    findings: list[ProposedFinding] = Field(default_factory=list)
    is_trivia: bool = False
    found_nothing: bool = False
    sources: list[int] = Field(default_factory=list)  # of the result


@dataclass(frozen=True)
class CloseIfIdle(Job):
    """Ends the session of a thread that has been quiet for a day."""

    kind = "idle"
    version: int  # the thread's, so that a later quiet day is another job


@dataclass(frozen=True, kw_only=True)
class ThreadCloser:
    """Closes a thread, and records its title and result."""

    db: Database
    directory: Directory
    model: ModelClient
    summariser: Summariser
    hooks: Hooks
    clock: Clock

    async def conclude(self, thread: Thread, person: str, unasked: bool = False) -> list[Finding]:
        """Give the thread its title and result, and return what may be worth promoting.

        Trivia gets no result, and so stays out of the ledger, unless someone asked for one. A search that found nothing
        never gets one: the next asker would take it for an answer.
        """
        given = await self.summariser.input(thread, thread.context.turns, to_the_end=True)
        instructions = f"{prompt('bot.conversation', 'closing')}\n\n{prompt('bot.prompt', 'findings')}"
        billed_to = BilledTo(thread.place, person, "result")
        shown = given.text + as_notes(await items_of_thread(self.db.read, self.directory, thread.place))
        line = await self.model.ask_helper(instructions, shown, LedgerLine, billed_to)
        if not line or not (line.result.strip() or line.found_nothing or (unasked and line.is_trivia)):
            line = LedgerLine(title="", result=last_word(given.exchanges))
            line.is_trivia = not given.earlier and _is_one_answer(given.exchanges)
            line.found_nothing = _ends_in_vain(given.exchanges)
        elif not await self._is_borne_out(line, given.exchanges, billed_to):
            line.result = last_word(given.exchanges)
        thread.title = shorten(line.title, TITLE_LENGTH) or thread.title
        if line.found_nothing:
            thread.result = ""
            return []
        thread.result = "" if unasked and line.is_trivia else shorten(line.result, RESULT_LENGTH)
        return supported(line.findings, given.exchanges)

    async def _is_borne_out(self, line: LedgerLine, exchanges: list[Exchange], billed_to: BilledTo) -> bool:
        """Check a result against the messages that it names. A question stands for Baton's answer to it too."""
        sources = {}
        for exchange in exchanges:
            for message in exchange.messages:
                if message.id in line.sources:
                    answer = exchange.answer if message.id in exchange.turn.asked else ""
                    sources[message.id] = SourcedMessage(replace(message, text=f"{message.text}\n{answer}"), "", "")
        if not sources:
            return True
        refs = ", ".join(source.message.ref for source in sources.values())
        text = "\n".join(f"{sentence} [{refs}]" for sentence in sentences(line.result))
        return not (await check_sources(text, sources, model=self.model, billed_to=billed_to, zone=UTC)).failures

    async def gone_quiet(self) -> list[CloseIfIdle]:
        since = self.clock.now() - IDLE_SECONDS
        served = await self.directory.served()
        threads = await self.db.read.threads.quiet_since(since, served, IDLED_A_TICK)
        return [CloseIfIdle(thread.place, thread.version) for thread in threads]

    async def when_idle(self, job: JobContext, due: CloseIfIdle) -> None:
        thread = await self.db.read.threads.at(due.place)
        if not thread or thread.state != ThreadState.OPEN or thread.active > self.clock.now() - IDLE_SECONDS:
            return await job.finish()
        late = await self.db.read.messages.after(thread.place, thread.last_seen_id)
        spoken = max((message.time for message in late if message.author_kind == AuthorKind.PERSON), default=0)
        if spoken > self.clock.now() - IDLE_SECONDS:  # people are still at it among themselves
            async with job.commit() as commit:
                thread.active = min(spoken, commit.now)
                await commit.tx.threads.save(thread)
            return None
        await self.conclude(thread, thread.last_asker, unasked=True)
        async with job.commit() as commit:
            thread.state = ThreadState.IDLE
            await self.hooks.end_session(commit, thread)
            await commit.tx.threads.save_result(thread)
        return None


def mark_reopened(thread: Thread) -> None:
    """Call it before the state changes. The next closing replaces the result, and the mark with it."""
    if thread.result and thread.state != ThreadState.OPEN:
        thread.result = f"{REOPENED} {thread.result}"


def last_word(exchanges: list[Exchange]) -> str:
    """A result made with no model: how Baton's last answer began, after what a person wrote last since then."""
    answers = [exchange.answer for exchange in exchanges if exchange.turn.outcome == TurnOutcome.ANSWERED]
    answer = "No result."
    if answers and answers[-1]:
        answer = " ".join(sentences(answers[-1])[:2])
    if not exchanges or exchanges[-1].turn.asked:
        return answer
    for message in reversed(exchanges[-1].messages):
        if message.author_kind == AuthorKind.PERSON and len(keywords(message.text)) > 2:  # more than a word of thanks
            return (
                f"Last, {message.author_name} wrote: "
                f"“{shorten(message.text, RESULT_LENGTH // 2)}” Before that: {answer}"
            )
    return answer


def _ends_in_vain(exchanges: list[Exchange]) -> bool:
    """Whether a thread ends with an answer for which Baton searched, and which cites nothing."""
    steps = exchanges[-1].turn.steps if exchanges else []
    called = {call.name for call in blocks_in(steps, ToolCall)}
    return bool(called) and called <= SEARCHES and not CITATION.search(answer_of(exchanges[-1].turn))


def _is_one_answer(exchanges: list[Exchange]) -> bool:
    """Whether a thread is one question, answered with no tool, that nobody came back to."""
    return len(exchanges) <= 1 and all(
        len(exchange.messages) <= 1 and len(exchange.turn.steps) <= 1 for exchange in exchanges
    )
