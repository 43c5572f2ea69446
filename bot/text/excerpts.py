"""The part of a long hit that is shown."""

from bot.text.strings import shorten
from storage.index.terms import query_terms, terms

MAX_TERMS = 16


def excerpt(text: str, query: str, limit: int) -> str:
    """One line of at most `limit` characters, from where the query's words are thickest."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    wanted = set(query_terms(query, MAX_TERMS))
    step = limit // 2
    room = limit - limit // 4  # shortening may drop the end
    start = max(range(0, len(text), step), key=lambda at: len(wanted.intersection(terms(text[at : at + room]))))
    if not start:
        return shorten(text, limit)
    start = text.rfind(" ", max(0, start - limit // 8), start) + 1 or start
    return "…" + shorten(text[start:], limit - 1)
