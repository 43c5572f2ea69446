"""Takes text that was edited, deleted or forgotten out of everything that Baton made from it."""

from bot.jobs import Commit
from bot.sessions.retention import identifiers
from bot.sessions.transcript import answer_of
from bot.text import sentences
from storage.entries import Entry
from storage.messages import Withheld
from storage.places import Place
from storage.terms import terms
from storage.threads import Echo, Thread

SHARED = 0.75  # of a sentence's words
TELLING_LENGTH = 12  # an identifier this long is a repeat by itself
MAX_SENTENCES = 100
MAX_THREADS = 50
SLACK = 60  # seconds by which a platform's clock may differ from ours


class Trace:
    """Tells whether a text repeats any sentence of another."""

    def __init__(self, text: str) -> None:
        parts = [(set(terms(sentence)), identifiers(sentence)) for sentence in sentences(text)[:MAX_SENTENCES]]
        self._sentences = [(words, keys) for words, keys in parts if len(words) > 1 or (words and len(parts) == 1)]
        self._telling = {key for _, keys in parts for key in keys if len(key) >= TELLING_LENGTH}

    def is_in(self, text: str) -> bool:
        held = set(terms(text))
        return any(key in text for key in self._telling) or any(
            len(words & held) >= SHARED * len(words) and all(key in text for key in keys)
            for words, keys in self._sentences
        )


async def unsay(commit: Commit, entry: Entry, old_text: str) -> None:
    """An entry may have been in the prompt of any thread, so those that repeated it are found by search."""
    places = {entry.place}
    for place in places:
        echo = "" if entry.active else Echo.FORGOTTEN if entry.text else Echo.DELETED
        await unsay_in(commit, place, old_text, entry.time, echo)


async def unsay_in(commit: Commit, place: Place, old_text: str, since: float, echo: str) -> None:
    """With no `echo` it was only edited, and the answers to it stay."""
    if not (first := await commit.tx.threads.at(place)):
        return
    await commit.tx.summaries.void(first.chain, since - SLACK)
    trace = Trace(old_text)
    for thread in await commit.tx.threads.of_chain(first):
        await _unsay_posts(commit, thread, trace, since - SLACK, echo)
        if echo:
            for turn in await commit.tx.turns.since(thread.id, since - SLACK):
                if turn.echo != Echo.DELETED and trace.is_in(answer_of(turn)):
                    turn.echo = echo
                    await commit.tx.turns.save(turn)
        if thread.result and trace.is_in(thread.result):
            thread.result = ""
            await commit.tx.threads.save_result(thread)


async def _unsay_posts(commit: Commit, thread: Thread, trace: Trace, since: float, echo: str) -> None:
    """What Baton posted stays on the platform, and leaves search."""
    for said in await commit.tx.history.posted_since(thread.place, since):
        if (echo or said.text.startswith("**Handoff**")) and trace.is_in(said.text):
            said.text, said.withheld = "" if echo == Echo.DELETED else said.text, Withheld.FORGOTTEN
            await commit.tx.messages.save(said)
