"""A long message as a short entry."""

import re

from bot.text.identifiers import identifiers
from bot.text.strings import sentences, shorten
from bot.text.words import keywords
from storage.credentials import credential_in

LONG = 600  # characters; up to this, text is kept word for word
SHORT = 400
_SENTENCE = 160
_MENTIONS = 200


def extract(text: str) -> str:
    """Shorten a text with no model: its opening, the sentences that name something, and the names still missing."""
    found = [shorten(sentence, _SENTENCE) for sentence in dict.fromkeys(sentences(text))]
    names = [identifiers(sentence) for sentence in found]
    chosen: list[int] = []
    room = SHORT
    for at in sorted(range(len(found)), key=lambda at: (at > 0, not names[at])):
        if len(found[at]) < room and (names[at] or not any(names) or not at):
            chosen.append(at)
            room -= len(found[at]) + 1
    short = " ".join(found[at] for at in sorted(chosen))
    missing = []
    room = _MENTIONS
    for name in sorted(sorted(identifiers(text))[:500], key=text.find):
        if name not in short and len(name) < room:
            missing.append(name)
            room -= len(name) + 2
    return f"{short} Also names: {', '.join(missing)}" if missing else short


def is_faithful(short: str, original: str) -> bool:
    """Whether a shorter wording can be trusted.

    It invents no identifier or number, keeps those that `extract` would, and is mostly in the original's words.
    """
    words = keywords(short)
    return (
        0 < len(short) <= LONG
        and len(words & keywords(original)) * 3 >= len(words) * 2 > 0
        and all(name in original for name in identifiers(short))
        and set(re.findall(r"\d+", short)) <= set(re.findall(r"\d+", original))
        and all(name in short for name in identifiers(extract(original)) & identifiers(original))
        and not credential_in(short)
    )
