"""A colleague's name in a message, as in "bob: the build is done"."""

import re
from collections.abc import Collection
from difflib import get_close_matches

_NAME_FIRST = re.compile(r"@?([^\s:,][^\n:,]{1,31})[:,](?!//)")
_NAME_LAST = re.compile(r", @?([^\s:,.!?]{2,32})[\s.!?]{0,4}$")
_DECORATION = re.compile(r"^[\W_]+|[\W_]+$")
_TYPO_LENGTH = 6  # a shorter name is one letter away from too many words
EDGE = 80  # characters at each end of a message, where a name may address someone


def is_name(word: str, names: Collection[str]) -> bool:
    """Whether a word is one of these names, which are in lower case. People shorten and mistype them."""
    known = {_DECORATION.sub("", form) for name in names for form in (name, *name.split()[:1])} - {"", "baton"}
    word = _DECORATION.sub("", word.casefold())
    return word in known or (len(word) >= _TYPO_LENGTH and bool(get_close_matches(word, known, 1, 0.87)))


def has_name_set_apart(text: str, names: Collection[str]) -> bool:
    """Whether a name stands first or last, parted from the rest by a comma or a colon."""
    matches = [_NAME_FIRST.match(text), _NAME_LAST.search(text[-EDGE:])]
    return any(match and is_name(match[1], names) for match in matches)


def has_name_near_an_end(text: str, names: Collection[str]) -> bool:
    return any(is_name(word, names) for word in f"{text[:EDGE]} {text[-EDGE:]}".split())
