"""Writes what stands in for old turns: the helper model drafts it, and the retention check completes it."""

import asyncio
import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC

from pydantic import BaseModel

from bot.clock import Clock
from bot.model.client import BilledTo, ModelClient
from bot.prompt.checks.sources import check_sources
from bot.prompt.citations import SourcedMessage
from bot.prompt.summaries import fact_check
from bot.prompt.summaries.extracts import HandoffPoints, SourcedPoint, extract_points
from bot.prompt.summaries.findings import ProposedFinding, supported
from bot.prompt.summaries.pastes import Paste
from bot.prompt.summaries.thread_items import as_notes, with_items
from bot.text.excerpts import excerpt
from bot.text.identifiers import identifiers
from bot.text.prompts import marked, prompt
from bot.text.strings import clip, shorten, within
from bot.text.words import keywords
from bot.transcript.exchanges import Exchange, for_helper, load_exchanges, still_standing
from storage.conversation.attachments import FileKind
from storage.conversation.messages import StoredMessage
from storage.conversation.summaries import Fact, Finding, Summary, SummaryKind
from storage.conversation.threads import Thread
from storage.conversation.turns import Turn
from storage.database import Database
from storage.items import TrackedItem

LABELS = ("Goal", "Findings", "Decisions", "Open questions", "Next step")
POINT_LENGTH = 700
MAX_SOURCED = 4  # decisions, and open questions
TEXT_SHARE = 0.06
CARRIED_SHARE = 0.12
EXTRACTED_TURNS = 200  # the fallback quotes from this many of the latest; older facts are carried by the check


class SummaryDraft(BaseModel):
    """The helper model's summary, before code has checked it."""

    summary: str
    findings: list[ProposedFinding]


@dataclass(frozen=True, slots=True)
class Statement:
    """Part of one of a handoff's points, with who said it and where, if that is known."""

    text: str
    author: str = ""
    source: StoredMessage | None = None


@dataclass(frozen=True, slots=True)
class NewSummary:
    """A checked summary that is not stored yet."""

    summary: Summary
    points: list[list[Statement]]  # a handoff's five


@dataclass(frozen=True, slots=True)
class SummaryInput:
    """The part of a thread that a summary is written from."""

    earlier: Summary | None
    goal: str
    exchanges: list[Exchange]  # without what was pasted
    text: str  # for the helper model
    references: list[Fact]  # to files and pastes, and the pasted lines that were discussed
    items: Sequence[TrackedItem] = ()  # the thread's, for a handoff

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


