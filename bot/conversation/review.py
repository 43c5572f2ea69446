"""Checks a turn's reply: what of it people may read, what code says beside it, and what goes back to the model."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field

from bot.model.client import BilledTo, ModelClient
from bot.prompt.best_messages import best_messages
from bot.prompt.builder import Prompt
from bot.prompt.checks.attaching import SourceFinder
from bot.prompt.checks.claims import claims_in, without
from bot.prompt.checks.promises import Promises, read_promises
from bot.prompt.checks.sources import CheckedText, Failure, check_sources
from bot.prompt.citations import cited_in, sourced, with_references, without_invented_links, without_references
from bot.prompt.intents import UNKNOWN, intent_of
from bot.retrieval.asking import is_question
from bot.text.strings import sentences, shorten
from bot.tools.outcomes import ANSWERED, calls_that, failed_changes
from bot.tools.receipts import held_receipts
from bot.tools.tool import Tool, ToolContext
from bot.transcript.repeats import RepeatFinder
from storage.conversation.turns import CallOutcome, CheckKind, CheckNote, Turn
from storage.index.terms import terms

NOTHING_CHANGED = "**Nothing was changed.**"
NO_SOURCE = "_I have no source for this in the team's messages._"
ACT_NOW = (
    "Your reply was not posted: the message seems to ask for a change, and you have called no tool that makes one. "
    "Call it now. If you lack a detail, ask for it. If no change was asked for or is possible, say only what is so."
)
MEND_SOURCES = (
    "Your reply was not posted, because a sentence says more than the messages that it cites. Write it again: "
    "cite the message that does say it, which you may search for, or leave that part out."
)
REPEATED = 0.75  # of a reply's words, for it to only repeat its receipts
LISTED_FAILURES = 5


@dataclass(kw_only=True)
class Review:
    """A reply after its checks."""

    text: str  # what stands of the model's words, with references
    notices: list[str] = field(default_factory=list)  # code's words on what was not done. They come first
    remark: str = ""  # code's words on the sources. They come last
    checks: list[CheckNote] = field(default_factory=list)
    objection: str = ""  # what the model is told, if the reply is to go back to it
    objected: CheckNote | None = None


@dataclass(frozen=True, kw_only=True)
class Reviewer:
    """Checks one reply of one turn. A reply that passes waits for one round of the helper at most."""

    model: ModelClient
    ctx: ToolContext
    prompt: Prompt
    tools: list[Tool]
    billed_to: BilledTo
    is_from_person: bool  # False for a task's run and for an approved call's news, which ask for no change

    @property
    def _turn(self) -> Turn:
        return self.ctx.turn

    @property
    def _question(self) -> str:
        return self.prompt.loaded.exchanges[-1].asked

    async def review(self, text: str) -> Review:
        loaded = self.prompt.loaded
        intent = intent_of(self._turn)
        zone = loaded.zone_of(loaded.exchanges[-1])
        finder = SourceFinder(loaded=loaded, question=self._question, zone=zone)
        text = without_invented_links(text, self.prompt.request, self.prompt.platform)
        await self._add_cited_from_thread(text)
        attached: list[int] = []
        if not calls_that(self._turn, ANSWERED) and (not intent.is_change or self._asks_a_question()):
            must_have_source = intent.is_about_team or (intent is UNKNOWN and self._asks_a_question())
            text, attached = finder.attach(text, must_have_source)
        checked, promises = await asyncio.gather(
            check_sources(
                text, loaded.sources, model=self.model, billed_to=self.billed_to, zone=zone, question=self._question
            ),
            self._promises(text),
        )
        review = Review(text=checked.with_references, notices=failed_changes(self._turn, self.tools))
        if attached:
            review.checks.append(CheckNote(CheckKind.ATTACHED, tuple(attached)))
        if checked.failures:
            failed = tuple(dict.fromkeys(number for failure in checked.failures for number in failure.claim.cited))
            review.checks.append(CheckNote(CheckKind.QUOTED, failed))
            self._object(review, CheckNote(CheckKind.SENT_BACK, failed), _about_sources(checked.failures))
        self._remove_promises(review, promises)
        if calls_that(self._turn, ANSWERED):
            await self._leave_out_repeats(review, promises)
        elif intent.is_change:
            self._say_nothing_changed(review, checked, promises)
        elif review.notices and self.is_from_person and not promises.was_read:
            self._withhold_claims(review)  # a change failed, and nobody can tell whether the reply admits it
        elif text and not review.text and not review.notices:  # it was all promises
            review.notices.append(NOTHING_CHANGED)
        elif intent.is_about_team and not checked.cited and not self._needs_no_link(review.text, finder):
            review.remark = NO_SOURCE
            review.checks.append(CheckNote(CheckKind.NO_SOURCE))
        return review

    async def _add_cited_from_thread(self, text: str) -> None:
        """Make sources of the thread's own messages that a reply cites. What it answers vouches for nothing."""
        loaded = self.prompt.loaded
        wanted = set(cited_in(text)) - set(self._turn.asked)
        messages = [message for exchange in loaded.exchanges for message in exchange.messages if message.id in wanted]
        loaded.sources |= await sourced(self.ctx.job.directory, messages, self.ctx.channel)

    async def _promises(self, text: str) -> Promises:
        if not self.is_from_person:
            return Promises()
        turns = [exchange.turn for exchange in self.prompt.loaded.exchanges]
        return await read_promises(self.model, text, turns, self.billed_to)

    def _remove_promises(self, review: Review, promises: Promises) -> None:
        unbacked = [claim for claim in claims_in(review.text) if claim.sentence in promises.unbacked]
        if unbacked:
            review.text = without(review.text, unbacked)
            review.checks.append(CheckNote(CheckKind.PROMISE_REMOVED))

    async def _leave_out_repeats(self, review: Review, promises: Promises) -> None:
        """Let the receipts be the whole answer, if the reply adds nothing that can be believed."""
        turn = self._turn
        if not review.text:
            return
        receipts = [post.full_text for post in held_receipts(turn)]
        own = set(terms(without_references(review.text)))
        is_repeat = len(own & set(terms(" ".join(receipts)))) >= REPEATED * len(own) > 0
        if (receipts and (is_repeat or promises.only_confirms)) or await self._repeats_forgotten_fact(review.text):
            review.text = ""
            review.checks.append(CheckNote(CheckKind.REPEAT_LEFT_OUT))
        elif self._has_small_helper() and intent_of(turn) is not UNKNOWN and not calls_that(turn, [CallOutcome.DONE]):
            self._withhold_claims(review)  # it may say "Done" of what waits for a button, and nobody can tell

    async def _repeats_forgotten_fact(self, text: str) -> bool:
        if not self._turn.retracted:
            return False
        entries = await self.ctx.job.db.read.entries.many(self._turn.sources.entries | self._entries_in_context())
        forgotten = [entry.text for entry in entries.values() if not entry.active]
        return any(RepeatFinder(fact).is_in(text) for fact in forgotten)

    def _entries_in_context(self) -> set[int]:
        return {*self.ctx.thread.context.memory, *self._turn.notes.memory}

    def _say_nothing_changed(self, review: Review, checked: CheckedText, promises: Promises) -> None:
        """A change was asked for and none was made, so the model's word on it is not posted."""
        claims = claims_in(review.text)
        if claims and is_question(claims[0].sentence):
            self._withhold_claims(review)
            return
        if promises.declines_or_asks and claims and is_question(claims[-1].sentence):
            return
        # A small helper often takes a question for a request, and the model would then change something to comply.
        is_false_alarm = checked.has_source and self._has_small_helper()
        if self.tools and not review.notices and not is_false_alarm:
            self._object(review, CheckNote(CheckKind.ASKED_TO_ACT), self._call_to_act())
        if not promises.declines_or_asks:
            self._withhold_claims(review)
        if CallOutcome.UNCHANGED not in self._turn.notes.outcomes.values():  # whose receipt has said so
            review.notices.append(f"{NOTHING_CHANGED} {self._other_way()}")
        if not review.text and self._asks_a_question():
            review.remark = best_messages(self.prompt.loaded, least_shared=2)  # it may have been no request

    def _withhold_claims(self, review: Review) -> None:
        """Keep only sentences with a source, and questions if the reply opens with one. "Anything else?" is none."""
        sources = self.prompt.loaded.sources
        claims = claims_in(review.text)
        withheld = [
            claim for claim in claims if sources.keys().isdisjoint(cited_in(with_references(claim.written, sources)))
        ]
        if claims and is_question(claims[0].sentence):
            withheld = [claim for claim in withheld if not is_question(claim.sentence)]
        if withheld:
            review.text = without(review.text, withheld)
            review.checks.append(CheckNote(CheckKind.CLAIM_WITHHELD))

    def _call_to_act(self) -> str:
        """A small model heeds only a short order that names the tool. A strong one may know better than the helper."""
        offered = {tool.name for tool in self.tools}
        fitting = [name for name in intent_of(self._turn).tools if name in offered]
        if fitting and self.model.main(self.ctx.channel.id).is_small:
            return f"First call {fitting[0]}."
        return ACT_NOW

    def _other_way(self) -> str:
        intent = intent_of(self._turn)
        if intent.command:
            return f"If you wanted that, type `{self.prompt.platform.command_prefix}{intent.command}`."
        return f"If you wanted that, ask me: “{intent.wording}”"

    def _object(self, review: Review, note: CheckNote, objection: str) -> None:
        """Send the reply back, unless one has gone back for this reason before."""
        if all(earlier.kind != note.kind for earlier in self._turn.notes.checks):
            review.objection = objection
            review.objected = note

    def _needs_no_link(self, text: str, finder: SourceFinder) -> bool:
        return not text or self._turn.notes.has_read_outside or is_question(text) or finder.rests_on_the_rest(text)

    def _asks_a_question(self) -> bool:
        return any(map(is_question, sentences(self._question)))

    def _has_small_helper(self) -> bool:
        return self.model.helper(self.ctx.channel.id).is_small


def _about_sources(failures: Iterable[Failure]) -> str:
    lines = [MEND_SOURCES]
    for failure in list(failures)[:LISTED_FAILURES]:
        references = ", ".join(f"m{number}" for number in failure.claim.cited)
        lacking = f"does not hold {', '.join(failure.missing)}" if failure.missing else "does not say this"
        lines.append(f"You wrote “{shorten(failure.claim.sentence, 200)}”, but [{references}] {shorten(lacking, 200)}.")
    return "\n".join(lines)
