"""Whether a later text makes an entry out of date. The helper model says so, and code checks what would be lost."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from bot.features.memory.consent import Outdated
from bot.model.client import BilledTo, ModelClient
from bot.text.prompts import marked, prompt
from bot.text.strings import sentences, shorten
from bot.text.words import keywords
from storage.files.listfile import normalise
from storage.memory.entries import Entry

MAX_COMPARED = 3
LISTED_LENGTH = 200  # characters
COMPARED_LENGTH = 1_500  # characters
_CLAUSE_END = re.compile(r"[;,] |[；，、]| and | but ")


class SameSubject(BaseModel):
    """The entries that the helper model finds to be about the same subject as a text."""

    about: str = ""  # naming it first steadies a small model
    ids: list[int]


class Comparison(BaseModel):
    """The helper model's view of an entry beside a later text."""

    entry_about: str = ""
    message_about: str = ""
    verdict: Literal["agrees", "another thing", "replaces"]
    outdated: str
    still_true: str


async def outdated_by(
    model: ModelClient, text: str, entries: Sequence[Entry], billed_to: BilledTo, author: str = ""
) -> list[Outdated] | None:
    """The entries that a text outdates. None if no helper answers."""
    message = marked("message", shorten(text, COMPARED_LENGTH), author=author)
    if len(entries) > 1:
        listed = [marked("entry", shorten(entry.text, LISTED_LENGTH), id=entry.id) for entry in entries]
        picked = await model.ask_helper(
            prompt("bot.features.memory", "subject"), "\n".join([*listed, message]), SameSubject, billed_to
        )
        if not picked:
            return None
        by_id = {entry.id: entry for entry in entries}
        entries = [by_id[number] for number in dict.fromkeys(picked.ids) if number in by_id][:MAX_COMPARED]
    replaced = []
    for entry in entries:
        pair = f"{marked('entry', shorten(entry.text, COMPARED_LENGTH), author=entry.author_name)}\n{message}"
        verdict = await model.ask_helper(prompt("bot.features.memory", "comparison"), pair, Comparison, billed_to)
        if not verdict:
            return None
        if verdict.verdict == "replaces":
            outdated = what_stays(entry, text, verdict)
            # A model that names two subjects has contradicted itself, so people decide.
            is_one_subject = keywords(verdict.entry_about) == keywords(verdict.message_about)
            replaced.append(outdated if is_one_subject else replace(outdated, is_sure=False))
    return replaced


def what_stays(entry: Entry, text: str, verdict: Comparison) -> Outdated:
    """What stays of an entry is in its own words, and every clause but the outdated one must be accounted for."""
    parts = sentences(entry.text)
    false = keywords(verdict.outdated) & keywords(entry.text)
    clauses = [keywords(clause) for part in parts for clause in _CLAUSE_END.split(part)]
    clauses = [words for words in clauses if len(words) > 1]
    if len(clauses) < 2:
        return Outdated(entry, is_sure=not entry.original)
    if not false:
        return Outdated(entry, is_sure=False)
    rest = normalise(verdict.still_true)
    said = keywords(text)
    gone = max(clauses, key=lambda words: (len(words & false), len(words & said)))
    others = [words for words in clauses if words is not gone]
    stale = (gone & false) - said - set().union(*others)

    def holds_others(kept: set[str]) -> bool:
        return all(3 * len(words & (kept | said)) >= 2 * len(words) for words in others)

    untouched = " ".join(part for part in parts if not gone <= keywords(part))
    for kept in (untouched, rest):
        words = keywords(kept)
        if words <= keywords(entry.text) and not words & stale and not gone <= words and holds_others(words):
            return Outdated(entry, kept, is_sure=not entry.original)
    return Outdated(entry, untouched, is_sure=False)
