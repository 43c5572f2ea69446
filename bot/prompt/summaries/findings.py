"""Findings that the helper model proposes for MEMORY.md, checked against the thread that they come from."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from bot.text.identifiers import identifiers
from bot.text.strings import shorten
from bot.text.words import keywords
from bot.transcript.exchanges import Exchange
from storage.conversation.summaries import Finding

MAX_FINDINGS = 3
FINDING_LENGTH = 300
_QUANTITY = re.compile(r"[$€£¥]?\s?(\d[\d,.]*+)[\s-]?[^\d_]*")  # "25-connection", "$1,200", "250 ms"
_NUMBER = re.compile(r"\d+(?:\.\d+)*")


class ProposedFinding(BaseModel):
    """A fact that the helper model would save, with the message that it comes from."""

    text: str
    source: int


def supported(proposals: Sequence[ProposedFinding], exchanges: Sequence[Exchange]) -> list[Finding]:
    """The findings whose source is in the transcript, shares words with them, and holds every identifier they name."""
    sources = {
        message.id: f"{message.text}\n{exchange.answer}" for exchange in exchanges for message in exchange.messages
    }
    everything = "\n".join(sources.values()).casefold()
    return [
        Finding(shorten(proposal.text, FINDING_LENGTH), proposal.source)
        for proposal in proposals
        if keywords(proposal.text) & keywords(sources.get(proposal.source, ""))
        and all(_is_named(key, everything) for key in identifiers(proposal.text))
    ][:MAX_FINDINGS]


def _is_named(key: str, text: str) -> bool:
    """Whether a text holds an identifier. A quantity may be reworded, as long as its number stays."""
    if key.casefold() in text:
        return True
    quantity = _QUANTITY.fullmatch(key)
    return bool(quantity and quantity[1].replace(",", "") in _NUMBER.findall(text.replace(",", "")))
