"""The retention check: what a summary must hold, found by rule, and carried over word for word where it is missing."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from bot.prompt.summaries.pastes import Paste
from bot.text.identifiers import IDENTIFIER, identifiers
from bot.text.strings import sentences, shorten, tokens
from bot.text.words import keywords
from bot.transcript.exchanges import Exchange
from storage.conversation.messages import AuthorKind, StoredMessage
from storage.conversation.steps import ToolResult, blocks_in
from storage.conversation.summaries import Fact

MAX_FACTS = 600
SCANNED_LENGTH = 6_000  # of one message; a long paste can be read again instead
QUOTE_LENGTH = 220
SHORT_QUOTE_LENGTH = 70
OPENING_MESSAGES = 5
NAMING_LENGTH = 120  # a sentence this short is kept for a name in it
# People's facts come first, and among them what they told Baton.
TOLD, OVERHEARD, MINOR, ANSWERED, FETCHED = range(5)

# A capital in the middle of a sentence, among plain words: a person, a place or a product.
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b(?! [A-Z][a-z]+ [A-Z])")


def facts_in(exchanges: Sequence[Exchange]) -> list[Fact]:
    facts: list[Fact] = []
    for exchange in exchanges:
        for message in exchange.messages:
            spoken = TOLD if message.id in exchange.turn.asked else OVERHEARD
            facts += _facts(
                message.author_name, message.text, ANSWERED if message.author_kind == AuthorKind.BOT else spoken
            )
        facts += _facts("Baton", Paste.in_text(exchange.answer).words, ANSWERED)
        # What search found stays searchable, and could not be taken back out of a summary.
        sources = exchange.turn.sources
        if sources.messages or sources.entries or sources.channels - {""}:
            continue
        for result in blocks_in(exchange.turn.steps, ToolResult):
            facts += list(_facts("a tool", result.text, FETCHED))[:5]
    return facts


def opening_statements(exchanges: Sequence[Exchange]) -> list[Fact]:
    """People's short statements at the start of a thread, which set its terms."""
    messages = [message for exchange in exchanges for message in exchange.messages]
    return [
        quoted(message)
        for message in messages[1:OPENING_MESSAGES]  # the first is the goal
        if message.author_kind == AuthorKind.PERSON
        and len(message.text) <= NAMING_LENGTH
        and len(keywords(message.text)) > 1
        and not message.text.endswith(("?", "？"))
        and not identifiers(message.text)  # or it is a fact already
    ]


def quoted(message: StoredMessage) -> Fact:
    """A whole message as a fact."""
    return Fact((), f"{message.author_name}: {shorten(message.text, QUOTE_LENGTH)}", TOLD)


def merged(facts: Sequence[Fact]) -> list[Fact]:
    """The facts without repeats, and at most the best `MAX_FACTS`."""
    seen: set[str] = set()
    ordered = []
    for _, group in groupby(sorted(facts, key=lambda fact: fact.rank), lambda fact: fact.rank):
        rank = []
        for fact in group:
            new = set(fact.keys or [fact.quote]) - seen
            if new:
                rank.append(fact)
                seen |= new
        ordered += _ends_first(rank)
    kept = set(ordered[:MAX_FACTS])
    return [fact for fact in dict.fromkeys(facts) if fact in kept]


def carry_over(facts: Sequence[Fact], summary: str, budget: int) -> tuple[str, float]:
    """What to add to the summary within `budget` tokens, and the share of the facts that the two then hold."""
    held = identifiers(summary)
    lines = [keywords(line) for line in sentences(summary)]
    missing = [fact for fact in facts if not _is_held(fact, held, lines)]
    forms: dict[Fact, str] = {}
    for rank in sorted({fact.rank for fact in missing}):
        peers = _ends_first([fact for fact in missing if fact.rank == rank])
        # Everything in a rank gets in, if only as a bare identifier, before anything gets its sentence.
        short = [(fact, ", ".join(fact.keys) or fact.quote) for fact in peers]
        whole = [(fact, fact.quote) for fact in peers]
        for fact, form in short + whole:
            cost = tokens(form) - tokens(forms.get(fact, ""))
            if fact not in forms:
                cost += 2  # its bullet or comma
            if cost <= budget:
                forms[fact] = form
                budget -= cost
    carried = [f"- {fact.quote}" for fact in missing if forms.get(fact) == fact.quote]
    bare = [forms[fact] for fact in missing if forms.get(fact, fact.quote) != fact.quote]
    if bare:
        carried.append(f"- Also mentioned: {', '.join(bare)}")
    retained = 1 - (len(missing) - len(forms)) / len(facts) if facts else 1.0
    return "\n".join(["Kept word for word, oldest first:", *carried]) if carried else "", retained


def _ends_first(facts: list[Fact]) -> list[Fact]:
    """Where there are too many, the middle goes: the start of a thread sets its terms, and the end is still in use."""
    return [facts[n] for n in sorted(range(len(facts)), key=lambda n: min(n, len(facts) - 1 - n))]


def _is_held(fact: Fact, held: set[str], lines: list[set[str]]) -> bool:
    if fact.keys:
        return held.issuperset(fact.keys)
    words = keywords(fact.quote.partition(": ")[2])
    return any(words <= line for line in lines)  # a rule with one word missing may be its own opposite


def _facts(author: str, text: str, rank: int) -> Iterator[Fact]:
    for sentence in sentences(text[:SCANNED_LENGTH]):
        stated = rank <= OVERHEARD and not sentence.endswith(("?", "？"))
        if stated and len(sentence) <= NAMING_LENGTH and _NAME.search(sentence):
            yield Fact((), f"{author}: {sentence}", rank)
            continue
        matches = list(IDENTIFIER.finditer(sentence))
        major = [match for match in matches if not match["minor"]]
        if rank > OVERHEARD:
            matches = major
        if matches and len(sentence) <= QUOTE_LENGTH:
            yield Fact(tuple(m[0].strip("`") for m in matches), f"{author}: {sentence}", rank if major else MINOR)
            continue
        for match in matches[:20]:
            reach = (SHORT_QUOTE_LENGTH if match["minor"] else QUOTE_LENGTH) // 2
            around = sentence[max(0, match.start() - reach) : match.end() + reach]
            yield Fact((match[0].strip("`"),), f"{author}: …{around}…", MINOR if match["minor"] else rank)
