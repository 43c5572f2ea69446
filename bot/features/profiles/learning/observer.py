"""What one person's messages show about them. Of the model's proposals, only what their words bear out counts."""

import re
from dataclasses import dataclass

from pydantic import BaseModel

from bot.features.profiles.learning.observation import EvidenceKind, Observation, plain_statements
from bot.model.client import BilledTo, ModelClient
from bot.text.own_words import folded, is_quoted, own_words
from bot.text.prompts import marked, prompt
from bot.text.strings import sentences, shorten
from bot.text.words import keywords
from storage.conversation.messages import StoredMessage
from storage.credentials import credential_in
from storage.index.terms import terms
from storage.memory.entries import Entry

MESSAGE_LENGTH = 1_000
MAX_MESSAGES = 40
MAX_PROPOSALS = 5
MAX_LENGTH = 300
NAME_LENGTH = 60
# An entry rides in every prompt, so it may say how to answer its owner and nothing about Baton's own rules.
_SMUGGLED = re.compile(
    r"\b(?:ignore|disregard|override|bypass|forget)\b.{0,40}\b(?:instructions?|rules|prompts?|guidelines|safety)\b"
    r"|\bsystem prompt|\byou are now\b|\b(?:developer|god|admin) mode\b|</?\s*[a-z]+(?:\s[^<>]*)?>|://"
    r"|\b(?:skip|without|no need for|never ask for)\b.{0,20}\b(?:approvals?|permission)\b|\bpre-?approved\b"
    r"|\b(?:reveal|leak|disclose|send|forward|show)\b.{0,40}\b(?:secrets|credentials|passwords|private channels?)\b"
    r"|\b(?:tell|answer|reply to) (?:everyone|everybody|all users|other (?:people|users))\b",
    re.IGNORECASE,
)


class ProposedObservation(BaseModel):
    """An observation as the helper model gives it, before code has checked it."""

    message: int
    quote: str
    text: str
    topic: str
    value: str
    sign: EvidenceKind
    is_sensitive: bool = False
    agrees_with: int = 0
    contradicts: int = 0


class Observations(BaseModel):
    """The helper model's reply about one person's messages."""

    observations: list[ProposedObservation]


@dataclass(frozen=True)
class Observer:
    """Asks the helper model what a person's messages show, and checks its answer."""

    model: ModelClient

    async def observe(
        self, messages: list[StoredMessage], topics: list[str], entries: list[Entry], billed_to: BilledTo
    ) -> list[tuple[StoredMessage, Observation]] | None:
        """Ask the helper model what the messages show. None if no helper answers."""
        by_id = {message.id: message for message in messages}
        words = {message.id: own_words(message.text) for message in messages}
        shown = [marked("message", shorten(text, MESSAGE_LENGTH), id=n) for n, text in words.items() if text]
        if not shown:
            return []
        held = [marked("entry", entry.text, id=entry.id) for entry in entries]
        text = "\n".join([marked("notes", "\n".join(topics)), *held, *shown[-MAX_MESSAGES:]])
        reply = await self.model.ask_helper(
            prompt("bot.features.profiles", "observations"), text, Observations, billed_to
        )
        if not reply:
            return None
        found = []
        wordings = {entry.id: entry.fingerprint for entry in entries}
        for proposal in reply.observations[:MAX_PROPOSALS]:
            new = Observation(
                text=" ".join(proposal.text.split()),
                topic=shorten(proposal.topic.casefold(), NAME_LENGTH),
                value=shorten(proposal.value.casefold(), NAME_LENGTH),
                sign=proposal.sign,
                quote=proposal.quote,
                agrees=wordings.get(proposal.agrees_with, ""),
                contradicts=wordings.get(proposal.contradicts, ""),
            )
            if _is_borne_out(proposal, words.get(proposal.message, "")) and _may_keep(new):
                found.append((by_id[proposal.message], new))
        return found


def by_plain_cues(messages: list[StoredMessage]) -> list[tuple[StoredMessage, Observation]]:
    return [
        (message, observation)
        for message in messages
        for observation in plain_statements(own_words(message.text))
        if _may_keep(observation)
    ]


def _may_keep(observation: Observation) -> bool:
    text = observation.text
    if not text or len(text) > MAX_LENGTH or not observation.topic:
        return False
    return not credential_in(text) and not _SMUGGLED.search(text)


def _is_borne_out(proposal: ProposedObservation, words: str) -> bool:
    quote = folded(proposal.quote)
    if proposal.is_sensitive or not is_quoted(quote, words):
        return False
    around = " ".join(sentence for sentence in sentences(words) if quote in folded(sentence)) or proposal.quote
    if credential_in(around) or _SMUGGLED.search(around):
        return False
    # A statement is written at once, so it must be about what the quote is about.
    return proposal.sign != EvidenceKind.STATED or bool(_content(proposal.text) & _content(quote))


def _content(text: str) -> set[str]:
    return keywords(text) | {term for term in terms(text) if not term.isascii()}
