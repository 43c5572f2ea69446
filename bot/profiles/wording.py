"""Whether two entries say one thing, opposite things, or neither. When in doubt they are unrelated, and both stay."""

from typing import Literal

from bot.memory.contradictions import contradicts
from bot.profiles.sentences import read
from bot.profiles.topics import displaces, key_words, topic_of

MAX_COMPARED = 600  # characters; more than any one statement has
ALIKE = 0.8  # the share of key words that two wordings of one thing have in common


def relation(a: str, b: str) -> Literal["same", "contradicts", "unrelated"]:
    if max(len(a), len(b)) > MAX_COMPARED:
        return "same" if a == b else "unrelated"
    one, other = read(a).plain, read(b).plain
    if not one or not other:
        return "same" if a == b else "unrelated"
    (topic, value), (other_topic, other_value) = topic_of(one), topic_of(other)
    if topic == other_topic:
        if value == other_value or (topic == "location" and _is_within(value, other_value)):
            return "same"
        return "contradicts"
    if contradicts(a, b) or contradicts(b, a) or displaces(one, other) or displaces(other, one):
        return "contradicts"
    words, other_words = key_words(one), key_words(other)
    alike = len(words & other_words) > ALIKE * len(words | other_words)
    return "same" if alike and value == other_value else "unrelated"


def _is_within(place: str, other: str) -> bool:
    """As with "Lisbon" and "Lisbon, Portugal"."""
    return f"{place} ".startswith(f"{other} ") or f"{other} ".startswith(f"{place} ")
