"""A handoff's five points, and how they are quoted from the thread when no helper model writes them."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from bot.text.identifiers import identifiers
from bot.text.strings import sentences, shorten
from bot.transcript.exchanges import Exchange
from storage.conversation.messages import AuthorKind

QUOTE_LENGTH = 160
SCANNED_LENGTH = 4_000  # characters of one message
QUOTES_A_POINT = 3
NOT_WORKED_OUT = "Not worked out, since no helper model answered."


class SourcedPoint(BaseModel):
    """A decision or an open question, with the message that shows it."""

    text: str
    source: int


class HandoffPoints(BaseModel):
    """The five bullets of a handoff."""

    goal: str
    findings: str
    decisions: list[SourcedPoint]
    open_questions: list[SourcedPoint]
    next_step: str


@dataclass(frozen=True, kw_only=True)
class _Quote:
    author: str
    text: str
    source: int = 0
    is_to_baton: bool = False

    @property
    def is_question(self) -> bool:
        return self.text.rstrip("!").endswith(("?", "？"))

    @property
    def in_marks(self) -> str:
        return f"“{shorten(self.text, QUOTE_LENGTH)}”"


def extract_points(goal: str, exchanges: Sequence[Exchange]) -> HandoffPoints:
    """Quote what needs no understanding to find: statements with ids or numbers, and how the thread ends."""
    quotes = [quote for quote in _sentences_of_people(exchanges) if quote.text not in goal]
    statements = {quote.text: quote for quote in quotes if not quote.is_question}
    findings = [quote for quote in statements.values() if identifiers(quote.text)]
    questions = [SourcedPoint(text=quote.in_marks, source=quote.source) for quote in _unanswered(quotes)]
    last_words = _cite(quotes[-QUOTES_A_POINT:])
    return HandoffPoints(
        goal=goal,
        findings=_cite(findings[-QUOTES_A_POINT:] or _starts_of_answers(exchanges)),
        decisions=[SourcedPoint(text=NOT_WORKED_OUT, source=0)],
        open_questions=questions or [SourcedPoint(text=NOT_WORKED_OUT, source=0)],
        next_step=f"Go on from {last_words}" if last_words else "",
    )


def _sentences_of_people(exchanges: Sequence[Exchange]) -> list[_Quote]:
    return [
        _Quote(
            author=message.author_name, text=sentence, source=message.id, is_to_baton=message.id in exchange.turn.asked
        )
        for exchange in exchanges
        for message in exchange.messages
        if message.author_kind == AuthorKind.PERSON
        for sentence in sentences(message.text[:SCANNED_LENGTH])
    ]


def _starts_of_answers(exchanges: Sequence[Exchange]) -> list[_Quote]:
    firsts = [first for exchange in exchanges[-QUOTES_A_POINT:] for first in sentences(exchange.answer)[:1]]
    return [_Quote(author="Baton", text=first) for first in dict.fromkeys(firsts)]


def _unanswered(quotes: list[_Quote]) -> list[_Quote]:
    """The questions to people after which nobody else has written."""
    questions: list[_Quote] = []
    for quote in reversed(quotes):
        if quote.author != quotes[-1].author:
            break
        if quote.is_question and not quote.is_to_baton:
            questions.insert(0, quote)
    return questions[-QUOTES_A_POINT:]


def _cite(quotes: list[_Quote]) -> str:
    return "; ".join(f"{quote.in_marks} ({quote.author})" for quote in quotes)
