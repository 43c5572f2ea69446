"""The answers that the chaos run's model writes, and the count of what became of them.

A message holds MSG<n>X. An answer names its messages as RE<n>X, and each of its paragraphs is numbered and closed, so
a missing, repeated or half-written post shows without any help from Baton.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from adapters.discord.outgoing.rendering import CURSOR
from bot.conversation.endings import KEPT
from tests.standins.model import prose

_ASKS = re.compile(r"MSG(\d+)X")
_NAMES = re.compile(r"RE(\d+)X")
_OPENS = re.compile(r"A(\d+)P(\d+)OF(\d+)X")
_CLOSES = "FULLSTOP"
_HANDOFF = re.compile(r"\W*Handoff\W+handoff:(\d+)")
_COMPRESSED = re.compile(r"\W*Compressed this thread from .*\.$")


def answer_to(markers, paragraphs=1, chars=100):
    texts = [f"A{markers[0]}P{n}OF{paragraphs}X {prose(chars, markers[0] + n)} {_CLOSES}" for n in range(paragraphs)]
    return " ".join([*(f"RE{marker}X" for marker in markers), "\n\n".join(texts)])


def named_in(text):
    return [] if _HANDOFF.match(text) else [int(marker) for marker in _NAMES.findall(text)]


@dataclass
class Count:
    """Each fault is a line that says where to look."""

    messages: int = 0
    lost: list[str] = field(default_factory=list)
    doubled: list[str] = field(default_factory=list)
    out_of_order: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)
    leaked: list[str] = field(default_factory=list)

    @property
    def faults(self):
        return {name: found for name, found in vars(self).items() if name != "messages"}

    @property
    def is_clean(self):
        return not any(self.faults.values())


def count(threads, failed=()):
    """`threads` holds, by name, each thread's messages as (whether Baton wrote it, its text), oldest first.

    `failed` are the messages that the model gave no usable reply to. For them, Baton's notice counts as the answer.
    """
    found = Count()
    for name, messages in threads.items():
        asked = [int(marker) for by_baton, text in messages if not by_baton for marker in _ASKS.findall(text)]
        posts = [text for by_baton, text in messages if by_baton]
        handoffs = [match[1] for text in posts if (match := _HANDOFF.match(text))]
        compressions = [text for text in posts if _COMPRESSED.match(text)]
        answers = [text for text in posts if not _HANDOFF.match(text) and text not in compressions]
        excused = set()
        if any(_is_notice(text) for text in answers):
            excused = {marker for marker in asked if marker in failed}
        answers = [text for text in answers if not (excused and _is_notice(text))]
        found.messages += len(asked)
        found.doubled += [f"{name}: handoff {number}" for number in _repeated(handoffs)]
        found.doubled += [f"{name}: {text!r}" for text in _repeated(compressions)]
        found.unfinished += [f"{name}: {text[:60]!r}" for text in answers if not _is_finished(text)]
        _count_markers(found, name, asked, [marker for text in answers for marker in named_in(text)], excused)
        _count_paragraphs(found, name, [tuple(map(int, part)) for text in answers for part in _OPENS.findall(text)])
    return found


def _count_markers(found, name, asked, named, excused):
    found.lost += [f"{name}: message {marker}" for marker in asked if marker not in (*named, *excused)]
    found.doubled += [f"{name}: message {marker}" for marker in _repeated(named)]
    found.doubled += [f"{name}: message {marker} is another thread's" for marker in named if marker not in asked]
    places = [asked.index(marker) for marker in dict.fromkeys(named) if marker in asked]
    found.out_of_order += [f"{name}: message {asked[b]} after {asked[a]}" for a, b in pairwise(places) if b < a]


def _count_paragraphs(found, name, paragraphs):
    whole = [(answer, n, size) for answer, size in dict.fromkeys(p[::2] for p in paragraphs) for n in range(size)]
    seen = list(dict.fromkeys(paragraphs))
    found.lost += [f"{name}: part of answer {a}" for a in {p[0] for p in whole if p not in seen}]
    # A repeated first paragraph has been counted by the markers in it.
    counted = {answer for answer, n, _ in _repeated(paragraphs) if n == 0}
    found.doubled += [f"{name}: part of answer {a}" for a in {p[0] for p in _repeated(paragraphs)} - counted]
    if seen != [paragraph for paragraph in whole if paragraph in seen]:
        found.out_of_order.append(f"{name}: the posts of an answer")


def _is_notice(text):
    return KEPT.partition(":")[0] in text and not _OPENS.search(text)


def _is_finished(text):
    """A notice, such as that the model is busy, should have given way to the answer too."""
    return 0 < len(_OPENS.findall(text)) == text.count(_CLOSES) and not text.endswith(CURSOR)


def _repeated(values):
    return [value for value, times in Counter(values).items() if times > 1]
