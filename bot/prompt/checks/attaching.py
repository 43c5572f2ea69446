"""Finds the source of a sentence that cites nothing, so that it is checked like the others."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property

from bot.prompt.checks.claims import READ_LENGTH, Claim, claims_in, compare
from bot.prompt.citations import SourcedMessage, cited_in, with_references
from bot.prompt.loaded import LoadedContext
from bot.retrieval.asking import is_question
from bot.text.values import Reading, readings_of_day, values_in
from storage.conversation.messages import AuthorKind
from storage.conversation.steps import Text, ToolResult, blocks_in
from storage.index.terms import terms

SHARED = 0.5  # of a sentence's words, for it to be taken from a text
MOST_SENTENCES = 12  # a longer text without references is a piece of writing, not an answer about the team
MOST_SOURCES = 40


@dataclass(frozen=True, kw_only=True)
class SourceFinder:
    """Tells where in its prompt a turn's answer has its sentences from."""

    loaded: LoadedContext
    question: str
    zone: tzinfo

    def attach(self, text: str, must_have_source: bool) -> tuple[str, list[int]]:
        """The text with a reference after each sentence whose message was found, and those messages.

        With `must_have_source`, a sentence with a value from nowhere gets the message that it is about. It will
        fail its check, and so that message is quoted.
        """
        claims = claims_in(text) if self.loaded.sources else []
        cited = {claim: self._cited_by(claim) for claim in claims}
        is_looked_for = not any(cited.values()) and len(claims) <= MOST_SENTENCES
        attached: list[int] = []
        for claim in reversed(claims):
            if cited[claim] or is_question(claim.sentence):
                continue
            numbers = self._cited_beside(claim, cited, text)
            if is_looked_for:
                numbers = self._source_of(claim.sentence, must_have_source)
            if numbers:
                at = claim.start + len(claim.written.rstrip(".!。"))
                text = f"{text[:at]} [{', '.join(f'm{number}' for number in numbers)}]{text[at:]}"
                attached += numbers
        return text, list(dict.fromkeys(attached))

    def rests_on_the_rest(self, text: str) -> bool:
        """Whether a text may come from what has no link: memory, a file, a tool's result or the thread itself."""
        if any(self.loaded.files.values()) or self.loaded.references:
            return True
        new = set(terms(text)) - set(terms(self.question))
        return len(new & set(terms(self._rest))) >= SHARED * len(new)

    def _cited_by(self, claim: Claim) -> list[int]:
        sources = self.loaded.sources
        return [number for number in cited_in(with_references(claim.written, sources)) if number in sources]

    def _cited_beside(self, claim: Claim, cited: Mapping[Claim, list[int]], text: str) -> list[int]:
        """In "It is 9,700. Bob said so [m1].", people take the link for the figure's source."""
        line_start = text.rfind("\n", 0, claim.start)
        on_its_line = [other for other in cited if text.rfind("\n", 0, other.start) == line_start]
        numbers = list(dict.fromkeys(number for other in on_its_line for number in cited[other]))
        return numbers if numbers and self._has_value_from_nowhere(claim.sentence) else []

    def _source_of(self, sentence: str, must_have_source: bool) -> list[int]:
        own = set(terms(sentence))
        new = own - set(terms(self.question))
        taken_from = self._sharing(new)
        for source in taken_from:
            if not compare(sentence, [source], self.zone).missing:
                return [source.message.id]
        if must_have_source and self._has_value_from_nowhere(sentence):
            about = self._sharing({term for term in own if term.isalpha()})
            return [source.message.id for source in about[:1]]
        return []

    def _sharing(self, wanted: set[str]) -> list[SourcedMessage]:
        """The messages that have enough of these words. Those with the most come first, and of equals the latest."""
        counts = {number: len(wanted & held) for number, held in self._terms.items()}
        enough = [number for number, count in counts.items() if count and count >= SHARED * len(wanted)]
        sources = self.loaded.sources
        ranked = sorted(enough, key=lambda number: (counts[number], sources[number].message.time), reverse=True)
        return [sources[number] for number in ranked]

    def _has_value_from_nowhere(self, sentence: str) -> bool:
        values = [value for value in values_in(sentence) if not value.is_a_word]
        unexplained = {value.written for value in values if not value.readings & self._values_of_the_rest}
        if not unexplained:
            return False
        return not unexplained.isdisjoint(compare(sentence, list(self.loaded.sources.values()), self.zone).missing)

    @cached_property
    def _terms(self) -> dict[int, set[str]]:
        """The words of the messages that were found for this turn. Baton's own earlier answers are no source."""
        turn = self.loaded.exchanges[-1].turn
        shown = dict.fromkeys([*(message.id for message in self.loaded.brought_in), *sorted(turn.sources.messages)])
        messages = [self.loaded.sources[number].message for number in shown if number in self.loaded.sources]
        return {
            message.id: set(terms(f"{message.author_name} {message.text[:READ_LENGTH]}"))
            for message in messages[-MOST_SOURCES:]
            if message.author_kind != AuthorKind.BATON and not is_question(message.text)
        }

    @cached_property
    def _rest(self) -> str:
        loaded = self.loaded
        texts = [*loaded.instructions, loaded.summary, *loaded.references.values()]
        texts += [entry.text for entry in loaded.entries.values()]
        texts += [other.result for other in loaded.ledger]
        texts += [block.text for blocks in loaded.files.values() for block in blocks if isinstance(block, Text)]
        for exchange in loaded.exchanges:
            texts += [message.text for message in exchange.messages]
            texts += [result.text for result in blocks_in(exchange.turn.steps, ToolResult)]
        return "\n".join(text[:READ_LENGTH] for text in texts)

    @cached_property
    def _values_of_the_rest(self) -> set[Reading]:
        today = datetime.fromtimestamp(self.loaded.exchanges[-1].turn.time, self.zone).date()
        given = {reading for value in values_in(self._rest) for reading in value.readings | value.implied}
        return given | readings_of_day(today)