@dataclass(frozen=True)
class Summariser:
    """Writes and checks the summaries for compressions and handoffs."""

    db: Database
    model: ModelClient
    clock: Clock

    async def current(self, thread: Thread, number: int) -> Summary | None:
        """A stored summary. One that an edit, a deletion or `forget` has voided is first built again, with no model."""
        summary = await self.db.read.summaries.get(number)
        if summary and not summary.text:
            origin = await self.db.read.threads.get(summary.thread_id) or thread
            kind = SummaryKind(summary.kind)
            given = await self._read(origin, None, summary.turns, summary.time if kind is SummaryKind.HANDOFF else 0)
            rebuilt = (await self._write(thread, given, summary.turns, kind, None)).summary
            summary = replace(rebuilt, id=summary.id, thread_id=summary.thread_id, time=summary.time)
            async with self.db.write() as tx:
                await tx.summaries.save(summary)
        return summary

    async def wording(self, thread: Thread, number: int) -> str:
        """What the `current` summary says, or nothing if there is none."""
        stored = await self.db.read.summaries.whole(number) if number else ""
        if stored:
            return stored
        summary = await self.current(thread, number)
        return summary.whole if summary else ""

    async def input(self, thread: Thread, turns: list[int], to_the_end: bool = False) -> SummaryInput:
        """Read what a summary is written from.

        With `to_the_end`, it also holds what people have written since Baton's last answer.
        """
        earlier = await self.current(thread, thread.context.summary)
        return await self._read(thread, earlier, turns, math.inf if to_the_end else 0)

    async def write(
        self,
        thread: Thread,
        turns: list[int],
        kind: SummaryKind,
        person: str | None,
        focus: str = "",
        items: Sequence[TrackedItem] = (),
    ) -> NewSummary:
        """Write one summary for the current one and `turns`. With no `person` to charge, no model is asked."""
        given = await self.input(thread, turns, to_the_end=kind is SummaryKind.HANDOFF)
        given = replace(given, items=items)
        covered = list(dict.fromkeys([*(given.earlier.turns if given.earlier else []), *turns]))
        account = None if person is None else BilledTo(thread.place, person, kind)
        return await self._write(thread=thread, given=given, covered=covered, kind=kind, account=account, focus=focus)

    async def _read(self, thread: Thread, earlier: Summary | None, turns: list[int], until: float) -> SummaryInput:
        store = self.db.read
        exchanges = still_standing(await self._with_talk_between(thread, earlier, turns, until))
        outlines = await store.blobs.outlines(
            [n for exchange in exchanges for message in exchange.messages for n in message.files]
        )
        files = {blob.id: f"{blob.name} (ref {blob.ref})" for blob in outlines if blob.file_kind != FileKind.UNREAD}
        opener = await store.messages.get(thread.opener) if thread.goal else None
        return await asyncio.to_thread(_condensed, thread.goal, opener, earlier, exchanges, files)

    async def _with_talk_between(
        self, thread: Thread, earlier: Summary | None, turns: list[int], until: float
    ) -> list[Exchange]:
        """The turns, with the talk that they had no room for, and then what was written after them up to `until`."""
        store = self.db.read
        exchanges = []
        before = [number for number in (earlier.turns if earlier else []) if number not in turns][-1:]
        last = max((n for turn in (await store.turns.many(before)).values() for n in turn.messages), default=0)
        for exchange in await load_exchanges(store, turns):
            end = max(exchange.turn.messages, default=last)
            if exchange.turn.notes.unshown and exchange.turn.thread_id == thread.id:
                messages = [message for message in await store.messages.after(thread.place, last) if message.id <= end]
                exchange = replace(exchange, messages=messages)
            exchanges.append(exchange)
            last = max(last, end)
        if not until:
            return exchanges
        seen = thread.last_seen_id if until == math.inf else last
        late = [message for message in await store.messages.after(thread.place, seen) if message.time <= until]
        if late:
            ids = [message.id for message in late]
            turn = Turn(thread_id=thread.id, session=thread.session, key="", askers=[], asked=[], messages=ids, time=0)
            exchanges.append(Exchange(turn, late))
        return exchanges

    async def _write(
        self,
        thread: Thread,
        given: SummaryInput,
        covered: list[int],
        kind: SummaryKind,
        account: BilledTo | None,
        focus: str = "",
    ) -> NewSummary:
        began = self.clock.now()
        budget = self.model.budget(thread.channel)
        body = ""
        points = None
        findings: list[Finding] = []
        exchanges = given.exchanges
        if account and kind is SummaryKind.HANDOFF:
            shown = given.text + as_notes(given.items)
            points = await self.model.ask_helper(prompt("bot.prompt", "handoff"), shown, HandoffPoints, account)
        elif account:
            wish = [f"The person asks you to keep most about: {shorten(focus, 300)}"] if focus else []
            instructions = "\n\n".join([prompt("bot.prompt", "compression"), prompt("bot.prompt", "findings"), *wish])
            digest = await self.model.ask_helper(instructions, given.text, SummaryDraft, account)
            if digest:
                body = digest.summary.strip()
                findings = supported(digest.findings, exchanges)
        if not body and not (points and points.goal.strip()):
            if given.earlier:
                until = math.inf if kind is SummaryKind.HANDOFF else 0
                exchanges = (await self._read(thread, None, covered[-EXTRACTED_TURNS:], until)).exchanges
            points = await asyncio.to_thread(extract_points, given.goal, exchanges[-EXTRACTED_TURNS:])
            account = None  # people's own words need no check
        five = await asyncio.to_thread(_five, with_items(points, given.items), exchanges) if points else []
        if five and account:
            five = await self._checked(five, account)
        body = body or "\n".join(f"{label}: {_in_summary(point)}" for label, point in zip(LABELS, five, strict=True))
        text = within(body, int(budget * TEXT_SHARE))
        if given.goal not in text:  # however often it is summed up, the goal stays in its author's words
            text = f"The thread began: {given.goal}\n{text}"
        facts = await self._facts_to_keep(given)
        carried, retained = fact_check.carry_over(facts, text, int(budget * CARRIED_SHARE))
        summary = Summary(
            thread_id=thread.id,
            chain=thread.chain,
            kind=kind,
            text=text,
            carried=carried,
            facts=facts,
            turns=covered,
            time=began,
            retained=retained,
            source=given.digest,
            findings=findings,
        )
        return NewSummary(summary, five)

    async def _checked(self, five: list[list[Statement]], account: BilledTo) -> list[list[Statement]]:
        """The points, with a message's own words in place of each statement that it does not bear out."""
        linked = [(each, each.source) for point in five for each in point if each.source and each.author != "Baton"]
        sources = {message.id: SourcedMessage(message, "", "") for _, message in linked}
        text = "\n".join(f"{statement.text} [{message.ref}]" for statement, message in linked)
        checked = await check_sources(text, sources, model=self.model, billed_to=account, zone=UTC)
        for failure in checked.failures:
            failed, message = linked[text.count("\n", 0, failure.claim.start)]
            quoted = replace(failed, text=f"“{excerpt(message.text, failed.text, POINT_LENGTH // 2)}”")
            five = [[quoted if statement is failed else statement for statement in point] for point in five]
        return five

    async def _facts_to_keep(self, given: SummaryInput) -> list[Fact]:
        """What the summary must hold: ids and numbers, the thread's opening, and the rules that the helper labelled."""
        earlier = given.earlier.facts if given.earlier else fact_check.opening_statements(given.exchanges)
        messages = {message.id: message for exchange in given.exchanges for message in exchange.messages}
        labels = await self.db.read.corrections.with_rules(list(messages))
        rules = [fact_check.quoted(messages[number]) for number, label in sorted(labels.items()) if label.sets_rule]
        by_rule = await asyncio.to_thread(fact_check.facts_in, given.exchanges)
        return fact_check.merged([*earlier, *given.references, *rules, *by_rule])


