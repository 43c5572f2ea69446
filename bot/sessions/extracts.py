"""A handoff's five points, quoted from the thread, for when no model can write them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from bot.sessions.transcript import Exchange
from bot.text import sentences, shorten


class Points(BaseModel):
    goal: str
    findings: str
    decisions: str
    open_questions: str
    next_step: str


def _cue(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b", re.IGNORECASE)


_SPECIFIC = re.compile(r"https?://|\w/\w|\d\.\d|[A-Za-z]-?\d\d|`|\d ?(?:ms|[KMG]B|%)")
_FINDING = _cue("because|caused?|turns out|found|root cause|due to|fixed|works|fails|failed|confirmed|need to|needs")
_DECISION = _cue(
    "decided|decision|agreed|let'?s (?:use|go|keep|drop|ship)|we(?:'ll| will)|go(?:ing)? with|rejected|ruled out"
    "|(?:never|always|don'?t|do not) (?:use|touch|run|deploy|restart|change|delete)"
)
_NEXT = _cue("next step|next,|to-?do|i(?:'ll| will)|we need to|action item")
_SPOKEN_TO = re.compile(r"^@?[^\s:,]{2,32}[:,]\s+")


@dataclass(frozen=True, slots=True)
class _Quote:
    author: str
    text: str
    asked: bool

    @property
    def is_question(self) -> bool:
        return self.text.rstrip("!").endswith(("?", "？"))


def extract_points(goal: str, exchanges: Sequence[Exchange]) -> Points:
    quotes = [
        _Quote(said.author_name, text, said.id in exchange.turn.asked)
        for exchange in exchanges
        for said in exchange.said
        for text in sentences(said.text[:4_000])
        if len(_SPOKEN_TO.sub("", text)) >= 20 and text not in goal
    ]
    statements = [quote for quote in quotes if not quote.is_question]
    decisions = [quote for quote in statements if _DECISION.search(quote.text)][-3:]
    findings = _best(
        [quote for quote in statements if quote not in decisions],
        lambda text: bool(_SPECIFIC.search(text)) * 2 + bool(_FINDING.search(text)),
    )
    answers = [_Quote("Baton", first, False) for e in exchanges[-3:] for first in sentences(e.answer)[:1]]
    questions = [quote for quote in quotes[-15:] if quote.is_question and not quote.asked][-2:]
    plans = [quote for quote in statements[-15:] if _NEXT.search(quote.text)][-1:]
    request = [quote for quote in quotes if quote.asked][-1:]
    return Points(
        goal=goal,
        findings=_cite(findings or answers),
        decisions=_cite(decisions),
        open_questions=_cite(questions),
        next_step=_cite(plans) or (f"Go on from the latest request, {_cite(request)}" if request else ""),
    )


def _best(quotes: list[_Quote], score: Callable[[str], int]) -> list[_Quote]:
    """The three that score highest, later ones first among equals, in the order in which they were said."""
    ranked = sorted((score(quote.text), index) for index, quote in enumerate(quotes))
    return [quotes[index] for index in sorted(index for points, index in ranked[-3:] if points)]


def _cite(quotes: list[_Quote]) -> str:
    return "; ".join(f"“{shorten(quote.text, 110)}” ({quote.author})" for quote in quotes)
