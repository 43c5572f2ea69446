"""What a message asks about, as recall looks it up. Whether it asks anything is told by its form alone."""

import re
from collections.abc import Iterator

from bot.text.strings import sentences
from storage.index.terms import query_terms, terms, words

QUESTION_MARKS = ("?", "？", "؟")
SCANNED_LENGTH = 4_000  # characters of a message
REQUEST_LENGTH = 400  # characters; a statement this short may ask for something, as in "give me the budget"
MAX_SENTENCES = 6
MAX_PARTS = 10
SENTENCE_TERMS = 64
SHORTEST_STATEMENT = 3  # words in a row. Greetings and thanks come in ones and twos
_CLAUSE_END = re.compile(r"[,;!] |[，、；！]")
# Parts only share out the room. They never decide whether to recall.
_PART_END = re.compile(rf"{_CLAUSE_END.pattern}| and ")
_NAME = re.compile(r"(?<= )[^\W\d_a-z]\w*|[@#][\w-]+|\b[^\W\d]*\d\w*")


def is_question(sentence: str) -> bool:
    return any(mark in sentence[-4:] for mark in QUESTION_MARKS)


def telling_terms(sentence: str) -> list[str]:
    return query_terms(sentence, SENTENCE_TERMS)


def clauses(sentence: str) -> list[str]:
    return _CLAUSE_END.split(sentence)


class RecallQuery:
    """The sentences of a message that recall looks up."""

    def __init__(self, text: str, earlier: str = "", in_thread: bool = False) -> None:
        """`earlier` is what was asked before. With `in_thread`, only the asker's own thread is looked through."""
        lines = sentences(text[:SCANNED_LENGTH] + "\n" + text[SCANNED_LENGTH:][-SCANNED_LENGTH:])
        is_short = len(text) <= REQUEST_LENGTH and not in_thread
        # The middle of a long paste would match anything.
        ends = [*lines[: MAX_SENTENCES - 2], *lines[MAX_SENTENCES - 2 :][-2:]]
        questions = list(filter(is_question, lines))[-MAX_SENTENCES:]
        chosen = filter(_has_subject, ends + questions if is_short else questions or ends)
        self.terms = {line: telling_terms(line) for line in chosen}  # by sentence
        self.text = " ".join(self.terms)
        self.in_thread = in_thread
        self.is_request = is_short or bool(questions)
        # Capitalised words, people, channels and numbers.
        named = (word for line in self.terms for word in _NAME.findall(line) if not word.isalpha() or word[0].isupper())
        self.names = set(terms(" ".join(named)))
        # The terms of each part, if there are several.
        parts = [set(telling_terms(part)) - self.names for line in self.terms for part in _PART_END.split(line)]
        parts = list(filter(None, parts))[-MAX_PARTS:]
        self.parts = parts if len(parts) > 1 else []
        # A follow-up seldom repeats what it is about.
        is_follow_up = self.is_request and not in_thread and not any(name.isalpha() for name in self.names)
        self.earlier = earlier[:REQUEST_LENGTH] if is_follow_up else ""
        self._worded = {tuple(words(part)) for line in self.terms for part in (line, *clauses(line))}
        self._statements: dict[str, str] = {}  # the sieve and the threshold ask for the same ones

    @property
    def wanted(self) -> bool:
        """Whether there is anything to look up."""
        return bool(self.terms)

    def stated_in(self, text: str) -> str:
        """A text without its questions, and without what only repeats the asker's words."""
        if text not in self._statements:
            self._statements[text] = ", ".join(self._stated_clauses(text))
        return self._statements[text]

    def _stated_clauses(self, text: str) -> Iterator[str]:
        for line in sentences(text[:SCANNED_LENGTH]):
            # In the asker's own thread, a question may be all that tells of a fact.
            if (is_question(line) and not self.in_thread) or self._is_repeated_by(line):
                continue
            yield from (part for part in clauses(line) if part == line or not self._is_repeated_by(part))

    def _is_repeated_by(self, text: str) -> bool:
        """Whether a text has the very words of one of its sentences or clauses."""
        return tuple(words(text)) in self._worded


def _has_subject(sentence: str) -> bool:
    """Whether a sentence is more than a greeting, as in "hi, how are you?" or "ok, great, thanks"."""
    parts = clauses(sentence)
    if is_question(sentence) and terms(parts[-1]):
        return True
    if _NAME.search(sentence) and is_question(sentence):  # as in "and Heron, how is it?"
        return bool(terms(sentence))
    # An unspaced script has few words and many terms.
    return any(terms(part) and max(len(words(part)), len(terms(part))) >= SHORTEST_STATEMENT for part in parts)