def _condensed(
    goal: str, opener: StoredMessage | None, earlier: Summary | None, exchanges: list[Exchange], files: dict[int, str]
) -> SummaryInput:
    """Shorten the turns for the helper model.

    Files and pastes become references. The helper is also shown a paste's unusual lines, to find a cause in.
    """
    pastes = {message.id: Paste.in_text(message.text) for exchange in exchanges for message in exchange.messages}
    talk = [
        *(paste.words for paste in pastes.values()),
        *(Paste.in_text(exchange.answer).words for exchange in exchanges),
    ]
    has_pastes = any(paste.lines for paste in pastes.values())
    named = {name for text in talk if has_pastes for name in identifiers(clip(text, fact_check.SCANNED_LENGTH))}
    references: list[Fact] = []

    def shown(message: StoredMessage) -> StoredMessage:
        paste = pastes[message.id]
        who = message.author_name
        notes = [f"[attached {files[number]}]" for number in message.files if number in files]
        references.extend(
            Fact((files[n],), f"{who} attached {files[n]}", fact_check.TOLD) for n in message.files if n in files
        )
        if paste.lines:
            ref = f"ref m{message.id}"
            discussed = paste.discussed(named)
            note = f"pasted {len(paste.lines):,} line(s) of logs or data ({ref})"
            references.append(Fact((ref,), f"{who} {note}", fact_check.OVERHEARD))
            references.extend(Fact((), f"{who} pasted: {line}", fact_check.OVERHEARD) for line in discussed)
            notes += [f"[{note}, among them:]", *dict.fromkeys([*discussed, *paste.unusual()])]
        return replace(message, text="\n".join(filter(None, [paste.words, *notes])))

    transcript = for_helper(
        [replace(exchange, messages=[*map(shown, exchange.messages)]) for exchange in exchanges],
        earlier.text if earlier else "",
    )
    if opener:
        first = Paste.in_text(opener.text)
        if first.lines:
            goal = f"{shorten(first.words, len(goal))} [a paste, ref m{opener.id}]".strip()
    spoken = [
        replace(exchange, messages=[replace(s, text=pastes[s.id].words) for s in exchange.messages])
        for exchange in exchanges
    ]
    return SummaryInput(earlier, goal, spoken, f"{marked('goal', goal)}\n{transcript}", references)


def _five(points: HandoffPoints, exchanges: Sequence[Exchange]) -> list[list[Statement]]:
    spoken = []
    for exchange in exchanges:
        spoken += [Statement(message.text, message.author_name, message) for message in exchange.messages]
        spoken += [
            Statement(exchange.answer, "Baton", message)
            for message in exchange.messages
            if [message.id] == exchange.turn.asked[-1:]
        ]
    words = [(statement, keywords(clip(statement.text, fact_check.SCANNED_LENGTH))) for statement in spoken]

    def sourced(points: list[SourcedPoint]) -> list[Statement]:
        return [_attributed(point, words) for point in points if point.text.strip()][-MAX_SOURCED:]

    def whole(text: str) -> list[Statement]:
        return [Statement(shorten(text, POINT_LENGTH))] if text.strip() else []

    five = [whole(points.goal), whole(points.findings), sourced(points.decisions), sourced(points.open_questions)]
    return [point or [Statement("None recorded.")] for point in (*five, whole(points.next_step))]


def _attributed(point: SourcedPoint, spoken: list[tuple[Statement, set[str]]]) -> Statement:
    """Find the message that a point comes from.

    The model's source counts if it has words in common with the point, and no other message has far more.
    """
    text = shorten(point.text, POINT_LENGTH // 2)
    wanted = keywords(point.text)
    best = 0.0
    found = Statement(text)
    for statement, words in spoken:
        shared = sum(1 if word.isalpha() else 3 for word in wanted & words)  # a number tells more than a word
        score = 0
        if statement.source and statement.source.id == point.source:
            score = 2 * shared
        elif 2 * shared > len(wanted):
            score = shared
        if score > best:
            best = score
            found = replace(statement, text=text)
    return found


def _in_summary(point: list[Statement]) -> str:
    return "; ".join(f"{s.text} ({s.author}, ref m{s.source.id})" if s.source else s.text for s in point)
