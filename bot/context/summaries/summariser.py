"""Writes what stands in for old turns: the helper model drafts it, and the retention check completes it."""

import asyncio
import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel

from bot.clock import Clock
from bot.context.summaries import fact_check
from bot.context.summaries.extracts import HandoffPoints, SourcedPoint, extract_points
from bot.context.summaries.findings import ProposedFinding, supported
from bot.context.summaries.pastes import Paste
from bot.model.client import BilledTo, ModelClient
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

    summary: Summary  # not yet stored
    points: list[list[Statement]]  # a handoff's five


@dataclass(frozen=True, slots=True)
class SummaryInput:
    """The part of a thread that a summary is written from."""

    earlier: Summary | None
    goal: str
    exchanges: list[Exchange]  # without what was pasted
    text: str  # for the helper model
    references: list[Fact]  # to files and pastes, and the pasted lines that were discussed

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
            origin, kind = await self.db.read.threads.get(summary.thread_id) or thread, SummaryKind(summary.kind)
            given = await self._read(origin, None, summary.turns, summary.time if kind is SummaryKind.HANDOFF else 0)
            rebuilt = (await self._write(thread, given, summary.turns, kind, None)).summary
            summary = replace(rebuilt, id=summary.id, thread_id=summary.thread_id, time=summary.time)
            async with self.db.write() as tx:
                await tx.summaries.save(summary)
        return summary

    async def wording(self, thread: Thread, number: int) -> str:
        """What the `current` summary says, or nothing if there is none."""
        if number and (stored := await self.db.read.summaries.whole(number)):
            return stored
        summary = await self.current(thread, number)
        return summary.whole if summary else ""

    async def input(self, thread: Thread, turns: list[int], to_the_end: bool = False) -> SummaryInput:
        """With `to_the_end`, it also holds what people have written since Baton's last answer."""
        earlier = await self.current(thread, thread.context.summary)
        return await self._read(thread, earlier, turns, math.inf if to_the_end else 0)

    async def write(
        self, thread: Thread, turns: list[int], kind: SummaryKind, person: str | None, focus: str = ""
    ) -> NewSummary:
        """One summary for the current one and `turns`. With no `person` to charge, no model is asked."""
        given = await self.input(thread, turns, to_the_end=kind is SummaryKind.HANDOFF)
        covered = list(dict.fromkeys([*(given.earlier.turns if given.earlier else []), *turns]))
        account = None if person is None else BilledTo(thread.place, person, kind)
        return await self._write(thread, given, covered, kind, account, focus)

    async def _read(self, thread: Thread, earlier: Summary | None, turns: list[int], until: float) -> SummaryInput:
        store = self.db.read
        exchanges = still_standing(await self._with_talk_between(thread, earlier, turns, until))
        outlines = await store.blobs.outlines([n for each in exchanges for said in each.said for n in said.files])
        files = {blob.id: f"{blob.name} (ref {blob.ref})" for blob in outlines if blob.nature != FileKind.UNREAD}
        opener = await store.messages.get(thread.opener) if thread.goal else None
        return await asyncio.to_thread(_condensed, thread.goal, opener, earlier, exchanges, files)

    async def _with_talk_between(
        self, thread: Thread, earlier: Summary | None, turns: list[int], until: float
    ) -> list[Exchange]:
        """The turns, with the talk that they had no room for, and then what was written after them up to `until`."""
        store, exchanges = self.db.read, []
        before = [number for number in (earlier.turns if earlier else []) if number not in turns][-1:]
        last = max((n for turn in (await store.turns.many(before)).values() for n in turn.messages), default=0)
        for each in await load_exchanges(store, turns):
            end = max(each.turn.messages, default=last)
            if each.turn.notes.unshown and each.turn.thread_id == thread.id:
                said = [said for said in await store.messages.after(thread.place, last) if said.id <= end]
                each = replace(each, said=said)
            exchanges.append(each)
            last = max(last, end)
        late = await store.messages.after(thread.place, thread.heard if until == math.inf else last) if until else []
        if late := [said for said in late if said.time <= until]:
            exchanges.append(Exchange(Turn(thread.id, thread.session, "", [], [], [s.id for s in late], 0), late))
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
        began, budget = self.clock.now(), self.model.budget(thread.channel)
        body, points, findings, exchanges = "", None, list[Finding](), given.exchanges
        if account and kind is SummaryKind.HANDOFF:
            points = await self.model.side(prompt("bot.context", "handoff"), given.text, HandoffPoints, account)
        elif account:
            wish = [f"The person asks you to keep most about: {shorten(focus, 300)}"] if focus else []
            instructions = "\n\n".join([prompt("bot.context", "compression"), prompt("bot.context", "findings"), *wish])
            if digest := await self.model.side(instructions, given.text, SummaryDraft, account):
                body, findings = digest.summary.strip(), supported(digest.findings, exchanges)
        if not body and not (points and points.goal.strip()):
            if given.earlier:
                until = math.inf if kind is SummaryKind.HANDOFF else 0
                exchanges = (await self._read(thread, None, covered[-EXTRACTED_TURNS:], until)).exchanges
            points = await asyncio.to_thread(extract_points, given.goal, exchanges[-EXTRACTED_TURNS:])
        five = await asyncio.to_thread(_five, points, exchanges) if points else []
        body = body or "\n".join(f"{label}: {_in_summary(point)}" for label, point in zip(LABELS, five, strict=True))
        text = within(body, int(budget * TEXT_SHARE))
        if given.goal not in text:  # however often it is summed up, the goal stays in its author's words
            text = f"The thread began: {given.goal}\n{text}"
        found = await asyncio.to_thread(fact_check.facts_in, given.exchanges)
        facts = fact_check.merged([*(given.earlier.facts if given.earlier else []), *given.references, *found])
        carried, retained = fact_check.carry_over(facts, text, int(budget * CARRIED_SHARE))
        summary = Summary(thread.id, thread.chain, kind, text, carried, facts, covered, began, retained)
        summary.source, summary.findings = given.digest, findings
        return NewSummary(summary, five)


def _condensed(
    goal: str, opener: StoredMessage | None, earlier: Summary | None, exchanges: list[Exchange], files: dict[int, str]
) -> SummaryInput:
    """Files and pastes become references. The helper is also shown a paste's unusual lines, to find a cause in."""
    pastes = {said.id: Paste.in_text(said.text) for each in exchanges for said in each.said}
    talk = [*(paste.words for paste in pastes.values()), *(Paste.in_text(each.answer).words for each in exchanges)]
    has_pastes = any(paste.lines for paste in pastes.values())
    named = {name for text in talk if has_pastes for name in identifiers(clip(text, fact_check.SCANNED_LENGTH))}
    references: list[Fact] = []

    def shown(said: StoredMessage) -> StoredMessage:
        paste, who = pastes[said.id], said.author_name
        notes = [f"[attached {files[number]}]" for number in said.files if number in files]
        references.extend(
            Fact((files[n],), f"{who} attached {files[n]}", fact_check.TOLD) for n in said.files if n in files
        )
        if paste.lines:
            ref, discussed = f"ref m{said.id}", paste.discussed(named)
            note = f"pasted {len(paste.lines):,} line(s) of logs or data ({ref})"
            references.append(Fact((ref,), f"{who} {note}", fact_check.OVERHEARD))
            references.extend(Fact((), f"{who} pasted: {line}", fact_check.OVERHEARD) for line in discussed)
            notes += [f"[{note}, among them:]", *dict.fromkeys([*discussed, *paste.unusual()])]
        return replace(said, text="\n".join(filter(None, [paste.words, *notes])))

    transcript = for_helper(
        [replace(each, said=[*map(shown, each.said)]) for each in exchanges], earlier.text if earlier else ""
    )
    if opener and (first := Paste.in_text(opener.text)).lines:
        goal = f"{shorten(first.words, len(goal))} [a paste, ref m{opener.id}]".strip()
    spoken = [replace(each, said=[replace(s, text=pastes[s.id].words) for s in each.said]) for each in exchanges]
    return SummaryInput(earlier, goal, spoken, f"{marked('goal', goal)}\n{transcript}", references)


def _five(points: HandoffPoints, exchanges: Sequence[Exchange]) -> list[list[Statement]]:
    spoken = []
    for each in exchanges:
        spoken += [Statement(said.text, said.author_name, said) for said in each.said]
        spoken += [Statement(each.answer, "Baton", said) for said in each.said if [said.id] == each.turn.asked[-1:]]
    words = [(said, keywords(clip(said.text, fact_check.SCANNED_LENGTH))) for said in spoken]

    def sourced(found: list[SourcedPoint]) -> list[Statement]:
        return [_attributed(point, words) for point in found if point.text.strip()][-MAX_SOURCED:]

    def whole(text: str) -> list[Statement]:
        return [Statement(shorten(text, POINT_LENGTH))] if text.strip() else []

    five = [whole(points.goal), whole(points.findings), sourced(points.decisions), sourced(points.open_questions)]
    return [point or [Statement("None recorded.")] for point in (*five, whole(points.next_step))]


def _attributed(point: SourcedPoint, spoken: list[tuple[Statement, set[str]]]) -> Statement:
    """The model's source counts if it has words in common with the point, and no other message has far more."""
    text, wanted = shorten(point.text, POINT_LENGTH // 2), keywords(point.text)
    best, found = 0.0, Statement(text)
    for said, words in spoken:
        shared = sum(1 if word.isalpha() else 3 for word in wanted & words)  # a number tells more than a word
        score = 2 * shared if said.source and said.source.id == point.source else shared * (2 * shared > len(wanted))
        if score > best:
            best, found = score, replace(said, text=text)
    return found


def _in_summary(point: list[Statement]) -> str:
    return "; ".join(f"{s.text} ({s.author}, ref m{s.source.id})" if s.source else s.text for s in point)
